"""Tools for the user's notes."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from footnoted_tools.results import (
    DocList,
    DocResults,
    DocWindow,
)
from footnoted_tools.services import Services
from footnoted_tools.tool_groups.arguments import READS_LOCALLY, Address, Query, StartIndex, WindowSize
from footnoted_tools.tool_groups.protocol import Server
from footnoted_tools.tool_groups.windows import window


def add_notes_tools(server: Server, services: Services) -> None:
    @server.offer("Search notes", READS_LOCALLY)
    async def search_docs(query: Query, top_k: Annotated[int, Field(ge=1, le=50)] = 5) -> DocResults:
        """Search the user's notes. Returns the best passages, each with its note's name, headings and offsets."""
        return await services.notes.search(query, top_k)

    @server.offer("List notes", READS_LOCALLY)
    async def list_docs(limit: Annotated[int, Field(ge=1, le=5000)] = 500, start_index: StartIndex = 0) -> DocList:
        """List the user's notes by name."""
        return await services.notes.list(start_index, limit)

    @server.offer("Read a note", READS_LOCALLY)
    async def read_doc(name: Address, max_chars: WindowSize = 20000, start_index: StartIndex = 0) -> DocWindow:
        """Read a note by its name from search_docs or list_docs. If truncated, call again from next_index."""
        note = await services.notes.read(name)
        return DocWindow(
            **window(note.text, start_index, max_chars),
            **note.about,
            title=note.title,
            name=name,
            url=Path(note.path).as_uri(),
            sha256=note.sha256,
            retrieved_at=services.clock(),
        )
