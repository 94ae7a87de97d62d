"""Creating the ledger's tables, and writing to them."""

import asyncio
import io
from importlib.resources import files
from typing import TYPE_CHECKING

import polars as pl

from scorer.errors import ScorerError

if TYPE_CHECKING:
    from asyncpg import Connection

SCHEMA_VERSION = 1
_KEY = ("deployment", "match_id", "model", "ordinal")


async def open_ledger(connection: "Connection") -> None:
    # The timeout frees the locks of a replica that was paused in mid-write.
    await connection.execute("SET idle_in_transaction_session_timeout = '15s'")
    await connection.execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('scorer_ledger'))")
    if await connection.fetchval("SELECT to_regclass('scorer_ledger_schema')") is None:
        await connection.execute(files(__package__).joinpath("schema.sql").read_text())
    await connection.execute("COMMIT")
    await check_version(connection)
    await connection.execute(
        "CREATE TEMPORARY TABLE scorer_incoming (LIKE scorer_ledger) ON COMMIT DELETE ROWS"
    )


async def check_version(connection: "Connection") -> None:
    version = await connection.fetchval("SELECT max(version) FROM scorer_ledger_schema")
    if version != SCHEMA_VERSION:
        raise ScorerError(
            f"The ledger's schema is version {version}; this release writes only version {SCHEMA_VERSION}. "
            "Upgrade the scorer, or give --ledger another database."
        )


async def write(connection: "Connection", entries: pl.DataFrame) -> None:
    """Insert new rows, and replace those of a lower version."""
    text = io.BytesIO()
    await asyncio.to_thread(entries.write_csv, text, include_header=False)
    text.seek(0)
    updates = ", ".join(f"{name} = excluded.{name}" for name in entries.columns if name not in _KEY)
    # Without the driver's transaction block, whose rollback would wait for ever on a dead link.
    await connection.execute("BEGIN")
    await connection.copy_to_table("scorer_incoming", source=text, columns=entries.columns, format="csv")
    await connection.execute(
        f"""INSERT INTO scorer_ledger SELECT * FROM scorer_incoming
            ON CONFLICT ({", ".join(_KEY)}) DO UPDATE SET {updates}
            WHERE excluded.version > scorer_ledger.version;
            COMMIT"""
    )
