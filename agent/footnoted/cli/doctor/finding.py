"""The result of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "broken", "skipped"]
    """With a warning, runs still work."""
    detail: str
    """Unless all is well, it holds the next step too."""
