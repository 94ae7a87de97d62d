"""Creating the ledger's tables, and writing to them."""

import asyncio
import contextlib
import io
from importlib.resources import files

import polars as pl
from asyncpg import Connection, UniqueViolationError

from scorer.errors import ScorerError

SCHEMA_VERSION = 2
_KEY = ("deployment", "match_id", "model", "ordinal")
# Nothing is set for the session, which a pooler may change with each transaction.
# The timeout frees the locks of a replica that was paused in mid-write.
_BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '15s'"
_INCOMING = f"scorer_incoming_{SCHEMA_VERSION}"  # A pooled session can outlive an upgrade.


async def open_ledger(connection: Connection) -> None:
    """Create the tables, or bring them up to date."""
    await connection.execute(f"{_BEGIN}; SELECT pg_advisory_xact_lock(hashtext('scorer_ledger'))")
    exists = await connection.fetchval("SELECT to_regclass('scorer_ledger_schema')")
    held = await _version(connection) if exists else 0
    for version in range(held + 1, SCHEMA_VERSION + 1):
        await connection.execute(files(__package__).joinpath(f"schema_{version}.sql").read_text())
    await connection.execute("COMMIT")
    await check_version(connection)


async def _version(connection: Connection) -> int:
    return int(await connection.fetchval("SELECT coalesce(max(version), 0) FROM scorer_ledger_schema"))


async def check_version(connection: Connection) -> None:
    version = await _version(connection)
    if version != SCHEMA_VERSION:
        raise ScorerError(
            f"The ledger's schema is version {version}; this release writes only version {SCHEMA_VERSION}. "
            "Upgrade the scorer, or give --ledger another database."
        )


async def claim(connection: Connection, name: str, claimant: str) -> None:
    await connection.execute(
        "INSERT INTO scorer_ledger_origins VALUES ($1, $2) ON CONFLICT DO NOTHING", name, claimant
    )
    origin = await connection.fetchval("SELECT origin FROM scorer_ledger_origins WHERE deployment = $1", name)
    if origin != claimant:
        raise ScorerError(
            f"The ledger's rows for {name!r} come from {origin}, and this worker scores {claimant}. "
            "Give it another --app-id, or delete that deployment from scorer_ledger and then scorer_ledger_origins."
        )


async def write(connection: Connection, entries: pl.DataFrame) -> None:
    """Insert new rows, and replace those of a lower version."""
    text = io.BytesIO()
    await asyncio.to_thread(entries.write_csv, text, include_header=False)

    async def copy_to(table: str) -> None:
        text.seek(0)
        await connection.copy_to_table(table, source=text, columns=entries.columns, format="csv")

    if await _all_new(connection, entries):
        with contextlib.suppress(UniqueViolationError):  # Another replica came first.
            await copy_to("scorer_ledger")
            return
    updates = ", ".join(f"{name} = excluded.{name}" for name in entries.columns if name not in _KEY)
    # Without the driver's transaction block, whose rollback would wait for ever on a dead link.
    await connection.execute(
        f"{_BEGIN}; CREATE TEMPORARY TABLE IF NOT EXISTS {_INCOMING} (LIKE scorer_ledger) ON COMMIT DELETE ROWS"
    )
    await copy_to(_INCOMING)
    await connection.execute(
        f"""INSERT INTO scorer_ledger SELECT * FROM {_INCOMING}
            ON CONFLICT ({", ".join(_KEY)}) DO UPDATE SET {updates}
            WHERE excluded.version > scorer_ledger.version;
            COMMIT"""
    )


async def _all_new(connection: Connection, entries: pl.DataFrame) -> bool:
    """Rows that are all new can be copied straight in, which takes half as long."""
    held = await connection.fetch(
        "SELECT DISTINCT model FROM scorer_ledger WHERE deployment = $1 AND match_id = ANY ($2)",
        entries["deployment"][0],
        entries["match_id"].unique().to_list(),
    )
    return {row["model"] for row in held}.isdisjoint(entries["model"].unique())
