"""What was added to a finished page: the values of a form's fields, typed notes, strike-outs and pen strokes."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pypdfium2_raw as pdfium

from footnoted_tools.reading.pdf.drawings import Box
from footnoted_tools.reading.pdf.words import TICKED, UNTICKED

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_MOST_ANNOTATIONS = 2000


@dataclass
class Annotations:
    values: list[tuple[str, Box]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)


@contextmanager
def form_of(pdf: Any) -> Iterator[Any]:
    """PDFium reads fields through this. No script of the form is run."""
    settings = pdfium.FPDF_FORMFILLINFO(version=1)
    form = pdfium.FPDFDOC_InitFormFillEnvironment(pdf, settings)
    try:
        yield form
    finally:
        pdfium.FPDFDOC_ExitFormFillEnvironment(form)


def read_annotations(page: Any, form: Any) -> Annotations:
    found, rect, has_fields = Annotations(), pdfium.FS_RECTF(), False
    for index in range(min(_MOST_ANNOTATIONS, pdfium.FPDFPage_GetAnnotCount(page))):
        note = pdfium.FPDFPage_GetAnnot(page, index)
        kind = pdfium.FPDFAnnot_GetSubtype(note)
        is_shown = not pdfium.FPDFAnnot_GetFlags(note) & _UNSEEN and pdfium.FPDFAnnot_GetRect(note, rect)
        if is_shown and all(map(math.isfinite, box := (rect.left, rect.bottom, rect.right, rect.top))):
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                if not has_fields:
                    # This also finds the fields that merging files has left out of the form's list.
                    pdfium.FORM_OnAfterLoadPage(page, form)
                    has_fields = True
                found.values.append((_value(form, note), box))
            elif kind == pdfium.FPDF_ANNOT_FREETEXT:
                found.values.append((_text(pdfium.FPDFAnnot_GetStringValue, note, b"Contents"), box))
            elif kind == pdfium.FPDF_ANNOT_STRIKEOUT:
                found.struck += list(_quadrilaterals(note)) or [box]
            elif kind in (pdfium.FPDF_ANNOT_INK, pdfium.FPDF_ANNOT_LINE, pdfium.FPDF_ANNOT_STAMP):
                found.strokes.append(box)
        pdfium.FPDFPage_CloseAnnot(note)
    if has_fields:
        pdfium.FORM_OnBeforeClosePage(page, form)
    found.values = [(value, box) for value, box in found.values if value]
    return found


def _value(form: Any, widget: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        # The state that a viewer shows. Some programs set only the field's value.
        if state := _text(pdfium.FPDFAnnot_GetStringValue, widget, b"AS"):
            return UNTICKED if state == "Off" else TICKED
        value = _text(pdfium.FPDFAnnot_GetStringValue, widget, b"V")
        return TICKED if value not in ("", "Off") or pdfium.FPDFAnnot_IsChecked(form, widget) else UNTICKED
    if kind in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):
        # The value may be a code, such as "2" for "Weekly".
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [index for index in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, index)]:
            return ", ".join(_text(pdfium.FPDFAnnot_GetOptionLabel, form, widget, index) for index in chosen)
    elif kind != pdfium.FPDF_FORMFIELD_TEXTFIELD or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    return _text(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _text(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "ignore").replace("\0", " ").split())


def _quadrilaterals(note: Any) -> Iterator[Box]:
    quad = pdfium.FS_QUADPOINTSF()
    for index in range(min(_MOST_ANNOTATIONS, pdfium.FPDFAnnot_CountAttachmentPoints(note))):
        if pdfium.FPDFAnnot_GetAttachmentPoints(note, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield min(xs), min(ys), max(xs), max(ys)
