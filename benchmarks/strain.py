"""The embedded worker under awkward loads: single events, many models, many readers, and deep changes."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.figures import Figures, Target
from benchmarks.ingest import load, request_bodies
from benchmarks.lab import Lab, cpu_seconds, resident_bytes, running
from benchmarks.scrape import seconds_for
from benchmarks.workload import Workload, check_count
from tests.support.workers import Worker

SINGLE_EVENTS, READERS = 300, 40
WINDOWS = ("7d", "30d", "last500", "all")


def measure(lab: Lab) -> Figures:
    def on_a_worker[T](work: Callable[[Lab, Worker], T]) -> T:
        with running(lab.worker()) as worker:
            return work(lab, worker.wait_ready())

    correction, retraction = on_a_worker(waits_amid_deep_changes)
    waits = {
        f"A write amid {READERS} readers of 5,000 models": on_a_worker(wait_amid_readers),
        "A probe or write while the oldest match is corrected": correction,
        "A probe or write while a tenth of the events is retracted": retraction,
    }
    targets = [
        Target("One event in a POST: CPU", 1e3 * on_a_worker(cpu_for_one_event), "at most", 5, "ms"),
        Target(
            "100,000 models of one row: peak memory",
            on_a_worker(peak_of_many_models) / 1e6,
            "under",
            1000,
            "MB",
        ),
        *(Target(f"{work}: slowest", 1e3 * seconds, "under", 1000, "ms") for work, seconds in waits.items()),
    ]
    return Figures(targets, [])


def cpu_for_one_event(lab: Lab, worker: Worker) -> float:
    """One request after another, on a season's history. The refreshes that they cause are counted."""
    load(worker, Workload.generate(lab.size(10_000), models=3))
    before = cpu_seconds(worker)
    for number in range(SINGLE_EVENTS):
        seconds_for(partial(worker.post, "/v1/predictions", upcoming(number)))
    check_count("pending", worker.report()["accounting"]["pending"], SINGLE_EVENTS)
    return (cpu_seconds(worker) - before) / SINGLE_EVENTS


def peak_of_many_models(lab: Lab, worker: Worker) -> int:
    workload = Workload.generate(1, models=lab.size(100_000))
    for path, body in request_bodies(workload):
        worker.post(path, body)
    seconds_for(partial(worker.get, "/metrics"))
    for window in WINDOWS:
        check_count("models", len(worker.report(window)["models"]), workload.scored)
    return resident_bytes(worker, peak=True)


def wait_amid_readers(lab: Lab, worker: Worker) -> float:
    load(worker, Workload.generate(lab.size(200_000), models=lab.size(5_000)))

    def read_every_window() -> None:
        with ThreadPoolExecutor(READERS) as threads:
            list(threads.map(lambda days: worker.get(f"/v1/report?window={days + 1}d"), range(READERS)))

    return slowest_amid(worker, read_every_window)


def waits_amid_deep_changes(lab: Lab, worker: Worker) -> tuple[float, float]:
    workload = Workload.generate(lab.size(1_100_000), models=10)
    load(worker, workload)
    other_outcome = int(workload.outcomes[0] + 1) % 3
    oldest = workload.results().row(0, named=True) | {"home_goals": 2 - other_outcome, "revision": 1}

    def change(path: str, body: dict) -> None:
        seconds_for(partial(worker.post, path, body))
        worker.report()

    return (
        slowest_amid(worker, partial(change, "/v1/results", oldest)),
        slowest_amid(worker, partial(change, "/v1/retractions", {"model": workload.models[0]})),
    )


def slowest_amid(worker: Worker, work: Callable[[], None]) -> float:
    """Probe and write without rest until the work is done."""
    seconds = []
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        while not seconds or not working.done():
            seconds.append(seconds_for(partial(worker.get, "/healthz")))
            seconds.append(seconds_for(partial(worker.post, "/v1/predictions", upcoming(len(seconds)))))
            time.sleep(0.02)
        working.result()
    return max(seconds)


def upcoming(number: int) -> dict:
    return {
        "match_id": f"upcoming-{number}",
        "model": "model-00001",
        "p_home": 0.5,
        "p_draw": 0.3,
        "p_away": 0.2,
    }
