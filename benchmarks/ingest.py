"""Posting events to the embedded worker, against inserting the same bytes into SQLite."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from benchmarks.figures import Figures, Target, ratio, stopwatch_table
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import Lab, Run, alternate, cpu_seconds, running
from benchmarks.workload import Workload, check_count
from tests.support.workers import Worker

OURS, BY_EVENT, BY_REQUEST = "HTTP, until acknowledged", "SQLite, a row an event", "SQLite, a row a request"
EVENTS_A_REQUEST = 10_000


def measure(lab: Lab) -> Figures:
    workload = Workload.generate(lab.size(1_000_000))

    def post() -> Run:
        with running(lab.worker()) as worker:
            return load(worker.wait_ready(), workload)

    runs = alternate(
        {
            OURS: post,
            BY_EVENT: partial(insert, lab, workload, bytes.splitlines),
            BY_REQUEST: partial(insert, lab, workload, lambda body: [body]),
        }
    )
    work = "HTTP ingest: time against a SQLite insert of each event"
    target = Target(work, ratio(runs[OURS], runs[BY_EVENT]), "at most", 3)
    return Figures([target], [stopwatch_table(runs, workload.events)], runs)


def request_bodies(workload: Workload) -> list[tuple[str, bytes]]:
    return [
        (f"/v1/{kind}s", "\n".join(some["value"]).encode())
        for kind, records in workload.records().items()
        for some in records.iter_slices(EVENTS_A_REQUEST)
    ]


def load(worker: Worker, workload: Workload) -> Run:
    """Post a workload, one request at a time, and check the scores that follow."""
    bodies = request_bodies(workload)
    started, cpu_before = time.perf_counter(), cpu_seconds(worker)
    accepted = sum(worker.post(path, body).json()["accepted"] for path, body in bodies)
    run = {"seconds": time.perf_counter() - started, "cpu_seconds": cpu_seconds(worker) - cpu_before}
    check_count("events accepted", accepted, workload.events)
    wait_for_scores(worker, workload)
    return run


def insert(lab: Lab, workload: Workload, split: Callable[[bytes], list[bytes]]) -> Run:
    """A durable commit for each request, as the worker makes."""
    bodies = request_bodies(workload)
    with closing(sqlite3.connect(lab.new_folder() / "floor.db")) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE events (value)"
        )
        started, cpu_before = time.perf_counter(), time.process_time()
        for _, body in bodies:
            with database:
                database.executemany("INSERT INTO events VALUES (?)", zip(split(body)))
        return {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu_before}
