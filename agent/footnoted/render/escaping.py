"""Escapes text for Markdown, so that what a page, a note, a user or a model wrote never becomes markup.

A bare address becomes a code span. A viewer would link it, and take into that link the backslash or the backtick that
keeps the next characters harmless.
"""

import html
import re

from footnoted_tools.text.wording import one_line

BOLD_START, BOLD_END = "\ufdd0", "\ufdd1"
"""They mark what is to be bold while the text is escaped. Unicode keeps them for such use, so no text has them."""
_MARKS = BOLD_START + BOLD_END
_BOLD = re.compile(rf"({BOLD_START}[^{_MARKS}]*[^{_MARKS} ][^{_MARKS}]*{BOLD_END})|[{_MARKS}]")
_IN_URL, _IN_EMAIL = "[!#-;=?-_a-~]", r"[\w.+:/@-]"
ADDRESS = re.compile(
    rf"(?:(?:https?|ftp)://|www\.)(?:{_IN_URL}*[\w/=])?"
    rf"|(?<!{_IN_EMAIL})(?=[\w.+:/-]*@{_IN_EMAIL}*\.[a-z\d]){_IN_EMAIL}*\w",
    re.I | re.A,
)
_CODE_SPAN = re.compile(rf"((?<!`)`(?![{_MARKS} ]*`)[^`]+`(?!`))")
# Only what would change the rendering is escaped, since most people read the Markdown as it is.
_SPECIAL = re.compile(
    r"[\\`]|(?<=\S)\*|\*(?=\S)|~~|(?<! )~|~(?=[^~]*~)|\[(?=\^)|\](?=[(\[:]|$)"
    r"|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<!\w)_+|(?<!_)_++(?!\w)"
    # An e-mail link and a check box, then Obsidian's links and embeds, inline footnotes and hidden comments.
    r"|<(?=[^\s<>]*@)|^\[(?=[ xX]\])|\[(?=\[)|(?<=[\[^])\[|%%+"
)
_OPENS_BLOCK = re.compile(r"^(\d*)((?<!\d)[#>~]|(?<!\d)[-+*=](?= |[-+*= ]*$)|(?<=\d)[.)](?= |$))")
_LINK = re.compile(r"!?(?<!\\)\[((?:\\.|[^\[\]\\])*)\]\([^()\s]*(?:\([^()\s]*\))?[^()]{0,100}\)")
_WIKI_LINK = re.compile(r"(`[^`]+`)|(!?)\[\[(?=[^\s\[\]])([^\[\]|]+?)(?:\\?\|([^\[\]]*))?\]\](?!\()")
_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3})(?=[\w`\"“(])((?:\\.|[^*\\])+)(?<=\S)\1(?![\w*])")
# A lone tag may be a placeholder, as in "<name>", or what the sentence speaks of. It stays.
_NOTATION = re.compile(
    r"`[^`]+`|(?:\\[A-Za-z]|[A-Z]:\\)\S*|\\(?P<sign>[!-/:-@\[-`{-~])|(?P<entity>&#?\w{1,32};)|"
    r"(?P<gap>(?<=\S)<br ?/?>|<br ?/?>(?=\S)|<img [^<>]*>)|<(?P<address>https?://[^\s<>]+)>|"
    r"<(?P<tag>a|b|i|u|em|strong|span|code|kbd|mark|small|sub|sup|p|summary)(?: [^<>]*)?>"
    r"(?P<inner>.{0,500}?)</(?P=tag)>"
)


def escaped(text: str) -> str:
    """One line of Markdown that shows the text literally. Code spans are literal already."""
    # A mark that is dropped later would bring together what stood apart while it was escaped.
    text = one_line(text).replace(BOLD_END + BOLD_START, "")
    pieces = _prose_and_code(one_line(_BOLD.sub(r"\1", text)))
    pieces[::2] = [
        _SPECIAL.sub(lambda found: "".join(f"\\{char}" for char in found[0]), piece) for piece in pieces[::2]
    ]
    pieces[1::2] = [f"`{code}`" for code in pieces[1::2]]
    return _OPENS_BLOCK.sub(r"\1\\\2", "".join(pieces))


def _prose_and_code(line: str) -> list[str]:
    """By turns. Spans that touch are joined, since their backticks would make a delimiter of another length."""
    split: list[str] = []
    for number, piece in enumerate(_CODE_SPAN.split(line)):
        split += [piece[1:-1]] if number % 2 else re.split(f"({ADDRESS.pattern})", piece, flags=ADDRESS.flags)
    pieces = split[:1]
    for code, prose in zip(split[1::2], split[2::2], strict=True):
        if pieces[1:] and not pieces[-1].strip(_MARKS):
            pieces[-2:] = [pieces[-2] + pieces[-1] + code, prose]
        else:
            pieces += [code, prose]
    return pieces


def emphasised(line: str, stars: str = "**") -> str:
    """Turns the marks in an escaped line into Markdown's, which must be outside code and tight around their words."""
    pieces = re.split(r"(\\.|`[^`]+`)", line)
    for number in range(1, len(pieces), 2):
        code = pieces[number]
        plain = code.replace(BOLD_START, "").replace(BOLD_END, "")
        pieces[number] = BOLD_START * (BOLD_START in code) + plain + BOLD_END * (BOLD_END in code)
    line = re.sub(rf"{BOLD_END}( ?){BOLD_START}", r"\1", "".join(pieces))
    # In a script without spaces, bold that ends on a full stop needs a space after it.
    marked = rf" ?{BOLD_START} ?([^{BOLD_START}{BOLD_END}]*?) ?{BOLD_END} ?"
    line = re.sub(marked, lambda words: f" {stars}{words[1]}{stars} " if words[1] else " ", line)
    return line.replace(BOLD_START, "").replace(BOLD_END, "").strip()


def without_markup(markdown: str, *, is_certain: bool = False) -> str:
    """A line of a note as its reader saw it. Unless it `is_certain` to be Markdown, escapes and tags are text."""
    unquoted = re.sub(r"\n[ \t]*(?:>[ \t]*)+", "\n", markdown)
    # Twice, since a picture can be a link.
    text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", _LINK.sub(r"\1", _WIKI_LINK.sub(_wiki_words, unquoted))))
    return _NOTATION.sub(_meaning, text) if is_certain else text


def _meaning(found: re.Match[str]) -> str:
    if found["entity"]:
        return html.unescape(found[0])
    if found["tag"]:
        return "^" * (found["tag"] == "sup") + _NOTATION.sub(_meaning, found["inner"])
    return " " if found["gap"] else found["sign"] or found["address"] or found[0]


def _wiki_words(link: re.Match[str]) -> str:
    code, embedded, target, alias = link.groups()
    # After an embedded picture comes its size, and after ^ the id of a block.
    if code or (alias and not (embedded and re.fullmatch(r"[\dx]+", alias))):
        return code or alias
    return " > ".join(part for part in target.split("#") if part and not part.startswith("^"))
