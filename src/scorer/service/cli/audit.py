"""`scorer audit`."""

import time
from pathlib import Path

import click

from scorer.errors import ScorerError
from scorer.scoring.rules import Rules, Window
from scorer.service.cli.options import option, rule_options
from scorer.service.cli.source_options import source_options
lazy from scorer.scoring.recalibration import Calibration
lazy from scorer.service.audit.history import audit_history
lazy from scorer.service.audit.render import render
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
    read = (*request.sources, *request.results, request.aliases, repair)
    if output and output.resolve() in (Path(each).resolve() for each in read if isinstance(each, str | Path)):
        raise ScorerError(f"--output {output} is one of the sources. Name another file.")
    calibration = Calibration.from_json(repair.read_bytes(), str(repair)) if repair else None
    history = read_history(request, time.time_ns() // 1_000_000)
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
    if output:
        rendered = render(document, form or _SUFFIXES.get(output.suffix.lower(), "text"), to_stdout=False)
        try:
            output.write_bytes(rendered)
        except OSError as error:
            raise ScorerError(f"Can't write {output}: {error.strerror}.") from error
    else:
        click.echo(render(document, form or "text", to_stdout=True), nl=False)
    if check:
        reasons = document["audit"]["check"]["reasons"]
        for reason in reasons:
            click.echo(f"Check failed: {printable(reason)}", err=True)
        if reasons:
            raise SystemExit(1)
        click.echo("Check passed: no finding fails it.", err=True)
