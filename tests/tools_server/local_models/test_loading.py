import errno
import hashlib
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from footnoted_evals.loopback.server import LoopbackServer, Response
from footnoted_tools.local_models import cache
from footnoted_tools.local_models.minilm import RERANKER
from footnoted_tools.local_models.nli import NLI
from tests.samples import FINDING
from tests.scripts import said, writes

SOURCE = replace(NLI, sha256={"model": hashlib.sha256(b"weights").hexdigest()})


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, and a hub that answers each download with the next of its replies."""
    replies = []

    def download(repository, name, revision, force_download):
        if repository == RERANKER.source.repository:
            raise ConnectionError
        assert revision == NLI.revision
        if isinstance(reply := replies.pop(0), Exception):
            raise reply
        (tmp_path / name).write_bytes(reply)
        return str(tmp_path / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url, timeout: None)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *names, **options: tmp_path / "cache")
    monkeypatch.setenv("RESEARCH_LOCAL_MODELS", "on")
    return replies


def copy(downloads, folder):
    (folder / "weights.bin").write_bytes(downloads["model"].read_bytes())


def test_damaged_download_is_fetched_again_and_damage_in_the_cache_is_noticed(hub):
    hub += [b"wei", b"weights"]
    cache.install(SOURCE, copy)
    assert cache.is_ready(SOURCE)
    (SOURCE.folder / "weights.bin").write_bytes(b"wEights")
    assert not cache.is_ready(SOURCE)


@pytest.mark.usefixtures("runtime")
def test_truncated_model_is_made_again_or_named_as_the_cause(hub):
    hub += [b"weights", ConnectionError(), b"weights"]
    cache.install(SOURCE, copy)
    weights, told = SOURCE.folder / "weights.bin", []
    weights.write_bytes(b"wei")
    with pytest.raises(cache.ModelUnavailable) as raised:
        cache.opened(SOURCE, "checker", copy, weights.read_bytes, told.append)
    assert str(raised.value).startswith(f"A file of the checker in {SOURCE.folder} is cut short or damaged")
    assert str(raised.value).endswith("gave no new copy. When you are online, run: research models")
    assert cache.opened(SOURCE, "checker", copy, weights.read_bytes, told.append) == b"weights"
    assert "is damaged" in told[-1]


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([b"wei", ConnectionError()], "model is cut short or damaged"),
        ([OSError("Consistency check failed: file should be of size 7 but has size 3")], "was cut short"),
        ([OSError(errno.ENOSPC, "No space left on device")], "No space left on device.*HF_HOME"),
    ],
)
def test_failure_that_is_not_for_being_offline_names_its_cause(hub, replies, cause):
    hub += replies
    with pytest.raises(cache.ModelUnavailable, match=f"{cause}.*research models") as raised:
        cache.install(SOURCE, copy)
    assert "could not be downloaded" not in str(raised.value)


def test_without_onnxruntime_each_command_says_so_and_nothing_is_downloaded(hub, monkeypatch, ask, cli, dam_notes):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(cache, "_download", lambda *_: pytest.fail("It was downloaded."))
    outcomes = [ask(), cli("doctor", "--no-web"), cli("index", dam_notes), cli("models")]
    assert [outcome.code for outcome in outcomes] == [0, 0, 0, 1]
    for outcome in outcomes:
        assert "without local models, because onnxruntime" in outcome.out + outcome.err
    assert "[^1]" in outcomes[0].out


@pytest.mark.parametrize(
    ("platform", "python", "missing", "reason"),
    [
        ("linux", (3, 15), True, "no build for Python 3.15 .*Python 3.13"),
        ("darwin", (3, 14), True, "no build for Python 3.14 on Intel Macs or macOS 13"),
        ("linux", (3, 14), True, "is not installed.*pip install onnxruntime"),
        ("win32", (3, 12), False, "DLL load failed.*Visual C"),
    ],
)
def test_reason_for_having_no_runtime(monkeypatch, platform, python, missing, reason):
    def fail(name):
        raise ModuleNotFoundError(name=name) if missing else ImportError("DLL load failed")

    monkeypatch.setattr(cache, "import_module", fail)
    monkeypatch.setattr(cache, "sys", SimpleNamespace(platform=platform, version_info=python))
    with pytest.raises(cache.ModelUnavailable, match=reason):
        cache.require_runtime()


def test_failed_preparation_leaves_nothing_behind(hub):
    def disk_full(downloads, folder):
        copy(downloads, folder)
        raise OSError(28, "No space left on device")

    hub.append(b"weights")
    with pytest.raises(cache.ModelUnavailable, match="No space"):
        cache.install(SOURCE, disk_full)
    assert list(SOURCE.folder.parent.iterdir()) == []


@pytest.mark.parametrize("replies", [[ConnectionError()], [b"<html>", b"<html>"]], ids=["offline", "broken download"])
@pytest.mark.usefixtures("runtime")
def test_lexical_check_serves_and_the_brief_says_so(hub, replies, ask, use_model, cli):
    hub += replies * 2
    use_model(writes(said(FINDING)))
    brief = ask("--format", "json").json
    assert (brief["mode"], brief["checker"]) == ("brief", "lexical")
    ranking, checking = brief["limitations"][:2]
    assert "words alone" in ranking
    assert "lexical check only" in checking
    assert "research models" in checking
    assert cli("models").code == 1


def test_dossier_needs_no_model(hub, ask):
    hub.append(b"unused")
    assert ask().code == 0
    assert hub == [b"unused"]


def test_scores_match_the_reference_implementation(nli):
    """The figures are from transformers in fp32. The long pair reaches the positions that share a bucket."""
    short = nli.infer("The dam is sound.", "The dam is not sound.")
    long = nli.infer(
        "Divers found cracks in the wall. " + "The crew wrote down the water level. " * 25, "The wall is cracked."
    )
    assert (short.entailment, long.entailment) == pytest.approx((-7.23, 6.04), abs=0.4)


@pytest.mark.usefixtures("runtime")
def test_hub_that_is_down_is_asked_once(start, tmp_path):
    down = start(LoopbackServer(lambda request: Response("", 503)))
    settings = {
        "HF_ENDPOINT": down.url,
        "HF_HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
        "HOME": str(tmp_path),
    }
    done = subprocess.run([sys.executable, "-m", "footnoted", "models"], env=settings, capture_output=True, text=True)
    assert (done.returncode, len(down.requests)) == (1, 1)
    assert "When you are online" in done.stderr
