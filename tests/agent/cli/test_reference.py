"""docs/commands.md is made from the definitions of the commands.

To make it again: python -m tests.agent.cli.test_reference
"""

import inspect
from pathlib import Path

import click

from footnoted.cli.command import HELP_SETTINGS
from footnoted.cli.main import COMMANDS, load_command
from footnoted.cli.serving import serve
from footnoted_evals.cli.commands import research_eval

PAGE = Path(__file__).parents[3] / "docs/commands.md"
OPENING = """\
<!-- Generated. Edit the help texts, then run: python -m tests.agent.cli.test_reference -->

# Commands

```sh
research "What did we decide about pricing?" --notes ~/notes --no-web -o brief.md
research runs
research show 7f3a9c --trace
```

Results go to stdout; progress and warnings go to stderr. Every command takes `-h` or `--help`. Options may come before
or after the topic. Put `--` before a topic that starts with a hyphen and has no space in it.
"""
CLOSING = """\
## Shell completion

Tab completes the commands of `research`, options, their values, paths and the ids of the 30 newest runs.

| Shell | Add to | This line |
|---|---|---|
| bash 4.4 or later | `~/.bashrc` | `eval "$(research --completion bash)"` |
| zsh | `~/.zshrc`, after `compinit` | `eval "$(research --completion zsh)"` |
| fish | `~/.config/fish/config.fish` | `research --completion fish \\| source` |

## Exit codes

| Code | Meaning |
|---|---|
| 0 | Done. This includes a fall-back that the brief states |
| 1 | Failed. One message gives the cause and the next step |
| 2 | Wrong usage |
| 3 | The answer is no: no evidence, a citation that does not hold, a damaged store or a missed gate. The report is still printed |
| 130 | Interrupted before there was anything to show |
"""


def reference():
    commands = {f"research {name}": load_command(name) for name in COMMANDS} | {"research-mcp": serve}
    commands |= {f"research-eval {name}": command for name, command in research_eval.commands.items()}
    described = {}
    return "\n".join([OPENING, *(section(name, command, described) for name, command in commands.items()), CLOSING])


def section(name, command, described):
    """`described` holds each option and paragraph so far, with the command that has it. None is described twice."""
    # A command keeps the help option of its first context.
    context = click.Context(command, **HELP_SETTINGS)
    usage = " ".join([name.replace(" ask", " [ask]"), *command.collect_usage_pieces(context)[1:]])
    paragraphs = [text for text in inspect.cleandoc(command.help).split("\n\n") if text not in described]
    described.update(dict.fromkeys(paragraphs, name))
    rows, repeated = [], {}
    for option in (param for param in command.params if isinstance(param, click.Option)):
        spelling, meaning = option.get_help_record(context)
        if (spelling, meaning) in described:
            repeated.setdefault(described[spelling, meaning], []).append(f"`{option.opts[0]}`")
        else:
            rows.append(f"- `{spelling}`: {meaning}")
            described[spelling, meaning] = name.split()[-1]
    also = " ".join(f"Like `{first}`: {', '.join(options)}." for first, options in repeated.items())
    return "\n\n".join(filter(None, [f"## `{usage}`", *paragraphs, "\n".join(rows), also])) + "\n"


def test_the_page_is_not_stale():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run: python -m tests.agent.cli.test_reference"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
