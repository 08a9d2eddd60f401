import shutil

import pytest
from filelock import FileLock
from mcp import Client

import footnoted
from footnoted.cli.serve import main as serve
from footnoted.options import Options
from footnoted.server.research import open_server
from footnoted.settings import Settings
from footnoted.store.runs import RunStore
from footnoted_tools.collection_store import MANIFEST
from footnoted_tools.collections.copies import keep_copy
from footnoted_tools.portable_notes import manifest_of
from footnoted_tools.services import Services
from tests.manuals import ANSWER, QUESTION
from tests.samples import write_files


@pytest.fixture
def source(cli, tmp_path):
    folder = write_files(tmp_path / "manual", {"keys.md": f"# Keys\n\n{ANSWER}\n", ".env": "KEY=1"})
    assert cli("collection", "add", "gw", folder).code == 0
    return folder


def test_a_folder_is_copied_updated_and_never_touched(cli, source, ask, held):
    assert held() == ["keys.md"]
    assert (source / "keys.md").as_uri() in ask().out
    assert "exists already" in cli("collection", "add", "gw", source).err
    write_files(source, {"keys.md": ANSWER.replace("24", "48")})
    assert "24 hours" in ask().out
    assert "1 changed" in cli("collection", "update", "@gw").out
    assert "48 hours" in ask().out
    assert cli("collection", "remove", "gw").code == 0
    assert (source / "keys.md").exists()
    assert "There is no collection 'gw'" in ask().err


def test_one_failed_update_does_not_stop_the_others(cli, source, dam_notes, ask):
    cli("collection", "add", "dam", dam_notes)
    shutil.rmtree(dam_notes)
    updated = cli("collection", "update")
    assert updated.code == 1
    assert "dam is as it was" in updated.err
    assert "Updated gw" in updated.out


def test_it_stands_wherever_a_folder_can(cli, command, source, tmp_path, monkeypatch):
    (tmp_path / "topics.txt").write_text(QUESTION)
    assert ANSWER in cli("batch", tmp_path / "topics.txt", "--notes", "@gw", "--no-web").out
    assert "Indexed 1 note" in cli("index", "@gw").out
    assert "1 note in @gw" in cli("doctor", "--notes", "@gw", "--no-web", "--model", "none").out
    assert '"@gw"' in command(serve, "--print-config", "vscode", "--notes", "@gw").out
    monkeypatch.setenv("RESEARCH_NOTES", "@gw")
    assert ANSWER in cli(QUESTION, "--no-web").out
    assert cli("collection", "remove", "gw").code == cli("collection", "add", "gw", source).code == 0


def test_a_folder_whose_name_begins_with_the_sign_is_still_a_folder(ask, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"@gw/keys.md": ANSWER}))
    assert ANSWER in ask().out


def test_a_name_that_is_taken_gets_the_collections(source, ask, tmp_path):
    own = write_files(tmp_path / "own", {"keys.md": "Our signing key is rotated monthly, and old tokens are logged."})
    names = {source["name"] for source in ask("--notes", own, "--format", "json").json["sources"]}
    assert names == {"keys.md", "@gw/keys.md"}


def test_feedback_holds_for_a_page(add, cli, ask):
    add()
    run_id = ask("--format", "json").json["run_id"]
    assert cli("feedback", run_id, "--distrust", "keys.html").code == 0
    assert ANSWER not in ask().out


@pytest.mark.parametrize("name", ["..", "../gw", "a/b", "/tmp/gw", ".gw", "", "nul", "a b", "gw\n", "x" * 51])
def test_names_that_are_no_names(cli, dam_notes, home, name):
    assert cli("collection", "add", name, dam_notes).code == cli("collection", "remove", name).code == 2
    assert not home.exists()


def test_the_users_own_files_in_its_place_are_kept(cli, dam_notes, home):
    write_files(home, {"collections/gw/stamps.md": "Mine."})
    assert "holds other files" in cli("collection", "add", "gw", dam_notes).err
    assert (home / "collections/gw/stamps.md").exists()


def test_a_topic_may_begin_with_the_word_and_a_slip_is_no_topic(cli, dam_notes):
    assert cli("collection", "of", "water", "--notes", dam_notes, "--no-web").out.startswith("# collection of water")
    assert cli("collection", "delete", "gw").code == cli("collection", "add", "gw").code == 2


def test_one_change_at_a_time(cli, source, home, ask):
    with FileLock(home / "collections" / ".gw.lock"):
        assert "Another command" in cli("collection", "remove", "gw").err
        assert ANSWER in ask().out


def test_the_store_shows_checks_and_keeps_it(cli, source, home, ask):
    assert "1 collection, 1 document" in cli("store").out
    cli("store", "prune", "--all", "--embeddings")
    assert ANSWER in ask().out
    next(home.glob("collections/gw/copies/*/keys.md")).write_text("Spoilt.")
    checked = cli("store", "check")
    assert checked.code == 3
    assert "research collection update gw" in checked.out
    cli("collection", "update", "gw")
    assert cli("store", "check").code == 0
    assert ANSWER in ask().out


def test_a_newer_format_is_left_alone_and_a_damaged_one_can_be_removed(cli, source, home, ask):
    manifest = home / "collections" / "gw" / MANIFEST
    manifest.write_text(newer := '{"format_version": 2}')
    for refused in (ask(), cli("collection", "update"), cli("collection", "remove", "gw")):
        assert refused.code == 1
        assert "newer release" in refused.err
    assert manifest.read_text() == newer
    manifest.write_text("{")
    assert "damaged" in cli("collection", "list").out
    assert cli("collection", "remove", "gw").code == 0


@pytest.mark.anyio
async def test_from_python_and_on_a_worker(source, tmp_path):
    brief = await footnoted.research(QUESTION, notes="@gw", web=False)
    assert (brief.sources[0].collection, brief.sources[0].url) == ("gw", (source / "keys.md").as_uri())
    settings, contents = Settings.load(Options(notes=("@gw",))).tools, {}
    copied = Services(settings).copied_notes(manifest_of(settings.notes, contents.__setitem__), tmp_path)
    copied.add(*contents.popitem())
    assert (await copied.search("tokens", 1)).results[0].url == brief.sources[0].url


def serving(*notes):
    options = Options(notes=notes, web=False)
    return open_server(options, Settings.load(options))


def caller(client):
    async def call(tool, **arguments):
        return (await client.call_tool(tool, arguments)).structured_content

    return call


@pytest.mark.anyio
async def test_an_editor_lists_and_chooses(source, home):
    async with serving() as server, Client(server) as client:
        call = caller(client)
        assert (await call("list_docs"))["collections"] == [{"name": "gw", "source": str(source), "documents": 1}]
        assert [doc["name"] for doc in (await call("list_docs", collection="gw"))["docs"]] == ["keys.md"]
        assert (await call("search_docs", query="tokens", collection="gw"))["results"][0]["name"] == "keys.md"
        assert ANSWER in (await call("read_doc", name="keys.md", collection="@gw"))["content"]
        assert "Pass a collection (gw)" in (await call("research", topic=QUESTION))["error"]["message"]
        assert (await call("research", topic=QUESTION, collection="no"))["error"]["code"] == "COLLECTION_NOT_FOUND"
        assert (await call("list_docs", collection="../.."))["error"]["code"] == "INVALID_ARGUMENT"
        run_id = (await call("research", topic=QUESTION, collection="gw"))["run_id"]
        record = RunStore(home).load(run_id)
        RunStore(home).save(record.model_copy(update={"state": "interrupted", "brief": None}))
        assert ANSWER in (await call("get_research", run_id=run_id))["markdown"]


@pytest.mark.anyio
async def test_evidence_from_a_collection_joins_that_from_the_notes(source, dam_notes):
    async with serving(dam_notes) as server, Client(server) as client:
        call = caller(client)
        run_id = (await call("gather_evidence", topic=QUESTION))["run_id"]
        (passage,) = (await call("gather_evidence", topic=QUESTION, run_id=run_id, collection="gw"))["passages"]
        submitted = await call("submit_brief", run_id=run_id, draft=f"{ANSWER} [{passage['id']}]")
        assert submitted["rejected"] == []
        assert (source / "keys.md").as_uri() in submitted["markdown"]


@pytest.mark.anyio
async def test_a_note_is_never_saved_in_a_collection(source, dam_notes, home):
    async def save(name, *notes):
        async with serving(*notes) as server, Client(server) as client:
            return await caller(client)("save_note", name=name, text="Mine.", overwrite=True)

    assert (await save("keys.md", "@gw"))["error"]["code"] == "NOTES_NOT_CONFIGURED"
    assert (await save("collections/gw/keys.md", home))["error"]["code"] == "INVALID_ARGUMENT"
    assert (await save("keys.md", "@gw", dam_notes))["url"] == (dam_notes / "keys.md").as_uri()
    assert all("Mine" not in path.read_text() for path in (*home.glob("collections/**/*.md"), source / "keys.md"))


def test_no_copy_has_a_name_that_windows_keeps_for_a_device(tmp_path):
    names = ["src/aux.c", "CON", "com1.tar.md", ".notes.md", "console.md"]
    stored = [keep_copy(tmp_path, name, "https://example.com", b"Text").file.partition("/")[2] for name in names]
    assert stored == ["_aux.c", "_CON", "_com1.tar.md", "_.notes.md", "console.md"]
