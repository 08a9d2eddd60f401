"""The `research-eval` command. Its subcommands import nothing heavy until they run, so that help is quick."""

import click

from footnoted_evals.cli import judging, review, suites


@click.group(
    commands=[suites.run, suites.rescore, suites.compare, judging.score, judging.judge, review.review],
    epilog="Exit codes: 0 done, 1 failed, 2 wrong usage, 3 a gate was missed or a citation does not hold.",
)
@click.help_option("--h", "--he", "--hel", hidden=True)
def research_eval() -> None:
    """Measure whether briefs can be trusted."""
