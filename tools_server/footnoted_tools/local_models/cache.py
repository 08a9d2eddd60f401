"""Downloads a model once, and keeps it prepared in the user's cache folder."""

import errno
import hashlib
import json
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import platformdirs

from footnoted_tools.errors import FootnotedError

Model = TypeVar("Model")
Prepare = Callable[[dict[str, Path], Path], None]

_MANIFEST = "checksums.json"
_REACH_SECONDS = 15
_REPLACE_IT = "Hugging Face gave no new copy. When you are online, run: research models"
_OF_THE_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.ENOTDIR)


class ModelUnavailable(FootnotedError):
    """A local model could not be downloaded, prepared or loaded."""


class _Unreached(ModelUnavailable):
    """Hugging Face did not give the file."""


@dataclass(frozen=True)
class ModelSource:
    repository: str
    revision: str
    sha256: Mapping[str, str]
    """The files to download, with their hashes."""
    megabytes: int
    layout: int
    """Raise this with any change to the graph or the prepared files."""

    @property
    def folder(self) -> Path:
        name = f"{self.repository.rpartition('/')[2]}-{self.revision[:8]}-v{self.layout}"
        return platformdirs.user_cache_path("footnoted", appauthor=False) / "models" / name


def is_ready(source: ModelSource) -> bool:
    """Damaged weights would still load, and give scores that mean nothing."""
    try:
        return bool(json.loads((source.folder / _MANIFEST).read_bytes()) == _checksums(source.folder))
    except (OSError, ValueError):
        return False


def opened(
    source: ModelSource, role: str, prepare: Prepare, load: Callable[[], Model], progress: Callable[[str], None]
) -> Model:
    """It is fetched and prepared first, unless it is ready."""
    if not is_ready(source):
        require_runtime()
        if os.path.exists(source.folder):
            _repair(source, role, prepare, progress)
        else:
            progress(f"Fetching the {role}, once: {source.repository}, {source.megabytes} MB")
            install(source, prepare)
    try:
        return load()
    except Exception as error:  # onnxruntime's errors share no base class
        require_runtime()
        raise ModelUnavailable(
            f"The {role} does not load ({type(error).__name__}). Delete {source.folder} and run: research models"
        ) from error


def require_runtime() -> None:
    """Raises `ModelUnavailable` on a system where no local model can run."""
    from footnoted_tools.local_models.runtime import in_runtime

    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        with in_runtime():
            import_module("onnxruntime")
    except ImportError as error:
        raise ModelUnavailable(
            f"Footnoted is running without local models, because {_why_no_runtime(error)}"
        ) from error


def _why_no_runtime(error: ImportError) -> str:
    if not (isinstance(error, ModuleNotFoundError) and error.name == "onnxruntime"):
        reason = " ".join(str(error).split())[:200].rstrip(".")
        needed = "Install Microsoft's Visual C++ Redistributable, or run" if sys.platform == "win32" else "Run"
        return f"onnxruntime does not load ({reason}). {needed}: pip install --force-reinstall onnxruntime"
    # As the markers in pyproject.toml have it.
    python, is_mac = sys.version_info[:2], sys.platform == "darwin"
    if python >= (3, 15) or (python == (3, 14) and is_mac):
        system = "Python {}.{}".format(*python) + " on Intel Macs or macOS 13" * (python == (3, 14))
        return f"onnxruntime had no build for {system} at this release. For them, install Footnoted with Python 3.13."
    return "onnxruntime is not installed. For them, run: pip install onnxruntime"


def _repair(source: ModelSource, role: str, prepare: Prepare, progress: Callable[[str], None]) -> None:
    progress(f"The stored copy of the {role} is damaged. Making it again: {source.repository}, {source.megabytes} MB")
    try:
        install(source, prepare)
    except ModelUnavailable as error:
        damage = f"A file of the {role} in {source.folder} is cut short or damaged."
        raise ModelUnavailable(f"{damage} {_REPLACE_IT if isinstance(error, _Unreached) else error}") from error


def install(source: ModelSource, prepare: Prepare) -> None:
    """The folder appears whole or not at all, so a run that is stopped leaves nothing half made."""
    downloads = {name: _download(source, name) for name in source.sha256}
    try:
        source.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=source.folder.parent, prefix=".preparing-") as scratch:
            prepared = Path(scratch, "model")
            prepared.mkdir()
            prepare(downloads, prepared)
            (prepared / _MANIFEST).write_text(json.dumps(_checksums(prepared)), encoding="utf-8")
            # Another process may have got there first.
            if not is_ready(source):
                shutil.rmtree(source.folder, ignore_errors=True)
                with suppress(OSError):
                    prepared.rename(source.folder)
    except OSError as error:
        raise ModelUnavailable(
            f"The model cannot be stored in {source.folder.parent} ({error.strerror}). Make room there."
        ) from error


def _download(source: ModelSource, name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Windows allows links only in developer mode, and the hub does as well without them.
    os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")
    import huggingface_hub as hub

    damaged = None
    for again in (False, True):
        try:
            if again or not hub.try_to_load_from_cache(source.repository, name, revision=source.revision):
                # Asked once first: offline, the download itself would retry for half a minute.
                hub.get_hf_file_metadata(
                    hub.hf_hub_url(source.repository, name, revision=source.revision), timeout=_REACH_SECONDS
                )
            path = Path(hub.hf_hub_download(source.repository, name, revision=source.revision, force_download=again))
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == source.sha256[name]:
                    return path
            damaged = path
        except Exception as error:  # the hub raises its own errors, its HTTP client's and its transfer library's
            raise _failure(source, error, damaged) from error
    raise ModelUnavailable(f"The download of {name} arrived damaged. Check your proxy, and run: research models")


def _failure(source: ModelSource, error: Exception, damaged: Path | None) -> ModelUnavailable:
    kind = type(error).__name__
    if isinstance(error, OSError) and error.errno in _OF_THE_DISK:
        return ModelUnavailable(
            f"{source.repository} cannot be stored in Hugging Face's cache ({error.strerror}). "
            "Set HF_HOME to a writable folder with room, and run: research models"
        )
    # The hub has no class for a file of the wrong size.
    if kind == "RemoteProtocolError" or str(error).startswith("Consistency check failed"):
        return ModelUnavailable(
            f"The download of {source.repository} was cut short. Check your connection, and run: research models"
        )
    if damaged:
        return ModelUnavailable(f"{damaged} is cut short or damaged. {_REPLACE_IT}")
    return _Unreached(
        f"{source.repository} could not be downloaded from Hugging Face ({kind}). "
        "When you are online, run: research models"
    )


def _checksums(folder: Path) -> dict[str, int]:
    checksums = {}
    for path in folder.iterdir():
        if path.name != _MANIFEST and not path.name.startswith("."):
            checksums[path.name] = 0
            with path.open("rb") as file:
                while chunk := file.read(2**22):
                    checksums[path.name] = zlib.crc32(chunk, checksums[path.name])
    return checksums
