"""The examples at the end of a command's `--help`. Those not here keep theirs with their arguments."""

_EXAMPLES = {
    "batch": ("topics.txt -o briefs.md", "topics.txt --notes ~/notes --no-web --format json"),
    "runs": ("", "--format json"),
    "show": ("7f3a9c", "7f3a9c -o brief.json", "7f3a9c --trace"),
    "resume": ("7f3a9c", "7f3a9c -o brief.html"),
    "replay": ("7f3a9c", "7f3a9c --model openai:gpt-6-luna"),
    "packs": ("", "--format json"),
    "export": ("7f3a9c -o run.zip", "pack_1c0ffee5 -o pack.json"),
    "verify": ("report.md", "report.html --format json", "run.zip --live"),
    "models": ("",),
    "index": ("~/notes", "~/notes ~/papers -q"),
    "doctor": ("", "--no-web --notes ~/notes", "--model none --format json"),
}


def examples_of(command: str) -> str | None:
    lines = [f"  research {command} {arguments}".rstrip() for arguments in _EXAMPLES.get(command, ())]
    return "\n".join(["examples:", *lines]) if lines else None
