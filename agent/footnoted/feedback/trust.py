"""The tools as a corrected run sees them: without distrusted sources, and with preferred ones on top."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from footnoted.feedback.correction import Correction
from footnoted.tools import Tools
from footnoted_tools.errors import ToolFailure
from footnoted_tools.results import DocResults, DocWindow, PageWindow, SearchResults


class Trust:
    def __init__(self, corrections: Sequence[Correction], folders: Sequence[Path]) -> None:
        self.withheld: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """For each correction, the sources that it kept out, with what the searches showed of them."""
        self.folders = folders
        self._distrusted = {one.id: one.place for one in corrections if one.kind == "distrust" and one.place}
        self._preferred = [one.place for one in corrections if one.kind == "prefer" and one.place]

    def distrusted_by(self, url: str, sha256: str | None = None) -> list[str]:
        return [key for key, place in self._distrusted.items() if place.holds(url, sha256)]

    def admits(self, url: str, sha256: str | None, shown: str) -> bool:
        ids = self.distrusted_by(url, sha256)
        for key in ids:
            self.withheld[key][url] = f"{self.withheld[key].get(url, '')} {shown}"
        return not ids

    def insist(self, url: str, sha256: str | None = None, shown: str = "") -> None:
        if not self.admits(url, sha256, shown):
            key = self.distrusted_by(url, sha256)[0]
            raise ToolFailure("URL_BLOCKED", f"You distrust it. To read it again: research feedback remove {key}")

    def prefers(self, url: str) -> bool:
        return any(place.holds(url) for place in self._preferred)

    def url_of_note(self, name: str) -> str:
        """A name that several folders hold has the folder's name or path in front."""
        paths = [folder / name for folder in self.folders]
        paths += [folder.parent / name for folder in self.folders if name.startswith(f"{folder.name}/")]
        return next((path for path in paths if os.path.exists(path)), paths[0]).as_uri()

    def name_of_note(self, path: Path) -> str | None:
        for folder in self.folders:
            if path.is_relative_to(folder):
                name = path.relative_to(folder).as_posix()
                if sum(os.path.exists(other / name) for other in self.folders) < 2:
                    return name
                has_namesake = sum(other.name == folder.name for other in self.folders) > 1
                return path.as_posix() if has_namesake else f"{folder.name}/{name}"
        return None


class TrustedTools(Tools):
    def __init__(self, tools: Tools, trust: Trust) -> None:
        """Shares the client, the record and the filters of `tools`."""
        vars(self).update(vars(tools))
        self._trust = trust

    async def web_search(self, query: str) -> SearchResults:
        found, trust = await super().web_search(query), self._trust
        hits = [hit for hit in found.results if trust.admits(hit.url, None, f"{hit.title} {hit.snippet}")]
        return found.model_copy(update={"results": sorted(hits, key=lambda hit: not trust.prefers(hit.url))})

    async def search_docs(self, query: str, *, refresh: bool = True) -> DocResults:
        found, trust = await super().search_docs(query, refresh=refresh), self._trust
        hits = [
            hit
            for hit in found.results
            if trust.admits(trust.url_of_note(hit.name), hit.sha256, f"{hit.section} {hit.text}")
        ]
        return found.model_copy(update={"results": hits})

    async def fetch_page(self, url: str, on_queued: Callable[[float], None] = lambda seconds: None) -> PageWindow:
        self._trust.insist(url)
        page = await super().fetch_page(url, on_queued)
        # A redirect, or an exact copy, shows only now.
        self._trust.insist(page.final_url, page.sha256, page.content)
        return page

    async def read_doc(self, name: str) -> DocWindow:
        note = await super().read_doc(name)
        self._trust.insist(note.url, note.sha256, note.content)
        return note
