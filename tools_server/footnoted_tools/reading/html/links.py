"""Every link of a page, with those of its menus."""

from selectolax.lexbor import LexborHTMLParser

from footnoted_tools.reading.html.limits import check_markup


def read_links(html: str) -> tuple[str, list[str]]:
    """The page's <base>, and its distinct links as written, in order."""
    markup = html.encode("utf-8", "replace")
    check_markup(markup)
    tree = LexborHTMLParser(markup)
    base = tree.css_first("base[href]")
    links = (node.attributes["href"] or "" for node in tree.css("a[href]:not([download]), area[href]"))
    return (base.attributes["href"] or "") if base else "", list(dict.fromkeys(links))
