"""Drawing on a terminal: the styled brief, and progress that is redrawn in place."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from footnoted.brief import Brief, Usage
from footnoted.cli.console import tell
from footnoted.render.terminal import render_terminal
from footnoted.run.record import RunRecord
from footnoted_tools.text.wording import counted, one_line

_LABELS = {
    "plan": "Plan",
    "gather": "Search and read",
    "apply feedback": "Apply feedback",
    "investigate": "Research",
    "review": "Review",
    "select": "Choose evidence",
    "write": "Write",
    "check": "Check",
    "repair": "Repair",
    "write dossier": "Quote",
}
_FRAMES_A_SECOND = 6
# Longer lines are hard to read.
_WIDEST_PROSE = 100
_VIRTUAL_TERMINAL_PROCESSING = 4


def _allow_escapes(stream: TextIO) -> None:
    """Windows' older console prints escape sequences as text, until it is asked to obey them."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno())), ctypes.c_ulong()
        if ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)):
            ctypes.windll.kernel32.SetConsoleMode(handle, mode.value | _VIRTUAL_TERMINAL_PROCESSING)


class Screen(Console):
    def __init__(self, stream: TextIO) -> None:
        _allow_escapes(stream)
        super().__init__(file=stream, force_terminal=True, markup=False, emoji=False, highlight=False)

    def show_cursor(self, show: bool = True) -> bool:
        """It is never hidden, since a second Ctrl-C ends the process with no chance to bring it back."""
        return False


def styled_brief(brief: Brief, stream: TextIO) -> str:
    screen = Screen(stream)
    with screen.capture() as captured:
        for line in render_terminal(brief, screen, min(screen.width, _WIDEST_PROSE)):
            screen.print(line, soft_wrap=True)
    return captured.get()


@dataclass
class _Step:
    name: str
    started: float = field(default_factory=time.monotonic)
    seconds: float | None = None
    failed: bool = False


@dataclass
class _Run:
    record: RunRecord | None = None
    steps: list[_Step] = field(default_factory=list)
    questions: Sequence[str] = ()
    researchers: dict[int, str] = field(default_factory=dict)
    """What each of those at work is doing."""
    sources: int | None = None
    usage: Callable[[], Usage] | None = None
    message: str = ""
    started: float = field(default_factory=time.monotonic)


class LiveProgress:
    """The steps, the sub-questions, the sources read and the tokens spent. A `log.Watcher`, for one run at a time."""

    def __init__(self, *, prompts: bool) -> None:
        """If the run `prompts` for its plan, nothing is drawn until that is settled."""
        # A download's own bar would be printed again for every frame of it.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        self._prompts = prompts
        self._screen = Screen(sys.stderr)
        plain = self._screen.options.ascii_only
        self._spinner, self._done, self._failed = ("|/-\\", "+", "x") if plain else ("⠋⠙⠸⠴⠦⠇", "✓", "✗")
        self._run = _Run()
        self._live: Live | None = None

    def __call__(self, message: str) -> None:
        if self._live:
            self._run.message = message
        else:
            tell(message)

    @contextmanager
    def run(self, record: RunRecord) -> Iterator[None]:
        self._run = _Run(record)
        if not self._prompts:
            self._start()
        try:
            yield
        finally:
            self._run.message = ""
            if live := self._live:
                self._live = None
                live.stop()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        step = _Step(name)
        if name in _LABELS:
            self._run.steps.append(step)
        try:
            yield
        except BaseException:
            step.failed = True
            raise
        finally:
            step.seconds = time.monotonic() - step.started
            if name in _LABELS:
                self._run.message, self._run.researchers = "", {}

    def planned(self, questions: Sequence[str]) -> None:
        if self._prompts:
            # The plan is on the screen already, and the time at its prompt was not the run's.
            self._run.steps, self._run.started = [], time.monotonic()
            self._start()
        else:
            self._run.questions = questions

    def researching(self, number: int, doing: str) -> None:
        self._run.researchers = {**self._run.researchers, number: doing}
        self._run.sources = None

    def read(self, sources: int) -> None:
        self._run.sources = sources

    def spending(self, usage: Callable[[], Usage]) -> None:
        self._run.usage = usage

    def _start(self) -> None:
        self._live = Live(
            console=self._screen,
            get_renderable=self._frame,
            refresh_per_second=_FRAMES_A_SECOND,
            redirect_stdout=False,
        )
        self._live.start(refresh=True)

    def _frame(self) -> Group:
        """Called from the drawing thread."""
        run, lines = self._run, []
        # In a low window, the researchers and then the questions give way to the steps and the totals.
        room = max(self._screen.height - len(run.steps) - 3, 0)
        researchers = [*run.researchers.items()][:room]
        for step in list(run.steps):
            lines.append(self._step_line(step))
            if step.name == "plan":
                shown = run.questions[: room - len(researchers)]
                lines += [Text(f"    {number}. {one_line(text)}") for number, text in enumerate(shown, 1)]
        lines += [Text(f"    Researcher {number}: {doing}", "dim") for number, doing in researchers]
        if run.message:
            lines.append(Text(f"  {one_line(run.message)}", "dim"))
        lines.append(Text(f"  {_totals(run)}", "bold"))
        for line in lines:
            # The last column is left free: a terminal may wrap a line that fills it.
            line.truncate(self._screen.width - 1, overflow="crop" if self._screen.options.ascii_only else "ellipsis")
        return Group(*lines)

    def _step_line(self, step: _Step) -> Text:
        seconds = step.seconds
        sign = (self._failed, "red") if step.failed else (self._done, "green")
        if seconds is None:
            seconds = time.monotonic() - step.started
            sign = self._spinner[int(seconds * _FRAMES_A_SECOND) % len(self._spinner)], "cyan"
        return Text.assemble(sign, f" {_LABELS[step.name]:<15} ", (f"{seconds:5.1f} s", "dim"))


def _totals(run: _Run) -> str:
    """Until the reading ends, every text counts, though some will be dropped as copies."""
    reads = list(run.record.reads) if run.record else []
    parts = [f"{counted(len({read.url for read in reads}) if run.sources is None else run.sources, 'source')} read"]
    if usage := run.usage and run.usage():
        parts.append(counted(usage.input_tokens + usage.output_tokens, "token"))
    return ", ".join([*parts, f"{time.monotonic() - run.started:.0f} s"])
