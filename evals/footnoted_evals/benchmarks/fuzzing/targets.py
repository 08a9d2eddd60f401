"""Each parser, with what must hold of whatever it gives. A fault is any exception but a refusal."""

import json
import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from random import Random

from footnoted.brief import Citation
from footnoted.verify.claims import read_report
from footnoted.verify.html import render_verification_page
from footnoted.verify.markdown import render_verification
from footnoted.verify.report import laid_out_verification
from footnoted.verify.results import VerifiedClaim
from footnoted.write.draft import Statement, in_sections, parse_correction, parse_draft
from footnoted.write.layout import laid_out
from footnoted.write.verdicts import Checked
from footnoted_evals.benchmarks.fuzzing import files
from footnoted_evals.benchmarks.fuzzing.grammar import Sample, damaged, sample
from footnoted_tools.claims.evidence import excerpts_of
from footnoted_tools.claims.formulas import BadFormula, read_formula
from footnoted_tools.claims.reckoning import reckon
from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.formats import read_attachment
from footnoted_tools.reading.html.parts import read_parts
from footnoted_tools.reading.jats import read_jats
from footnoted_tools.reading.pdf.links import with_links
from footnoted_tools.text.passages import split_passages

_CITATION = Citation(source="S1", quote="a", start=0, end=1)
_LAST_WORDS = "The last gate was closed"
_ENDING = f"\n\n# End\n\n{_LAST_WORDS} in 1990. [E1]\n"
_MARKS = frozenset(map(chr, range(0xE000, 0xE003)))


@dataclass(frozen=True)
class Case:
    target: str
    seed: int
    sample: Sample
    data: bytes

    def run(self) -> str:
        """Gives "read" or "refused", in this process and with no limits, so that a fault keeps its traceback."""
        try:
            TARGETS[self.target].read(self.data, Random(self.seed))
        except ToolFailure as failure:
            # Readers catch broadly around their libraries, and so could pass a bug of their own off as damage.
            if self.sample.is_sound and "damaged" in failure.message:
                raise AssertionError("a sound file is called damaged") from failure
            return "refused"
        return "read"


def make_case(target: str, seed: int, size: int) -> Case:
    random = Random(f"{target} {seed}")
    made = sample(target, random, size)
    data = TARGETS[target].pack(made.text)
    if not (made.is_sound or made.is_stretched) and TARGETS[target].pack is not files.encoded and random.random() < 0.3:
        data = damaged(data.decode("latin-1"), random).encode("latin-1")
    return Case(target, seed, made, data)


def _draft(data: bytes, random: Random) -> None:
    # A model's reply is JSON, which can spell half of a surrogate pair.
    text = data.decode("utf-8", "surrogatepass") + _ENDING
    draft = parse_draft(text)
    assert any(_LAST_WORDS in one.text for one in [*draft.statements, *draft.not_found]), "the end is lost"
    draft = draft if random.random() < 0.8 else in_sections(text[:500], {"Gates": text[500:]})
    statements = draft.statements
    corrections = parse_correction(text[-300:], random.choice(statements)) if statements else []
    _check_statements([*statements, *corrections])
    _check_storable([one.text for one in draft.not_found])
    assert all(len({len(row) for row in block.rows}) < 2 for block in draft.blocks), "a table is ragged"
    # Each passes, fails, claims nothing or is cut.
    outcomes = {
        one: random.choice(([Checked(one, "supported", citations=[_CITATION])], [], [Checked(one, "supported")]))
        for one in statements
        if random.random() < 0.9
    }
    claims, layout = laid_out(draft.blocks, outcomes)
    shown = [part.claim for block in layout for part in block.every_part if part.claim is not None]
    assert shown == list(range(len(claims))), "a claim is not shown exactly once"
    for stored in (*claims, *layout):
        stored.model_dump_json()


def _check_statements(statements: Iterable[Statement]) -> None:
    for one in statements:
        _check_storable([one.in_full, one.label.working])
        assert all(0 <= start <= end <= len(one.text) for start, end in one.bold), "bold lies outside its text"
        assert one.kind == "code" or _MARKS.isdisjoint(one.text), "a mark of the parser's own is left in the text"


def _formula(data: bytes, random: Random) -> None:
    working, claim, source, *_ = (*data.decode().split("␜"), "", "")
    with suppress(BadFormula):
        formula = read_formula(working)
        assert math.isfinite(formula.value({})), "a formula's value is not finite"
        assert read_formula(formula.text).value({}) == formula.value({}), "a formula changes when it is read again"
    evidence = excerpts_of(source)
    reckoning = reckon(claim, evidence, working)
    assert all(0 <= position < len(evidence) for position in reckoning.positions), "an operand is outside the evidence"
    assert not {"inf", "-inf", "nan", "inf%", "nan%"} & set(reckoning.calculation.split()), "a result is not finite"


def _report(data: bytes, random: Random) -> None:
    has_notes, has_tags = random.random() < 0.3, random.random() < 0.7
    report = read_report(data.decode() + _ENDING, Path("report.md"), has_notes=has_notes, has_tags=has_tags)
    # A tag or a fence that is left open may rightly hide it.
    may_be_hidden = has_tags or b"```" in data or b"~~~" in data
    assert may_be_hidden or any(_LAST_WORDS in block.source.text for block in report.blocks), "the end is lost"
    _check_statements(claim.statement for claim in report.claims)
    verdicts = {
        claim.statement: [VerifiedClaim(text=claim.text, url=one.url, verdict="unchecked") for one in claim.references]
        for claim in report.claims
    }
    # Compiling the page's template takes longer than all the rest.
    renderers = [render_verification, *[render_verification_page] * (random.random() < 0.1)]
    verification = laid_out_verification(report, verdicts)
    _check_storable([verification.model_dump_json(), *(render(verification, "report") for render in renderers)])


def _file(name: str, data: bytes, random: Random) -> None:
    document = read_attachment(data, name, None)
    _check_document(document)
    if document.origin == "pdf":
        _check_storable(with_links(document, data).markdown)


def _jats(data: bytes, random: Random) -> None:
    abstract, body = read_jats(data.decode()) or ([], [])
    _check_document(read_parts("Gates", [*abstract, *body], "https://example.org/"))


def _check_document(document: Document) -> None:
    _check_storable(asdict(document))
    text = document.readable
    starts = [0, *document.page_starts, len(text)]
    assert starts == sorted(starts), "a page starts out of order, or outside the text"
    edges = [0, *(edge for passage in split_passages(text) for edge in (passage.start, passage.end)), len(text)]
    assert edges == sorted(edges), "a passage is out of order, or outside the text"


def _check_storable(value: object) -> None:
    json.dumps(value, ensure_ascii=False, allow_nan=False).encode()


@dataclass(frozen=True)
class Target:
    read: Callable[[bytes, Random], None]
    pack: Callable[[str], bytes] = files.encoded


TARGETS = {
    "draft": Target(_draft),
    "formula": Target(_formula),
    "report": Target(_report),
    "pdf": Target(partial(_file, "a.pdf"), files.pdf),
    "docx": Target(partial(_file, "a.docx"), files.zipped),
    "html": Target(partial(_file, "a.html")),
    "markdown": Target(partial(_file, "a.md")),
    "rst": Target(partial(_file, "a.rst")),
    "csv": Target(partial(_file, "a.csv")),
    "json": Target(partial(_file, "a.json")),
    "notebook": Target(partial(_file, "a.ipynb")),
    "mail": Target(partial(_file, "a.eml")),
    "xlsx": Target(partial(_file, "a.xlsx"), files.zipped),
    "pptx": Target(partial(_file, "a.pptx"), files.zipped),
    "epub": Target(partial(_file, "a.epub"), files.zipped),
    "jats": Target(_jats),
}
"""By the name of the grammar."""
