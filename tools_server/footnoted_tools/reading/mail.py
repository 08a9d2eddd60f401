"""Email, as one message or as an mbox of many. What a reply repeats is kept once, under the name of its writer."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.utils import collapse_rfc2231_value, getaddresses, parsedate_to_datetime
from typing import Any

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading.document import Document, Part
from footnoted_tools.reading.formats import read_attachment
from footnoted_tools.reading.mail_quotes import unwrapped
from footnoted_tools.reading.placed import as_words, closed, document_of, lowered
from footnoted_tools.reading.screening import is_left_out, screened
from footnoted_tools.text.charsets import decode
from footnoted_tools.text.places import MARKED_ORIGINS, QUOTED, marked, named, parts_of, thread_of
from footnoted_tools.text.wording import counted, one_line

_NEXT_MESSAGE = re.compile(rb"^From \S+ .*\d.*\r?\n(?=[!-9;-~]+:)", re.M)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.M)
_QUOTED_LINES = re.compile(r"(?:^>.*(?:\n|\Z))+", re.M)
# Where nothing else is quoted, "> 100 tonnes" on its own is "more than".
_QUOTED_WORDS = re.compile(rf"(?!>=? ?[$£€]?\d.*(?:\n(?!>)|\Z)){_QUOTED_LINES.pattern}", re.M)
# Looking for a quotation is most of the time that a mailbox takes.
_MAY_QUOTE = re.compile(r">|:(?!//|\d)|---|___")
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_DEEPEST_QUOTE = 40
_NAMED_FILES = 5
# A plain version that is shorter may only say "open this in your browser".
_SHORTEST_PLAIN = 200


class _Message(Message):
    """A name, a charset or a boundary that is badly encoded must not cost the mailbox."""

    def get_param(self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True) -> Any:
        try:
            value = super().get_param(param, failobj, header, unquote)
        except (TypeError, ValueError):
            return failobj
        try:
            return collapse_rfc2231_value(value) if isinstance(value, tuple) else value
        except ValueError:
            return value[2]


@dataclass
class _Mail:
    message: Message
    subject: str
    sender: str
    day: str
    own: list[str] = field(default_factory=list)
    quoted: list[tuple[str, str]] = field(default_factory=list)
    """Who wrote it and when, if the message says, and the words."""
    attachments: list[Message] = field(default_factory=list)

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (self.sender, self.day)))

    @property
    def threads(self) -> list[str]:
        """What it shares with the messages that it may quote."""
        ids = " ".join(str(self.message.get(name, "")) for name in ("Message-ID", "In-Reply-To"))
        return [thread_of(self.subject), *re.findall(r"<[^<>]+>", ids)]


def read_mail(data: bytes) -> Document:
    sources = [data]
    if _NEXT_MESSAGE.match(data):
        sources = [_ESCAPED_FROM.sub(rb"\1", source) for source in _NEXT_MESSAGE.split(data)[1:]]
    mails = [mail for source in sources for mail in _mails(message_from_bytes(source, _Message))]
    writer = _Writer(mails)
    parts = [part for mail in mails for part in writer.parts(mail)]
    if len(sources) > 1:
        return document_of("mail", "", parts, limitations=writer.limitations())
    first = mails[0]
    about = {"author": first.sender, "published": first.day or None, "limitations": writer.limitations()}
    return document_of("mail", first.subject, parts, **about)


def _mails(message: Message) -> Iterator[_Mail]:
    """It, and the messages that are attached to it."""
    name, address = next(iter(_people(message, "From")), ("", ""))
    day = ""
    with suppress(ValueError, OverflowError):
        day = parsedate_to_datetime(str(message.get("Date", ""))).date().isoformat()
    mail, attached = _Mail(message, _header(message.get("Subject", "")), name or address or "unknown sender", day), []
    for part in _leaves(message):
        if part.get_content_type() == "message/rfc822" and part.is_multipart():
            attached += _children(part)
        elif part.get_content_type() in ("text/plain", "text/html") and not _is_file(part):
            _take_apart(mail, _text(part), is_html=part.get_content_subtype() == "html")
        elif part.get_content_type() not in _SIGNATURES and not (part["Content-ID"] and _is_picture(part)):
            mail.attachments.append(part)
    yield mail
    for other in attached:
        yield from _mails(other)


def _leaves(part: Message) -> Iterator[Message]:
    """Of several versions of one text, the plain one, unless the HTML has more."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart() or part.get_content_type() in _ENCRYPTED:
        yield part
    elif part.get_content_subtype() == "alternative":
        leaves = [leaf for child in _children(part) for leaf in _leaves(child)]
        plain, html = (
            [leaf for leaf in leaves if leaf.get_content_type() == kind and not _is_file(leaf)]
            for kind in ("text/plain", "text/html")
        )
        is_plain_enough = sum(len(_text(one)) for one in plain) >= _SHORTEST_PLAIN
        unwanted = plain if html and (not is_plain_enough or "<table" in _text(html[0]).lower()) else html
        yield from (leaf for leaf in leaves if leaf not in unwanted)
    else:
        for child in _children(part):
            yield from _leaves(child)


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _is_file(part: Message) -> bool:
    return part.get_content_disposition() == "attachment" or bool(part.get_filename())


def _is_picture(part: Message) -> bool:
    """One in the text, such as a logo."""
    return part.get_content_maintype() == "image" and part.get_content_disposition() != "attachment"


def _bytes(part: Message) -> bytes:
    return data if isinstance(data := part.get_payload(decode=True), bytes) else b""


def _text(part: Message) -> str:
    try:
        text = decode(_bytes(part), part.get_content_charset())
    except ToolFailure:
        return ""
    if str(part.get_param("format")).lower() == "flowed":
        # A space at the end of a line says that the sender's program broke it.
        gap = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        lines: list[str] = []
        for line in text.split("\n"):
            words = line.lstrip(">")
            marks = line[: len(line) - len(words)]
            if lines and lines[-1].endswith(" ") and lines[-1].strip("> -") and re.match(f"{marks}(?!>)", lines[-1]):
                line = lines.pop()[:-1] + gap + words.removeprefix(" ")
            lines.append(line)
        text = "\n".join(lines)
    # A space that cannot be seen would hide the line that opens a quotation.
    return "\n".join(line.rstrip() for line in text.replace("\u00a0", " ").split("\n"))


def _header(value: object) -> str:
    try:
        pieces = decode_header(value)  # type: ignore[arg-type]
        return one_line("".join(text if isinstance(text, str) else decode(text, charset) for text, charset in pieces))
    except (MessageError, ToolFailure):
        return one_line(str(value))


def _people(message: Message, header: str) -> list[tuple[str, str]]:
    # A name can hold a comma, so encoded words are decoded only once the list is split.
    values = [value if isinstance(value, str) else _header(value) for value in message.get_all(header, [])]
    people = []
    # Each bracket that opens in a name is a level of recursion.
    with suppress(RecursionError):
        people = [(_header(name), one_line(address)) for name, address in getaddresses(values) if name or address]
    return people or [(name, "") for name in map(_header, values) if name]


def _take_apart(mail: _Mail, body: str, *, is_html: bool, writer: str | None = None, depth: int = 0) -> None:
    """Into the sender's own words and those that are quoted. `writer` is None for the sender."""
    key = "html" if is_html else "text"
    if _MAY_QUOTE.search(body) and depth < _DEEPEST_QUOTE and (found := unwrapped(body, is_html=is_html)):
        earlier = ", ".join(filter(None, (re.split(r"[<\[]", found.get("from", ""))[0].rstrip(), found.get("date"))))
        for part, whose in ((f"{key}_top", writer), (key, earlier), (f"{key}_bottom", writer)):
            # What is left above a quotation holds no other.
            deeper = _DEEPEST_QUOTE if part.endswith("top") else depth + 1
            _take_apart(mail, found.get(part, ""), is_html=is_html, writer=whose, depth=deeper)
        return
    if is_html:
        # Imported late: most mail has a plain version, and the HTML reader loads numpy.
        from footnoted_tools.reading.html.parts import read_parts

        words = lowered(read_parts("", [Part("", body)], "").readable, 2)
    else:
        # A reply between the lines quotes under the same name as its first quotation.
        last = mail.quoted[-1][0] if mail.quoted and writer is None else ""
        quotation = _QUOTED_LINES if depth else _QUOTED_WORDS
        mail.quoted += [(last, as_words(re.sub(r"(?m)^[> ]+", "", lines))) for lines in quotation.findall(body)]
        words = as_words(quotation.sub("\n", body))
    if words := re.sub(r"\n\s*\n", "\n\n", words).strip():
        if writer is None:
            mail.own.append(words)
        else:
            mail.quoted.append((writer, words))


class _Writer:
    def __init__(self, mails: list[_Mail]) -> None:
        self._unread: list[str] = []
        self._gaps: list[str] = []
        self._said: dict[str, list[str]] = {}
        for mail in mails:
            self._note(mail, " ".join(mail.own))

    def parts(self, mail: _Mail) -> Iterator[str]:
        body = "\n\n".join(mail.own) or as_words(mail.subject)
        # After the text and apart from it, so that a quote of the message does not open with addresses.
        yield marked(
            mail.place, f"{body}\n\n<!-- headers -->\n\n{self._headers(mail)}".strip(), [mail.subject, mail.place]
        )
        for writer, words in mail.quoted:
            said = [text for thread in mail.threads for text in self._said.get(thread, [])]
            new = [one for one in words.strip().split("\n\n") if not any(_letters(one) in text for text in said)]
            if new:
                self._note(mail, " ".join(new))
                place = f"{writer[:100] or 'earlier message'}, {QUOTED} {mail.place}"
                yield marked(place, closed("\n\n".join(new)), [mail.subject, place])
        for attachment in mail.attachments:
            yield from self._attachment(mail, attachment)

    def limitations(self) -> tuple[str, ...]:
        more = ", …" * (len(self._unread) > _NAMED_FILES)
        unread = f"Could not read {counted(len(self._unread), 'attachment')}: {', '.join(self._unread[:_NAMED_FILES])}"
        return (*[f"{unread}{more}."] * bool(self._unread), *self._gaps[:_NAMED_FILES])

    def _note(self, mail: _Mail, words: str) -> None:
        letters = _letters(words)
        for thread in mail.threads:
            self._said.setdefault(thread, []).append(letters)

    def _headers(self, mail: _Mail) -> str:
        people = {
            header: ", ".join(f"{name} <{address}>" if name and address else name or address for name, address in found)
            for header in ("From", "To", "Cc")
            if (found := _people(mail.message, header))
        }
        return "; ".join(f"{header}: {value}" for header, value in (people | {"Date": mail.day}).items() if value)

    def _attachment(self, mail: _Mail, part: Message) -> Iterator[str]:
        name = _header(part.get_filename() or "") or part.get_content_type()
        try:
            if is_left_out(name) or part.is_multipart() or part.get_content_type() in _ENCRYPTED:
                raise ToolFailure("UNSUPPORTED_CONTENT", "It is not for reading.")
            data = screened(name, _bytes(part), lambda book: read_attachment(book, name, None))
            document = read_attachment(data, name, part.get_content_charset())
        except Exception:  # noqa: BLE001 - one attachment must not cost the mailbox
            self._unread.append(named(name))
            return
        self._gaps += [f"In the attachment {named(name)}: {gap}" for gap in document.limitations]
        place, above = f"{mail.place}, attachment {named(name)}", [mail.subject, mail.place, name]
        text = document.readable
        if document.origin in MARKED_ORIGINS:
            pieces = [(f"{place}, {inner}", headings, body) for inner, headings, body in parts_of(text)]
        elif starts := document.page_starts:
            pages = enumerate(zip(starts, [*starts[1:], len(text)], strict=True), 1)
            pieces = [(f"{place}, p. {page}", [], closed(text[start:end].strip())) for page, (start, end) in pages]
        else:
            pieces = [(place, [], closed(text.strip()))]
        yield from (
            marked(where, lowered(body, len(above)), [*above, *headings]) for where, headings, body in pieces if body
        )


def _letters(text: str) -> str:
    """Quoting breaks lines anew, and changes marks."""
    return re.sub(r"[\W_]+", "", text).casefold()
