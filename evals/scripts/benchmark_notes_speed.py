"""Two installations of Footnoted on one large folder of notes. They take turns, and each figure is a ratio.

python evals/scripts/benchmark_notes_speed.py SUITE --baseline EARLIER_ENV [--product ENV]

Each note is six paragraphs of one of the suite's documents. The servers' embeddings are still being made, as they are
for the first hour with such a folder. PYTHONPATH reaches only the product.
"""

import argparse
import asyncio
import resource
import secrets
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

from mcp import Client, StdioServerParameters

from footnoted.brief import Brief
from footnoted.cli.console import DONE, exit_code
from footnoted.errors import FootnotedError, UsageError
from footnoted_evals.benchmarks import processes
from footnoted_evals.corpus import CorpusDocument, write_notes
from footnoted_evals.suite import Suite, sample

PARTS = ("first", "later", "served", "edit", "long")
SERVER_ROUNDS = 2
LONG_NOTE_CHARS = 10_000_000


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float | None = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Installation:
    env: Path
    home: Path
    is_baseline: bool

    @property
    def variables(self) -> dict[str, str]:
        own = processes.environment(RESEARCH_HOME=self.home, RESEARCH_MODEL="none")
        return own | {"PYTHONPATH": ""} if self.is_baseline else own

    def ask(self, topic: str, notes: Path, *, first: bool = False) -> Timing:
        command = [f"{self.env}/bin/research", "ask", topic, f"--notes={notes}", "--no-web", "--format", "json"]
        if first:
            if self.home.exists():
                shutil.rmtree(self.home)
            # An earlier release gives up at its default deadline.
            command += ["--timeout", "800"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = processes.run(command, self.variables, notes.parent, good=(0, 3))
        after, brief = resource.getrusage(resource.RUSAGE_CHILDREN), Brief.model_validate_json(done.output)
        for limitation in brief.limitations:
            if any(sign in limitation for sign in ("stopped early", "Skipped", "research models")):
                raise FootnotedError(f"{self.env} did not do all the work, so its time says nothing. {limitation}")
        return Timing(done.seconds, sum(after[:2]) - sum(before[:2]), done.megabytes)

    @asynccontextmanager
    async def server(self, warm_up: str, notes: Path) -> AsyncIterator[Client]:
        command, flags = str(self.env / "bin/research-mcp"), ["--notes", str(notes), "--no-web"]
        async with Client(StdioServerParameters(command=command, args=flags, env=self.variables)) as client:
            await search(client, warm_up)
            # The embedder loads in the background.
            await asyncio.sleep(3)
            yield client

    async def searches(self, warm_up: str, topics: Sequence[str], notes: Path) -> list[tuple[Timing, Timing]]:
        """Each with the reranker and without. No topic may come twice, since the reranker remembers its scores."""
        async with self.server(warm_up, notes) as client:
            return [(await search(client, topic), await search(client, topic, rerank=False)) for topic in topics]

    async def search_after_edit(self, warm_up: str, notes: Path) -> Timing:
        original, code = (edited := notes / "0" / "0.md").read_bytes(), f"x{secrets.token_hex(8)}"
        async with self.server(warm_up, notes) as client:
            try:
                edited.write_bytes(original + f"\nThe code is {code}.\n".encode())
                # Only that note can give a result.
                return await search(client, code, rerank=False)
            finally:
                edited.write_bytes(original)


async def search(client: Client, query: str, *, rerank: bool = True) -> Timing:
    started = time.monotonic()
    reply = await client.call_tool("search_docs", {"query": query, "rerank": rerank})
    seconds, found = time.monotonic() - started, reply.structured_content
    if reply.is_error or not found["results"] or found["limitations"] or found["skipped"]:
        raise FootnotedError(f"A server did not search as it should: {str(found)[:1000]}")
    return Timing(seconds)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path, help="a folder with questions.jsonl and corpus.jsonl")
    parser.add_argument("--baseline", type=Path, required=True, help="an environment with an earlier Footnoted")
    parser.add_argument("--product", type=Path, default=Path(sys.prefix), help="default: this environment")
    parser.add_argument("--notes", type=int, default=29_000, help="how many")
    parser.add_argument("--limit", type=int, default=8, help="how many later questions, and searches of each server")
    parser.add_argument("--first-rounds", type=int, default=1, help="how often each reads the whole folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--work", type=Path, help="keeps the notes and the indexes, so that parts can be run apart")
    return parser.parse_args()


def main(parsed: argparse.Namespace) -> int:
    suite = Suite.load(parsed.suite)
    envs = [parsed.baseline.absolute(), parsed.product.absolute()]
    if isinstance(suite.corpus, Path) or not all((env / "bin/research").exists() for env in envs):
        raise UsageError("It needs a suite with corpus.jsonl, and two environments with Footnoted in them.")
    answerable = [question for question in suite.questions if question.evidence]
    warm_up, *topics = (one.question for one in sample(answerable, 1 + parsed.limit * SERVER_ROUNDS, parsed.seed))
    with tempfile.TemporaryDirectory() as scratch:
        work = (parsed.work or Path(scratch)).resolve()
        notes, few = work / f"notes-{parsed.notes}", Path(scratch, "few")
        if not notes.exists():
            write_notes(notes, suite.corpus, parsed.notes)
        write_notes(few, suite.corpus, 20)
        both = [Installation(env, work / f"home-{number}", not number) for number, env in enumerate(envs)]
        for one in both:
            # Not counted: it compiles the bytecode and fills the system's file cache, for both alike.
            one.ask(warm_up, few)
        for path in notes.glob("*/*.md"):
            path.read_bytes()
        print("| | Baseline, seconds | Product | Times as fast | Processor seconds | Peak MB |\n" + "|---" * 6 + "|")
        if "first" in parsed.only:
            rounds = [[one.ask(topic, notes, first=True) for one in both] for topic in topics[: parsed.first_rounds]]
            print_row("The first question", rounds)
        if {"later", "served", "edit"} & set(parsed.only):
            for one in both:
                one.ask(warm_up, notes)
        if "later" in parsed.only:
            print_row("A later question", [[one.ask(topic, notes) for one in both] for topic in topics[: parsed.limit]])
        if "served" in parsed.only:
            print_served(both, warm_up, topics, notes)
        if "edit" in parsed.only:
            timings = [asyncio.run(one.search_after_edit(warm_up, notes)) for one in both]
            print_row("`search_docs` with `rerank` off, just after an edit", [timings])
        if "long" in parsed.only:
            print_long_note(Installation(envs[1], Path(scratch, "home"), False), suite.corpus, warm_up, Path(scratch))
    return DONE


def print_served(both: Sequence[Installation], warm_up: str, topics: Sequence[str], notes: Path) -> None:
    """One server at a time, since each makes embeddings while it is idle."""
    pairs: list[tuple[tuple[Timing, Timing], tuple[Timing, Timing]]] = []
    for number in range(SERVER_ROUNDS):
        old, new = (asyncio.run(one.searches(warm_up, topics[number::SERVER_ROUNDS], notes)) for one in both)
        pairs += zip(old, new, strict=True)
    print_row("`search_docs` in a running server", [(old[0], new[0]) for old, new in pairs])
    print_row("The same, with `rerank` off", [(old[1], new[1]) for old, new in pairs])


def print_long_note(product: Installation, corpus: Sequence[CorpusDocument], topic: str, scratch: Path) -> None:
    paragraphs, chars, timings = [], 0, []
    for line in cycle(" ".join(line.split()) for one in corpus for line in one.text.split("\n") if line.strip()):
        if (chars := chars + len(line)) > LONG_NOTE_CHARS:
            break
        paragraphs.append(line)
    (notes := scratch / "long").mkdir()
    for gap in ("\n\n", " "):
        (notes / "long.md").write_text(gap.join(paragraphs), encoding="utf-8")
        timings.append(product.ask(topic, notes, first=True))
    print_row("The product alone: a note of 10 MB in paragraphs, then on one line", [timings])


def print_row(name: str, pairs: Sequence[Sequence[Timing]]) -> None:
    """Medians. Each pair is the baseline's and the product's, for the same question."""
    ratios, sides = [old.seconds / new.seconds for old, new in pairs], list(zip(*pairs, strict=True))
    spread = f" ({min(ratios):.1f} to {max(ratios):.1f})" * (len(ratios) > 1)
    cells = [f"{statistics.median(one.seconds for one in side):.3f}" for side in sides]
    cells.append(f"{statistics.median(ratios):.2f}{spread}")
    if pairs[0][0].megabytes is None:
        cells += ["", ""]
    else:
        used = (statistics.median(one.processor_seconds or 0 for one in side) for side in sides)
        cells.append(", ".join(f"{seconds:.1f}" for seconds in used))
        cells.append(", ".join(f"{max(one.megabytes or 0 for one in side):.0f}" for side in sides))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sys.exit(exit_code("benchmark_notes_speed", partial(main, arguments())))
