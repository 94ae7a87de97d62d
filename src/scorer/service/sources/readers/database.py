"""A Postgres table or query, copied out in one read-only transaction."""

import asyncio

import polars as pl
from asyncpg import Connection

from scorer.errors import ScorerError
from scorer.service.postgres import connected
from scorer.service.sources import samples
from scorer.service.sources.columns import checked_plan
from scorer.service.sources.request import Source
from scorer.service.sources.table import SourceTable, picked

_PARSED_AT_ONCE_BYTES = 1024**2
_SAMPLED_CHARACTERS = 10_000
_TYPES = {
    **dict.fromkeys(("float4", "float8"), pl.Float64),
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64),
}
# Fix the spelling of times and numbers, and the order in which a table without a key is scanned.
_SETTINGS = """
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 1;
    SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0"""
_RELATION = """
    SELECT c.oid::regclass::text, c.relname,
           (SELECT string_agg(quote_ident(a.attname), ', '
                              ORDER BY array_position(i.indkey::int2[], a.attnum))
            FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
            WHERE i.indrelid = c.oid AND i.indisprimary)
    FROM pg_class c WHERE c.oid = coalesce(to_regclass(quote_ident($1)), to_regclass($1))"""
_RELATIONS = """
    SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_|^information_schema$'
    ORDER BY 1 LIMIT 50"""


def read_database(source: Source) -> SourceTable:
    return asyncio.run(_read(source))


async def _read(source: Source) -> SourceTable:
    async with connected(str(source.location)) as connection, connection.transaction(readonly=True):
        await connection.execute(_SETTINGS)
        name, query = await _query(connection, source)
        columns = (await connection.prepare(query)).get_attributes()
        header = [column.name for column in columns]
        every = ", ".join(f"c{index}" for index in range(len(columns)))
        rows = f"({query}\n) AS q ({every})"
        plan = checked_plan(name, header, await _sample(connection, header, rows), source)
        # Arrays and composites become JSON. Text that holds JSON would become one JSON string.
        nested = {
            pick.position
            for pick in plan.picks.values()
            if pick.steps and columns[pick.position].type.name not in ("text", "varchar")
        }
        wanted = ", ".join(
            f"to_jsonb(c{index})" if index in nested else f"c{index}" for index in plan.positions
        )
        schema = pl.Schema(
            {str(index): _TYPES.get(columns[index].type.name, pl.String) for index in plan.positions}
        )
        frame = await _copy(connection, f"SELECT {wanted} FROM {rows}", schema)
    return SourceTable(name, name, plan, picked(plan, frame, 1))


async def _sample(connection: Connection, header: list[str], rows: str) -> samples.Sample:
    """Only the first rows, as the last would cost a second run of the whole query."""
    cells = ", ".join(
        f"left(to_jsonb(c{index}) #>> '{{}}', {_SAMPLED_CHARACTERS})" for index in range(len(header))
    )
    schema = pl.Schema({str(index): pl.String for index in range(len(header))})
    frame = await _copy(connection, f"SELECT {cells} FROM {rows} LIMIT {2 * samples.END_ROWS}", schema)
    return samples.of_frame(header, frame)


async def _copy(connection: Connection, query: str, schema: pl.Schema) -> pl.DataFrame:
    """Parse rows while the server is still producing the next ones. The driver hands over whole rows."""
    frames, waiting = [schema.to_frame()], bytearray()

    async def take(rows: bytes, least: int = _PARSED_AT_ONCE_BYTES) -> None:
        waiting.extend(rows)
        if len(waiting) >= least:
            frames.append(pl.read_csv(bytes(waiting), has_header=False, schema=schema))
            waiting.clear()

    await connection.copy_from_query(query, output=take, format="csv")
    await take(b"", least=1)
    return pl.concat(frames, rechunk=True)


async def _query(connection: Connection, source: Source) -> tuple[str, str]:
    """Return the source's name and its SQL. Rows go by primary key, so that every run ranks them alike."""
    if source.query:
        return "results query" if source.results_only else "query", source.query.strip().rstrip(";")
    relation = await connection.fetchrow(_RELATION, source.table) if source.table else None
    if relation is None:
        found = ", ".join(row[0] for row in await connection.fetch(_RELATIONS)) or "none"
        missing = f"There is no table {source.table!r}. " if source.table else ""
        flags = f"{source.flag('table')} NAME or {source.flag('query')} SQL"
        raise ScorerError(
            f"{missing}Say what to read with {flags}. The database's tables and views: {found}."
        )
    quoted, name, key = relation
    return name, f"SELECT * FROM {quoted}" + (f" ORDER BY {key}" if key else "")
