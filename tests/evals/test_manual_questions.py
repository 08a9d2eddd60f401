import json
import runpy
from pathlib import Path

import pytest

from footnoted_evals.suite import GoldEvidence, Suite
from footnoted_tools.errors import FootnotedError

SCRIPT = Path(__file__).parents[2] / "evals" / "scripts" / "manual_questions.py"


def test_a_hashed_phrase_is_recovered_from_its_page_or_nothing_is_written(tmp_path):
    script = runpy.run_path(str(SCRIPT))
    (tmp_path / "pump").mkdir()
    page = "<h1>Care</h1><p>Before a frost, open the <code>Drain-Valve</code> by two turns and let the pump empty.</p>"
    (tmp_path / "pump" / "care.html").write_text(page)

    def write(phrase, output):
        evidence = [script["hashed_evidence"]("care.html", phrase)]
        row = {"version": 1, "id": "1", "manual": "pump", "question": "winter storage", "evidence": evidence}
        (tmp_path / "hashed.jsonl").write_text(json.dumps(row))
        script["write_suite"](tmp_path / "hashed.jsonl", tmp_path, output)

    write("open the Drain-Valve by two turns", tmp_path / "suite")
    assert "valve" not in (tmp_path / "hashed.jsonl").read_text().lower()
    [question] = Suite.load(tmp_path / "suite", tmp_path).questions
    assert question.evidence == [GoldEvidence(doc="care.html", text="open the drain valve by two turns")]

    with pytest.raises(FootnotedError, match="lacks the phrase"):
        write("open the Drain-Valve by three turns", tmp_path / "other")
    assert not (tmp_path / "other").exists()
