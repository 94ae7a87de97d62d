"""Writing what a command made of its sources."""

from pathlib import Path

import click

from scorer.errors import ScorerError
lazy from scorer.service.sources import SourceRequest


def refuse_a_source(output: Path | None, request: SourceRequest) -> None:
    sources = (
        each for each in (*request.sources, *request.results, request.aliases) if isinstance(each, str)
    )
    if output and output.resolve() in (Path(source).resolve() for source in sources):
        raise ScorerError(f"--output {output} is one of the sources. Name another file.")


def write(content: bytes, output: Path | None) -> None:
    """Write to the file, or with none, to standard output."""
    if output is None:
        click.echo(content, nl=False)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise ScorerError(f"Can't write {output}: {error.strerror}.") from error
