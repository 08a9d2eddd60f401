"""What a Markdown file holds besides its text: front matter, comments, anchors, escapes and struck-out words."""

import re
from datetime import date

from footnoted_tools.reading.document import Document
from footnoted_tools.text.outline import front_matter_end
from footnoted_tools.text.properties import properties

_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'""")
_DAY = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)")
_SIGNS = re.compile(r"^#{1,6} \S|\]\(\S+\)|\[\[\w|(?<!~)~~\w[^~\n]*\w~~(?!~)", re.M)
_OPENING = re.compile(
    r"^[ \t>]*(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+(?=[^~\n]*$))|(?P<escape>\\.)|"
    r"(?P<anchor><a (?:name|id)=[^<>\n]{1,300}(?:/>|></a>)|\{ ?#[\w.:-]+ ?\}$)|(?P<code>`+)|"
    r"(?P<comment><!--|(?<!\S)%%(?!%))|(?P<struck>(?<!~)~~(?=[^\s~])|<(?:s|del|strike)(?: [^<>]{0,200})?>)",
    re.M,
)
_MARK = re.compile(r"[`~\\<{%]")
_STRUCK_END = re.compile(r"(?<=[^\s~])~~(?!~)|</(?:s|del|strike)>|\n[ \t]*\n")
_CODE_END = re.compile(r"`+|\n[ \t]*\n")
_BARE_MARKER = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)]|#+)(?: \[[ xX]\])?[ \t]*")
_CUT = "\x00"
# Converters escape these wherever they stand. Without its backslash, none opens a list, a heading or a link.
_NEEDLESS_ESCAPE = re.compile(r"(?<!\])\\\(|\\[),:;?'\"/@&%]|(?<=[^\W_])\\_(?=[^\W_])|\\!(?!\\?\[)|\\([-+.#=])")
_LINE_OPENING = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)*\d*")
_PATH_OR_FORMULA = re.compile(r"\\[A-Za-z]|[A-Z]:\\")


def looks_like_markdown(source: str) -> bool:
    return bool(front_matter_end(source) or _SIGNS.search(source))


def front_matter(source: str) -> Document:
    """A document that has its metadata and no text yet."""
    fields: dict[str, str] = {}
    for one in properties(source):
        fields.setdefault(one.key, _plain(one.value)[:300])

    def first(names: str) -> list[str]:
        return [fields[name] for name in names.split() if fields.get(name)]

    return Document(
        origin="text",
        title=fields.get("title", ""),
        readable="",
        markdown="",
        text="",
        publisher=next(iter(first("publisher")), None),
        author=next(iter(first("author authors")), None),
        language=next(iter(first("lang language")), None),
        published=next(filter(None, map(_day, first("published publishdate pubdate date created"))), None),
        modified=next(filter(None, map(_day, first("modified updated lastmod lastmodified lastmodifiedat"))), None),
    )


def _plain(written: str) -> str:
    written = written.strip()
    if written[:1] in (">", "|"):
        return " ".join(written.partition("\n")[2].split())
    if names := re.findall(r"^[ \t-]*name:(.*)", written, re.M):
        return ", ".join(_plain(name[:300]) for name in names)
    if written.startswith("- "):
        return ", ".join(_scalar(item) for item in re.findall(r"^[ \t]*- (.*)", written, re.M))
    if written.startswith("[") and written.endswith("]") and not written.startswith("[["):
        return ", ".join(_scalar(item) for item in re.findall(r"""\s*("[^"]*"|'[^']*'|[^,\s][^,]*)""", written[1:-1]))
    return _scalar(written)


def _scalar(written: str) -> str:
    written = " ".join(written.split())
    if quoted := _QUOTED.match(written):
        return re.sub(r'\\(["\\])', r"\1", quoted[1]) if quoted[1] is not None else quoted[2].replace("''", "'")
    return written.split(" #")[0].removeprefix("[[").removesuffix("]]")


def _day(text: str) -> str | None:
    found = _DAY.match(text)
    try:
        return date(*map(int, found.groups())).isoformat() if found else None
    except ValueError:
        return None


def without_retractions(source: str, *, unescape: bool = False) -> str:
    """Cut out comments, anchors and struck-out words, except in code. Their line ends stay.

    `unescape` is for text that is surely Markdown. It drops the backslashes that only split words and sentences.
    """
    parts, kept_from = [], 0
    position = front_matter_end(source)
    # Where a search for each kind of closing mark gave up, so that many openings do not take quadratic time.
    searched: dict[str, int] = {}
    while opening := _next_opening(source, position):
        position = opening.end()
        if opening.lastgroup == "escape":
            if unescape and _is_needless_escape(source, opening.start()):
                parts.append(source[kept_from : opening.start()])
                kept_from = opening.start() + 1
            continue
        if position <= searched.get(mark := opening[opening.lastgroup or 0][:4], -1):
            continue
        closed, end = _closing(source, opening)
        if not closed:
            searched[mark] = end
            continue
        position = end
        if opening.lastgroup not in ("fence", "code") and not _is_indented_code(source, opening.start()):
            parts += [source[kept_from : opening.start()], _CUT, f"\n{_CUT}" * source.count("\n", opening.start(), end)]
            kept_from = end
    if not parts:
        return source
    return "\n".join(map(_closed_up, "".join([*parts, source[kept_from:]]).split("\n")))


def _next_opening(source: str, position: int) -> re.Match[str] | None:
    """As `_OPENING.search`, which would try each of its patterns at every character."""
    while mark := _MARK.search(source, position):
        # Only a fence starts before its mark, at the start of the line.
        line = max(source.rfind("\n", position, mark.start()) + 1, position)
        if opening := _OPENING.match(source, line) or _OPENING.match(source, mark.start()):
            return opening
        position = mark.end()
    return None


def _is_needless_escape(source: str, position: int) -> bool:
    if not (escape := _NEEDLESS_ESCAPE.match(source, position)):
        return False
    before = source[max(0, position - 200) : position].rpartition("\n")[2]
    if (escape[1] or escape[0] == "\\)") and _LINE_OPENING.fullmatch(before):
        return False
    # Those who write by hand do not escape the backslashes of a Windows path or of TeX.
    word = before.rpartition(" ")[2] + source[position : position + 80].split(None, 1)[0]
    if _PATH_OR_FORMULA.search(word):
        return False
    return not (before.startswith(("    ", "\t")) and _is_indented_code(source, position))


def _closing(source: str, opening: re.Match[str]) -> tuple[bool, int]:
    start = opening.end()
    if opening["anchor"]:
        return True, start
    if fence := opening["fence"]:
        found = re.compile(rf"^[ \t>]*{fence[:20]}{fence[0]}*[ \t]*$", re.M).search(source, start)
    elif opening["code"]:
        ends = _CODE_END.finditer(source, start)
        found = next((end for end in ends if end[0] == opening["code"] or end[0][0] == "\n"), None)
    elif opening["comment"] == "%%":
        # Obsidian's comment spans paragraphs only from a line of its own; elsewhere %% may be a format string.
        alone = source[start : start + 1] == "\n"
        found = re.compile("%%" if alone else r"%%|\n[ \t]*\n").search(source, start)
    else:
        found = (re.compile("-->") if opening["comment"] else _STRUCK_END).search(source, start)
    return (found[0][0] != "\n", found.end() - (found[0][0] == "\n")) if found else (False, len(source))


def _is_indented_code(source: str, position: int) -> bool:
    """A line that is indented after a blank line, with no list above it."""
    *before, line = source[max(0, position - 2000) : position].split("\n")
    if not line.startswith(("    ", "\t")):
        return False
    above = [index for index, text in enumerate(before) if text.strip() and not text.startswith(("    ", "\t"))]
    if not above or above[-1] + 1 == len(before) or before[above[-1] + 1].strip():
        return False
    return not re.match(r" |(?:[-*+]|\d+[.)]) ", before[above[-1]])


def _closed_up(line: str) -> str:
    if _CUT not in line:
        return line
    first, *rest = line.split(_CUT)
    kept = [first]
    for part in filter(None, rest):
        if not kept[-1].strip() or kept[-1].endswith(" "):
            part = part.lstrip(" ")
            if part[:1] in tuple(".,;:!?") and kept[-1].strip():
                kept[-1] = kept[-1].rstrip(" ")
        if part:
            kept.append(part)
    line = "".join(kept).rstrip()
    return "" if _BARE_MARKER.fullmatch(line) else line
