"""Seeded fuzzing of the parsers. evals/scripts/fuzz_parsers.py runs it, and the tests run a little of it."""
