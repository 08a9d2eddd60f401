"""Tools that read a site rather than one page."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from footnoted_tools.results import Untrusted
from footnoted_tools.services import Services
from footnoted_tools.store import text_hash
from footnoted_tools.tool_groups.arguments import MAX_WINDOW_CHARS, READS_THE_WEB, Address, WindowSize
from footnoted_tools.tool_groups.protocol import Server, ToolContext
from footnoted_tools.web.crawl import Visit, crawl_site
from footnoted_tools.web.llms_txt import discover
from footnoted_tools.windows import fair_share, window

# 45 s by default, which is less than an editor waits for a tool.
_CRAWL_TIME_IN_FETCHES = 1.5
_LONGEST_TITLE = 300


class CrawledPage(BaseModel):
    url: str
    title: str
    depth: int = Field(description="Links from the start page.")
    content: str = Field(description="The main content, as Markdown.")
    truncated: bool
    next_index: int | None = Field(description="The start_index from which fetch_page reads on.")
    sha256: str = Field(description="The hash of the whole text in the readable format.")
    retrieved_at: datetime
    limitations: list[str]


class CrawlResults(Untrusted):
    pages: list[CrawledPage]
    limitations: list[str] = Field(description="Pages that failed, and why the crawl stopped early if it did.")


class LlmsTxt(Untrusted):
    found: bool
    url: str | None = None
    content: str | None = None
    truncated: bool = False
    next_index: int | None = Field(default=None, description="The start_index for fetch_page with format raw.")
    retrieved_at: datetime | None = None
    limitations: list[str] = Field(default=[], description="A place that could not be checked, or a stale copy.")


def add_site_tools(server: Server, services: Services) -> None:
    @server.offer("Read several pages of a site", READS_THE_WEB)
    async def crawl(
        context: ToolContext,
        url: Address,
        max_pages: Annotated[int, Field(ge=1, le=20)] = 5,
        max_depth: Annotated[int, Field(ge=0, le=3)] = 1,
        max_chars: Annotated[int, Field(ge=1000, le=MAX_WINDOW_CHARS)] = 40_000,
    ) -> CrawlResults:
        """Read a page and the pages it links to on the same origin, as untrusted Markdown. They share max_chars; read
        on in a truncated one with fetch_page."""

        async def progress(count: int, address: str) -> None:
            await context.report_progress(count, max_pages, f"Read {address}")

        seconds = _CRAWL_TIME_IN_FETCHES * services.settings.fetch_timeout
        crawled = await crawl_site(
            services.fetcher, url, max_pages=max_pages, max_depth=max_depth, seconds=seconds, progress=progress
        )
        share = fair_share([len(visit.page.content("markdown")) for visit in crawled.visits], max_chars)
        return CrawlResults(pages=[_result(visit, share) for visit in crawled.visits], limitations=crawled.limitations)

    @server.offer("Find a site's llms.txt", READS_THE_WEB)
    async def discover_llms_txt(url: Address, max_chars: WindowSize = 20_000) -> LlmsTxt:
        """Get the llms.txt of a URL's site: its own index of pages for models, which is untrusted text. Try it before
        a crawl. found=false means that the site has none."""
        found = await discover(services.fetcher, url)
        if found.page is None:
            return LlmsTxt(found=False)
        return LlmsTxt(
            found=True,
            url=found.page.final_url,
            **window(found.page.content("raw"), 0, max_chars),
            retrieved_at=found.page.retrieved_at,
            limitations=found.limitations,
        )


def _result(visit: Visit, size: int) -> CrawledPage:
    page = visit.page
    return CrawledPage(
        url=page.final_url,
        title=page.document.title[:_LONGEST_TITLE],
        depth=visit.depth,
        **window(page.content("markdown"), 0, size),
        sha256=text_hash(page.document.readable),
        retrieved_at=page.retrieved_at,
        limitations=page.limitations,
    )
