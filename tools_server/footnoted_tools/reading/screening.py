"""Which of a user's files are never read: those of secrets, and those that a program wrote."""

import re
from collections.abc import Callable

from footnoted_tools.errors import ToolFailure
from footnoted_tools.reading import secrets
from footnoted_tools.reading.code import BARE_VALUE_LANGUAGES, SETTINGS_LANGUAGES, has_definitions, language_of
from footnoted_tools.reading.document import Document
from footnoted_tools.reading.notebooks import masked_notebook
from footnoted_tools.text.charsets import decode

SECRETS, GENERATED = "secrets", "generated"
REASONS = {
    SECRETS: "It holds secrets, such as a key or passwords, and is never read.",
    GENERATED: "It is generated or minified, and is not read.",
}
# A page named "Secrets" is about them, and a list so named holds them.
_WORKBOOKS = frozenset(".xls .xlsx .xlsm .xlsb .ods".split())
_TABLES = _WORKBOOKS | {".csv", ".tsv"}
_LISTS = _TABLES | {"", ".txt", ".text", ".json"}
_SETTINGS = frozenset(("", ".json", ".jsonl", ".ndjson"))
_PLAIN = frozenset((".txt", ".text"))
_GENERATED_NAME = re.compile(
    r"[.-](?:min|bundle|chunk)\.(?:[cm]?js|css)$|\.(?:js|css)\.map$|\.(?:lock|pyc|o|class)$|[.-]lock\.(?:json|ya?ml|hcl)$|"
    r"_pb2(?:_grpc)?\.pyi?$|\.pb\.\w+$|[._]generated\.\w+$|\.(?:g|freezed)\.dart$|\.designer\.cs$|"
    r"^(?:npm-shrinkwrap\.json|go\.sum|searchindex\.js)$"
)
_DOCUMENTS = (".md", ".rst", ".html", ".pdf", ".docx", ".eml")
# All that the patterns of key files and of generated files can match in the name of such a document.
_SUSPECT = re.compile(r"id_|generated|\.pb\.|\.env")
_SAYS_GENERATED = re.compile(
    r"^\s*(?:#|//|/?\*|--|;|<!--|\"\"\"|%)\W*(?:.*@generated|.*\bgenerated\b.*\bdo not (?:edit|modify)|"
    r".*\bdo not (?:edit|modify)\b.*\bgenerated\b|"
    r"(?:this )?(?:file|code) (?:is |was |has been )?(?:auto\w*[- ]?)?generated\b|"
    r"auto(?:matically)?[- ]?generated(?: (?:by|from|with|using|via|on|at|file|code|source)\b|[ \t]*(?:[^\w\s]|$))|"
    r"(?-i:Generated) (?:automatically|by|from|with)\b(?! ['`]django-admin))",
    re.I | re.M,
)
_HEADER_LINES = 10
_LONGEST_LINE = 500
_SCRIPT = re.compile(rb"#!.*?\b(python|node|ruby|perl|\w*sh)")
_INTERPRETED = {"python": "python", "node": "javascript", "ruby": "ruby", "perl": "perl"}


def is_left_out(name: str) -> str | None:
    """Why, going by a file's name alone."""
    if secrets.is_key_file(name) or (_is_list(name) and secrets.is_named_only_for_secrets(name)):
        return SECRETS
    return GENERATED if _GENERATED_NAME.search(name.lower()) else None


def is_plainly_a_document(name: str) -> bool:
    """A quick way to know, of most files in a large folder, that `is_left_out` has nothing against them."""
    return name.endswith(_DOCUMENTS) and not _SUSPECT.search(name.lower())


def script_language(data: bytes) -> str | None:
    """Of a file that names its interpreter."""
    found = _SCRIPT.match(data[:200])
    return _INTERPRETED.get(found[1].decode(), "bash") if found else None


def screened(name: str, data: bytes, read_workbook: Callable[[bytes], Document]) -> bytes:
    """Code and settings come back with their secrets masked. What must not be read at all is refused."""
    extension = _extension(name)
    language = language_of(name) or (None if extension else script_language(data))
    if (language or _is_list(name)) and secrets.is_named_for_secrets(name):
        text = read_workbook(data).readable if extension in _WORKBOOKS else decode(data)
        if _is_of_secrets(name, text, is_code=not _is_list(name)):
            raise ToolFailure("UNSUPPORTED_CONTENT", REASONS[SECRETS])
    if not (language or extension in {*_SETTINGS, *_PLAIN, ".ipynb"} or data.lstrip().startswith(b"-----BEGIN")):
        return data
    try:
        text = decode(data)
    except ToolFailure:
        return data
    if extension == ".ipynb":
        return data if (masked := masked_notebook(text)) == text else masked.encode()
    if secrets.holds_private_key(text) and not name.lower().endswith(".rst.txt"):
        raise ToolFailure("UNSUPPORTED_CONTENT", REASONS[SECRETS])
    if language and _is_generated(text):
        raise ToolFailure("UNSUPPORTED_CONTENT", REASONS[GENERATED])
    if data.startswith((b"%PDF", b"PK", b"From ")):
        return data
    if extension in _PLAIN and not language:
        masked = secrets.without_tokens(text)
    else:
        masked = secrets.without_secrets(
            text, has_bare_values=language in BARE_VALUE_LANGUAGES or not (language or extension)
        )
    return data if masked == text else masked.encode()


def _is_list(name: str) -> bool:
    is_page_source = name.lower().endswith(".rst.txt")
    return (_extension(name) in _LISTS and not is_page_source) or language_of(name) in SETTINGS_LANGUAGES


def _is_of_secrets(name: str, text: str, *, is_code: bool) -> bool:
    if is_code and has_definitions(text):
        return False
    extension = _extension(name)
    return secrets.is_named_only_for_secrets(name) or secrets.looks_like_secrets(
        name, text, is_table=extension in _TABLES, is_plain=not extension or extension in _PLAIN
    )


def _is_generated(code: str) -> bool:
    lines = code.split("\n")
    is_minified = sum(len(line) for line in lines if len(line) > _LONGEST_LINE) > len(code) / 2
    return is_minified or bool(_SAYS_GENERATED.search("\n".join(line[:300] for line in lines[:_HEADER_LINES])))


def _extension(name: str) -> str:
    stem, dot, extension = name.lstrip(".").rpartition(".")
    return (dot + extension).lower() if stem else ""
