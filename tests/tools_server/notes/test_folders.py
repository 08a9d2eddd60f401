import os
import shutil
import subprocess

import pytest

from footnoted_tools.errors import ToolFailure
from footnoted_tools.notes import folders
from footnoted_tools.notes.folders import list_notes
from footnoted_tools.reading import files, screening
from footnoted_tools.reading.files import read_note
from tests.tools_server.helpers import write

NAMES = [f"{folder}{name}" for folder in ("", "a/", "a/b/", "b/") for name in ("x.md", "y.txt", "keep.md")]


def listed(folder):
    return [file.name for file in list_notes([folder]).files]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "*.md\r\n!keep.md\r\n# y.txt\r\n", "a/.gitignore": "!x.md\nb/\n"},
        {".gitignore": "a\n!a/keep.md\n/x.md\nkeep.md/\n[\n"},
        {".gitignore": "*.md\n!a\n!b/\n"},
        {".gitignore": "*\n!*/\n!*.txt\n"},
        {".gitignore": "a/*\n!a/b\n**/b/y.txt\n", ".git/info/exclude": "x.md\n!y.txt\n"},
        {".gitignore": "a/**\n!a/**/\n!keep.md\n"},
    ],
)
def test_the_same_files_are_ignored_as_by_git(tmp_path, rules):
    def git(*arguments):
        command = ["git", "-c", f"core.excludesFile={os.devnull}", *arguments]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout.split()

    git("init")
    write(tmp_path, dict.fromkeys(NAMES, "") | rules)
    assert listed(tmp_path) == sorted(set(NAMES) - set(git("check-ignore", *NAMES)))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [("*.txt", ["x.md"]), ("/a/b/x.md", ["y.txt"]), ("a/", None), ("b", None), ("*", None), ("a/b/*", None)],
)
def test_a_repository_above_counts_unless_it_hides_the_named_folder(tmp_path, rules, expected):
    write(tmp_path, {".git/HEAD": "", ".gitignore": rules, "a/b/x.md": "", "a/b/y.txt": ""})
    assert listed(tmp_path / "a" / "b") == (expected or ["x.md", "y.txt"])


def test_a_repository_inside_starts_afresh(tmp_path):
    write(tmp_path, {".gitignore": "*.md", "x.md": "", "inner/.git/HEAD": "", "inner/x.md": ""})
    assert listed(tmp_path) == ["inner/x.md"]


@pytest.mark.anyio
async def test_what_is_passed_over_is_counted(tools, tmp_path):
    files = {
        "README": "Tides.",
        "run": "#!/bin/sh",
        "program": bytes(99),
        "Makefile": "",
        "~$dam.docx": "",
        "old/a.md": "",
    }
    found = await tools(notes=(write(tmp_path, files | {".gitignore": "old"}),)).call("list_docs")
    assert ([doc["name"] for doc in found["docs"]], found["skipped"]) == (["Makefile", "README", "run"], [])
    assert found["passed_over"] == {"git-ignored": 1, "hidden": 2, "not a document": 1}


def test_a_brief_names_ignored_files_only_when_nothing_was_read(cli, tmp_path):
    write(tmp_path, {".gitignore": "*.md", "a.md": "The moon pulls the tides."})
    assert "1 git-ignored, 1 hidden" in cli("What pulls the tides?", "--notes", tmp_path, "--no-web").out
    write(tmp_path, {"b.txt": "The moon pulls the tides."})
    assert "git-ignored" not in cli("What pulls the tides?", "--notes", tmp_path, "--no-web").out


def test_bulk_data_is_left_out_from_the_largest(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_DATA_BYTES", 100)
    listing = list_notes([write(tmp_path, {"a.csv": "a" * 70, "b.json": "b" * 60, "c.md": "c" * 200})])
    assert ([file.name for file in listing.files], list(listing.skipped)) == (["b.json", "c.md"], ["a.csv"])


@pytest.mark.parametrize("swapped", ["sub", "sub/a.md", "pipe"])
def test_a_swap_after_listing_is_not_followed(tmp_path, swapped):
    write(tmp_path, {"notes/sub/a.md": "Tides.", "outside/sub/a.md": "hunter2"})
    [file] = list_notes([tmp_path / "notes"]).files
    if swapped == "pipe":
        os.unlink(file.path)
        os.mkfifo(file.path)
    else:
        (tmp_path / "notes" / swapped).rename(tmp_path / "moved")
        (tmp_path / "notes" / swapped).symlink_to(tmp_path / "outside" / swapped)
    with pytest.raises(ToolFailure, match="replaced"):
        read_note(file.path)


@pytest.mark.parametrize("ending", [".md", ".rst", ".html", ".pdf", ".docx", ".eml"])
def test_the_quick_look_at_a_name_lets_nothing_through(ending):
    stems = (
        "notes passwords id_rsa ID_ED25519 api.generated api.pb .env prod.env env.local app.min package-lock".split()
    )
    plain = [stem + ending for stem in stems if screening.is_plainly_a_document(stem + ending)]
    assert f"notes{ending}" in plain
    assert all(map(files.is_note_name, plain))


def test_ignore_rules_disregard_case_where_the_file_system_does(tmp_path):
    write(tmp_path, {".gitignore": "private/", "Private/a.md": "Mine."})
    # Such a file system finds the file under either name.
    write(tmp_path, {".GITIGNORE": "private/"})
    assert list_notes([tmp_path]).files == []
