"""The task that keeps the ledger level with a book. Nothing is queued: the book itself says what changed."""

import asyncio
import logging
import time
import weakref
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from asyncpg import Connection

from scorer.errors import ScorerError
from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.service.ledger import tables
from scorer.service.ledger.entries import Batch, entries, next_batch
from scorer.service.postgres import checked_url, connected

log = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30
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
    failures, claimant = 0, await origin()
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
                    if failures:
                        log.info("The ledger has caught up.")
                        failures = 0
                    await asyncio.sleep(PAUSE_SECONDS)
        except ScorerError as error:
            status.fall_behind()
            if not failures:
                log.warning("The ledger is behind, and scoring goes on. %s", error)
            failures += 1
        await asyncio.sleep(pause_after(failures))


def pause_after(failures: int) -> float:
    """Each new connection offers every row again, so a server that keeps failing is given time."""
    return min(PAUSE_SECONDS * 2.0 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS)


class _Position:
    """How far a book has been read. A worker makes a new book when its shards change."""

    def __init__(self) -> None:
        self._book: Callable[[], Book | None] = lambda: None
        self._generation = -1

    def changes(self, book: Book) -> Array:
        since = self._generation if self._book() is book else -1
        self._book, self._generation = weakref.ref(book), book.generation
        return book.settlement.changed_since(since)

    def next_batch(self, matches: Array, book: Book) -> Batch | None:
        return next_batch(book, matches) if self._book() is book else None


async def _catch_up(
    connection: Connection, deployment: str, read: Read, position: _Position, status: LedgerStatus
) -> None:
    async with asyncio.timeout(_ANSWER_SECONDS):
        await tables.check_version(connection)
    matches = await read(position.changes)
    while len(matches):
        status.fall_behind()
        batch = await read(partial(position.next_batch, matches))
        if batch is None:
            return
        if batch.rows.height:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await tables.write(connection, await asyncio.to_thread(entries, deployment, batch))
        matches = matches[batch.matches :]
    status.behind_since = None
