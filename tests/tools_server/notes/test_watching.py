"""A server lists only what has changed, and still sees everything that a fresh listing would."""

import os
import random
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from footnoted_tools.notes import folders, watching
from footnoted_tools.notes.folders import Lister, list_notes
from footnoted_tools.notes.watching import Watcher
from tests.tools_server.helpers import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is watched")
FILES = {"top.md": "One.", "a/one.md": "Two.", "a/deep/two.md": "Three.", "b/three.md": "Four."}


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "file_system_of", lambda directory: "ext4")
    write(tmp_path, {"repo/.git/info/exclude": "", "repo/.gitignore": "", "outside.md": "Five."})
    return write(tmp_path / "repo" / "notes", FILES)


@pytest.fixture
def scanned(notes, monkeypatch):
    """Lists the notes with a lister, checks that against a fresh listing, and gives the folders that it looked into."""
    prefixes, scan = [], folders._scan
    monkeypatch.setattr(folders, "_scan", lambda *given: prefixes.append(given[1]) or scan(*given))

    def scanned(lister):
        fresh = list_notes([notes])
        prefixes.clear()
        assert lister.list_notes([notes]) == fresh
        return sorted(prefixes)

    return scanned


def replace(folder):
    folder.rename(folder.with_name("earlier"))
    write(folder, {"notes/a/one.md": "Other.", "a/one.md": "Other."})


CHANGES = {
    "edited": (lambda notes: write(notes, {"a/one.md": "Longer now."}), ["a/"]),
    "added": (lambda notes: write(notes, {"b/new/newer/four.md": "New."}), ["b/", "b/new/", "b/new/newer/"]),
    "removed": (lambda notes: (notes / "top.md").unlink(), [""]),
    "moved": (lambda notes: (notes / "a/deep").rename(notes / "b/deep"), ["a/", "b/", "b/deep/"]),
    "ignored": (lambda notes: write(notes, {"a/.gitignore": "two.md"}), ["a/", "a/deep/"]),
    "ignored above": (lambda notes: write(notes.parent, {".gitignore": "a/"}), ["", "b/"]),
    "excluded": (lambda notes: write(notes.parent, {".git/info/exclude": "a/"}), ["", "b/"]),
    "replaced": (replace, ["", "a/", "notes/", "notes/a/"]),
    "parent replaced": (lambda notes: replace(notes.parent), ["", "a/"]),
    "gone": (shutil.rmtree, [""]),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_only_what_changed_is_listed_again(notes, scanned, kind):
    lister, (change, expected) = Lister(Watcher()), CHANGES[kind]
    assert (len(scanned(lister)), scanned(lister)) == (4, [])
    change(notes)
    assert scanned(lister) == expected
    write(notes, {"a/one.md": "And once more."})
    assert scanned(lister) or kind in ("ignored above", "excluded")


def test_links_are_followed_up_though_their_folder_is_unchanged(notes, scanned, tmp_path):
    os.link(tmp_path / "outside.md", notes / "a/hard.md")
    (notes / "b/soft.md").symlink_to(notes / "top.md")
    scanned(lister := Lister(Watcher()))
    (tmp_path / "outside.md").write_text("Changed under its other name.")
    (notes / "top.md").unlink()
    assert scanned(lister) == ["", "a/", "b/"]


@pytest.mark.parametrize(("cause", "unwatched"), [("network", 4), ("refused", 4), ("our share", 3)])
def test_what_cannot_be_watched_is_listed_each_time(notes, scanned, monkeypatch, cause, unwatched):
    def refuse(*given):
        raise OSError(28, "No space left on device")

    lister = Lister(watcher := Watcher())
    if cause == "network":
        monkeypatch.setattr(watching, "file_system_of", lambda directory: "nfs4")
    elif cause == "refused":
        monkeypatch.setattr(watcher._events, "add_watch", refuse)
    else:
        watcher._most = 1
    scanned(lister)
    assert len(scanned(lister)) == unwatched


def test_an_edit_is_seen_after_more_events_than_the_system_keeps(notes, scanned):
    scanned(lister := Lister(Watcher()))
    kept = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if kept > 100_000:
        pytest.skip("the queue is too long to fill")
    for number in range(kept + 1):
        os.utime(notes / ("top.md", "b/three.md")[number % 2])
    write(notes, {"a/one.md": "Its event was dropped."})
    assert len(scanned(lister)) == 4


def test_any_run_of_changes_gives_what_a_fresh_listing_does(notes, scanned):
    chance, lister = random.Random(0), Lister(Watcher())

    def folder():
        return notes.joinpath(*chance.choices("abc", k=chance.randint(1, 2)))

    changes = [
        lambda: write(folder(), {f"{chance.choice('xy')}.md": "x" * chance.randrange(999)}),
        lambda: write(folder(), {".gitignore": chance.choice(["", "a", "x.md", "!x.md"])}),
        lambda: folder().rename(folder()),
        lambda: shutil.rmtree(folder()),
    ]
    for _ in range(100):
        for change in chance.choices(changes, [4, 1, 3, 1], k=chance.randint(1, 3)):
            with suppress(OSError):
                change()
        scanned(lister)


def test_the_type_of_a_file_system_is_that_of_the_deepest_mount():
    assert watching.file_system_of("/proc/self/fd") == "proc" != watching.file_system_of("/procession")


@pytest.mark.anyio
async def test_a_server_finds_each_note_the_moment_that_it_is_saved(tools, notes, tmp_path):
    server = tools(notes=(notes,), long_lived=True)
    for number in range(6):
        write(notes, {(name := f"{number % 3}/note.md"): f"The code is zx{number}{'.' * number}"})
        assert [hit.name for hit in (await server.services.notes.search(f"zx{number}", 5)).results] == [name]
    os.link(notes / "top.md", tmp_path / "linked later.md")
    (tmp_path / "linked later.md").write_text("Changed unheard.")
    assert (await server.call("read_doc", name="top.md"))["content"] == "Changed unheard."
