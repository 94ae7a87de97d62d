"""The embedded worker's journal, in SQLite."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scorer.errors import ScorerError, UnavailableError

FORMAT_VERSION = 1
FILE_NAME = "scorer.sqlite"
REJECT_BYTES_KEPT = 64 * 2**20

_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE journal (id INTEGER PRIMARY KEY, in_snapshot INTEGER NOT NULL, batch BLOB NOT NULL);
CREATE TABLE identity AS SELECT lower(hex(randomblob(8))) AS id;
CREATE TABLE arrivals (next_offset INTEGER NOT NULL, latest_ms INTEGER NOT NULL);
INSERT INTO arrivals VALUES (0, 0);
-- `position` counts the bytes of all rejects so far, so that the oldest can be dropped by size.
CREATE TABLE rejected (
    position INTEGER PRIMARY KEY, kind TEXT, received_at INTEGER, reason TEXT, detail TEXT, record BLOB
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class LocalStore:
    """One process holds the file's lock from start to end. Calls must not overlap."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, timeout=0.5, check_same_thread=False)
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ScorerError(
                    f"{self._path} has format {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade the scorer."
                )
            if version == 0:
                self._db.executescript(_SCHEMA)
            self._db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; BEGIN EXCLUSIVE; COMMIT;"
            )
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise ScorerError(
                    f"{folder} is in use by another worker. Stop it, or choose another --data-dir."
                ) from error
            raise ScorerError(f"Cannot open {self._path}: {error}.") from error

    def identity(self) -> str:
        """Return a name that was drawn when the store was made, and so stays with it if it is moved."""
        return str(self._db.execute("SELECT id FROM identity").fetchone()[0])

    def arrivals(self) -> tuple[int, int]:
        next_offset, latest_ms = self._db.execute("SELECT next_offset, latest_ms FROM arrivals").fetchone()
        return next_offset, latest_ms

    def batches(self) -> Iterator[tuple[bool, bytes]]:
        yield from self._db.execute("SELECT in_snapshot, batch FROM journal ORDER BY id")

    def append(
        self,
        batches: list[bytes],
        kind: str,
        rejects: Iterable[tuple[dict[str, Any], bytes]],
        arrivals: tuple[int, int],
    ) -> None:
        with self._transaction():
            self._db.executemany("INSERT INTO journal (in_snapshot, batch) VALUES (0, ?)", zip(batches))
            self._db.execute("UPDATE arrivals SET next_offset = ?, latest_ms = ?", arrivals)
            (position,) = self._db.execute("SELECT coalesce(max(position), 0) FROM rejected").fetchone()
            for reject, record in rejects:
                position += len(record) + len(reject["detail"])
                row = (position, kind, reject["received_at"], reject["reason"], reject["detail"], record)
                self._db.execute("INSERT INTO rejected VALUES (?, ?, ?, ?, ?, ?)", row)
            self._db.execute("DELETE FROM rejected WHERE position < ?", [position - REJECT_BYTES_KEPT])

    def replace(self, snapshot: list[bytes]) -> None:
        with self._transaction():
            self._db.execute("DELETE FROM journal")
            self._db.executemany("INSERT INTO journal (in_snapshot, batch) VALUES (1, ?)", zip(snapshot))

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot write to {self._path}: {error}. Free some space, and send again."
            ) from error
