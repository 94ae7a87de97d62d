"""`scorer calibrate`."""

from pathlib import Path

import click

from scorer import clock
from scorer.service.cli.options import option
from scorer.service.cli.output import refuse_a_source, write
from scorer.service.cli.source_options import source_options
lazy from scorer.service.audit.repairs import fit_history, summary
lazy from scorer.service.sources import SourceRequest, read_history
lazy from scorer.service.wording import counted, printable


@click.command()
@source_options
@option("--model", metavar="NAME", help="Fit only this model.")
@option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write the repair to this file."
)
def calibrate(request: SourceRequest, model: str | None, output: Path | None) -> None:
    """Fit a repair for each model's probabilities, and say whether to apply it.

    SOURCE is what `scorer audit` takes. Try the repair with `scorer audit --calibration FILE`.
    """
    refuse_a_source(output, request)
    history = read_history(request, clock.now_ms())
    for note in history.notes:
        if note.severity != "info":
            click.echo(printable(f"{note.text} {note.advice}"), err=True)
    if rejected := history.rejects.height:
        click.echo(
            f"{counted(rejected, 'row was', 'rows were')} rejected. `scorer audit` says why.", err=True
        )
    calibration = fit_history(history, model)
    write(calibration.to_json(), output)
    click.echo(summary(calibration), err=output is None)
