"""The `scorer` command."""

import click

from scorer.errors import ScorerError
from scorer.service.cli import actions
from scorer.service.cli.audit import audit
from scorer.service.cli.calibrate import calibrate
from scorer.service.cli.demo import demo
from scorer.service.cli.export import export
from scorer.service.cli.send import send
from scorer.service.cli.worker import worker


@click.group(
    commands=[demo, worker, audit, calibrate, send, export, *actions.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="settlement-scorer")
def scorer() -> None:
    """Score three-way football forecasts, and catch the models that ignore the draw or drift.

    Start with `scorer demo`. Each flag can also be set by its SCORER_* variable.
    """


def main() -> None:
    try:
        scorer(prog_name="scorer")
    except ScorerError as error:
        click.echo(f"Error: {error}", err=True)
        raise SystemExit(2) from None
