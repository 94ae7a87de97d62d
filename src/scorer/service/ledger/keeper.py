"""The task that keeps the ledger level with a book. Nothing is queued: the book itself says what changed."""

import asyncio
import logging
import time
import weakref
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import polars as pl
from asyncpg import Connection

from scorer.errors import ScorerError
from scorer.scoring.book import Book
from scorer.service.ledger import tables
from scorer.service.ledger.entries import entries, next_batch
from scorer.service.postgres import checked_url, connected

log = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0
_ANSWER_SECONDS = 60


class Read(Protocol):
    async def __call__[T](self, function: Callable[[Book], T], /) -> T: ...


@dataclass
class LedgerStatus:
    behind_since: float | None = None  # In epoch seconds. None while the ledger is known to be level.

    def fall_behind(self) -> None:
        self.behind_since = self.behind_since or time.time()


async def keep_ledger(
    url: str, deployment: str, origin: Callable[[], Awaitable[str]], read: Read, status: LedgerStatus
) -> None:
    """Run until cancelled. Only a malformed URL raises; any other failure is logged once and retried."""
    checked_url(url)
    status.fall_behind()
    failing, claimant = False, await origin()
    while True:
        try:
            async with connected(url) as connection:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    await tables.open_ledger(connection)
                    await tables.claim(connection, deployment, claimant)
                # A server that was away may have lost commits, so each connection starts from the first row.
                position = _Position()
                while True:
                    await _catch_up(connection, deployment, read, position, status)
                    if failing:
                        log.info("The ledger has caught up.")
                        failing = False
                    await asyncio.sleep(PAUSE_SECONDS)
        except ScorerError as error:
            status.fall_behind()
            if not failing:
                log.warning("The ledger is behind, and scoring goes on. %s", error)
            failing = True
        await asyncio.sleep(PAUSE_SECONDS)


class _Position:
    """How far a book has been read. A worker makes a new book when its shards change."""

    def __init__(self) -> None:
        self._book: Callable[[], Book | None] = lambda: None
        self._generation = -1

    def changes(self, book: Book) -> pl.Series:
        since = self._generation if self._book() is book else -1
        self._book, self._generation = weakref.ref(book), book.generation
        return book.changed_matches(since)

    def next_batch(self, match_ids: pl.Series, book: Book) -> tuple[int, pl.DataFrame, pl.DataFrame] | None:
        return next_batch(book, match_ids) if self._book() is book else None


async def _catch_up(
    connection: Connection, deployment: str, read: Read, position: _Position, status: LedgerStatus
) -> None:
    async with asyncio.timeout(_ANSWER_SECONDS):
        await tables.check_version(connection)
    match_ids = await read(position.changes)
    while match_ids.len():
        status.fall_behind()
        batch = await read(partial(position.next_batch, match_ids))
        if batch is None:
            return
        taken, rows, results = batch
        if rows.height:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await tables.write(connection, await asyncio.to_thread(entries, deployment, rows, results))
        match_ids = match_ids.slice(taken)
    status.behind_since = None
