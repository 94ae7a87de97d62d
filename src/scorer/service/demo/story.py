"""The demo: a simulated season goes through an embedded worker, and its alarms are told as they fire."""

import asyncio
import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import click
import orjson
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table

from scorer.scoring.documents.types import Card
from scorer.scoring.events.decode import Decoder
from scorer.scoring.rules import Rules
from scorer.service.demo import simulation
from scorer.service.findings import JudgedReport
from scorer.service.reports.text import print_findings
from scorer.service.send.delivery import Target
from scorer.service.send.records import Batch
from scorer.service.server import logs, runner
from scorer.service.server.settings import ServerSettings
from scorer.service.server.views import Views
from scorer.service.wording import percent
from scorer.streams.backend import Backend
from scorer.streams.embedded.local_store import LocalStore
from scorer.streams.embedded.worker import EmbeddedWorker
from scorer.streams.engine import Engine

_PAGE, _WARN = click.style("PAGE", fg="red", bold=True), click.style("WARN", fg="yellow", bold=True)
_SIGNALS = {"floor": _PAGE, "early warning": _WARN, "drift": _PAGE}


def run(port: int | None, once: bool) -> None:
    logs.configure("warning")
    settings, engine = ServerSettings(port=port or _free_port()), Engine(Rules(), shard_count=1)
    folder = tempfile.TemporaryDirectory(prefix="scorer-demo-", ignore_cleanup_errors=True)

    async def script(backend: Backend, views: Views) -> None:
        with folder, _until_the_reader_leaves():
            while not engine.vitals.ready:
                await asyncio.sleep(0.01)
            _summarise(await _play_season(backend, views))
            url = settings.url(settings.host)
            if once:
                click.echo(f"Without --once, the page stays up at {url}/")
                return
            click.echo(f"The page is at {url}/ and the metrics are at {url}/metrics. Press Ctrl-C to stop.")
            await asyncio.Event().wait()

    make_worker = partial(EmbeddedWorker, LocalStore(Path(folder.name)), engine, Decoder())
    runner.run(make_worker, engine, settings, "demo", script)


@contextmanager
def _until_the_reader_leaves() -> Iterator[None]:
    """A closed pipe, as after `head`, is no failure of the worker. What is left to print goes nowhere."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def send(target: Target) -> None:
    def batches() -> Iterator[Batch]:
        for week in simulation.season(datetime.now(UTC)):
            for kind, events in week.items():
                records = [(event["match_id"], orjson.dumps(event).decode()) for event in events]
                yield Batch(kind, pl.DataFrame(records, schema=["match_id", "record"], orient="row"))

    asyncio.run(target.deliver(batches()))
    click.echo(f"Sent a simulated season to {target}.")


async def _play_season(backend: Backend, views: Views) -> JudgedReport:
    click.echo(f"Streaming a simulated season: {simulation.WEEKS} weeks, five leagues, three models.")
    click.echo(f"The model named drifting gets a bad release in week {simulation.RELEASE_WEEK}.\n")
    told: set[tuple[str, str]] = set()
    for number, week in enumerate(simulation.season(datetime.now(UTC)), 1):
        # Each week is judged when its forecasts are in and its matches have yet to be played.
        await backend.submit("prediction", [*map(orjson.dumps, week["prediction"])])
        for model, card in (await views.report())["models"].items():
            for alarm, text in _alarms(card).items():
                if (model, alarm) not in told:
                    told.add((model, alarm))
                    click.echo(f"  week {number:2}  {_SIGNALS[alarm]}  {model}: {text}")
        await backend.submit("result", [*map(orjson.dumps, week["result"])])
    return await views.report()


def _alarms(card: Card) -> dict[str, str]:
    raised = {}
    if card["draw_floor"]["latest"]["state"] == "breached":
        raised["floor"] = "draw floor breached"
    if card["early_warning"]["firing"]:
        raised["early warning"] = f"early warning ({card['early_warning']['cause']}), before kickoff"
    if card["drift"]["firing"]:
        raised["drift"] = f"calibration drift ({card['drift']['cause']})"
    return raised


def _summarise(report: JudgedReport) -> None:
    table = Table("Model", "Accuracy", "Draw share", "Floor", "Alarms", box=box.SIMPLE_HEAD)
    for model, card in report["models"].items():
        shares = card["accuracy"], card["draw_floor"]["emission"], card["draw_floor"]["floor"]
        table.add_row(model, *map(percent, shares), ", ".join(_alarms(card)) or "none")
    Console().print(table)
    click.echo("By accuracy there is nothing to choose between them. The scorer says:\n")
    print_findings(
        [found for found in report["findings"] if found["severity"] == "critical" and found["models"]]
    )
    click.echo()


def _free_port() -> int:
    try:
        probe = socket.create_server((ServerSettings.host, ServerSettings.port))
    except OSError:
        probe = socket.create_server((ServerSettings.host, 0))
    with probe:
        return int(probe.getsockname()[1])
