"""The data folders that earlier releases made. They are never made again: a new format gets a new one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).parent
# The runs of version-2: of notes with no model, of the web with one, and killed while the model wrote.
DOSSIER, BRIEF, KILLED = "11806a5ab7b1", "1dd089034e0e", "7acc35ace2ea"


def copy_of(version, home):
    """Opening a fixture itself could migrate it."""
    return shutil.copytree(FOLDER / f"version-{version}", home)


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, parameters).fetchall()
