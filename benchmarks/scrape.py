"""/metrics with and without a new result, and what scrapes and reports do to other requests."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.figures import Figures, Target, middle, ratio
from benchmarks.ingest import load
from benchmarks.lab import Lab, Run, alternate, running, timed
from benchmarks.workload import Workload, check_scores
from tests.support.workers import Reply, Worker

AFRESH, UNCHANGED = "First scrape after a correction", "Scrape with nothing new"
PROBE, WRITE = "Probe amid scrapes and reports", "Write amid scrapes and reports"
GAUGES = {"n": "scorer_settled_predictions", "log_loss": "scorer_log_loss", "brier": "scorer_brier_score"}
BUSY_SECONDS = 2
PROBE_TIMEOUT_MS = 1000  # Kubernetes' default.


def measure(lab: Lab) -> Figures:
    workload = Workload.generate(lab.size(1_000_000))
    outcomes = workload.outcomes.copy()
    last_result = workload.results().row(-1, named=True) | {"revision": 0}

    def correct() -> Reply:
        outcomes[-1] = (outcomes[-1] + 1) % 3
        last_result.update(home_goals=2 - int(outcomes[-1]), revision=last_result["revision"] + 1)
        return worker.post("/v1/results", last_result)

    def afresh() -> Run:
        correct()
        time.sleep(0.5)  # The refresh is no part of the rendering.
        return summary([seconds_for(partial(worker.get, "/metrics"))])

    def unchanged() -> Run:
        run = summary([seconds_for(partial(worker.get, "/metrics")) for _ in range(9)])
        check_gauges(worker, replace(workload, outcomes=outcomes))
        return run

    with running(lab.worker()) as worker:
        load(worker.wait_ready(), workload)
        worker.get("/metrics")
        runs = alternate(
            {
                AFRESH: afresh,
                UNCHANGED: unchanged,
                PROBE: partial(amid_readers, worker, partial(worker.get, "/healthz"), correct),
                WRITE: partial(amid_readers, worker, correct),
            }
        )
    worst = {name: 1e3 * max(run["worst_seconds"] for run in own) for name, own in runs.items()}
    targets = [
        Target(
            "`/metrics` with nothing new: speed against rendering afresh",
            ratio(runs[AFRESH], runs[UNCHANGED]),
            "at least",
            20,
        ),
        *(
            Target(f"{name}: slowest", worst[name], "under", PROBE_TIMEOUT_MS, "ms")
            for name in (PROBE, WRITE)
        ),
    ]
    table = [
        {"Request": name, "Median, ms": 1e3 * middle(own), "Slowest, ms": worst[name]}
        for name, own in runs.items()
    ]
    return Figures(targets, [table], runs)


def amid_readers(worker: Worker, *requests: Callable[[], Reply]) -> Run:
    """Time the first request, while all repeat. One is a write, so no scrape or report is a cached one."""
    deadline = time.monotonic() + BUSY_SECONDS

    def repeat(request: Callable[[], Reply]) -> list[float]:
        seconds = []
        while time.monotonic() < deadline:
            seconds.append(seconds_for(request))
            time.sleep(0.02)
        return seconds

    readers = [partial(worker.get, path) for path in ("/metrics", "/v1/report")]
    with ThreadPoolExecutor(len(requests) + len(readers)) as threads:
        first, *_ = threads.map(repeat, [*requests, *readers])
    return summary(first)


def seconds_for(request: Callable[[], Reply]) -> float:
    seconds, reply = timed(request)
    if reply.status != 200:
        raise RuntimeError(f"The worker answered {reply.status}: {reply.text}")
    return seconds


def summary(seconds: list[float]) -> Run:
    return {"seconds": median(seconds), "worst_seconds": max(seconds)}


def check_gauges(worker: Worker, workload: Workload) -> None:
    scrape, found = worker.metrics(), {}
    for score, gauge in GAUGES.items():
        for sample in scrape.select(gauge, window="all"):
            found.setdefault(sample.labels["model"], {})[score] = sample.value
    check_scores(
        found, {model: {score: own[score] for score in GAUGES} for model, own in workload.expected.items()}
    )
