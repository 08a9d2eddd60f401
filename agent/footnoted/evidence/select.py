"""Select: rank the statements that were read, and say which sub-questions they answer."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from footnoted.evidence.corrections import correct_evidence
from footnoted.evidence.gathered import Gathered
from footnoted.evidence.picks import Evidence, evidence_in
from footnoted.plan.plan import Plan
from footnoted.run import Run
from footnoted.run.reranking import borrowed
from footnoted_tools.ranking.reranker import Reranker
from footnoted_tools.text.wording import listed
from footnoted_tools.threads import in_thread


async def select(run: Run, plan: Plan, gathered: Gathered) -> Evidence:
    ranking = run.models.ranking
    with run.log.step("select"):
        evidence = await ranking.in_time(_selection(plan, gathered, ranking.scale), run.time_share)
        run.record.rankers = [*(gathered.rankers or run.record.rankers), *["reranker"] * bool(await ranking.reranker())]
        evidence = await correct_evidence(run, replace(evidence, questions=plan.questions, gathered=gathered))
    if missing := evidence.unmentioned[:5]:
        run.log.limit(f"No source mentions {listed(missing, 'or')}. Check the spelling, or add sources.")
    if any(pick.is_unticked for pick in evidence.picks):
        run.log.limit("The line that comes closest is an option left unticked (☐), so its form does not say it.")
    return evidence


@contextmanager
def selecting_ahead(run: Run, plan: Plan, gathered: Gathered) -> Iterator[None]:
    """Ranks the first look while the model researches. It only fills the rerankers' caches."""
    ranking = run.models.ranking
    selection = _selection(plan, gathered, ranking.scale)

    async def rank() -> None:
        # Beside other runs there is no idle core, and a guess would only cost them time.
        if (reranker := await ranking.reranker()) and ranking.runs_at_once() == 1:
            with borrowed(reranker) as for_now:
                await in_thread(partial(selection, for_now))

    task = asyncio.ensure_future(rank())
    try:
        yield
    finally:
        task.cancel()


def _selection(plan: Plan, gathered: Gathered, scale: int) -> Callable[[Reranker | None], Evidence]:
    topic = " ".join(one.text for one in plan.questions) if plan.is_the_users else plan.topic
    questions, searches, sources = plan.follow_up.for_ranking(plan.questions, gathered.searches, gathered.sources)
    return partial(evidence_in, topic, questions, searches, replace(gathered, sources=[*sources]), scale=scale)
