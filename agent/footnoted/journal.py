"""What the steps have to tell: progress now, and limitations and disclosures in the brief."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import logfire

from footnoted.brief import Disclosure

Progress = Callable[[str], None]


class Journal:
    def __init__(self, spans: logfire.Logfire, progress: Progress, redact: Callable[[str], str]) -> None:
        self.limitations: list[str] = []
        self._seen: dict[str, list[str]] = {}
        self._spans = spans
        self._progress = progress
        self._redact = redact

    @contextmanager
    def step(self, name: str, /, **attributes: Any) -> Iterator[logfire.LogfireSpan]:
        with self._spans.span(name, **attributes) as span:
            yield span

    def report(self, message: str) -> None:
        self._progress(message)

    def limit(self, message: str) -> None:
        """State something that the reader should weigh. It never holds a model's words."""
        message = self._redact(message)
        if message not in self.limitations:
            self.limitations.append(message)

    def disclose(self, service: str, what: str) -> None:
        if what not in self._seen.setdefault(service, []):
            self._seen[service].append(what)

    @property
    def disclosures(self) -> list[Disclosure]:
        return [Disclosure(service=service, saw=saw) for service, saw in self._seen.items()]
