"""Excel and OpenDocument workbooks. Each visible sheet is tables and notes, with one line of text for each row."""

import io
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
)
from python_calamine import SheetVisibleEnum as Visibility

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.archives import Archive, damaged
from footnoted_tools.reading.delimited import MAX_CELLS
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.placed import document_of
from footnoted_tools.reading.sheets.looks import Looks, looks_of
from footnoted_tools.reading.sheets.tables import Merge, lay_out
from footnoted_tools.text.places import marked, named
from footnoted_tools.text.wording import counted, one_line


def read_workbook(data: bytes) -> Document:
    looks = looks_of(Archive(data, "workbook")) if data.startswith(b"PK") else {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        every = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in every if sheet.visible == Visibility.Visible]
        parts = list(_sheets(book, names, looks))
    except PasswordError as error:
        message = "It is a locked workbook: it needs a password. Save a copy without the password."
        raise ToolFailure("UNSUPPORTED_CONTENT", message, details={"reason": "locked"}) from error
    except CalamineError as error:
        raise damaged("workbook") from error
    except OverflowError as error:
        message = "A cell's number is too large for its format of a date or a time. Format it as a number."
        raise ToolFailure("UNSUPPORTED_CONTENT", message) from error
    limitations = []
    if hidden := len(every) - len(names):
        limitations.append(f"It has {counted(hidden, 'hidden sheet')}, and only visible sheets are read.")
    if unsaved := sum(looks[name].unsaved_results for name in names if name in looks):
        limitations.append(f"No result is saved for {counted(unsaved, 'formula')}. Open it and save it again.")
    return document_of("sheet", "", parts, limitations=tuple(limitations))


def _sheets(book: CalamineWorkbook, names: list[str], looks: dict[str, Looks]) -> Iterator[str]:
    room = MAX_CELLS
    for name in names:
        look = looks.get(name, Looks())
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            look.merges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            # Those of an OpenDocument sheet are among its looks already.
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if (room := room - sheet.height * sheet.width) < 0:
            raise ToolFailure("DOCUMENT_TOO_COMPLEX", f"Its sheets have more than {MAX_CELLS:,} cells. Split it.")
        if sheet.start and (body := "\n".join(_lines(sheet, *sheet.start, look)).rstrip()):
            yield marked(f"sheet {named(name)}, row {sheet.start[0] + 1}", body, [name])


def _lines(sheet: CalamineSheet, top: int, left: int, looks: Looks) -> list[str]:
    rows = [
        [
            "" if value == "" else looks.shown((row, column), value, _written(value))
            for column, value in enumerate(values, left)
        ]
        for row, values in enumerate(sheet.to_python(), top)
    ]
    merges = [
        Merge(first[0] - top, first[1] - left, last[0] - top, last[1] - left)
        for first, last in looks.merges
        if first[0] >= top and first[1] >= left
    ]
    return lay_out(rows, merges)


def _written(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            # A spreadsheet shows 15 digits, and so hides the error in 0.1 + 0.2.
            return f"{value:.15g}"
        case datetime():
            return f"{value.date()} {_written(value.time())}".removesuffix(" 00:00")
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case date():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return " ".join(one_line(line) for line in str(value).replace("_x000D_", "").splitlines() if line.strip())
