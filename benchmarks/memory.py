"""What a worker that holds ten million predictions costs, in memory and while idle."""

import time

from benchmarks.backlog import empty_topics, release
from benchmarks.figures import Figures, Target
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import Lab, cpu_seconds, resident_bytes, running, watch
from benchmarks.workload import Workload

SETTLE_SECONDS, IDLE_SECONDS = 10, 15


def measure(lab: Lab) -> Figures:
    workload = Workload.generate(lab.size(10_000_000))
    records = workload.records()
    with lab.kafka() as kafka:
        deployment = empty_topics(kafka)
        with running(lab.worker(deployment.env)) as worker:
            watch(worker, worker.report)
            empty = resident_bytes(worker)
            released = release(deployment, records, worker)
            cpu_before = cpu_seconds(worker)
            seconds = wait_for_scores(worker, workload) - released
            cpu = cpu_seconds(worker) - cpu_before
            worker.metrics()
            time.sleep(SETTLE_SECONDS)
            cpu_at_rest = cpu_seconds(worker)
            time.sleep(IDLE_SECONDS)
            run = {
                "predictions": workload.scored,
                "seconds": seconds,
                "cpu_seconds": cpu,
                "idle_percent": 100 * (cpu_seconds(worker) - cpu_at_rest) / IDLE_SECONDS,
                "empty_bytes": empty,
                "resident_bytes": resident_bytes(worker),
                "peak_bytes": resident_bytes(worker, peak=True),
            }
    each = run["resident_bytes"] / workload.scored
    targets = [
        Target("Memory for each prediction held, whole process", each, "under", 200, "bytes"),
        Target("An idle worker's use of a core", run["idle_percent"], "under", 2, "%"),
    ]
    row = {
        "Predictions": workload.scored,
        "From first record, s": seconds,
        "CPU, s": cpu,
        "Empty, MB": empty / 1e6,
        "At rest, MB": run["resident_bytes"] / 1e6,
        "Peak, MB": run["peak_bytes"] / 1e6,
    }
    return Figures(targets, [[row]], {"worker": [run]})
