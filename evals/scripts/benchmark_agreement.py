"""Scores the comparison of sentences on labelled pairs, with the NLI model and without.

python evals/scripts/benchmark_agreement.py evals/data/agreement.jsonl [--split held_out] [--errors]
"""

import argparse
import json
import time
from pathlib import Path

from footnoted_tools.claims.agreement import candidate_pairs, compare
from footnoted_tools.claims.checker import Checker
from footnoted_tools.local_models.nli import load_nli


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--split", choices=("development", "held_out"), default="development")
    parser.add_argument("--errors", action="store_true", help="print the pairs that were judged wrongly")
    parsed = parser.parse_args()
    every = [json.loads(line) for line in parsed.file.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in every if row["split"] == parsed.split]

    sentences = [row[side] for row in every[:50] for side in ("first", "second")]
    started = time.perf_counter()
    kept = candidate_pairs(sentences)
    filtering = time.perf_counter() - started
    print(f"Pre-filter: {len(sentences)} sentences in {1000 * filtering:.0f} ms, {len(kept)} pairs kept\n")

    print("| Checker | Right | Conflicts found | False conflicts | Agreements found | False agreements | ms a pair |")
    for checker in (Checker(load_nli(print).infer), Checker()):
        started = time.perf_counter()
        judged = [(row, compare(row["first"], row["second"], checker) or "none") for row in rows]
        milliseconds = 1000 * (time.perf_counter() - started) / len(rows)
        cells = [f"{sum(row['label'] == found for row, found in judged)} of {len(rows)}"]
        for label in ("conflict", "same"):
            for is_true in (True, False):
                hits = [found == label for row, found in judged if (row["label"] == label) == is_true]
                cells.append(f"{sum(hits)} of {len(hits)}")
        print(f"| {checker.name} | {' | '.join(cells)} | {milliseconds:.1f} |")
        for row, found in judged:
            if parsed.errors and found != row["label"]:
                print(f"  {found}, not {row['label']}: {row['first']} / {row['second']}")


if __name__ == "__main__":
    main()
