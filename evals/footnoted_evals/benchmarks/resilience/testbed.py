"""What the trials of resilience share: a web, a busy scripted model, notes, one store, and a mix of runs."""

import random
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from footnoted.brief import Brief
from footnoted.errors import FootnotedError, UsageError
from footnoted.run.record import RunRecord
from footnoted.store.integrity import claim_problems, source_problems, texts_by_source
from footnoted.store.runs import RunStore
from footnoted_evals.benchmarks import processes
from footnoted_evals.benchmarks.fork_server import Command
from footnoted_evals.benchmarks.scripted_models import busy_model
from footnoted_evals.corpus import CorpusDocument, write_notes
from footnoted_evals.loopback.model import ScriptedModel
from footnoted_evals.loopback.server import LoopbackServer, Request
from footnoted_evals.loopback.web import LoopbackWeb
from footnoted_evals.suite import Suite
from footnoted_tools.store import text_hash

HOSTS, NOTES = 12, 100
WITH_LOCAL_MODELS = 10
"""One case in so many. The models take most of a run's time, and none of it is spent on the network or the store."""
_SHOWN_PROBLEMS = 20
# By turns: whether a model writes, whether notes are read, and further flags.
_KINDS: Sequence[tuple[bool, bool, tuple[str, ...]]] = (
    (True, True, ()),
    (False, False, ()),
    (True, False, ()),
    (False, True, ()),
    (True, True, ("--max-tokens", "70000")),
    (False, False, ("--depth", "quick")),
    (True, True, ("--no-web",)),
)


@dataclass(frozen=True)
class Case:
    topic: str
    by_model: bool
    flags: tuple[str, ...]
    local_models: bool


@dataclass(frozen=True)
class TrialReport:
    markdown: str
    problems: Sequence[str]
    """Each is a miss of the target."""

    def __str__(self) -> str:
        verdict = f"Target MISSED, with {len(self.problems)} problems:" if self.problems else "Target met."
        shown = [f"- {' '.join(problem.split())}" for problem in self.problems[:_SHOWN_PROBLEMS]]
        return "\n".join([self.markdown, "", verdict, *shown])


class Testbed:
    def __init__(self, suite: Suite, web: LoopbackWeb, model: ScriptedModel, scratch: Path) -> None:
        self.web, self.model, self.scratch = web, model, scratch
        self.home, self.notes = scratch / "home", scratch / "notes"
        self.store = RunStore(self.home)
        self.topics = [question.question for question in suite.questions if question.evidence]
        self._numbers = count()

    @property
    def servers(self) -> list[LoopbackServer]:
        return [self.web.search, *self.web.sites, self.model]

    def cases(self, how_many: int, seed: int, *, local_models: bool) -> list[Case]:
        topics, cases = random.Random(seed).sample(self.topics, len(self.topics)), []
        for number in range(how_many):
            by_model, notes, flags = _KINDS[number % len(_KINDS)]
            flags += ("--notes", str(self.notes)) * notes
            heavy = local_models and number % WITH_LOCAL_MODELS == 0
            cases.append(Case(topics[number % len(topics)], by_model, flags, heavy))
        return cases

    def environment(self, *, local_models: bool, **variables: str) -> dict[str, str]:
        return processes.environment(
            RESEARCH_HOME=self.home,
            SEARXNG_URL=self.web.search.url,
            RESEARCH_ALLOW_PRIVATE_URLS="true",
            RESEARCH_LOCAL_MODELS="on" if local_models else "off",
            **variables,
        )

    def start(self, case: Case, client: str, *arguments: str, **variables: str) -> Command:
        """Asks the case's topic, unless `arguments` name another command. Its requests are marked as `client`'s."""
        model = {"RESEARCH_MODEL": "scripted", "RESEARCH_BASE_URL": self.model.base_url, "RESEARCH_API_KEY": client}
        env = self.environment(
            local_models=case.local_models,
            RESEARCH_USER_AGENT=client,
            # The page cache is written, but must not stand in for the record.
            RESEARCH_CACHE_SECONDS="0",
            **(model if case.by_model else {"RESEARCH_MODEL": "none"}),
            **variables,
        )
        words = [*(arguments or ("ask", case.topic, *case.flags)), "--format", "json", "--quiet"]
        files = self.scratch / client
        for suffix in (".out", ".err"):
            files.with_suffix(suffix).touch()
        return Command(words, env, files)

    def new_client(self) -> str:
        return f"client-{next(self._numbers):08}"

    def store_problems(self) -> Iterator[str]:
        for path in sorted(self.home.rglob("*.db")):
            with closing(sqlite3.connect(path)) as database:
                if (found := database.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                    yield f"{path.name} fails SQLite's check: {found}"
        for run in self.store.summaries():
            record = self.store.load(run.run_id)
            if any(text_hash(text) != sha256 for sha256, text in record.texts.items()):
                yield f"A text of run {run.run_id} does not match its hash"
            if record.brief:
                yield from citation_problems(record.brief, record)


@contextmanager
def open_testbed(suite: Suite, scratch: Path) -> Iterator[Testbed]:
    corpus = corpus_of(suite)
    write_notes(scratch / "notes", corpus, NOTES)
    with LoopbackWeb(corpus, HOSTS) as web, ScriptedModel(busy_model) as model:
        yield Testbed(suite, web, model, scratch)


def corpus_of(suite: Suite) -> list[CorpusDocument]:
    if isinstance(suite.corpus, Path) or not any(question.evidence for question in suite.questions):
        raise UsageError("It needs a suite with corpus.jsonl, and questions that have evidence.")
    return suite.corpus


def client_of(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ") or request.headers["user-agent"]


def citation_problems(brief: Brief, record: RunRecord) -> list[str]:
    texts = texts_by_source(brief, record.texts)
    found = [*source_problems(brief, record.texts, record.reads).values()]
    found += [problem for claim in brief.claims for problem in claim_problems(claim, texts)]
    return [f"In run {brief.run_id}, {problem}" for problem in found]


def require_local_models(limitations: Sequence[str]) -> None:
    if any(("research models" in one and "in time" not in one) or "without local models" in one for one in limitations):
        raise FootnotedError("The local models are missing. Run `research models`, or pass --no-local-models.")


def table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heads, ["---"] * len(heads), *rows))
