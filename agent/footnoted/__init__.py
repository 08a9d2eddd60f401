"""A research tool whose citations can be trusted."""

from importlib import import_module

# Not from `typing`, which is slow to import: a command cannot yet catch Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from footnoted.api import replay, research, resume
    from footnoted.brief import Brief
    from footnoted.errors import FootnotedError

__all__ = ["Brief", "FootnotedError", "replay", "research", "resume"]

_HOMES = dict.fromkeys(__all__, "footnoted.api") | {"Brief": "footnoted.brief", "FootnotedError": "footnoted.errors"}


def __getattr__(name: str) -> "Any":
    # Imported on first use, so that `research --help` does not wait for the MCP SDK.
    if name not in _HOMES:
        raise AttributeError(f"module 'footnoted' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
