"""Copies the documents of one commit of a git repository, with the user's own git."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from footnoted_tools.collection_store import Collection
from footnoted_tools.collections.folder import copy_folder
from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes.folders import NoteFile
from footnoted_tools.text.wording import one_line

_SECONDS = 1800
_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_AUTHORITY = re.compile(rf"(?:\w[\w.-]*@)?{_HOST}(?::\d{{1,5}})?", re.A)
_SHORT_SSH = re.compile(rf"(\w[\w.-]*@{_HOST}):(?![-:])(.+)", re.A)
_REF = re.compile(r"\w[\w./+-]*")
_FETCHED = "refs/collected"
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS),
    "LC_ALL": "C",
}
# Set inside a hook, they would turn our commands on the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|\w*OBJECT_\w+)")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    # On Windows, git would refuse a path of more than 260 characters.
    "core.longpaths=true",
    "gc.autoDetach=false",
    # The guard has seen only the first address.
    "http.followRedirects=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
)
# A repository's own attributes must not start a filter program, or change a file's bytes.
_ATTRIBUTES = b"* -filter -text -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class Repository:
    url: str
    ref: str = ""
    subdirectory: str = ""

    @classmethod
    def parse(cls, source: str) -> Self:
        """As pip writes it: git+URL[@REF][#subdirectory=DIR]. No message repeats it, since it may hold a password."""
        address, _, fragment = source.removeprefix("git+").partition("#")
        subdirectory = unquote(fragment.removeprefix("subdirectory=")).strip("/")
        if fragment and (not fragment.startswith("subdirectory=") or {"..", ".git"} & {*subdirectory.split("/")}):
            raise _invalid("Only #subdirectory=DIR may follow the address, with a folder inside the repository.")
        if short := _SHORT_SSH.fullmatch(address):
            start, path = f"{short[1]}:", short[2]
        else:
            start, path = _split(address)
        rest, at, ref = path.rpartition("@")
        if at and not rest.endswith("/"):
            if not _REF.fullmatch(ref):
                raise _invalid("What follows the @ is not the name of a branch, a tag or a commit.")
            return cls(start + rest, ref, subdirectory)
        return cls(start + path, "", subdirectory)

    def __str__(self) -> str:
        subdirectory = f"#subdirectory={quote(self.subdirectory)}" * bool(self.subdirectory)
        return f"git+{self.url}{f'@{self.ref}' * bool(self.ref)}{subdirectory}"

    @property
    def guarded_host(self) -> str | None:
        """With ssh, only the user's own configuration knows what a name stands for."""
        return urlsplit(self.url).hostname if self.url.startswith(("http", "git://")) else None

    def link(self, commit: str, name: str) -> str:
        """GitHub's form, which GitLab and Gitea accept too. A repository on this machine has no pages."""
        path = quote(f"{self.subdirectory}/{name}".lstrip("/"), errors="replace")
        parts = urlsplit(_SHORT_SSH.sub(r"ssh://\1/\2", self.url) if "://" not in self.url else self.url)
        if parts.scheme == "file":
            return f"{self.url.rstrip('/').removesuffix('/.git')}/{path}?commit={commit}"
        site = f"{parts.scheme}://{parts.netloc}" if parts.scheme.startswith("http") else f"https://{parts.hostname}"
        view = {"bitbucket.org": "src", "codeberg.org": "src/commit"}.get(parts.hostname or "", "blob")
        return f"{site}/{parts.path.strip('/').removesuffix('.git')}/{view}/{commit}/{path}"


def _split(address: str) -> tuple[str, str]:
    """The scheme with the host, and the path."""
    if not address.isprintable():
        raise _invalid("The address has a control character in it.")
    scheme, mark, rest = address.partition("://")
    authority, slash, path = rest.partition("/")
    if not mark or (scheme == "file" and authority in ("", "localhost")):
        local = os.path.expanduser(url2pathname(slash + path) if mark else address)
        plain, ref = (local, "") if os.path.isdir(local) or "@" not in local else local.rsplit("@", 1)
        if mark or (plain and os.path.isdir(plain)):
            return "file://", Path(plain).resolve().as_uri().removeprefix("file://") + f"@{ref}" * bool(ref)
    elif scheme in _PROTOCOLS and scheme != "file":
        user, at, _ = authority.rpartition("@")
        if (at and (scheme != "ssh" or ":" in user)) or "?" in path:
            raise _invalid("A password or token in the address would be stored. Use git's credential helper, or ssh.")
        if _AUTHORITY.fullmatch(authority) and path and not path.startswith("-"):
            return f"{scheme}://{authority}", slash + path
    raise _invalid("That is not the address of a repository.")


def _invalid(problem: str) -> ToolFailure:
    example = "Give one like git+https://example.com/team/docs.git@main, or git+ and a folder."
    return ToolFailure("INVALID_ARGUMENT", f"{problem} {example}")


def copy_repository(
    repository: Repository, folder: Path, before: Collection, proxy: str | None, progress: Callable[[str], None]
) -> Collection:
    """The objects of the last commit stay in `folder`, so that the next fetch brings only what has changed."""
    objects, tree = folder / "git", folder / "checkout"
    git = _Git(objects, proxy)
    progress(f"Fetching {repository.url}")
    try:
        commit = git.fetch(repository)
        shutil.rmtree(tree, ignore_errors=True)
        # Marks it as a repository, so that the ignore rules of one around the data folder do not apply.
        (tree / ".git").mkdir(parents=True)
        (objects / "index").unlink(missing_ok=True)
        git.run(f"--work-tree={tree}", "read-tree", "--reset", "-u", commit)
        root = (tree / repository.subdirectory).resolve()
        if not (root.is_dir() and root.is_relative_to(tree)):
            message = f"The repository has no folder '{one_line(repository.subdirectory)}'. Correct #subdirectory."
            raise ToolFailure("DOC_NOT_FOUND", message)

        def link(file: NoteFile) -> str:
            return repository.link(commit, file.name)

        return copy_folder(root, folder, before, link, progress).model_copy(update={"commit": commit})
    finally:
        shutil.rmtree(tree, ignore_errors=True)


class _Git:
    def __init__(self, objects: Path, proxy: str | None) -> None:
        self._objects = objects
        own = {name: value for name, value in os.environ.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(name)}
        self._environment = own | _NO_PROMPTS | ({"https_proxy": proxy, "http_proxy": proxy} if proxy else {})

    def fetch(self, repository: Repository) -> str:
        """Returns the commit."""
        # Only the holder of the collection's lock runs git here, so these are from one that was killed.
        for lock in self._objects.glob("**/*.lock"):
            lock.unlink()
        self.run("init", "--quiet", "--bare", "--template=")
        (self._objects / "info").mkdir(exist_ok=True)
        (self._objects / "info" / "attributes").write_bytes(_ATTRIBUTES)
        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
        wanted = ("--", repository.url, f"+{repository.ref or 'HEAD'}:{_FETCHED}")
        try:
            self.run(*fetch, "--depth=1", *wanted)
        except ToolFailure as failure:
            # A server of plain files can only hand over the whole history.
            if "does not support shallow" not in failure.message:
                raise
            self.run(*fetch, *wanted)
        return self.run("rev-parse", "--verify", f"{_FETCHED}^{{commit}}")

    def run(self, *arguments: str) -> str:
        command = ["git", *(part for one in _SETTINGS for part in ("-c", one)), f"--git-dir={self._objects}"]
        try:
            # In a session of its own it has no terminal, on which ssh would ask.
            process = subprocess.Popen(
                [*command, *arguments],
                env=self._environment,
                cwd=self._objects.parent,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise ToolFailure("UNSUPPORTED_CONTENT", "git was not found. Install it, or give a folder.") from error
        with process:
            try:
                printed, complaint = process.communicate(timeout=_SECONDS)
            except subprocess.TimeoutExpired as error:
                message = f"git took more than {_SECONDS // 60} minutes. Clone it yourself, and give the folder."
                raise ToolFailure("UPSTREAM_TIMEOUT", message) from error
            finally:
                if process.poll() is None:
                    _stop(process)
        if process.returncode:
            # The user's own configuration can put a token into the address.
            said = one_line(re.sub(r"(?<=://)[^/\s]*@", "", complaint.partition("\n\n")[0])).removeprefix("fatal: ")
            advice = "Check that `git clone` reads this address with no prompt and no redirect."
            raise ToolFailure("UPSTREAM_NETWORK_ERROR", f"git failed ({said[:300].rstrip('.')}). {advice}")
        return printed.strip()


def _stop(process: "subprocess.Popen[str]") -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGTERM)
