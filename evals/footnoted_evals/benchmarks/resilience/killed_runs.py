"""The trial of runs that are killed at random moments and resumed."""

import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from footnoted.brief import Brief
from footnoted.errors import FootnotedError
from footnoted.run.calls import key_of, kind_of
from footnoted.store.runs import RunNotFound
from footnoted_evals.benchmarks.fork_server import CommandResult
from footnoted_evals.benchmarks.resilience.testbed import (
    Case,
    Testbed,
    TrialReport,
    client_of,
    open_testbed,
    require_local_models,
    table,
)
from footnoted_evals.loopback.server import Answer, Request, Response
from footnoted_evals.suite import Suite

AT_ONCE = 3
_KILLS_A_CASE = 5
_KILLED_AGAIN = 0.3
_LONGEST_DELAY = 0.15
_ATTEMPTS = 8
_MODEL_STEPS = ("planner", "researcher", "review", "writer", "repair", "judge")


@dataclass(frozen=True)
class _AnsweredRequest:
    kind: str
    key: str
    """For a search or a page, that of its call on the record."""
    at: float


@dataclass
class _Kill:
    client: str
    at: float
    on_record: set[str]


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    oldest_repeat: float = 0


def trial(suite: Suite, scratch: Path, *, count: int = 100, seed: int = 0, local_models: bool = True) -> TrialReport:
    with open_testbed(suite, scratch) as testbed:
        answered: defaultdict[str, list[_AnsweredRequest]] = defaultdict(list)
        for server in testbed.servers:
            server.answer = partial(_answer_and_log, answered, server.url, server.answer)
        shares = [min(_KILLS_A_CASE, count - done) for done in range(0, count, _KILLS_A_CASE)]
        cases = testbed.cases(len(shares), seed, local_models=local_models)
        series = [_KillSeries(testbed, case, answered, f"{seed} {number}") for number, case in enumerate(cases)]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            tallies = list(pool.map(_KillSeries.run, series, shares))
        damage, stored = list(testbed.store_problems()), len(testbed.store.summaries())
    counts = sum((tally.counts for tally in tallies), Counter[str]())
    oldest = max(tally.oldest_repeat for tally in tallies)
    rows = [
        ("Runs that a kill interrupted", counts["interrupted"]),
        ("Of those: with a model, with the local models", f"{counts['by model']}, {counts['local models']}"),
        ("Of those: interrupted again while resuming", counts["again"]),
        ("Equal to the undisturbed run when resumed", counts["equal"]),
        ("Replayed, one a topic; equal again, with no request", f"{counts['replays']}; {counts['replayed']}"),
        ("Calls on record at a kill; made again", f"{counts['on record']:,}; {counts['repeated']}"),
        (
            "Requests answered but not yet on record, so made again",
            f"{counts['under way']} (at most {oldest:.1f} s old)",
        ),
        ("Further kills before the first save and any request: `resume` says there is no such run", counts["early"]),
        ("Further kills after the last save: `resume` prints the brief", counts["late"]),
        (f"Problems in the store of {stored} runs", len(damage)),
    ]
    setup = f"{len(cases)} topics, {AT_ONCE} processes at once on one store, each forked with its imports done."
    problems = [*(problem for tally in tallies for problem in tally.problems), *damage]
    if counts["interrupted"] < count:
        problems.append(f"Only {counts['interrupted']} of {count} runs were interrupted")
    return TrialReport(f"## Kills\n\n{setup}\n\n{table(('', 'Result'), rows)}", problems)


def _answer_and_log(
    answered: defaultdict[str, list[_AnsweredRequest]], origin: str, answer: Answer, request: Request
) -> Response:
    # Not seeded: the order of the answers must not matter.
    time.sleep(random.uniform(0, _LONGEST_DELAY))
    if request.body:
        kind, key = "model", key_of("model", request.body.decode())
    elif "q" in request.query:
        kind, key = "search", key_of("web_search", {"query": request.query["q"]})
    else:
        kind, key = "page", key_of("fetch_page", {"url": origin + request.path})
    response = answer(request)
    if request.path != "/robots.txt":
        answered[client_of(request)].append(_AnsweredRequest(kind, key, time.monotonic()))
    return response


class _KillSeries:
    """One case: undisturbed, and then killed several times over."""

    def __init__(
        self, testbed: Testbed, case: Case, answered: defaultdict[str, list[_AnsweredRequest]], seed: str
    ) -> None:
        self._testbed, self._case, self._answered, self._seed = testbed, case, answered, seed
        self._tally = _Tally()
        self._seconds = 0.0
        """How long the last run that was not interrupted took."""

    def run(self, kills: int) -> _Tally:
        command = self._testbed.start(self._case, self._testbed.new_client())
        command.claimed_run()
        began, ended = time.monotonic(), command.end()
        self._seconds = time.monotonic() - began
        if (expected := ended.brief) is None:
            raise FootnotedError(f"The undisturbed run ended with {ended.status_and_errors}")
        require_local_models(expected.limitations)
        self._kill_and_resume(expected, 0, None, counted=False)
        for number in range(kills):
            chance = random.Random(f"{self._seed} {number}")
            # A kill that misses the run is checked too, but another takes its place.
            for _ in range(_ATTEMPTS):
                moment = chance.uniform(0, self._seconds)
                second = chance.uniform(0, self._seconds - moment) if chance.random() < _KILLED_AGAIN else None
                if self._kill_and_resume(expected, moment, second):
                    break
        return self._tally

    def _kill_and_resume(self, expected: Brief, moment: float, second: float | None, *, counted: bool = True) -> bool:
        testbed, counts, problems = self._testbed, self._tally.counts, self._tally.problems
        run_id, state, first = self._killed(moment)
        if state == "early":
            counts[state] += 1
            refusal = testbed.start(self._case, testbed.new_client(), "resume", run_id).end()
            if refusal.code != 1 or "There is no run" not in refusal.errors:
                problems.append(f"Resuming {run_id}, which was never stored, ended with {refusal.status_and_errors}")
            if self._answered[first.client]:
                problems.append(f"{run_id} made requests before it was stored")
            return False
        if not counted:
            return False
        kills, is_hit = [first], state == "interrupted"
        counts[state] += 1
        counts.update({"by model": is_hit * self._case.by_model, "local models": is_hit * self._case.local_models})
        if is_hit and second is not None:
            _, state, again = self._killed(second, "resume", run_id)
            counts["again"] += state == "interrupted"
            kills.append(again)
        resumer, replayer = testbed.new_client(), testbed.new_client()
        resumed = testbed.start(self._case, resumer, "resume", run_id).end()
        counts["equal"] += self._is_equal(f"Resumed, {run_id}", resumed, expected) and is_hit
        for kill, later in zip(kills, [*(one.client for one in kills[1:]), resumer], strict=True):
            self._count_repeats(run_id, kill, later, expected)
        if is_hit and not counts["replays"]:
            counts["replays"] += 1
            replayed = testbed.start(self._case, replayer, "replay", run_id).end()
            if self._answered[replayer]:
                problems.append(f"The replay of {run_id} made requests")
            elif self._is_equal(f"Replayed, {run_id}", replayed, expected):
                counts["replayed"] += 1
        return is_hit

    def _killed(self, moment: float, *arguments: str) -> tuple[str, str, _Kill]:
        client, store = self._testbed.new_client(), self._testbed.store
        command = self._testbed.start(self._case, client, *arguments)
        run_id = command.claimed_run() or "".join(arguments[1:])
        began, ended, at = time.monotonic(), command.end(kill_after=moment), time.monotonic()
        if not run_id:
            raise FootnotedError(f"A run never began. It ended with {ended.status_and_errors}")
        try:
            record = store.load(run_id)
        except RunNotFound:
            return run_id, "early", _Kill(client, at, set())
        if record.state not in ("interrupted", "finished") or "Traceback" in ended.errors:
            self._tally.problems.append(f"After its kill, {run_id} is {record.state}, with {ended.status_and_errors}")
        state = "late" if record.state == "finished" else "interrupted"
        if state == "late" and not arguments:
            self._seconds = at - began
        return run_id, state, _Kill(client, at, set(store.calls_of(record)))

    def _count_repeats(self, run_id: str, kill: _Kill, later: str, expected: Brief) -> None:
        tally, after = self._tally, self._answered[later]
        by_model = sum(kind_of(key) in _MODEL_STEPS and "#" in key for key in kill.on_record)
        on_web = sum(kind_of(key) in ("web_search", "fetch_page") for key in kill.on_record)
        # The model's server cannot tell a request's key, but each answer on record must spare it one.
        surplus = max(by_model + sum(one.kind == "model" for one in after) - expected.usage.requests, 0)
        repeated = surplus + sum(one.key in kill.on_record for one in after)
        again = {one.key for one in after} - kill.on_record
        ages = [kill.at - one.at for one in self._answered[kill.client] if one.key in again and one.at < kill.at]
        tally.counts.update({"on record": by_model + on_web, "repeated": repeated, "under way": len(ages)})
        tally.oldest_repeat = max([tally.oldest_repeat, *ages])
        if repeated:
            tally.problems.append(f"{run_id} repeated {repeated} finished calls, {surplus} of them to the model")

    def _is_equal(self, name: str, ended: CommandResult, expected: Brief) -> bool:
        if (brief := ended.brief) is None or "Traceback" in ended.errors:
            self._tally.problems.append(f"{name} ended with {ended.status_and_errors}")
            return False
        found, wanted = _outcome(brief), _outcome(expected)
        if differing := [part for part in wanted if found[part] != wanted[part]]:
            self._tally.problems.append(f"{name} differs from {expected.run_id} in its {', '.join(differing)}")
        return not differing


def _outcome(brief: Brief) -> dict[str, Any]:
    return brief.model_dump(exclude={"run_id": True, "usage": {"seconds"}, "sources": {"__all__": {"retrieved_at"}}})
