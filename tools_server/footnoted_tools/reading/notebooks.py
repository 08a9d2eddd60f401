"""Jupyter notebooks by their cells, and Obsidian canvases by their cards. Both are JSON around Markdown."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.markdown import without_retractions
from footnoted_tools.reading.placed import as_words, closed, document_of, fenced, lowered
from footnoted_tools.reading.secrets import without_secrets
from footnoted_tools.text.outline import outline
from footnoted_tools.text.places import marked, named
from footnoted_tools.text.wording import one_line, printable, without_colours

_LONGEST_OUTPUT = 2000
_EMBEDDED_FILE = re.compile(r"data:[\w/+.-]+;base64,[\w+/=\s]{100,}")
# What Python prints for a figure or any other object that has no text.
_OBJECT = re.compile(r"\[?<[^\n]*>\]?")
_CARD_WORDS = 6
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def read_notebook(source: str) -> Document:
    try:
        notebook = json.loads(source, strict=False)
        # Before version 4 of the format, the cells were in worksheets.
        cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
        about = notebook.get("metadata", {})
        language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language") or ""
        bodies = ["\n\n".join(_cell(cell, re.sub(r"[^\w+#-]", "", language).lower())) for cell in cells]
    except _MALFORMED as error:
        raise _damaged("notebook", "Jupyter") from error
    return document_of("notebook", _first_heading(next(filter(None, bodies), "")), _parts(bodies), raw=source)


def _parts(bodies: list[str]) -> Iterator[str]:
    """A cell that ends on a colon stays with the code that it announces."""
    taken = 0
    for number, (body, following) in enumerate(pairwise([*bodies, ""]), 1):
        if body.endswith((":", "：")) and following.startswith("```") and number != taken:
            taken = number + 1
            yield marked(f"cells {number}-{taken}", f"{body}\n\n{following}")
        elif body and number != taken:
            yield marked(f"cell {number}", body)


def _cell(cell: Any, language: str) -> Iterator[str]:
    source = _joined(cell.get("source", cell.get("input", ""))).strip("\n").rstrip()
    if not source:
        return
    if cell["cell_type"] == "code":
        yield fenced(_without_secrets(source), language)
        yield from filter(None, map(_output, cell.get("outputs", [])))
    elif cell["cell_type"] == "heading":
        yield f"{'#' * min(cell.get('level', 1), 6)} {one_line(source)}"
    else:
        yield _prose(source) if cell["cell_type"] == "markdown" else as_words(source)


def masked_notebook(source: str) -> str:
    """The file itself, which may be sent elsewhere, without the secrets of its code and its output."""
    try:
        notebook = json.loads(source, strict=False)
        cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
        changes = []
        for cell in (cell for cell in cells if cell["cell_type"] == "code"):
            changes += [_mask(cell, key, _without_secrets) for key in ("source", "input")]
            for output in cell.get("outputs", []):
                texts = [(output, "text"), (output, "evalue"), (output.get("data", {}), "text/plain")]
                changes += [_mask(*text, partial(without_secrets, has_bare_values=True)) for text in texts]
    except _MALFORMED:
        return source
    return json.dumps(notebook, indent=1) if any(changes) else source


def _mask(holder: Any, key: str, without: Callable[[str], str]) -> bool:
    text = _joined(holder.get(key, ""))
    if (masked := without(text)) != text:
        holder[key] = masked
    return masked != text


def _without_secrets(code: str) -> str:
    """Magics and shell commands need no quotation marks."""
    code = re.sub(r"(?m)^[ \t]*[%!].*", lambda line: without_secrets(line[0], has_bare_values=True), code)
    return without_secrets(code, has_bare_values=code.startswith(("%%bash", "%%sh", "%%script", "%%writefile")))


def _output(output: Any) -> str:
    data = output.get("data", {})
    text = _joined(output.get("text") or data.get("text/markdown") or data.get("text/plain") or "")
    if "ename" in output:
        text = f"{output['ename']}: {output.get('evalue', '')}"
    # A progress bar writes over its line.
    text = printable(re.sub(r"(?m)^.*\r", "", without_colours(text))).strip("\n").rstrip()
    if not text or _OBJECT.fullmatch(text) or output.get("name") == "stderr":
        return ""
    text = without_secrets(text, has_bare_values=True)
    if len(text) > _LONGEST_OUTPUT:
        # A long log ends with its result.
        start, end = text[: _LONGEST_OUTPUT // 4].rpartition("\n")[0], text[-_LONGEST_OUTPUT // 4 :].partition("\n")[2]
        text = f"{start}\n…\n{end}".strip("\n")
    return f"Output:\n\n{fenced(text)}"


def read_canvas(source: str) -> Document:
    try:
        canvas = json.loads(source.strip() or "{}", strict=False)
        parts = list(_cards(canvas.get("nodes", []), canvas.get("edges", [])))
    except _MALFORMED as error:
        raise _damaged("canvas", "Obsidian") from error
    return document_of("canvas", "", parts, raw=source)


def _cards(nodes: list[Any], edges: list[Any]) -> Iterator[str]:
    """From the top down. A card has no number that its user sees, so it goes by its first words."""
    groups = sorted((node for node in nodes if node.get("type") == "group"), key=lambda group: -group.get("width", 0))
    cards = sorted(
        (node for node in nodes if node.get("type") != "group"), key=lambda c: (c.get("y", 0), c.get("x", 0))
    )
    texts = [_prose(card.get("text") or card.get("file") or card.get("url") or "").strip() for card in cards]
    names = {node.get("id"): node.get("label", "") for node in groups}
    names |= {card.get("id"): _card_name(text) for card, text in zip(cards, texts, strict=True)}
    arrows: dict[str, list[str]] = {}
    for edge in edges:
        if edge.get("label") and (start := names.get(edge.get("fromNode"))) and (end := names.get(edge.get("toNode"))):
            arrows.setdefault(edge["fromNode"], []).append(as_words(one_line(f"{start} → {edge['label']} → {end}")))
    for number, (card, text) in enumerate(zip(cards, texts, strict=True), 1):
        if text:
            around = [group.get("label", "") for group in groups if _holds(group, card)]
            body = "\n\n".join([_card(text, len(around)), *arrows.get(card.get("id"), [])])
            yield marked(f"card {number}, {named(_card_name(text))}", body, around)


def _card(markdown: str, groups: int) -> str:
    """One that is only a heading is a statement."""
    is_heading = all(block.kind == "heading" for block in outline(markdown))
    return re.sub(r"(?m)^#+ +", "", markdown) if is_heading else lowered(markdown, groups)


def _card_name(text: str) -> str:
    words = re.sub(r"[*`\[\]]", "", text.partition("\n")[0]).lstrip("#->+ ").split()
    return " ".join(words[:_CARD_WORDS]) + "…" * (len(words) > _CARD_WORDS)


def _holds(group: Any, card: Any) -> bool:
    sides = (("x", "width"), ("y", "height"))
    return all(
        0 <= card.get(at, 0) + card.get(size, 0) / 2 - group.get(at, 0) < group.get(size, 0) for at, size in sides
    )


def _prose(markdown: str) -> str:
    return closed(without_retractions(_EMBEDDED_FILE.sub("", markdown), unescape=True))


def _joined(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n")


def _first_heading(markdown: str) -> str:
    return next((block.section[-1] for block in outline(markdown)[:3] if block.kind == "heading"), "")


def _damaged(kind: str, program: str) -> ToolFailure:
    return ToolFailure("UNSUPPORTED_CONTENT", f"It is a damaged {kind}. Open it in {program} and save it again.")
