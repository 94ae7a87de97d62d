"""Filling Postgres tables."""

import asyncpg

from tests.support.tools import run_async


def execute(url, script, **csv_by_table):
    """Run some SQL, and then load CSV files that have a header."""

    async def execute():
        connection = await asyncpg.connect(url)
        try:
            await connection.execute(script)
            for table, path in csv_by_table.items():
                header = path.read_text().partition("\n")[0].split(",")
                await connection.copy_to_table(table, source=path, columns=header, format="csv", header=True)
        finally:
            await connection.close()

    run_async(execute())
    return url
