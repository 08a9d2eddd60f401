import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from footnoted_tools.errors import StoreError
from footnoted_tools.store import open_database, read_database

FIRST = ["CREATE TABLE things (name TEXT)", "INSERT INTO things VALUES ('seed')"]
SECOND = ["ALTER TABLE things ADD COLUMN size INTEGER DEFAULT 3"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "things.db"


def contents(path, migrations):
    with open_database(path, migrations) as database:
        version = database.execute("PRAGMA user_version").fetchone()[0]
        return version, database.execute("SELECT * FROM things").fetchall()


def test_a_new_file_is_made_in_a_private_folder(path):
    assert contents(path, [FIRST, SECOND]) == (2, [("seed", 3)])
    assert path.parent.stat().st_mode & 0o077 == 0


def test_an_older_file_is_migrated_with_its_rows(path):
    with open_database(path, [FIRST]) as database:
        database.execute("INSERT INTO things VALUES ('mine')")
    assert contents(path, [FIRST, SECOND]) == (2, [("seed", 3), ("mine", 3)])


def test_a_newer_file_is_refused_untouched(path):
    contents(path, [FIRST, SECOND])
    before = path.read_bytes()
    with pytest.raises(StoreError, match=r"format version 2, and this release reads up to 1\. Upgrade"):
        contents(path, [FIRST])
    assert path.read_bytes() == before


def test_a_migration_that_fails_changes_nothing(path):
    contents(path, [FIRST])
    with pytest.raises(sqlite3.OperationalError):
        contents(path, [FIRST, [*SECOND, "NOT SQL"]])
    assert contents(path, [FIRST]) == (1, [("seed",)])


def test_work_that_fails_is_rolled_back(path):
    def fail_halfway():
        with open_database(path, [FIRST]) as database:
            database.execute("DELETE FROM things")
            raise KeyError

    with pytest.raises(KeyError):
        fail_halfway()
    assert contents(path, [FIRST]) == (1, [("seed",)])


def test_reading_makes_no_file(path):
    with read_database(path, [FIRST]) as database:
        assert database.execute("SELECT * FROM things").fetchall() == [("seed",)]
    assert not path.parent.exists()


def test_the_journal_of_a_file_that_was_moved_away_is_not_played_into_the_next(path):
    journal = path.with_name("things.db-journal")
    with open_database(path, [FIRST]) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("INSERT INTO things VALUES ('kept')")
        database.commit()
        database.execute("DELETE FROM things")
        left = journal.read_bytes()
    path.unlink()
    journal.write_bytes(left)
    assert contents(path, [FIRST]) == (1, [("seed",)])


def test_racing_openers_migrate_once(path):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: contents(path, [FIRST]), range(6))) == [(1, [("seed",)])] * 6
