"""Filling an empty ledger, against copying the same rows in."""

import asyncio
import io
import time

import asyncpg

from benchmarks.figures import Figures, Target, ratio, stopwatch_table
from benchmarks.ingest import load
from benchmarks.lab import PATIENCE_SECONDS, Lab, Run, alternate, cpu_seconds, running
from benchmarks.workload import Workload, check_count, check_scores
from tests.support.postgres import Postgres, fetch
from tests.support.tools import run_async
from tests.support.workers import Worker

OURS, FLOOR = "The ledger", "COPY into a table with the same key"
SCORES = """SELECT model, count(*) AS n, avg(hit::int)::float8 AS accuracy, avg(log_loss) AS log_loss,
                   avg(brier) AS brier FROM scorer_scored GROUP BY model"""


def measure(lab: Lab) -> Figures:
    workload = Workload.generate(lab.size(200_000))

    def fill() -> Run:
        # The worker takes a new database for an outage that has ended, and writes every row.
        fetch(server.url("postgres"), "DROP DATABASE IF EXISTS ledger WITH (FORCE)")
        fetch(server.url("postgres"), "CREATE DATABASE ledger")
        run = run_async(time_filling(url, worker, workload))
        check_scores({row["model"]: dict(row) for row in fetch(url, SCORES)}, workload.expected)
        return run

    with Postgres() as server:
        url = server.url("ledger")
        with running(lab.worker({"SCORER_LEDGER": url})) as worker:
            load(worker.wait_ready(), workload)
            runs = alternate({OURS: fill, FLOOR: lambda: run_async(time_copy(url, workload))})
    target = Target("Ledger: time against COPY", ratio(runs[OURS], runs[FLOOR]), "at most", 3)
    return Figures([target], [stopwatch_table(runs, workload.scored)], runs)


async def time_filling(url: str, worker: Worker, workload: Workload) -> Run:
    async def until(condition: str, *arguments: object, pause: float) -> float:
        while not await connection.fetchval(f"SELECT {condition}", *arguments):
            await asyncio.sleep(pause)
        return time.perf_counter()

    last_match = workload.results()["match_id"][-1]
    connection = await asyncpg.connect(url)
    async with asyncio.timeout(PATIENCE_SECONDS):
        started = await until("to_regclass('scorer_ledger') IS NOT NULL", pause=0.005)
        cpu_before = cpu_seconds(worker)
        await until("EXISTS (SELECT FROM scorer_ledger)", pause=0.01)
        # Counting would take the server's time from the writer, so first wait on the key.
        arrived = """EXISTS (SELECT FROM scorer_ledger WHERE match_id = $1
                             AND deployment = (SELECT min(deployment) FROM scorer_ledger))"""
        await until(arrived, last_match, pause=0.01)
        finished = await until("count(*) >= $1 FROM scorer_ledger", workload.scored, pause=0.05)
    await connection.close()
    return {"seconds": finished - started, "cpu_seconds": cpu_seconds(worker) - cpu_before}


async def time_copy(url: str, workload: Workload) -> Run:
    rows = io.BytesIO()
    connection = await asyncpg.connect(url)
    await connection.copy_from_table("scorer_ledger", output=rows, format="csv")
    await connection.execute("CREATE TABLE floor (LIKE scorer_ledger INCLUDING ALL)")
    started, cpu_before = time.perf_counter(), time.process_time()
    status = await connection.copy_to_table("floor", source=rows.getbuffer(), format="csv")
    run = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu_before}
    await connection.close()
    check_count("rows copied", int(status.split()[1]), workload.scored)
    return run
