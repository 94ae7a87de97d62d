"""Waiting until a worker's report holds a whole workload, and checking it."""

import time

from benchmarks.lab import watch
from benchmarks.workload import Workload, check_count, check_scores
from tests.support.workers import Worker


def wait_for_scores(worker: Worker, workload: Workload, pause: float = 0.1) -> float:
    """Returns the `perf_counter` time at which the complete report arrived."""
    last_model, rejected = workload.models[-1], int(workload.spoiled.sum())
    rows = workload.expected[last_model]["n"]

    def one_card_is_complete() -> bool:
        reply = worker.get(f"/v1/models/{last_model}")
        return reply.status == 200 and reply.json()["n"] >= rows

    def complete_report() -> tuple[float, dict] | None:
        reply, arrived = worker.get("/v1/report"), time.perf_counter()
        if reply.status != 200:
            return None
        report = reply.json()
        complete = report["overall"]["n"] >= workload.scored and report["accounting"]["rejected"] >= rejected
        return (arrived, report) if complete else None

    # Polling takes time from the worker's core, so ask the cheap question first.
    watch(worker, one_card_is_complete, pause)
    arrived, report = watch(worker, complete_report, pause / 2)
    check_scores(report["models"], workload.expected)
    check_count("records rejected", report["accounting"]["rejected"], rejected)
    return arrived
