"""Downloads a model once, and keeps it prepared in the user's cache folder."""

import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import platformdirs

from footnoted_tools.errors import FootnotedError

Model = TypeVar("Model")
Prepare = Callable[[dict[str, Path], Path], None]

_MANIFEST = "checksums.json"
_REACH_SECONDS = 15


class ModelUnavailable(FootnotedError):
    """A local model could not be downloaded, prepared or loaded."""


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
        progress(f"Fetching the {role}, once: {source.repository}, {source.megabytes} MB")
        install(source, prepare)
    try:
        return load()
    except Exception as error:  # onnxruntime's errors share no base class
        raise ModelUnavailable(
            f"The {role} does not load ({type(error).__name__}). Delete {source.folder} and run: research models"
        ) from error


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
    import huggingface_hub as hub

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
        except Exception as error:  # the hub raises its own errors, its HTTP client's and its transfer library's
            raise ModelUnavailable(
                f"{source.repository} could not be downloaded from Hugging Face ({type(error).__name__}). "
                "When you are online, run: research models"
            ) from error
    raise ModelUnavailable(f"The download of {name} arrived damaged. Check your proxy, and run: research models")


def _checksums(folder: Path) -> dict[str, int]:
    checksums = {}
    for path in folder.iterdir():
        if path.name != _MANIFEST and not path.name.startswith("."):
            checksums[path.name] = 0
            with path.open("rb") as file:
                while chunk := file.read(2**22):
                    checksums[path.name] = zlib.crc32(chunk, checksums[path.name])
    return checksums
