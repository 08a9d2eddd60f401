"""The settings of a run: flags, then the environment, then config.toml."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator

from footnoted.filters import Filters, FilterSettings
from footnoted.options import Options
from footnoted_tools.config import in_environment, read, refuse_unknown_keys, setting
from footnoted_tools.errors import SettingsError
from footnoted_tools.redaction import redacted, url_secrets
from footnoted_tools.search_settings import CustomSettings, SearchSettings
from footnoted_tools.setting_types import MIB, Count, Size, Switch, Text, Texts, Url, as_text
from footnoted_tools.settings import ToolSettings

DEFAULT_OPENAI_MODEL = "openai:gpt-6-luna"
# Logfire adds an exporter for each of these that is set, whatever it is told.
EXPORT_VARIABLES = tuple(f"OTEL_EXPORTER_OTLP_{kind}ENDPOINT" for kind in ("", "TRACES_", "METRICS_", "LOGS_"))
# Where each provider looks for its key.
PROVIDER_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK",),
    "cohere": ("CO_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "groq": ("GROQ_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY",),
    "xai": ("XAI_API_KEY",),
}
PROVIDER_EXTRAS = ("anthropic", "bedrock", "cohere", "google", "groq", "mistral", "xai")

TOKEN_SETTING = "RESEARCH_HTTP_TOKEN"
HOSTS_SETTING = "RESEARCH_HTTP_HOSTS"
SIZE_SETTING = "RESEARCH_HTTP_MAX_MB"
REQUESTS_SETTING = "RESEARCH_HTTP_MAX_REQUESTS"
MAKE_A_TOKEN = 'python3 -c "import secrets; print(secrets.token_urlsafe())"'
_SHORTEST_TOKEN = 16
# The writer's instructions, a passage and a short reply.
_LEAST_CONTEXT = 2000

Reasoning = Literal["off", "low", "medium", "high"]


def _as_reasoning(value: object) -> str:
    if (text := as_text(value)).lower() not in get_args(Reasoning):
        raise ValueError(f"is {text!r}. Set it to off, low, medium or high.")
    return text.lower()


def _checked_context(tokens: int | None) -> int | None:
    if tokens is not None and tokens < _LEAST_CONTEXT:
        raise ValueError(
            f"is {tokens}, which leaves no room for evidence. Give the model {_LEAST_CONTEXT} tokens or more, "
            "and set it to that number."
        )
    return tokens


@dataclass(frozen=True)
class ModelSettings:
    name: Annotated[
        Text,
        setting("RESEARCH_MODEL", "A model's name, or `none`. Unset: OpenAI if `OPENAI_API_KEY` is set, else none."),
    ]
    base_url: Annotated[
        Url | None, setting("RESEARCH_BASE_URL", "An OpenAI-compatible server. It needs a model's name.")
    ] = field(default=None, repr=False)
    api_key: Annotated[Text | None, setting("RESEARCH_API_KEY", "That server's key. Optional.")] = field(
        default=None, repr=False
    )
    max_tokens: Annotated[
        Count | None, setting("RESEARCH_MAX_TOKENS", "The cap on a run's tokens. Unset: by depth.")
    ] = None
    max_requests: Annotated[
        Count | None, setting("RESEARCH_MAX_REQUESTS", "The cap on a run's requests. Unset: by depth.")
    ] = None
    context_tokens: Annotated[
        Count | None,
        AfterValidator(_checked_context),
        setting(
            "RESEARCH_CONTEXT_TOKENS",
            "The model's context, to fit the evidence to. Unset: less is sent once a prompt proves too long.",
        ),
    ] = None
    reasoning: Annotated[
        Reasoning | None,
        BeforeValidator(_as_reasoning),
        setting("RESEARCH_REASONING", "`off`, `low`, `medium` or `high`. Unset: the model's own default."),
    ] = None

    @property
    def is_self_hosted(self) -> bool:
        """Or behind a gateway. Either way, its name does not tell what its server can do."""
        return bool(self.base_url) or self.name.startswith("ollama:")

    @classmethod
    def load(cls, options: Options) -> Self | None:
        flags = {"name": options.model, "max_tokens": options.max_tokens, "max_requests": options.max_requests}
        values = read(cls)
        values.update((name, value) for name, value in flags.items() if value)
        if "name" not in values and "base_url" in values:
            # Never the hosted default: someone who set up a local server may want nothing to leave the machine.
            raise SettingsError(
                "RESEARCH_BASE_URL is set but no model is named. Set RESEARCH_MODEL, or pass --model none."
            )
        values.setdefault("name", DEFAULT_OPENAI_MODEL if in_environment("OPENAI_API_KEY") else "none")
        return None if values["name"].lower() == "none" else cls(**values)


def unused_keys() -> list[str]:
    """A sentence for each. Such a key is never used unasked: it may be there for another program."""
    if in_environment("OPENAI_API_KEY"):
        return []
    advice = []
    for provider, variables in PROVIDER_KEYS.items():
        if variable := next(filter(in_environment, variables), None):
            extra = f" It needs its extra (pip install '.[{provider}]')." * (provider in PROVIDER_EXTRAS)
            advice.append(f"{variable} is set. To use it, pass --model {provider}:NAME, with a model's name.{extra}")
    return advice


def _checked_token(token: str) -> str:
    # The characters of RFC 6750: no header, shell or JSON writes them in another way, so redaction finds the token.
    if len(token) < _SHORTEST_TOKEN or not re.fullmatch(r"[A-Za-z0-9._~+/-]+=*", token):
        raise ValueError(
            f"must be {_SHORTEST_TOKEN} or more letters, digits or characters of -._~+/. Make one with: {MAKE_A_TOKEN}"
        )
    return token


def _host_names(entries: tuple[str, ...]) -> tuple[str | None, ...]:
    names = tuple(host_name(entry) or host_name(bracketed(entry)) for entry in entries)
    if None in names:
        raise ValueError(
            "has an entry that is not a host. List names or addresses, such as research.example.org, with no scheme, "
            "path or wildcard."
        )
    return names


@dataclass(frozen=True)
class HttpSettings:
    token: Annotated[
        Text | None,
        AfterValidator(_checked_token),
        setting(
            TOKEN_SETTING,
            f"The bearer token: {_SHORTEST_TOKEN} or more letters, digits or characters of `-._~+/`. "
            "Required on any address but loopback.",
        ),
    ] = field(default=None, repr=False)
    hosts: Annotated[
        Texts,
        AfterValidator(_host_names),
        setting(HOSTS_SETTING, "Names to accept in `Host` and `Origin` besides loopback's, comma-separated."),
    ] = ()
    # The default has room for the largest call of `check_claims`, in ASCII.
    max_bytes: Annotated[Size, setting(SIZE_SETTING, "The largest request.")] = 32 * MIB
    max_requests: Annotated[Count, setting(REQUESTS_SETTING, "Requests in progress at once.")] = 32


@dataclass(frozen=True)
class Settings:
    tools: ToolSettings
    model: ModelSettings | None = None
    http: HttpSettings = field(default_factory=HttpSettings)
    filters: Filters = field(default_factory=Filters)
    send_traces: Annotated[
        Switch,
        setting(
            "RESEARCH_SEND_TRACES", "Also sends traces to `LOGFIRE_TOKEN`'s project or `OTEL_EXPORTER_OTLP_ENDPOINT`."
        ),
    ] = False
    second_judge: Annotated[
        Switch, setting("RESEARCH_SECOND_JUDGE", "Lets the model rule on what the local checker is not sure of.")
    ] = True
    max_runs: Annotated[Count, setting("RESEARCH_MAX_RUNS", "Runs in progress at once, in one MCP server.")] = 4

    @classmethod
    def load(cls, options: Options) -> Self:
        settings = cls(
            tools=ToolSettings.load([os.fspath(folder) for folder in options.notes]),
            model=ModelSettings.load(options),
            http=HttpSettings(**read(HttpSettings)),
            filters=Filters.load(options),
            **read(cls),
        )
        refuse_unknown_keys(GROUPS)
        return settings

    def require_trace_destination(self) -> None:
        if self.send_traces and not any(os.environ.get(name) for name in ("LOGFIRE_TOKEN", *EXPORT_VARIABLES)):
            raise SettingsError("RESEARCH_SEND_TRACES is on. Set LOGFIRE_TOKEN or OTEL_EXPORTER_OTLP_ENDPOINT too.")

    def redact(self, text: str) -> str:
        """Take keys and passwords out of text that is shown or stored. Servers repeat them in their errors."""
        secrets = [self.model.api_key, *url_secrets(self.model.base_url)] if self.model else []
        secrets += [value for name, value in os.environ.items() if name.endswith(("_API_KEY", "_TOKEN"))]
        return without_credentials(redacted(text, [*secrets, *self.tools.secrets, self.http.token]))


# Every class that declares settings, in the order of docs/settings.md.
GROUPS = (ModelSettings, Settings, ToolSettings, FilterSettings, SearchSettings, CustomSettings, HttpSettings)


def without_credentials(text: str) -> str:
    """Our own advice keeps its example."""
    return re.sub(r"(?<=://)(?!USER:PASSWORD@HOST\b)[^/\s\"]*@", "", text)


def host_name(authority: str) -> str | None:
    """The host of `HOST[:PORT]`, in one spelling. None if the text is anything else."""
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_][a-z0-9_.-]*))(?::[0-9]{1,5})?", authority.lower())
    if match is None or match[2]:
        return match[2].removesuffix(".") if match else None
    try:
        return str(ip_address(match[1]))
    except ValueError:
        return None


def bracketed(host: str) -> str:
    """A host as a URL has it."""
    return f"[{host}]" if ":" in host and not host.startswith("[") else host
