import json

import pytest

from footnoted_evals.cli.main import main
from tests.samples import FINDING, PAGES, TOPIC

QUESTIONS = [
    {"id": "found", "question": TOPIC, "answers": ["spillway gates"], "evidence": [{"doc": "report", "text": FINDING}]},
    {"id": "absent", "question": "Who won the Vantage Cup?", "evidence": []},
]


@pytest.fixture
def evaluate(command):
    return lambda *arguments: command(main, *arguments)


@pytest.fixture
def write_rows(tmp_path):
    def write(name, rows):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows))
        return path

    return write


@pytest.fixture
def suite(write_rows):
    write_rows("suite/corpus.jsonl", [page.model_dump() for page in PAGES])
    return write_rows("suite/questions.jsonl", QUESTIONS).parent
