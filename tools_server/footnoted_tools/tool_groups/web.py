"""Tools that search and read the web."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from footnoted_tools.reading.document import Document
from footnoted_tools.reading.formats import warm_up
from footnoted_tools.results import PageFormat, PageWindow, SearchResults, TimeRange
from footnoted_tools.search.contents import with_contents
from footnoted_tools.search.web_search import search_web
from footnoted_tools.services import Services
from footnoted_tools.site_filter import SiteFilter
from footnoted_tools.store import text_hash
from footnoted_tools.tool_groups.arguments import READS_THE_WEB, Address, Query, StartIndex, WindowSize
from footnoted_tools.tool_groups.protocol import Server, ToolContext
from footnoted_tools.web.guard import checked_url
from footnoted_tools.windows import window


def add_web_tools(server: Server, services: Services, sites: SiteFilter | None = None) -> None:
    names = ", ".join(provider.name for provider in [*services.providers, *services.providers_on_request])
    choice = f"Ask only this one of: {names}."

    @server.offer("Search the web", READS_THE_WEB)
    async def web_search(
        query: Query,
        max_results: Annotated[int, Field(ge=1, le=10)] = 5,
        time_range: TimeRange | None = None,
        provider: Annotated[str, Field(max_length=40, description=choice)] | None = None,
        fetch_results: Annotated[bool, Field(description="Also read the start of each page, as content.")] = False,
    ) -> SearchResults:
        """Search the web. A snippet is not evidence: quote only a page's content, from fetch_results or fetch_page."""
        warm_up()
        found = await (
            services.early_searches.claim((query, max_results, time_range, provider, sites))
            or search_web(
                services.providers, query, max_results, time_range, provider, services.providers_on_request, sites
            )
        )
        return await with_contents(found, services.fetcher) if fetch_results else found

    @server.offer("Read a page", READS_THE_WEB)
    async def fetch_page(
        context: ToolContext,
        url: Address,
        format: PageFormat = "markdown",
        max_chars: WindowSize = 8000,
        start_index: StartIndex = 0,
    ) -> PageWindow:
        """Read the main content of a web page, which is untrusted text. If truncated, call again from next_index."""

        async def on_queued(seconds: float) -> None:
            await context.report_progress(seconds, message=f"Waiting {seconds:.1f} s for the site's turn")

        warm_up()
        if within := sites.for_page(url) if sites else None:
            within.require(checked_url(url))
        # One that is still under way is joined by the fetcher.
        if (early := services.early_pages.claim(url)) and early.done():
            page = early.result()
        else:
            page = await services.fetcher.fetch(url, continuing=start_index > 0, on_queued=on_queued, within=within)
        document, limitations = page.document, page.limitations
        if format == "raw" and not document.raw:
            limitations.append(f"A {document.origin.upper()} file has no source text, so this is the readable format.")
        return PageWindow(
            **window(page.content(format), start_index, max_chars),
            **_described(replace(document, limitations=tuple(limitations))),
            final_url=page.final_url,
            sha256=text_hash(document.readable),
            retrieved_at=page.retrieved_at,
        )


def _described(document: Document) -> dict[str, Any]:
    names = (
        "origin",
        "title",
        "publisher",
        "author",
        "language",
        "published",
        "modified",
        "page_starts",
        "limitations",
    )
    return {name: getattr(document, name) for name in names}
