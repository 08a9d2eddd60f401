"""Finds the message that a mail quotes. quotequail takes any "From:" and "To:" for one, and drops the lines nearby."""

import html
import re

import quotequail

_HEADERS = ("from", "to", "cc", "bcc", "reply-to", "date", "subject")
_FIELD = re.compile(r"^[> *]*+([-\w ]+:\*? +(\S.*))", re.M)
_LINE_BREAK = re.compile(r"<(?:br|/?(?:p|div|tr|li|blockquote))\b[^<>]*>", re.I)
# It stands for the colons of lines that only look like headers, while the search goes on below them.
_COLON = "\ue03a"
_MOST_LOOKALIKES = 20


def unwrapped(body: str, *, is_html: bool) -> dict[str, str] | None:
    """As `quotequail.unwrap` or `unwrap_html` gives it."""
    for _ in range(_MOST_LOOKALIKES):
        if not (found := (quotequail.unwrap_html if is_html else quotequail.unwrap)(body)):
            return None
        values, text = [found[name] for name in _HEADERS if found.get(name)], _plain(body, is_html)
        if found["type"] != "forward" or not values or "subject" in found or _is_mail(values, text):
            found = {name: value.replace(_COLON, ":") for name, value in found.items()}
            return _with_lost_lines(found, text.replace(_COLON, ":"), _letters(" ".join(values)), is_html)
        before = body
        for value in values:
            body = re.sub(rf":(?=(?:[\s*]|&nbsp;|<[^<>]*>)*{re.escape(value.split()[0])})", _COLON, body, count=1)
        if body == before:
            break
    return None


def _is_mail(values: list[str], text: str) -> bool:
    """It has an address, or stands under a line such as "Forwarded message"."""
    first = next((field.start() for field in _FIELD.finditer(text) if field[2].strip() in values), 0)
    above = text[:first].rstrip().rpartition("\n")[2]
    return any("@" in value for value in values) or len(quotequail.quote(f"{above}\n.")) > 1


def _with_lost_lines(found: dict[str, str], text: str, headers: str, is_html: bool) -> dict[str, str]:
    """A quoted message may open with lines such as "Price: 40", which pass for more of its headers."""
    key = "html" if is_html else "text"
    kept = _letters(" ".join(_plain(found.get(part, ""), is_html) for part in (f"{key}_top", key, f"{key}_bottom")))
    lost = [
        field[1]
        for field in _FIELD.finditer(text)
        if _letters(field[2]) not in headers and _letters(field[1]) not in kept
    ]
    if lost:
        found[key] = "".join(f"<p>{html.escape(one)}</p>" if is_html else f"{one}\n" for one in lost) + found.get(
            key, ""
        )
    return found


def _plain(body: str, is_html: bool) -> str:
    if not is_html:
        return body
    return html.unescape(re.sub(r"<[^<>]*>", "", _LINE_BREAK.sub("\n", " ".join(body.split())))).replace("\u00a0", " ")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
