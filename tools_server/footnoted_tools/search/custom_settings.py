"""The description of a JSON search endpoint of the user's own. Its errors never show a value: any may hold a key."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from footnoted_tools.config import Config
from footnoted_tools.errors import SettingsError
from footnoted_tools.redaction import url_secrets

PLACEHOLDER = re.compile(r"\{(\w+)\}")
TIME_PLACEHOLDERS = ("time_range", "days", "since")
_PLACEHOLDERS = ("query", "count", "key", *TIME_PLACEHOLDERS)
_FIELDS = {"url": "url", "title": "title", "snippet": "snippet", "published": "published"}
_NAMES_A_SECRET = re.compile(
    r"(?i)(?!sort|order).*(key|token|secret|password|passwd|auth|authorization|cookie|sig|signature|app_?id)"
)
_LOOKS_RANDOM = re.compile(r"(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{16}")


@dataclass(frozen=True)
class CustomSettings:
    url: str = field(repr=False)
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: Mapping[str, Any] | None = field(default=None, repr=False)
    results: str = "results"
    fields: Mapping[str, str] = field(default_factory=_FIELDS.copy)

    @classmethod
    def load(cls, config: Config) -> "CustomSettings | None":
        custom = cls(
            url=config.url("RESEARCH_CUSTOM_URL", template=True) or "",
            key=config.text("RESEARCH_CUSTOM_KEY") or "",
            headers=_headers(config),
            body=_body(config),
            results=config.text("RESEARCH_CUSTOM_RESULTS") or cls.results,
            fields=_FIELDS | _fields(config),
        )
        if not custom.url:
            return None
        custom._check(config.origin("RESEARCH_CUSTOM_URL"))
        return custom

    @property
    def placeholders(self) -> set[str]:
        texts = [self.url, *self.headers.values(), *(text for _, text in _strings("", self.body))]
        return {name for text in texts for name in PLACEHOLDER.findall(text)}

    @property
    def secrets(self) -> list[str]:
        """The key, and what was written straight into a template and has the name or the look of one."""
        parts = urlsplit(self.url)
        written = [
            # A + in a key is meant as one, though a server may read it as a space.
            *parse_qsl(parts.query.replace("+", "%2B")),
            *parse_qsl(parts.query),
            *(("", unquote(segment)) for segment in parts.path.split("/")),
            *((name, re.sub(r"^[A-Za-z-]+ +", "", value)) for name, value in self.headers.items()),
            *_strings("", self.body),
        ]
        return [
            *filter(None, [self.key]),
            *url_secrets(self.url.replace("{key}", escaped(self.key))),
            *(
                value
                for name, value in written
                if not PLACEHOLDER.search(value) and (_NAMES_A_SECRET.fullmatch(name) or _LOOKS_RANDOM.search(value))
            ),
        ]

    def _check(self, where: str) -> None:
        used = self.placeholders
        if unknown := sorted(used - set(_PLACEHOLDERS)):
            # A key pasted between the braces would be shown otherwise.
            shown = f"{{{unknown[0]}}}" if len(unknown[0]) < 8 else "a word in braces that is no placeholder"
            raise SettingsError(f"The custom endpoint has {shown}. Use {', '.join(f'{{{n}}}' for n in _PLACEHOLDERS)}.")
        if "query" not in used:
            raise SettingsError(f"Neither {where} nor RESEARCH_CUSTOM_BODY has {{query}}. Put it where the query goes.")
        if "{" in urlsplit(self.url).netloc.replace("{key}@", "@").replace("{key}:@", "@"):
            raise SettingsError(f"{where} has a placeholder in its host. Move it to the path or the query string.")
        if "key" in used and not self.key:
            raise SettingsError("The custom endpoint has {key}. Set RESEARCH_CUSTOM_KEY.")
        if self.key and "key" not in used:
            raise SettingsError(
                "RESEARCH_CUSTOM_KEY is never sent. Put {key} in the URL or the body, or set RESEARCH_CUSTOM_HEADERS "
                "to, say, 'Authorization: Bearer {key}'."
            )
        if not re.fullmatch(r"[ -~]*", self.key):
            raise SettingsError("RESEARCH_CUSTOM_KEY holds a character that is not printable ASCII. Copy it again.")


def escaped(value: str) -> str:
    """For any part of a URL. Bare dots would climb its path."""
    return quote(value, safe="") if value.strip(".") else "%2E" * len(value)


def _headers(config: Config) -> dict[str, str]:
    headers = {}
    for line in config.items("RESEARCH_CUSTOM_HEADERS", "\n"):
        header = re.fullmatch(r"([A-Za-z0-9_-]+): *([ -~]+)", line)
        if header is None or set(PLACEHOLDER.findall(line)) - {"key"}:
            raise SettingsError(
                f"{config.origin('RESEARCH_CUSTOM_HEADERS')} is not usable. Write one header a line, in ASCII, as "
                "'Name: value'. Its only placeholder is {key}."
            )
        headers[header[1].title()] = header[2]
    return headers


def _body(config: Config) -> dict[str, Any] | None:
    if (text := config.text("RESEARCH_CUSTOM_BODY")) is None:
        return None
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise SettingsError(
            f"{config.origin('RESEARCH_CUSTOM_BODY')} is not a JSON object. Put each placeholder in quotes, as in "
            '{"q": "{query}", "limit": "{count}"}.'
        )
    return body


def _fields(config: Config) -> dict[str, str]:
    pairs = [item.partition("=") for item in config.items("RESEARCH_CUSTOM_FIELDS", ",")]
    fields = {name.strip(): path.strip() for name, _, path in pairs}
    if not (fields.keys() <= _FIELDS.keys() and all(fields.values())):
        raise SettingsError(
            f"{config.origin('RESEARCH_CUSTOM_FIELDS')} is not usable. Give a path for any of {', '.join(_FIELDS)}, "
            "as in url=link,snippet=meta.summary."
        )
    return fields


def _strings(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Every string in a JSON value, with the name of the member that holds it."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping):
        for member, inner in value.items():
            yield from _strings(member, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(name, inner)
