"""Which files and folders git would ignore."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.files import read_bytes
from footnoted_tools.text.charsets import decode

_LARGEST_RULES = 2**20
# Matching time grows as a power of the number of stars.
_MOST_STARS = 8


@dataclass(frozen=True, slots=True)
class _Rule:
    base_length: int
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool


@dataclass(frozen=True)
class IgnoreRules:
    """Git's rules in one folder, from its own files and not the global excludes. The last that matches decides."""

    rules: tuple[_Rule, ...] = ()

    @classmethod
    def above(cls, folder: Path) -> "IgnoreRules":
        """Those of the repository that holds a folder. None if they hide all of it, since the user named it."""
        root = next((parent for parent in folder.parents if os.path.lexists(parent / ".git")), None)
        rules, directory = cls(), root or folder
        for name in folder.relative_to(directory).parts:
            rules = rules.entering(str(directory))
            directory /= name
            if rules.ignores(str(directory), is_folder=True):
                return cls()
        # As with `notes/*`.
        anything = str(folder / "\x01.md")
        return cls() if all(rules.ignores(anything, is_folder=kind) for kind in (True, False)) else rules

    def entering(self, directory: str) -> "IgnoreRules":
        git = os.path.join(directory, ".git")
        outer = _read_rules(_exclude_file(git), directory) if os.path.lexists(git) else self.rules
        return IgnoreRules(outer + _read_rules(os.path.join(directory, ".gitignore"), directory))

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        path = path.replace(os.sep, "/")
        for rule in reversed(self.rules):
            found = (is_folder or not rule.folders_only) and rule.regex.search(path[rule.base_length :])
            # pathspec also matches what lies under a matching folder, and marks that with its one group. Git judges
            # each level apart, so `!docs` does not bring back `docs/draft.md`.
            if found and not found.lastgroup:
                return rule.ignores
        return False


def _exclude_file(git: str) -> str:
    """In a worktree or a submodule, .git is a file that says where the repository is."""
    if pointer := _text(git).partition("gitdir:")[2].strip():
        git = os.path.realpath(os.path.join(os.path.dirname(git), pointer))
        git = os.path.realpath(os.path.join(git, _text(os.path.join(git, "commondir")).strip()))
    return os.path.join(git, "info", "exclude")


def _text(path: str) -> str:
    try:
        return decode(read_bytes(path, _LARGEST_RULES))
    except (OSError, ToolFailure):
        return ""


def _read_rules(path: str, directory: str) -> tuple[_Rule, ...]:
    if not (text := _text(path)):
        return ()
    # Git disregards case where the file system does, as is usual on Windows and macOS.
    parent, name = os.path.split(path)
    return _parsed(text, len(os.path.join(directory, "")), os.path.exists(os.path.join(parent, name.upper())))


@lru_cache(maxsize=1024)
def _parsed(text: str, base_length: int, any_case: bool) -> tuple[_Rule, ...]:
    rules = []
    for line in text.split("\n"):
        folders_only = line.rstrip(" ").endswith("/")
        # Git passes over a pattern that it cannot make sense of.
        with suppress(ValueError, re.error):
            for pattern in GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if folders_only else line]).patterns:
                if pattern.regex and line.count("*") <= _MOST_STARS:
                    regex = re.compile(pattern.regex.pattern, re.I) if any_case else pattern.regex
                    rules.append(_Rule(base_length, regex, bool(pattern.include), folders_only))
    return tuple(rules)
