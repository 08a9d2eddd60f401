"""The bounded arguments and the annotations that several tools share."""

from typing import Annotated

from mcp.types import ToolAnnotations
from pydantic import Field, StringConstraints

MAX_WINDOW_CHARS = 500_000
MAX_QUERY_CHARS = 2000

Query = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_CHARS)]
Address = Annotated[str, Field(min_length=1, max_length=4096)]
WindowSize = Annotated[int, Field(ge=1, le=MAX_WINDOW_CHARS)]
StartIndex = Annotated[int, Field(ge=0, le=100_000_000)]

READS_THE_WEB = ToolAnnotations(read_only_hint=True, open_world_hint=True)
READS_LOCALLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)
