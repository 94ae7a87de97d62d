"""The tables of the embedded worker's store: making them, and bringing an older store up to date."""

import contextlib
import sqlite3
import zlib
from pathlib import Path

from scorer.scoring.bundle import Bundle

FORMAT_VERSION = 2
TABLES = ("journal", "identity", "arrivals", "rejected")

_VERSION_1 = """
CREATE TABLE journal (id INTEGER PRIMARY KEY, in_snapshot INTEGER NOT NULL, batch BLOB NOT NULL);
CREATE TABLE identity AS SELECT lower(hex(randomblob(8))) AS id;
CREATE TABLE arrivals (next_offset INTEGER NOT NULL, latest_ms INTEGER NOT NULL);
INSERT INTO arrivals VALUES (0, 0);
-- `position` counts the bytes of all rejects so far, so that the oldest can be dropped by size.
CREATE TABLE rejected (
    position INTEGER PRIMARY KEY, kind TEXT, received_at INTEGER, reason TEXT, detail TEXT, record BLOB
);
"""
_VERSION_2 = """
ALTER TABLE journal ADD checksum INTEGER;
ALTER TABLE rejected ADD "offset" INTEGER;
ALTER TABLE rejected ADD element INTEGER;
ALTER TABLE rejected ADD match_id TEXT;
ALTER TABLE rejected ADD model TEXT;
ALTER TABLE rejected ADD version INTEGER NOT NULL DEFAULT 1;
PRAGMA user_version = 2;
"""


def create(path: Path) -> None:
    """The file appears whole, so an empty one is damage and never a first start that was cut short."""
    draft = path.with_name(f"{path.name}.new")
    for leftover in (draft, path.with_name(f"{draft.name}-journal")):
        leftover.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(draft)) as db:
        db.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {_VERSION_1} {_VERSION_2} COMMIT;")
    draft.rename(path)


def upgrade_version_1(db: sqlite3.Connection) -> None:
    """Version 1 kept a dead letter's offset only in the journal, and after a snapshot only for the latest.

    One whose offset is gone goes before all that shares its millisecond, so a replay undoes no correction.
    """
    offsets: list[int] = []
    for (batch,) in db.execute(
        "SELECT batch FROM journal WHERE instr(substr(batch, 1, 40), '\"reject') ORDER BY id"
    ):
        bundle = Bundle.from_bytes(batch)
        if bundle.header["type"] == "reject_count":
            offsets = [reject["offset"] for reject in bundle.header["state"]["latest"]]
        else:
            offsets += bundle.frames["places"]["offset"].to_list()
    positions = [position for (position,) in db.execute("SELECT position FROM rejected ORDER BY position")]
    offsets = [*range(-len(positions), 0), *offsets]
    with db:
        db.executescript(f"BEGIN; {_VERSION_2}")
        db.create_function("crc32", 1, zlib.crc32)
        db.execute("UPDATE journal SET checksum = crc32(batch)")
        db.executemany(
            'UPDATE rejected SET "offset" = ? WHERE position = ?',
            zip(reversed(offsets), reversed(positions), strict=False),
        )
