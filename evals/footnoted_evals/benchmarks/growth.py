"""How a dossier's time grows with the notes folder."""

import random
import shutil
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from footnoted.brief import Brief
from footnoted.errors import FootnotedError
from footnoted_evals.benchmarks import processes
from footnoted_evals.corpus import CorpusDocument

_PARAGRAPHS = 6
_FILES_IN_A_FOLDER = 100


@dataclass(frozen=True)
class Growth:
    first: processes.Finished
    later_seconds: float
    """The median."""
    later_megabytes: float


def measure(
    product: Path, corpus: Sequence[CorpusDocument], topics: Sequence[str], sizes: Sequence[int], scratch: Path
) -> list[Growth]:
    """The later runs take turns between the sizes, so that a change in the machine's load falls on all alike."""
    for files in sizes:
        write_notes(scratch / f"notes-{files}", corpus, files)

    def ask(files: int, topic: str) -> processes.Finished:
        options = ["--notes", f"notes-{files}", "--no-web", "--format", "json"]
        env = processes.environment(RESEARCH_HOME=scratch / f"home-{files}", RESEARCH_MODEL="none")
        done = processes.run([product / "bin/research", "ask", topic, *options], env, scratch, good=(0, 3))
        if any("stopped early" in limitation for limitation in Brief.model_validate_json(done.output).limitations):
            raise FootnotedError(f"The run on {files:,} notes met its deadline, so its time says nothing.")
        return done

    first = [ask(files, topics[0]) for files in sizes]
    later = zip(*([ask(files, topic) for files in sizes] for topic in topics[1:]), strict=True)
    measured = [
        Growth(one, statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))
        for one, runs in zip(first, later, strict=True)
    ]
    for files in sizes:
        shutil.rmtree(scratch / f"notes-{files}")
    return measured


def write_notes(folder: Path, corpus: Sequence[CorpusDocument], files: int) -> None:
    """Each is a few paragraphs of one document under its title. A smaller folder is a part of a larger one."""
    chance = random.Random(0)
    for number in range(files):
        document = chance.choice(corpus)
        paragraphs = [line for line in document.text.split("\n") if line.strip()]
        chosen = sorted(chance.sample(range(len(paragraphs)), min(_PARAGRAPHS, len(paragraphs))))
        path = folder / str(number // _FILES_IN_A_FOLDER) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "\n\n".join([f"# {document.title} ({number})", *(paragraphs[place] for place in chosen)])
        path.write_text(text + "\n", encoding="utf-8")
