"""Mends what tools and terminals export as Markdown, so that a Markdown parser reads what was meant."""

import re
from urllib.parse import quote

from footnoted_tools.text.wording import printable

DOCUMENT_TYPE = r"\.(?:md|markdown|txt|rst|html?|pdf|docx|xlsx?|ods|[ct]sv|pptx|epub|eml|mbox|ipynb|jsonl?)\b"
_TERMINAL_LINK = re.compile(r"\x1b\]8;[^;\x1b\a]*;([^\x1b\a]+)(?:\x1b\\|\a)(.{0,2000}?)\x1b\]8;;(?:\x1b\\|\a)", re.S)
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[\d;:?]*[A-Za-z]|\][^\x1b\a]*(?:\x1b\\|\a)|\([AB0])")
# OpenAI's links quote the page after "#:~:text=", with its spaces, quotation marks and unpaired brackets.
_QUOTING_LINK = re.compile(r"\]\((https?://[^\s#]+)#[^\s:)]{0,200}:~:text=((?:(?!\]\(https?://).){0,2000})")
_HALF_ESCAPED = re.compile(r"(?<=\[)\[(?=[^\[\]\n]{1,40}\\\])")
_SPACED_ADDRESS = re.compile(rf"\]\(((?:https?://|(?=[^()\n]*{DOCUMENT_TYPE}))[^()<>\"'\n]{{1,500}})\)")
_LINK_WORDS = re.compile(r"\[(?:\\.|[^\[\]\\\n]){1,500}\]\(")
_ROWS = re.compile(r"(?:^[ \t]*\|.*\|[ \t]*(?:\n|\Z)){2,}", re.M)
_RULE = re.compile(r"^[ \t|:]*-[ \t|:-]*$", re.M)
_BULLET = re.compile(r"^( {0,12})• ", re.M)
_ALIGNED = re.compile(r"^.+\n *[─━]{3,} *\n(?:.+(?:\n|\Z))+", re.M)
_BOXED = re.compile(r"(?:^ *[─-╿].*(?:\n|\Z)){4,}", re.M)
_WIKI_LINK = re.compile(
    r"(?<!!)\[\[(?![\d\W]{1,200}\]\])([^\[\]|#\n]{1,200})(?:#[^\[\]|\n]*)?(?:\|([^\[\]\n]*))?\]\](?!\()"
)
_FILE = rf"(?P<file>[^\s()\[\]<>`:,;][^()\[\]<>`:,;\n]{{0,200}}?{DOCUMENT_TYPE})"
_NAMED_FILE = re.compile(
    rf"(?<![\]\w])[(\[](?:[Ss]ee |[Ss]ource: )?`?{_FILE}`?(?:[,:#][^()\[\]\n]{{0,40}})?[)\]](?![(\[:])|"
    rf"(?<=\bSource: )`?{_FILE.replace('<file>', '<after_source>')}`?"
)


def without_terminal_codes(text: str) -> str:
    """A terminal's links become Markdown's."""

    def link(found: re.Match[str]) -> str:
        words = re.sub(r"[\[\]]", r"\\\g<0>", _TERMINAL_CODE.sub("", found[2]))
        return f"[{words}]({_address(found[1])})"

    return printable(_TERMINAL_CODE.sub("", _TERMINAL_LINK.sub(link, text)))


def repaired(markdown: str) -> str:
    text = _HALF_ESCAPED.sub(r"\\[", _QUOTING_LINK.sub(_without_quotation, markdown))
    text = _SPACED_ADDRESS.sub(lambda link: f"]({link[1].strip().replace(' ', '%20')})", text)
    # As a terminal draws lists and tables.
    text = _BOXED.sub(_unboxed, _ALIGNED.sub(_with_bars, _BULLET.sub(r"\1- ", text)))
    return _ROWS.sub(_table, text)


def with_files_linked(markdown: str) -> str:
    """Among notes, `[[Minutes]]`, `(minutes.md, p. 2)` and `Source: minutes.md` cite a file."""

    def wiki_link(found: re.Match[str]) -> str:
        name = found[1] if re.search(DOCUMENT_TYPE, found[1]) else f"{found[1]}.md"
        return f"[{found[2] or found[1]}]({_address(name)})"

    text = _WIKI_LINK.sub(wiki_link, markdown)
    return _NAMED_FILE.sub(lambda found: f"[]({_address(found['file'] or found['after_source'])})", text)


def _lines(text: str) -> list[str]:
    """As the patterns see them: `splitlines` breaks at more characters."""
    return text.removesuffix("\n").split("\n")


def _address(url: str) -> str:
    return quote(url, safe="%/:=&?~#+!$,;@*")


def _without_quotation(link: re.Match[str]) -> str:
    """The link ends where the brackets around it close, or else at the first that its quotation did not open."""
    rest, before = link[2], link.string[max(link.start() - 500, 0) : link.start()]
    is_enclosed = bool(re.search(r"\(\[(?:\\.|\[(?:\\.|[^\[\]\\])*+\]|[^\]\\])*+$", before))
    closings = list(re.finditer(r"\)+", rest))
    ends = [one for one in closings if len(one[0]) > 1 or re.match(r"[;,] \[", rest[one.end() :])] * is_enclosed
    ends += [one for one in closings if rest.count(")", 0, one.end()) > rest.count("(", 0, one.end())] + closings
    if not ends:
        return link[0]
    end = ends[0]
    still_open = 0
    for bracket in re.findall("[()]", rest[: end.start()]):
        still_open = still_open + 1 if bracket == "(" else max(still_open - 1, 0)
    own = max(min(still_open, len(end[0]) - 1 - is_enclosed), 0)
    return f"](<{link[1]}>{rest[end.start() + own :]}"


def _unboxed(table: re.Match[str]) -> str:
    rows = [re.sub("[│┃]", "|", line.strip()) for line in _lines(table[0]) if line.strip()[0] in "│┃"]
    return "\n".join([rows[0], "|---" * (rows[0].count("|") - 1) + "|", *rows[1:], ""]) if rows else table[0]


def _with_bars(aligned: re.Match[str]) -> str:
    header, _, *rows = (re.split(r"  +", line.strip()) for line in _lines(aligned[0]))
    width = len(rows[0])
    if width < 2 or len(header) not in (width - 1, width) or any(len(row) != width for row in rows):
        return aligned[0]
    lines = [[""] * (width - len(header)) + header, ["---"] * width, *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _table(rows: re.Match[str]) -> str:
    """A page's title often has a bar, which would end its cell. Rows with no rule get an empty header."""
    text = _LINK_WORDS.sub(lambda words: re.sub(r"(?<!\\)\|", r"\\|", words[0]), rows[0])
    if _RULE.search(text):
        return text
    width = max(len(re.findall(r"(?<!\\)\|", row)) for row in _lines(text)) - 1
    return f"{'| ' * width}|\n{'|---' * width}|\n{text}"
