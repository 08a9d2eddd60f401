"""A research tool whose citations can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from footnoted.brief import Brief
    from footnoted.errors import FootnotedError
    from footnoted.researcher import research

__all__ = ["Brief", "FootnotedError", "research"]

_HOMES = {"Brief": "footnoted.brief", "FootnotedError": "footnoted.errors", "research": "footnoted.researcher"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `research --help` does not wait for the MCP SDK.
    if name not in _HOMES:
        raise AttributeError(f"module 'footnoted' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
