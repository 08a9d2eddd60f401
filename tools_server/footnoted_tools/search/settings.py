"""Which providers are asked, where they are, and their keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from footnoted_tools.config import Config
from footnoted_tools.errors import SettingsError
from footnoted_tools.redaction import url_secrets
from footnoted_tools.search.custom_settings import CustomSettings

PROVIDER_NAMES = ("searxng", "duckduckgo", "wikipedia", "arxiv", "tavily", "brave", "bing", "custom")
BING_IS_RETIRED = (
    "The Bing Search API was retired in August 2025, and its keys no longer work. bing asks its successor, Microsoft "
    "Web IQ: set WEBIQ_API_KEY and name bing in RESEARCH_SEARCH, or use brave, tavily or searxng."
)
KEY_SETTINGS = {"tavily": "TAVILY_API_KEY", "brave": "BRAVE_API_KEY", "bing": "WEBIQ_API_KEY"}
_ADDRESSES = {
    "duckduckgo": ("RESEARCH_DUCKDUCKGO_URL", "https://html.duckduckgo.com"),
    "wikipedia": ("RESEARCH_WIKIPEDIA_URL", "https://{language}.wikipedia.org"),
    "arxiv": ("RESEARCH_ARXIV_URL", "https://export.arxiv.org"),
    "tavily": ("RESEARCH_TAVILY_URL", "https://api.tavily.com"),
    "brave": ("RESEARCH_BRAVE_URL", "https://api.search.brave.com"),
    "bing": ("RESEARCH_BING_URL", "https://api.microsoft.ai"),
}


@dataclass(frozen=True)
class SearchSettings:
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    urls: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Base URLs that stand in for the providers' own."""
    custom: CustomSettings | None = field(default=None, repr=False)
    on_request: tuple[str, ...] = ()
    """Free providers that are asked only by a call that names them."""

    @classmethod
    def load(cls, config: Config) -> "SearchSettings":
        # Someone who chose their providers may have chosen who sees their queries.
        has_chosen = config.items("RESEARCH_SEARCH", ",") or config.text("SEARXNG_URL")
        return cls(
            keys={name: key for name, setting in KEY_SETTINGS.items() if (key := config.text(setting))},
            urls={
                name: url
                for name, (setting, _) in _ADDRESSES.items()
                if (url := config.url(setting, template=name == "wikipedia"))
            },
            custom=CustomSettings.load(config),
            on_request=() if has_chosen else ("arxiv",),
        )

    def url(self, provider: str) -> str:
        return self.urls.get(provider, _ADDRESSES[provider][1]).rstrip("/")

    @property
    def secrets(self) -> list[str]:
        in_urls = [secret for url in self.urls.values() for secret in url_secrets(url)]
        return [*self.keys.values(), *in_urls, *(self.custom.secrets if self.custom else [])]


def chosen_providers(config: Config, searxng_url: str | None, search: SearchSettings) -> tuple[str, ...]:
    """A key alone chooses nothing: it may be in the environment for another program."""
    names = tuple(dict.fromkeys(name.lower() for name in config.items("RESEARCH_SEARCH", ",")))
    if unknown := [name for name in names if name not in PROVIDER_NAMES]:
        raise SettingsError(f"RESEARCH_SEARCH names '{unknown[0]}'. Choose from {', '.join(PROVIDER_NAMES)}.")
    needs = {
        "searxng": (searxng_url, "Set SEARXNG_URL to the server's address."),
        "brave": (search.keys.get("brave"), "Set BRAVE_API_KEY to a key of the Brave Search API."),
        "bing": (search.keys.get("bing"), BING_IS_RETIRED),
        "custom": (search.custom, "Set RESEARCH_CUSTOM_URL to the endpoint's address, with {query} in it."),
    }
    for name in names:
        if name in needs and not needs[name][0]:
            raise SettingsError(f"RESEARCH_SEARCH names {name}. {needs[name][1]}")
        if name in search.keys and not re.fullmatch(r"[!-~]+", search.keys[name]):
            where = config.origin(KEY_SETTINGS[name])
            raise SettingsError(f"{where} holds a space or a character that is not ASCII. Copy the key again.")
    return names or (("searxng",) if searxng_url else ("duckduckgo", "wikipedia"))
