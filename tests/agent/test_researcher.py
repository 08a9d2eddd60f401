import asyncio

import pytest

from footnoted import Brief, FootnotedError, research
from tests.samples import FINDING, TOPIC

pytestmark = pytest.mark.anyio


async def test_research_returns_a_brief(dam_notes):
    brief = await research(TOPIC, notes=dam_notes, no_web=True, model="none", max_words=20)
    assert isinstance(brief, Brief)
    assert [claim.text for claim in brief.claims] == [FINDING]


async def test_runs_can_go_on_at_once(dam_notes):
    topics = [TOPIC, "What does rye dough need?"]
    briefs = await asyncio.gather(*(research(topic, notes=[dam_notes], web=False) for topic in topics))
    assert [brief.sources[0].name for brief in briefs] == ["dam.md", "bread.md"]


async def test_failure_is_one_plain_exception(dam_notes):
    with pytest.raises(FootnotedError, match="--max-words"):
        await research(TOPIC, notes=dam_notes, web=False, max_words=2)
