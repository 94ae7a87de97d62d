"""Following Postgres: read it all again, and send what differs from the last reading.

No column is trusted as a cursor, so a transaction that commits late can't be missed, and views and queries
work as tables do.
"""

import asyncio
import dataclasses
import hashlib
import signal
import time
from pathlib import Path

import click
import polars as pl

from scorer import clock
from scorer.errors import ScorerError
from scorer.scoring.events.schema import PLACE
from scorer.service.postgres import connected, is_postgres, without_password
from scorer.service.send.delivery import Target, say, send_history, tell_notes
from scorer.service.send.progress import Progress, number_edits
from scorer.service.sources import History, SourceRequest, read_history

_POLL_SECONDS = 1.0
_REREAD_SECONDS = 60  # Even if nothing was committed, as a query may depend on the clock or another server.
_KEY_FIELDS = ("match_id", "model", "kickoff", "predicted_at", "home_team", "away_team", "fixture")


def follow_database(request: SourceRequest, target: Target, state: Path | None) -> None:
    """Run until interrupted. A failure is fatal in the first pass, and after that is said once and retried."""
    urls = {str(source.location) for source in request.each_source()}
    if not all(map(is_postgres, urls)):
        raise ScorerError("--follow reads Postgres only. Give a postgresql:// URL for each source.")
    state = state or _default_state(request, target)
    say(f"Following. Progress is kept in {state}; delete that file to send everything again.")
    stops = _stop_requests()
    snapshots, read_at, failure = None, 0.0, None
    key_columns = set[tuple[str, str, str]]()
    while not stops:
        pause = _POLL_SECONDS
        try:
            latest = [asyncio.run(_snapshot(url)) for url in urls]
            started = time.monotonic()
            if latest != snapshots or started - read_at > _REREAD_SECONDS:
                history = _read(request)
                key_columns = _same_key_columns(key_columns, history)
                pause = max(pause, time.monotonic() - started)  # Rest at least as long as the reading took.
                if snapshots is None:
                    tell_notes(history)
                _send_changes(history, target, state)
                snapshots, read_at = latest, started
            failure = None
        except ScorerError as error:
            if snapshots is None:
                raise
            if str(error) != failure:
                say(f"{error} Trying again until it works.")
                failure = str(error)
        time.sleep(0 if stops else pause)


def _stop_requests() -> list[int]:
    """A first signal lets the pass finish, so that nothing is sent twice. A second ends the process."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note)
    return received


async def _snapshot(url: str) -> str:
    """Return a text that changes whenever a transaction commits."""
    async with connected(url) as connection:
        return str(await connection.fetchval("SELECT pg_current_snapshot()::text", timeout=30))


def _read(request: SourceRequest) -> History:
    history = read_history(request, clock.now_ms(), needs_forecasts=False)
    for name, columns in history.columns.items():
        if "match_id" not in columns and not columns.keys() >= {"kickoff", "home_team", "away_team"}:
            raise ScorerError(
                f"{name} has no match id, and row numbers shift as it changes. Add --map match_id=COLUMN."
            )
    return history


def _same_key_columns(before: set[tuple[str, str, str]], history: History) -> set[tuple[str, str, str]]:
    """Columns are judged by their values, so a reading can change as a table fills. Sent rows must keep theirs."""
    taken = {
        (name, field, column)
        for name, columns in history.columns.items()
        for field, column in columns.items()
        if field in _KEY_FIELDS
    }
    if before and (changed := before ^ taken):
        name, field, column = min(changed)
        raise ScorerError(
            f"It is no longer clear whether {column!r} of {name} is the {field}. "
            f"Start again with --map {field}=COLUMN, or --map {field}=."
        )
    return taken if history.predictions.height else set()


def _send_changes(history: History, target: Target, state: Path) -> None:
    sent, edits = Progress.load(state)
    results, edits = number_edits(history.results, edits, time.time_ns() // 1000)
    history = dataclasses.replace(history, results=results)
    copy_number = pl.int_range(pl.len()).over("kind", "record")
    aliases = pl.DataFrame(
        list(history.aliases.items()), {"id": pl.String, "same_as": pl.String}, orient="row"
    )
    digests = {
        "predictions": _digests(history.predictions, ["match_id", "model"]),
        "results": _digests(history.results, ["match_id"]),
        "rejected_records": history.rejected_records.with_columns(copy=copy_number).hash_rows(),
    }
    digests["rejects"] = digests["rejected_records"]
    held = pl.concat([*digests.values(), aliases.hash_rows()]).unique().sort().alias("digest")
    if held.equals(sent):
        return
    # Forget replaced rows first, or one that changed back after a failed delivery would pass for sent.
    Progress(sent.filter(sent.is_in(held.implode())), edits).save(state)
    new = {name: getattr(history, name).filter(~each.is_in(sent.implode())) for name, each in digests.items()}
    new_aliases = dict(aliases.filter(~aliases.hash_rows().is_in(sent.implode())).iter_rows())
    if new_aliases or any(frame.height for frame in new.values()):
        send_history(dataclasses.replace(history, aliases=new_aliases, **new), target)
    Progress(held, edits).save(state)


def _digests(events: pl.DataFrame, rivals: list[str]) -> pl.Series:
    """Give rival events one digest, so that a change to any sends them all again, in the table's order."""
    position = pl.int_range(pl.len()).over(rivals)
    own = events.select(pl.exclude(*PLACE), position=position).hash_rows()
    return events.with_columns(own=own).select(pl.col("own").bitwise_xor().over(rivals)).to_series()


def _default_state(request: SourceRequest, target: Target) -> Path:
    sources = [(without_password(str(source.location)), source) for source in request.each_source()]
    name = hashlib.sha256(repr((sources, request, str(target))).encode()).hexdigest()[:16]
    return Path(click.get_app_dir("settlement-scorer")) / f"follow-{name}.parquet"
