import pytest


@pytest.fixture
def correct(cli):
    """Gives feedback on a brief, and returns the correction's id."""

    def give(brief, *options):
        stored = cli("feedback", brief["run_id"], *options, "--format", "json")
        assert stored.code == 0, stored.err
        return stored.json[0]["id"]

    return give
