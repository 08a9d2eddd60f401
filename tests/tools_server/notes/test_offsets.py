"""Whatever the notes hold, a hit is the text at its offsets."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from footnoted_tools.services import Services
from footnoted_tools.settings import ToolSettings
from footnoted_tools.store import text_hash
from tests.tools_server.reading.test_formats import DOCUMENTS

NAMES = {"pdf": "a.pdf", "docx": "a.docx", "html": "a.html", "markdown": "a.md", "utf-16": "B.MD"}
NAMES |= {kind: f"a.{kind}" for kind in ("rst", "csv", "json")}


@pytest.mark.anyio
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(files=st.fixed_dictionaries({name: DOCUMENTS[kind] for kind, name in NAMES.items()}))
async def test_each_hit_equals_the_text_at_its_offsets(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for name, data in files.items():
        (folder / name).write_bytes(data)
    library = Services(ToolSettings(tmp_path_factory.mktemp("home"), (folder,), local_models=False)).notes
    found, listed = await library.search("dam gates tides report", 50), await library.list(0, 50)
    assert listed.total + listed.skipped_count == len(files)
    assert not [file for file in listed.skipped if "report" in file.reason]
    assert found.results
    for hit in found.results:
        text = (await library.read(hit.name)).text
        assert (hit.text, hit.sha256) == (text[hit.start : hit.end], text_hash(text))
