"""The main content of an HTML page, and what the page says about itself."""

from footnoted_tools.reading.document import Document
from footnoted_tools.reading.html.content import choose_content
from footnoted_tools.reading.html.dates import find_dates
from footnoted_tools.reading.html.layout import as_markdown, as_readable
from footnoted_tools.reading.html.metadata import find_author, find_language
from footnoted_tools.reading.html.parsing import ParsedPage, parse_page


def extract_html(html: str, url: str | None = None) -> Document:
    """Read a page's main content. `url` makes the links in `.markdown` absolute.

    Markup past the stated limits raises `ToolFailure`.
    """
    page = parse_page(html, url)
    return as_document(page, choose_content(page), url)


def as_document(page: ParsedPage, kept: list[int], url: str | None) -> Document:
    blocks = [page.blocks[position] for position in kept]
    start = page.title_at if page.title_at is not None else next(iter(kept), 0)
    opening = [*page.blocks[start : start + 12], *reversed(page.blocks[max(start - 3, 0) : start])]
    closing = page.blocks[kept[-1] : kept[-1] + 6] if kept else []
    published, modified = find_dates(page.declared, page.tree, opening, closing, url)
    declared_base = page.tree.head and page.tree.head.css_first("base[href]")
    base = (declared_base.attributes["href"] or "") if declared_base else ""
    # Without its mark, an article's headline would read as its first sentence.
    headline = page.title_at if page.declared.is_article and len(kept) > 1 else None
    return Document(
        origin="html",
        title=page.title,
        readable=as_readable(blocks),
        markdown=as_markdown(blocks, base if base.startswith(("http://", "https://")) else url or ""),
        text="\n\n".join(page.blocks[position].text for position in kept if position != headline),
        publisher=page.publisher,
        author=find_author(page.declared, page.tree),
        language=find_language(page.declared, page.tree),
        published=published,
        modified=modified,
    )
