"""Eval results as Markdown and JUnit XML."""
