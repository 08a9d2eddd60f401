"""What a robots.txt says to one crawler, by RFC 9309.

Protego matches the paths. The groups are chosen here, because it takes `Foot` for `Footnoted` and misses
`Footnoted/1.0`, loses the first line to a byte-order mark, and ends a group at a line that is not a rule.
"""

import re
from dataclasses import dataclass

from protego import Protego

_LINE = re.compile(r"\s*(user[ -]?agent|allow|dis+al+ow|crawl[ -]?delay)(?:\s*:|\s)([^#]*)", re.I)
_TOKEN = re.compile(r"[\w-]+|\*(?!\S)", re.A)
_HTML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?:!doctype\s+html|html|head|body)\b", re.I)
_DELAY = re.compile(r"[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+")


def product_token(user_agent: str) -> str:
    """`MyBot` in both `MyBot/1.0` and `Mozilla/5.0 (compatible; MyBot/1.0)`."""
    found = re.search(r"\(compatible; *([\w-]+)", user_agent) or re.match(r"([\w-]*)", user_agent)
    return found[1] if found else ""


@dataclass(frozen=True)
class Rules:
    paths: Protego
    crawl_delay: float

    @classmethod
    def parse(cls, body: bytes, token: str) -> "Rules":
        text = body.decode("utf-16" if body[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        rules: dict[str, list[str]] = {}
        delays: dict[str, float] = {}
        agents: set[str] = set()
        has_rules, ours = False, token.lower()
        for line in [] if _HTML.match(text[:4096]) else re.split(r"[\r\n]+", text):
            if not (record := _LINE.match(line)):
                continue
            kind, value = record[1].lower(), record[2].strip()
            if kind.startswith("user"):
                if has_rules:
                    agents, has_rules = set(), False
                if (named := _TOKEN.match(value.lower())) and named[0] in (ours, "*"):
                    agents.add(named[0])
                    rules.setdefault(named[0], [])
            elif kind.startswith("crawl"):
                if delay := _DELAY.match(value):
                    delays = dict.fromkeys(agents, float(delay[0])) | delays
            else:
                has_rules = True
                for agent in agents:
                    rules[agent].append(f"{'allow' if kind == 'allow' else 'disallow'}: {value}")
        chosen = ours if ours in rules else "*"
        return cls(Protego.parse("\n".join(["user-agent: *", *rules.get(chosen, [])])), delays.get(chosen, 0))

    def allow(self, url: str) -> bool:
        return self.paths.can_fetch(url, "*")
