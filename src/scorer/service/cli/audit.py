"""`scorer audit`."""

from pathlib import Path

import click

from scorer import clock
from scorer.errors import ScorerError
from scorer.scoring.rules import Rules, Window
from scorer.service.cli.options import option, rule_options
from scorer.service.cli.output import refuse_a_source, write
from scorer.service.cli.source_options import source_options
lazy from scorer.service.audit.history import audit_history
lazy from scorer.service.audit.render import render
lazy from scorer.service.audit.repairs import read_calibration
lazy from scorer.service.sources import SourceRequest, read_history
lazy from scorer.service.wording import printable

_SUFFIXES = {".json": "json", ".html": "html", ".htm": "html"}


@click.command()
@source_options
@option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "html"]),
    help="Text, unless --output ends in .json or .html.",
)
@option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write the report to this file."
)
@option(
    "--window",
    default="all",
    show_default=True,
    metavar="WINDOW",
    help="all, days (30d) or each model's latest rows (last500).",
)
@option("--model", "models", multiple=True, metavar="NAME", help="Audit only this model. Repeatable.")
@option(
    "--competition",
    "competitions",
    multiple=True,
    metavar="NAME",
    help="Audit only this competition. Repeatable.",
)
@option("--market", metavar="MODEL", help="Take this model or bookmaker as the market, in place of any odds.")
@option(
    "--calibration",
    "repair",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score the history as if repaired by this file from scorer calibrate.",
)
@option("--compare", nargs=2, metavar="A B", help="Say whether model A is better than model B.")
@option(
    "--check",
    is_flag=True,
    help="Exit with 1 on an alarm, no skill, a likely leak, a thin join, too few fixtures, or if A is worse than B.",
)
@rule_options
def audit(
    request: SourceRequest,
    rules: Rules,
    form: str | None,
    output: Path | None,
    window: str,
    models: tuple[str, ...],
    competitions: tuple[str, ...],
    market: str | None,
    repair: Path | None,
    compare: tuple[str, str] | None,
    check: bool,
) -> None:
    """Score a history of forecasts, from files or Postgres.

    SOURCE is a file, - for standard input, or a postgresql:// URL with --table or --query.
    """

    Window.parse(window)
    if compare and compare[0] == compare[1]:
        raise ScorerError("--compare takes two different models.")
    refuse_a_source(output, request)
    if output and repair and output.resolve() == repair.resolve():
        raise ScorerError(f"--output {output} is the calibration. Name another file.")
    calibration = read_calibration(repair) if repair else None
    history = read_history(request, clock.now_ms())
    document = audit_history(
        history,
        rules,
        window,
        market,
        compare,
        models=models,
        competitions=competitions,
        calibration=calibration,
    )
    form = form or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    write(render(document, form, to_stdout=output is None), output)
    if check:
        reasons = document["audit"]["check"]["reasons"]
        for reason in reasons:
            click.echo(f"Check failed: {printable(reason)}", err=True)
        if reasons:
            raise SystemExit(1)
        click.echo("Check passed: no finding fails it.", err=True)
