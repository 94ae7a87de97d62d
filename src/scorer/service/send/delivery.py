"""Sending a history to a target, and telling people how it goes."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

import click
import orjson
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from scorer.errors import ScorerError
from scorer.service.export_lines import action_line
from scorer.service.send.records import Batch, batches
from scorer.service.send.to_worker import WorkerTarget
from scorer.service.sources import History
from scorer.service.wording import counted, printable

_REJECTS_SHOWN = 5
_REQUEST_BYTES = 4 * 2**20  # Too few for more lines than a worker takes at once.


class Target(Protocol):
    """Its `str` names it in messages, and holds no secret."""

    async def deliver(self, batches: Iterable[Batch]) -> None:
        """Return once every record is durable, or raise a ScorerError."""


def send_history(history: History, target: Target) -> None:
    if history.actions or history.aliases:
        _send_actions(history, target)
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


def _send_actions(history: History, target: Target) -> None:
    """They go before the events, so that what was retracted never counts."""
    if not isinstance(target, WorkerTarget):
        raise ScorerError(
            f"{'The actions of an export' if history.actions else 'Aliases'} need a worker's write token, and cannot "
            "go through a source topic. Nothing was sent. Give --to the URL of any replica."
        )
    for lines in _in_requests(map(action_line, history.actions)):
        asyncio.run(target.act("POST", "v1/actions", lines))
    for rows in alias_rows(history.aliases):
        asyncio.run(target.act("POST", "v1/aliases", rows))
    for count, *nouns in ((len(history.actions), "action"), (len(history.aliases), "alias", "aliases")):
        if count:
            say(f"Sent {counted(count, *nouns)} to {target}.", err=False)


def alias_rows(same_as: Mapping[str, str]) -> Iterator[bytes]:
    rows = ({"match_id": match_id, "same_as": other} for match_id, other in same_as.items())
    return _in_requests(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)


def _in_requests(lines: Iterable[bytes]) -> Iterator[bytes]:
    body = bytearray()
    for line in lines:
        body += line
        if len(body) > _REQUEST_BYTES:
            yield bytes(body)
            body.clear()
    if body:
        yield bytes(body)


def tell_notes(history: History) -> None:
    for note in history.notes:
        say(f"{note.severity.capitalize()}: {note.text} {note.advice}")


def say(text: str, err: bool = True) -> None:
    click.echo(printable(text), err=err)
