"""Results go to stdout or a file; progress and errors go to stderr."""

from __future__ import annotations

import errno
import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

from footnoted.cli.start import INTERRUPTED as INTERRUPTED
from footnoted.errors import FootnotedError, Interrupted, UsageError
from footnoted_tools.text.wording import printable

if TYPE_CHECKING:
    from pathlib import Path

DONE, FAILED, WRONG_USAGE, ANSWER_IS_NO = 0, 1, 2, 3
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def tell(message: str) -> None:
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError as error:
        # A log on a full disk must not cost the result.
        if error.errno not in _NO_ROOM:
            raise
        _give_up(sys.stderr)


def is_stdout_closed() -> bool:
    try:
        os.write(1, b"")
    except OSError as error:
        return error.errno == errno.EBADF
    return False


def is_screen(stream: TextIO | None) -> bool:
    """Whether it is a terminal that can move its cursor."""
    return stream is not None and stream.isatty() and os.environ.get("TERM", "").lower() not in ("dumb", "unknown")


def plain_progress(quiet: bool) -> Callable[[str], None]:
    return (lambda message: None) if quiet else tell


def may_redraw(output: Output) -> bool:
    """Only while the result is not piped, since a pager would draw on the same screen."""
    return is_screen(sys.stderr) and (output.file is not None or is_screen(sys.stdout))


def exit_code(program: str, command: Callable[[], int]) -> int:
    """Run a command, and turn a failure into one message."""
    # Quotes and file names come in every script, and a pipe on Windows defaults to a code page.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = command()
        if not sys.stdout.closed:
            sys.stdout.flush()
        return code
    except FootnotedError as error:
        tell(f"{program}: {error}")
        return (
            WRONG_USAGE if isinstance(error, UsageError) else INTERRUPTED if isinstance(error, Interrupted) else FAILED
        )
    except KeyboardInterrupt:
        tell(f"{program}: Interrupted.")
        return INTERRUPTED
    except OSError as error:
        if _has_reader_gone(error):
            _give_up(sys.stdout)
            return DONE
        if error.errno == errno.EBADF and is_stdout_closed():
            _give_up(sys.stdout)
            tell(f"{program}: Cannot write to standard output, which is closed. To discard it, use: > {os.devnull}")
            return FAILED
        if error.errno not in _NO_ROOM:
            raise
        _give_up(sys.stdout)
        tell(
            f"{program}: Cannot write {error.filename or 'the output'} ({error.strerror}). Make room, and run it again."
        )
        return FAILED


def _has_reader_gone(error: OSError) -> bool:
    """As with `| head`. Windows calls that an invalid argument, as it does a bad file name."""
    is_as_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_as_on_windows and getattr(error, "winerror", None) is None)


class Output:
    """A file is checked before the work starts, and replaced only once there is something to put in it."""

    def __init__(self, path: Path | None) -> None:
        self.file = None if path is None or str(path) == "-" else path
        self.is_named = path is not None
        """Whether -o was given, even as `-o -`."""
        self._started = False
        if self.file is not None:
            existing = self.file if os.path.exists(self.file) else self.file.parent
            if os.path.isdir(self.file) or not os.path.isdir(self.file.parent) or not os.access(existing, os.W_OK):
                raise FootnotedError(
                    f"Cannot write to {path}. Give -o a file name in a folder that exists and is writable."
                )

    def write(self, text: str) -> None:
        if self.file is None:
            _print(text)
            return
        try:
            _put(self.file, text.replace("\n", os.linesep).encode(errors="replace"), replacing=not self._started)
        except OSError as error:
            _print(text)
            raise FootnotedError(
                f"Cannot write to {self.file} ({error.strerror}), so the result was printed instead."
            ) from error
        self._started = True

    def write_json(self, value: object) -> None:
        import json

        self.write(json_text(json.dumps(value, indent=2, ensure_ascii=False)))

    def write_bytes(self, data: bytes) -> None:
        """A stored run's file. If it cannot be written it is not printed instead, as text is."""
        if self.file is None:
            sys.stdout.buffer.write(data)
            return
        try:
            _put(self.file, data, replacing=True)
        except OSError as error:
            raise FootnotedError(
                f"Cannot write to {self.file} ({error.strerror}). Find the run with `research runs`, "
                "and write it elsewhere with: research show RUN_ID -o FILE"
            ) from error


def json_text(dumped: str) -> str:
    """The same value, with escapes for the characters that would command a terminal or reorder its line."""
    unseen = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
    return re.sub(unseen, lambda found: f"\\u{ord(found[0]):04x}", dumped) + "\n"


def _print(text: str) -> None:
    try:
        print(text, end="", flush=True)
    except OSError as error:
        if error.errno not in (*_NO_ROOM, errno.EBADF):
            raise
        cause = "it is closed" if error.errno == errno.EBADF else error.strerror
        _give_up(sys.stdout)
        # The store may be on the same disk, and then this is the only copy.
        for line in text.splitlines():
            tell(line)
        raise FootnotedError(
            f"Cannot write to standard output ({cause}), so the result went to standard error instead."
        ) from error


def _put(path: Path, data: bytes, *, replacing: bool) -> None:
    """The data is appended first, so that a disk with no room for it leaves the file as it was."""
    size = path.stat().st_size if path.is_file() else None
    is_new = not os.path.lexists(path)
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError:
        with suppress(OSError):
            if is_new:
                path.unlink()
            elif size is not None:
                os.truncate(path, size)
        raise
    if replacing and size:
        path.write_bytes(data)


def _give_up(stream: TextIO) -> None:
    """Python would complain again when it flushes the stream at exit."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
