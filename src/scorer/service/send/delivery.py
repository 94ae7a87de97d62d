"""Sending a history to a target, and telling people how it goes."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import Protocol

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from scorer.service.send.records import Batch, batches
from scorer.service.sources import History
from scorer.service.wording import counted, printable

_REJECTS_SHOWN = 5


class Target(Protocol):
    """Its `str` names it in messages, and holds no secret."""

    async def deliver(self, batches: Iterable[Batch]) -> None:
        """Return once every record is durable, or raise a ScorerError."""


def send_history(history: History, target: Target) -> None:
    total = history.predictions.height + history.results.height + history.rejects.height
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Sending", total=total)

        def tracked() -> Iterator[Batch]:
            for batch in batches(history):
                yield batch
                progress.advance(task, batch.records.height)

        asyncio.run(target.deliver(tracked()))
    sent = (
        f"{counted(history.predictions.height, 'prediction')} and {counted(history.results.height, 'result')}"
    )
    say(f"Sent {sent} to {target}.", err=False)
    if history.rejects.height:
        say(
            f"Also sent {counted(history.rejects.height, 'invalid row')}, which the worker will count as rejected:"
        )
        for source, line, detail in (
            history.rejects.select("source", "line", "detail").head(_REJECTS_SHOWN).rows()
        ):
            say(f"  {source}:{line}: {detail}")


def tell_notes(history: History) -> None:
    for note in history.notes:
        say(f"{note.severity.capitalize()}: {note.text} {note.advice}")


def say(text: str, err: bool = True) -> None:
    click.echo(printable(text), err=err)
