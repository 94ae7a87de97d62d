"""The embedded worker's journal and dead letters, in SQLite."""

import contextlib
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from polars.exceptions import PanicException, PolarsError

from scorer.errors import ScorerError, UnavailableError
from scorer.scoring.bundle import Bundle
from scorer.streams.arrivals import HTTP_SOURCE
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.embedded.tables import FORMAT_VERSION, TABLES, create, upgrade_version_1

FILE_NAME = "scorer.sqlite"
REJECT_BYTES_KEPT = 64 * 2**20
_LETTERS_PER_PAGE = 256
_PROBE_BYTES = 2**18
_LETTER = [name for name in DeadLetter.__struct_fields__ if name not in ("source", "partition")]
_LETTER_COLUMNS = ", ".join(f'"{name}"' for name in _LETTER)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class LocalStore:
    """One process holds the file's lock from start to end. Calls must not overlap."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                if self._path.with_name(f"{FILE_NAME}-wal").exists():
                    raise self._damaged("it is missing, though its log is there")
                create(self._path)
            if not self._path.stat().st_size:  # SQLite would take it for a new database.
                raise self._damaged("it is empty")
            self._db = sqlite3.connect(self._path, timeout=0.5, check_same_thread=False)
            self._open()
        except (OSError, sqlite3.Error) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise ScorerError(
                    f"{folder} is in use by another worker. Stop it, or choose another --data-dir."
                ) from error
            if code in _DAMAGE:
                raise self._damaged(error) from error
            raise ScorerError(f"Cannot open {self._path}: {error}.") from error

    def identity(self) -> str:
        """Return a name that was drawn when the store was made, and so stays with it if it is moved."""
        return str(self._db.execute("SELECT id FROM identity").fetchone()[0])

    def arrivals(self) -> tuple[int, int]:
        next_offset, latest_ms = self._db.execute("SELECT next_offset, latest_ms FROM arrivals").fetchone()
        return next_offset, latest_ms

    def batches(self) -> Iterator[tuple[bool, bytes]]:
        """Yield the snapshot's batches, and then the others. Tell which each is."""
        query = "SELECT batch, checksum FROM journal WHERE in_snapshot = ? ORDER BY id"
        for in_snapshot in (True, False):
            for batch, checksum in self._db.execute(query, [in_snapshot]):
                if checksum != zlib.crc32(batch):
                    raise self._damaged("a batch of events fails its checksum")
                yield in_snapshot, batch

    def dead_letters(self, after: int) -> dict[int, DeadLetter]:
        """Return the next few, by their positions."""
        rows = self._db.execute(
            f"SELECT position, {_LETTER_COLUMNS} FROM rejected WHERE position > ? ORDER BY position LIMIT ?",
            (after, _LETTERS_PER_PAGE),
        )
        return {
            position: DeadLetter(source=HTTP_SOURCE, partition=0, **dict(zip(_LETTER, row, strict=True)))
            for position, *row in rows
        }

    def append(
        self, batches: Sequence[bytes], letters: Sequence[DeadLetter], arrivals: tuple[int, int]
    ) -> None:
        with self._transaction():
            self._insert(batches, in_snapshot=False)
            self._db.execute("UPDATE arrivals SET next_offset = ?, latest_ms = ?", arrivals)
            if letters:
                self._keep(letters)

    def position(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM journal").fetchone()[0])

    def replace(self, snapshot: list[bytes], position: int) -> None:
        """Put a snapshot in place of the batches up to a position."""
        with self._transaction():
            self._db.execute("DELETE FROM journal WHERE id <= ?", [position])
            self._insert(snapshot, in_snapshot=True)
        with self._transaction():
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # Only this gives the room back.

    def probe(self) -> None:
        """Raise unless there is room to write."""
        with self._transaction():
            self._db.execute("CREATE TABLE IF NOT EXISTS probe AS SELECT randomblob(?)", [_PROBE_BYTES])
        with self._transaction():
            self._db.execute("DROP TABLE probe")

    def close(self) -> None:
        self._db.close()

    def _damaged(self, cause: object) -> ScorerError:
        return ScorerError(
            f"{self._path} is damaged: {cause}. Restore a backup: put back a copy of the folder, "
            "or move this one away, start the worker and `scorer send` it an export."
        )

    def _open(self) -> None:
        self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL;")
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ScorerError(
                f"{self._path} has format {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade the scorer."
            )
        tables = {name for (name,) in self._db.execute("SELECT name FROM sqlite_schema")}
        if version < 1 or not tables.issuperset(TABLES):
            raise self._damaged("it lacks the scorer's tables")
        (verdict,) = self._db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise self._damaged(" ".join(verdict.split()))
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; BEGIN EXCLUSIVE; COMMIT;"
        )
        if version == 1:
            self._require_readable()
            upgrade_version_1(self._db)

    def _require_readable(self) -> None:
        """Version 1 has no checksums, so each batch is decoded before the upgrade vouches for it."""
        for (batch,) in self._db.execute("SELECT batch FROM journal"):
            try:
                Bundle.from_bytes(batch)
            except (ScorerError, ValueError, OSError, PolarsError, PanicException) as error:
                raise self._damaged("a batch of events cannot be read") from error

    def _insert(self, batches: Sequence[bytes], in_snapshot: bool) -> None:
        self._db.executemany(
            "INSERT INTO journal (in_snapshot, batch, checksum) VALUES (?, ?, ?)",
            ((in_snapshot, batch, zlib.crc32(batch)) for batch in batches),
        )

    def _keep(self, letters: Sequence[DeadLetter]) -> None:
        insert = f"INSERT INTO rejected (position, {_LETTER_COLUMNS}) VALUES (?{', ?' * len(_LETTER)})"
        (position,) = self._db.execute("SELECT coalesce(max(position), 0) FROM rejected").fetchone()
        for letter in letters:
            position += len(letter.record) + len(letter.detail)
            self._db.execute(insert, (position, *(getattr(letter, name) for name in _LETTER)))
        self._db.execute("DELETE FROM rejected WHERE position < ?", [position - REJECT_BYTES_KEPT])

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._db:
                yield
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot write to {self._path}: {error}. Free some space, and send again."
            ) from error
