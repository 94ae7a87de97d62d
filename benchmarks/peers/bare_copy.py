"""`bare_copy.py URL TABLE` copies a table out of Postgres as CSV, and prints how many lines came."""

import asyncio
import io
import sys

import asyncpg


async def main(url: str, table: str) -> None:
    copied = io.BytesIO()
    connection = await asyncpg.connect(url)
    await connection.copy_from_table(table, output=copied, format="csv")
    await connection.close()
    print(copied.getvalue().count(b"\n"))


asyncio.run(main(*sys.argv[1:]))
