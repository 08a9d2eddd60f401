"""Drawing on a terminal. It is imported only when there is one."""

from typing import TextIO

from rich.console import Console

from footnoted.brief import Brief
from footnoted.render.terminal import render_terminal

# Longer lines are hard to read.
_WIDEST_PROSE = 100


class Screen(Console):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(file=stream, force_terminal=True, markup=False, emoji=False, highlight=False)

    def show_cursor(self, show: bool = True) -> bool:
        """It is never hidden, since a second Ctrl-C ends the process with no chance to bring it back."""
        return False


def drawn(brief: Brief, stream: TextIO) -> str:
    screen = Screen(stream)
    with screen.capture() as captured:
        for line in render_terminal(brief, screen, min(screen.width, _WIDEST_PROSE)):
            screen.print(line, soft_wrap=True)
    return captured.get()
