"""Translates the errors of model providers, once, into what to do next."""

import re
from typing import Literal

from pydantic_ai import exceptions

from footnoted.errors import ModelFailure

Remedy = Literal["send less", "wait", "drop tools"]

_TOO_LONG = re.compile(
    r"context.{0,20}(length|size|window)|prompt is too long|too many tokens|request too large|reduce the length|"
    r"(input|prompt).{0,40}(too long|exceeds)",
    re.I,
)
_ALLOWANCE = re.compile(r"limit:? (\d+),(?: used:? \d+,)? requested:? ~?(\d+)", re.I)


def remedy(error: exceptions.AgentRunError) -> Remedy | None:
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return "send less"
    if isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ModelAuthenticationError):
        return None
    if not isinstance(error, exceptions.ModelHTTPError):
        return (
            "wait" if isinstance(error, exceptions.ModelConnectionError | exceptions.ModelEmptyResponseError) else None
        )
    body = str(error.body)
    allowance = _ALLOWANCE.search(body)
    # A request larger than the allowance for a whole minute is refused with 429 however long one waits.
    if error.status_code == 413 or _TOO_LONG.search(body) or (allowance and int(allowance[2]) > int(allowance[1])):
        return "send less"
    if error.status_code in (400, 422, 500, 501) and re.search(r"\btool|function.call", body, re.I):
        return "drop tools"
    return "wait" if error.status_code in (408, 429) or error.status_code >= 500 else None


def as_failure(error: exceptions.AgentRunError, host: str, key_variable: str) -> ModelFailure:
    """The server's own words are left to the trace: they may repeat the key, or the model's text."""
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelFailure(f"The account at {host} is out of credit. Check its billing.", lasting=True)
    if isinstance(error, exceptions.ModelHTTPError):
        status = error.status_code
        if status in (401, 403):
            return ModelFailure(f"{host} refused the key (HTTP {status}). Check {key_variable}.", lasting=True)
        if status == 404:
            advice = "Check RESEARCH_MODEL, and that RESEARCH_BASE_URL, if set, ends in /v1."
            return ModelFailure(f"{host} does not know the model (HTTP 404). {advice}", lasting=True)
        if remedy(error) == "send less":
            return ModelFailure(f"{host} refused even a short prompt as too long. Give the model a larger context.")
        if status == 429:
            return ModelFailure(f"{host} is limiting the rate (HTTP 429). Try again later, or raise --timeout.")
        return ModelFailure(f"{host} answered HTTP {status}. Try again; the run's trace has the server's message.")
    if isinstance(error, exceptions.ModelConnectionError):
        return ModelFailure(f"Could not reach {host}. Check that it is running, and RESEARCH_BASE_URL.", lasting=True)
    return ModelFailure(
        "Its answer was not in the form asked for. Try a stronger model; the run's trace has the answer."
    )
