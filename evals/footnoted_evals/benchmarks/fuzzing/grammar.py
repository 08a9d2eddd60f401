"""Makes texts from the grammars in grammars/, and stretches or damages them.

A rule's name starts a line. Its alternatives follow, on indented lines or parted by " ¦ ". In them:

    ‹name›  ‹name?›  ‹name*›   that rule once, perhaps, or one or more times
    ‹#›                        a number that counts up, so that repeats differ
    ‹a›  ‹d800›                a character by its hexadecimal code; ¶ is a line's end, ␣ a space and ∅ nothing

A rule's first alternative must lead to an end. Every grammar can use the rules of words.txt.

Hypothesis keeps its examples small, and these must reach hundreds of kilobytes to show how time grows.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise
from pathlib import Path
from random import Random

_REFERENCE = re.compile(r"‹([a-z_\d]+)([*?]?)›")
_SIGNS = str.maketrans({"¶": "\n", "␣": " ", "∅": ""})
_DEEPEST = 14
_KINDS = ("sound",) * 12 + ("damaged",) * 4 + ("repeated", "twice", "nested") + ("run",) * 5
_Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Sample:
    text: str
    is_sound: bool
    """It is as the grammar gives it, so a reader must not call it damaged."""
    is_stretched: bool


def sample(grammar: str, random: Random, size: int) -> Sample:
    """One in three is stretched by about `size` characters. Nothing else depends on `size`."""
    tree = _Tree(_rules(grammar), random)
    tree.grow("start", 0)
    text, kind = tree.text, random.choice(_KINDS)
    spans: _Spans = ()
    if kind == "damaged":
        text = damaged(text, random)
    elif kind == "run":
        start = random.randrange(len(text) + 1)
        spans = ((start, start + random.choice((1, 1, 1, 2, 3, 5, 12))),)
    elif kind != "sound" and (sites := list((tree.nests if kind == "nested" else tree.repeats).values())):
        # By rule first, or nearly all would be words.
        picked = sorted(span for _ in range(1 + (kind == "twice")) for span in random.choice(random.choice(sites)))
        spans = tuple(picked if all(first[1] <= second[0] for first, second in pairwise(picked)) else picked[:1])
    times = 1 + size // max(1, sum(end - start for start, end in spans))
    for start, end in reversed(spans):
        text = text[:start] + text[start:end] * times + text[end:]
    numbers = count(1)
    return Sample(
        re.sub("‹#›", lambda _: str(next(numbers)), text), kind in ("sound", "repeated", "twice"), bool(spans)
    )


def damaged(text: str, random: Random) -> str:
    """With a few pieces cut out, or copied over others."""
    for _ in range(random.randint(1, 6)):
        at, source = (random.randrange(len(text) + 1) for _ in range(2))
        lost, copied = (random.choice((0, 0, 1, 1, 2, 10, 100)) for _ in range(2))
        text = text[:at] + text[source : source + copied] + text[at + lost :]
    return text


@cache
def _rules(grammar: str) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for name in ("words", grammar):
        source = (Path(__file__).with_name("grammars") / f"{name}.txt").read_text("utf-8")
        for rule, body in re.findall(r"^(\w+):(.*(?:\n .*)*)", source, re.M):
            rules[rule] = [one.strip(" ").translate(_SIGNS) for one in re.split(r"\n| ¦ ", body.strip(" \n"))]
    return rules


class _Tree:
    """Notes what can be repeated as it grows the text: an item, or what stands on both sides of some."""

    def __init__(self, rules: dict[str, list[str]], random: Random) -> None:
        self._rules, self._random = rules, random
        self._room = random.choice((40, 200, 600))
        self.text = ""
        self.repeats: dict[str, list[_Spans]] = defaultdict(list)
        self.nests: dict[str, list[_Spans]] = defaultdict(list)

    def grow(self, rule: str, depth: int) -> None:
        if rule not in self._rules:
            self.text += chr(int(rule, 16))
            return
        self._room -= 1
        random, start, inner = self._random, len(self.text), []
        alternatives = self._rules[rule]
        first, *rest = _REFERENCE.split(random.choice(alternatives) if depth < _DEEPEST else alternatives[0])
        self.text += first
        for name, how_often, literal in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            opened = len(self.text)
            most = 1 if self._room < 0 else 12 // (1 + depth // 2) + 1
            for _ in range({"": 1, "?": random.randint(0, 1), "*": random.randint(1, most)}[how_often]):
                before = len(self.text)
                self.grow(name, depth + 1)
                if how_often == "*":
                    self.repeats[name].append(((before, len(self.text)),))
            inner += [(opened, len(self.text))] * (how_often == "*")
            self.text += literal
        if inner and depth:
            opened, closed = random.choice(inner)
            self.nests[rule].append(((start, opened), (closed, len(self.text))))
