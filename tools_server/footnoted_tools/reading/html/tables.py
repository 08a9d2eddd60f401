"""Tables of data, with each value under its own column's header."""

from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

from footnoted_tools.reading.html.structure import PLAIN, Run

_MAX_SPAN = 100
_LONGEST_REPEATED = 200


def is_data_table(table: LexborNode) -> bool:
    """As opposed to a table that only lays out the page."""
    if table.attributes.get("role") == "presentation" or table.css_first("td table, td h1, td h2, td h3") is not None:
        return False
    if table.css_first("th") is not None:
        return True
    rows, cells = table.css("tr"), table.css("td")
    return 1 < len(rows) < len(cells) and all(len(cell.text()) < 600 for cell in cells)


def read_rows(
    table: LexborNode, read: Callable[[LexborNode], Run], shown: Callable[[LexborNode], bool]
) -> Iterator[tuple[list[Run], bool]]:
    """Each row's cells, and whether it is the header. Several header rows become one."""
    header: list[Run] = []
    above: dict[int, tuple[Run, int]] = {}
    in_head = True
    for group in filter(shown, table.iter()):
        for row in filter(shown, group.iter()) if group.tag in ("thead", "tbody", "tfoot") else ():
            cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
            in_head = in_head and (group.tag == "thead" or _names_columns(cells))
            runs = _spread([(read(cell) if shown(cell) else Run(), cell) for cell in cells], above, in_head)
            if in_head and header and len(runs) == len(header):
                header = [_joined(upper, lower) for upper, lower in zip(header, runs, strict=True)]
                continue
            if header:
                yield header, not in_head
            header = runs if in_head and len(cells) > 1 else []
            if not header:
                yield runs[:1] if in_head else runs, False
    if header:
        yield header, False


def _names_columns(cells: list[LexborNode]) -> bool:
    return all(cell.tag == "th" or not cell.text().strip() for cell in cells)


def _spread(cells: list[tuple[Run, LexborNode]], above: dict[int, tuple[Run, int]], in_head: bool) -> list[Run]:
    """`above` holds, by column, the cells that reach down from earlier rows. A row is quoted alone, so they repeat."""
    runs: list[Run] = []

    def take_from_above() -> None:
        while (column := len(runs)) in above:
            run, rows = above.pop(column)
            if rows > 1:
                above[column] = (run, rows - 1)
            runs.append(run if sum(map(len, run.parts)) < _LONGEST_REPEATED else Run())

    for run, cell in cells:
        take_from_above()
        attributes = cell.attributes
        rows = _span(attributes.get("rowspan")) if attributes else 1
        for column in range(_span(attributes.get("colspan")) if attributes and len(runs) < _MAX_SPAN else 1):
            runs.append(run if in_head or not column else Run())
            if rows > 1 and len(runs) <= _MAX_SPAN:
                above[len(runs) - 1] = (runs[-1], rows - 1)
    take_from_above()
    return runs


def _span(value: str | None) -> int:
    return min(max(int(value), 1), _MAX_SPAN) if value and value.isdecimal() and len(value) < 6 else 1


def _joined(upper: Run, lower: Run) -> Run:
    if upper is lower or sum(map(len, upper.parts)) > _LONGEST_REPEATED:
        return lower
    return Run([*upper.parts, " ", *lower.parts], [*upper.styles, PLAIN, *lower.styles])
