"""Chooses the blocks that are a page's main content.

Fitted trees give each block a probability. Rules then keep the result whole: a paragraph missing from the middle of a
text, or a row from a table, could change its meaning.
"""

import numpy as np
from numpy.typing import NDArray

from footnoted_tools.reading.html.metadata import Declared
from footnoted_tools.reading.html.parsing import ParsedPage
from footnoted_tools.reading.html.roles import bits_of
from footnoted_tools.reading.html.signals import Floats, Page, block_signals
from footnoted_tools.reading.html.trees import Trees, fitted_trees

Mask = NDArray[np.bool_]

_FURNITURE = bits_of(
    "menu", "sidebar", "footer", "sharing", "related", "advert", "dialog", "appeal", "wayfinding", "header", "controls"
)
_TRIMMINGS = bits_of("comments", "reviews", "byline", "caption", "widget", "noscript")
_NEVER_CONTENT = bits_of("dialog", "advert")
_BODY, _COMMENTS, _NOSCRIPT = map(bits_of, ("body", "comments", "noscript"))
_MOSTLY_LINKS = 0.7
_FEW_LINKS = 6
_SURE = 0.9
_OUTSIDE_THE_ARTICLE = 0.8
_SMALL_PAGE = 1500
_ALMOST_NOTHING = 200


def choose_content(parsed: ParsedPage, trees: Trees | None = None) -> list[int]:
    if not parsed.blocks:
        return []
    page, title = Page(parsed.blocks, parsed.boxes), parsed.title_at
    likely = (trees or fitted_trees()).probability(block_signals(page, parsed.declared, title))
    likely[_readers_comments(page, likely, parsed.declared, title or 0)] = 0
    kept = likely >= _best_threshold(page, likely)
    if parsed.declared.is_article:
        kept &= _within_article(page, likely) | (likely > _OUTSIDE_THE_ARTICLE)
    kept = _with_whole_lists(page, kept | _reference_matter(page, kept))
    kept |= _rest_of_the_text(page, kept)

    # The trees have seen few small pages, and on those the markup says enough.
    if page.size.sum() < _SMALL_PAGE or page.size[kept].sum() < _ALMOST_NOTHING:
        outside_furniture = _outside_furniture(page, title)
        plain = outside_furniture & _not_links(page)
        kept = plain if page.size.sum() < _SMALL_PAGE else kept | plain
        if not kept.any() or (not page.prose[kept].any() and np.count_nonzero(outside_furniture & ~kept) >= _FEW_LINKS):
            # With no prose, the page is its links, as in an index or a shop's shelf.
            kept = outside_furniture if outside_furniture.any() else page.linked > 0
    if title is not None:
        kept[title] = True
    return list(map(int, np.flatnonzero(_with_headings(page, kept, likely))))


def _best_threshold(page: Page, likely: Floats) -> float:
    """Half the best expected F1, which is the threshold that attains it. So it is gentler where nothing is sure."""
    order = np.argsort(-likely, kind="stable")
    content = (likely * page.size)[order]
    return float((np.cumsum(content) / (np.cumsum(page.size[order]) + content.sum())).max())


def _readers_comments(page: Page, likely: Floats, declared: Declared, title: int) -> Mask:
    """Under an article they would be cited as the publisher's words. In a forum they are the content."""
    comments = np.zeros(len(likely), dtype=bool)
    body = min((box.first for box in page.boxes if box.roles & _BODY and box.first > title), default=title)
    for box in page.boxes if not declared.is_discussion else ():
        if box.roles & _COMMENTS and box.first > body:
            comments[box.first : box.last] = True
    before = (likely * page.prose)[: np.argmax(comments)].sum()
    return comments & bool(before > (_ALMOST_NOTHING / 2 if declared.is_article else _SMALL_PAGE))


def _within_article(page: Page, likely: Floats) -> Mask:
    sure = (likely > _SURE) * page.size
    return _mask(page, _smallest_with_most(page, sure) if sure.sum() > 500 else -1)


def _reference_matter(page: Page, kept: Mask) -> Mask:
    """Code and definitions from where the text begins to where it ends. Furniture has next to none."""
    within = np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
    found = [block.kind == "code" or block.marker.startswith(":") for block in page.blocks]
    return np.asarray(within & found & (page.linked < _MOSTLY_LINKS * page.size))


def _with_whole_lists(page: Page, kept: Mask) -> Mask:
    """A table or a list is kept or dropped as one."""
    groups = np.zeros(len(kept), dtype=np.int64)
    for position, (block, holder) in enumerate(zip(page.blocks, page.around[0].tolist(), strict=True)):
        if block.kind == "row" or (block.marker and page.boxes[holder].tag in ("ul", "ol")):
            groups[position] = holder + 1
    is_kept = np.bincount(groups, kept * page.size) > 0.4 * np.bincount(groups, page.size)
    return np.where(groups > 0, is_kept[groups], kept)


def _rest_of_the_text(page: Page, kept: Mask) -> Mask:
    """Where nearly all of one element was kept, whatever else in it is neither links nor named as something else."""
    chosen = kept * page.size
    main = _smallest_with_most(page, chosen)
    rest = _mask(page, main) & (page.linked < _MOSTLY_LINKS * page.size)
    was_dropped = page.in_boxes(chosen) < page.box_size / 2
    for box, dropped in zip(page.boxes[:main], was_dropped.tolist(), strict=False):
        if dropped and box.roles & (_FURNITURE | _TRIMMINGS):
            rest[box.first : box.last] = False
    if chosen[rest].sum() < 0.7 * page.size[rest].sum():
        return kept
    # A few loose words in a <div> are a label or a button.
    return np.asarray(rest & [block.tag != "div" or block.text.endswith((".", "。")) for block in page.blocks])


def _not_links(page: Page) -> Mask:
    return np.asarray((page.linked < _MOSTLY_LINKS * page.size) | [block.kind != "paragraph" for block in page.blocks])


def _outside_furniture(page: Page, title: int | None) -> Mask:
    outside = np.ones(len(page.blocks), dtype=bool)
    for box, size in zip(page.boxes, page.box_size.tolist(), strict=True):
        # Sites wrap the whole page in a form, or in a class such as "sidebar-layout".
        wraps_page = size > 0.7 * page.box_size[-1] and not box.roles & _NEVER_CONTENT
        holds_title = title is not None and box.first <= title < box.last
        if box.roles & (_FURNITURE | _COMMENTS | _NOSCRIPT) and not (wraps_page or holds_title):
            outside[box.first : box.last] = False
    return outside


def _with_headings(page: Page, kept: Mask, likely: Floats) -> Mask:
    """Kept text has its heading or term, unless that is surely another part's."""
    for position in range(len(kept) - 2, -1, -1):
        if page.blocks[position].kind in ("heading", "term") and kept[position + 1]:
            holder = page.boxes[page.around[0][position]]
            kept[position] |= likely[position] > 0.05 or holder.last > position + 1
    return kept


def _smallest_with_most(page: Page, sizes: Floats) -> int:
    holds = (page.in_boxes(sizes) >= 0.9 * sizes.sum()) & (page.last - page.first > 1)
    return int(np.argmax(holds)) if holds.any() else len(page.boxes) - 1


def _mask(page: Page, box: int) -> Mask:
    position = np.arange(len(page.blocks))
    return np.asarray((page.first[box] <= position) & (position < page.last[box]))
