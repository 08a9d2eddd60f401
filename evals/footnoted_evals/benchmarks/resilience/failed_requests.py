"""The trial of runs whose requests fail, at the search, the sites and the model."""

import random
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from footnoted.brief import Brief
from footnoted_evals.benchmarks.fork_server import CommandResult
from footnoted_evals.benchmarks.resilience.testbed import (
    Case,
    Testbed,
    TrialReport,
    citation_problems,
    client_of,
    corpus_of,
    open_testbed,
    require_local_models,
    table,
)
from footnoted_evals.loopback.faults import FAULTS, Fault, spoiled
from footnoted_evals.loopback.server import Answer, LoopbackServer, Request, Response
from footnoted_evals.suite import Suite
from footnoted_tools.reading.formats import read_document
from footnoted_tools.store import text_hash

AT_ONCE = 12
FAILING = 0.2
DEADLINE = 20
"""Far below the usual 90 and 360 s, so that many runs meet it."""
TOO_LONG = "took too long"
_HUNG_SECONDS = 120
_STRICT = 5
"""One run in so many may not fall back on a dossier."""
_NEXT_STEP = re.compile(r"\b(Try|Check|Allow|Set|Raise|Name)\b")


class _FaultInjector:
    """A request's fate follows from the seed, its run, what it asks and how often it has asked that."""

    def __init__(self, seed: int) -> None:
        self.requests: Counter[str] = Counter()
        self.faults: Counter[tuple[str, Fault]] = Counter()
        self.lost: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By client: the queries and the pages whose last request failed, and how."""
        self._seed = seed
        self._attempts: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()

    def attach(self, server: LoopbackServer, place: str, number: int = 0) -> None:
        server.answer = partial(self._answer, server, place, number, server.answer)

    def _answer(self, server: LoopbackServer, place: str, number: int, answer: Answer, request: Request) -> Response:
        # Ports and the scratch folder differ from one trial to the next.
        body = re.sub(r"127\.0\.0\.\d+:\d+", "", request.body.decode())
        client, asked = client_of(request), text_hash(f"{place} {number} {request.path} {request.query} {body}")
        with self._lock:
            self._attempts[client, asked] += 1
            chance = random.Random(f"{self._seed} {client} {asked} {self._attempts[client, asked]}")
            fault = chance.choice(FAULTS) if chance.random() < FAILING else None
            self.requests[place] += 1
            # A run that asks a site for a page has learnt enough of its robots.txt, if only the status.
            robots = f"robots.txt {place} {number}"
            self.lost[client].pop(asked, None)
            self.lost[client].pop(robots, None)
            if fault:
                self.faults[place, fault] += 1
            if fault and place != "model":
                what = robots if request.path == "/robots.txt" else asked
                self.lost[client][what] = f"{server.url}{request.path} ({fault})"
        response = answer(request)
        return spoiled(response, fault, chance, server.stopping) if fault else response


@dataclass(frozen=True)
class _Run:
    case: Case
    client: str
    ended: CommandResult

    @property
    def ending(self) -> str:
        if (brief := self.ended.brief) is None:
            return "an error"
        if brief.status == "no_evidence":
            return "no evidence, blocked" if _is_blocked(brief) else "no evidence"
        return "a dossier in place of a brief" if self.case.by_model and brief.mode == "dossier" else f"a {brief.mode}"


def trial(suite: Suite, scratch: Path, *, count: int = 200, seed: int = 0, local_models: bool = True) -> TrialReport:
    injector, documents = _FaultInjector(seed), {document.id: document for document in corpus_of(suite)}
    with open_testbed(suite, scratch) as testbed:
        injector.attach(testbed.web.search, "search")
        injector.attach(testbed.model, "model")
        for number, site in enumerate(testbed.web.sites):
            injector.attach(site, "sites", number)

        def ask(number: int, case: Case, client: str) -> _Run:
            flags = ["--timeout", str(DEADLINE), *["--strict"] * (case.by_model and number % _STRICT == 1)]
            # Without the page cache, whose stale copies would stand in for the pages that fail.
            command = testbed.start(case, client, "ask", case.topic, *case.flags, *flags, RESEARCH_CACHE_MB="0")
            return _Run(case, client, command.end(kill_after=_HUNG_SECONDS))

        @cache
        def whole(url: str) -> str:
            page = documents[testbed.web.id_of(url)].as_html().encode()
            return text_hash(read_document(page, label="text/html", charset="utf-8", url=url).readable)

        cases = testbed.cases(count, seed, local_models=local_models)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            runs = list(pool.map(ask, range(count), cases, [testbed.new_client() for _ in cases]))
        briefs = [brief for run in runs if (brief := run.ended.brief)]
        require_local_models([limitation for brief in briefs for limitation in brief.limitations])
        pages = [(brief.run_id, source) for brief in briefs for source in brief.sources if source.name is None]
        found = {
            "Runs that ended after their deadline": [
                f"{run.client} {TOO_LONG}: {run.ended.seconds:.1f} s" for run in runs if run.ended.seconds > DEADLINE
            ],
            "Tracebacks, and errors with no next step": [
                f"{run.client} ended with {run.ended.status_and_errors}" for run in runs if not _is_clear(run.ended)
            ],
            f"Pages that were not whole, of {len(pages):,} read": [
                f"{run_id} took a part of {page.url} for the whole"
                for run_id, page in pages
                if page.sha256 != whole(page.url)
            ],
            "Failures passed off as nothing found": [*_passed_off(runs, injector)],
            f"Broken citations, of {sum(len(claim.citations) for one in briefs for claim in one.claims):,}": [
                *_broken_citations(briefs, testbed)
            ],
            "Problems in the store": [*testbed.store_problems()],
        }
    rows = [
        ("Runs; with the local models", f"{count}; {sum(case.local_models for case in cases)}"),
        *((f"Ended with {ending}", many) for ending, many in Counter(run.ending for run in runs).most_common()),
        ("Longest run, until its process had ended", f"{max(run.ended.seconds for run in runs):.1f} s"),
        *((name, len(problems)) for name, problems in found.items()),
    ]
    failed = [
        (place, f"{many:,}", *(injector.faults[place, fault] for fault in FAULTS))
        for place, many in sorted(injector.requests.items())
    ]
    setup = (
        f"{injector.faults.total() / injector.requests.total():.1%} of requests failed. {AT_ONCE} processes at once, "
        f"each forked with its imports done. The deadline is {DEADLINE} s."
    )
    parts = ["## Failures", setup, table(("", "Requests", *FAULTS), failed), table(("", "Result"), rows)]
    return TrialReport("\n\n".join(parts), [problem for problems in found.values() for problem in problems])


def _is_clear(ended: CommandResult) -> bool:
    if "Traceback" in ended.errors or "unexpectedly" in ended.errors:
        return False
    if brief := ended.brief:
        return ended.code == (3 if brief.status == "no_evidence" else 0)
    is_one_message = re.fullmatch(r"research: .+\n", ended.errors) and _NEXT_STEP.search(ended.errors)
    return ended.code == 1 and not ended.output and bool(is_one_message)


def _is_blocked(brief: Brief) -> bool:
    return any(question.status == "blocked" for question in brief.questions)


def _passed_off(runs: list[_Run], injector: _FaultInjector) -> Iterator[str]:
    for run in runs:
        brief, lost = run.ended.brief, ", ".join(injector.lost[run.client].values())
        if brief and lost and any(one.status == "not_found" for one in brief.questions):
            yield f"{run.client} lost {lost}, and says only that nothing was found"


def _broken_citations(briefs: list[Brief], testbed: Testbed) -> Iterator[str]:
    for brief in briefs:
        yield from citation_problems(brief, testbed.store.load(brief.run_id))
