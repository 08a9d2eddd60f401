"""The `research-eval` command."""
