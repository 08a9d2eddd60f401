"""How long a question takes, against GPT Researcher on the same loopback web."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from mcp import Client, StdioServerParameters

from footnoted.brief import Brief
from footnoted.errors import FootnotedError
from footnoted.store.runs import RunStore
from footnoted_evals.benchmarks import processes
from footnoted_evals.benchmarks.scripted_models import peer_model, quick_model
from footnoted_evals.loopback.model import ScriptedModel
from footnoted_evals.loopback.server import LoopbackServer, Request
from footnoted_evals.loopback.web import LoopbackWeb
from footnoted_evals.scores.evidence import evidence_scores
from footnoted_evals.suite import Question

_PEER = """
import asyncio, sys
from gpt_researcher import GPTResearcher

async def main():
    researcher = GPTResearcher(query=sys.argv[1], verbose=False)
    await researcher.conduct_research()
    print(await researcher.write_report())

asyncio.run(main())
"""


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float | None
    pages: int
    gold_pages: float
    """The share of the pages with gold evidence that were fetched."""
    round_trips: int | None = None
    recall: float | None = None
    checked: int | None = None


class SpeedBenchmark:
    """Puts one question to Footnoted, in its three ways, and to the peer, GPT Researcher."""

    def __init__(self, web: LoopbackWeb, product: Path, peer: Path | None, scratch: Path) -> None:
        """`product` and `peer` are virtual environments."""
        self._web, self._product, self._peer, self._scratch = web, product, peer, scratch

    def peer(self, question: Question) -> Result:
        assert self._peer
        tokenizers = next(self._peer.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers"), None)
        if tokenizers is None:
            raise FootnotedError(
                f"{self._peer} does not hold the peer. Run: {self._peer}/bin/pip install gpt-researcher"
            )
        with LoopbackServer(peer_model) as model:
            env = processes.environment(
                RETRIEVER="searx",
                SEARX_URL=self._web.search.url,
                OPENAI_BASE_URL=f"{model.url}/v1",
                OPENAI_API_KEY="scripted",
                EMBEDDING="custom:scripted",
                LITELLM_LOCAL_MODEL_COST_MAP="True",
                TIKTOKEN_CACHE_DIR=tokenizers,
                PYTHONPATH="",
            )
            self._web.forget_requests()
            done = processes.run([self._peer / "bin/python", "-c", _PEER, question.question], env, self._scratch)
        result = self._result(question, done.seconds, done.megabytes)
        if not result.pages or "# Report" not in done.output:
            raise FootnotedError(f"The peer read {result.pages} pages, and wrote:\n{done.output[-1000:]}")
        return result

    def dossier(self, question: Question) -> Result:
        return self._by_command(question, RESEARCH_MODEL="none")

    def brief(self, question: Question) -> Result:
        with ScriptedModel(quick_model) as model:
            return self._by_command(question, "--strict", RESEARCH_MODEL="scripted", RESEARCH_BASE_URL=model.base_url)

    def served(self, question: Question, warm_up: Question) -> Result:
        """A server of its own for each question, so that it has seen none of the question's pages and sites."""
        return asyncio.run(self._served(question, warm_up))

    async def _served(self, question: Question, warm_up: Question) -> Result:
        home = self._empty_home()
        env = self._environment(home, RESEARCH_MODEL="none")
        server = StdioServerParameters(command=str(self._product / "bin/research-mcp"), env=env, cwd=self._scratch)
        async with Client(server) as client:
            with self._web.elsewhere():
                await client.call_tool("research", {"topic": warm_up.question})
            self._web.forget_requests()
            started = time.monotonic()
            reply = await client.call_tool("research", {"topic": question.question})
            seconds = time.monotonic() - started
        if reply.is_error or not (brief := RunStore(home).load(reply.structured_content["run_id"]).brief):
            raise FootnotedError(f"The server gave no brief: {reply.structured_content}")
        return self._result(question, seconds, None, brief)

    def _by_command(self, question: Question, *flags: str, **variables: str) -> Result:
        command = [str(self._product / "bin/research"), "ask", question.question, "--format", "json", *flags]
        self._web.forget_requests()
        done = processes.run(command, self._environment(self._empty_home(), **variables), self._scratch, good=(0, 3))
        return self._result(question, done.seconds, done.megabytes, Brief.model_validate_json(done.output))

    def _empty_home(self) -> Path:
        shutil.rmtree(self._scratch / "homes", ignore_errors=True)
        (self._scratch / "homes").mkdir()
        return Path(tempfile.mkdtemp(dir=self._scratch / "homes"))

    def _environment(self, home: Path, **variables: str) -> dict[str, str]:
        return processes.environment(
            RESEARCH_HOME=home, SEARXNG_URL=self._web.search.url, RESEARCH_ALLOW_PRIVATE_URLS="true", **variables
        )

    def _result(
        self, question: Question, seconds: float, megabytes: float | None, brief: Brief | None = None
    ) -> Result:
        fetched, gold = self._web.fetched(), {item.doc for item in question.evidence}
        share = len(gold & fetched) / len(gold)
        if brief is None:
            return Result(seconds, megabytes, len(fetched), share)
        if any("research models" in one or "without local models" in one for one in brief.limitations):
            raise FootnotedError("The local models are missing, which would flatter the times. Run: research models")
        documents = {source.url: self._web.id_of(source.url) for source in brief.sources}
        recall = evidence_scores(question, brief, documents)["evidence_recall"]
        trips = round_trips([request for server in (self._web.search, *self._web.sites) for request in server.requests])
        checked = sum(claim.verdict != "quoted" for claim in brief.claims) + len(brief.rejected)
        return Result(seconds, megabytes, len(fetched), share, trips, recall, checked)


def round_trips(requests: Sequence[Request]) -> int:
    """Those that wait for each other: in each round, a search, a robots.txt and a page."""
    kinds = [
        "page" if request.path.startswith("/pages/") else "robots" if request.path == "/robots.txt" else "search"
        for request in sorted(requests, key=lambda request: request.received)
    ]
    rounds: list[set[str]] = []
    for before, kind in pairwise(["page", *kinds]):
        if kind == "search" != before and (not rounds or "page" in rounds[-1]):
            rounds.append(set())
        rounds[-1].add(kind)
    return sum(map(len, rounds))
