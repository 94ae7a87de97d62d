"""What a worker's history costs in memory, for a small team and for a large platform, and what idling costs."""

import time

from benchmarks.backlog import empty_topics, release
from benchmarks.figures import Figures, Target
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import Lab, Run, cpu_seconds, resident_bytes, running, watch
from benchmarks.workload import Workload
from tests.support.kafka import Kafka

SETTLE_SECONDS = 5
# Models: predictions, the most bytes for each, and the seconds of idling to watch.
SHAPES = {1: (500_000, 500, 2), 3: (1_500_000, 250, 2), 300: (10_000_000, 200, 15)}


def measure(lab: Lab) -> Figures:
    runs = {}
    with lab.kafka() as kafka:
        for models, (predictions, _, idle_seconds) in SHAPES.items():
            workload = Workload.generate(lab.size(predictions + predictions // models), models)
            runs[models] = hold(lab, kafka, workload, idle_seconds)
    each = {
        models: (run["resident_bytes"] - run["empty_bytes"]) / run["predictions"]
        for models, run in runs.items()
    }
    targets = [
        *(
            Target(f"Memory for each prediction, {models} to a match", each[models], "under", limit, "bytes")
            for models, (_, limit, _) in SHAPES.items()
        ),
        Target(
            "One model: peak memory against that at rest",
            runs[1]["peak_bytes"] / runs[1]["resident_bytes"],
            "under",
            2,
        ),
        Target("An idle worker's use of a core", runs[300]["idle_percent"], "under", 2, "%"),
    ]
    table = [
        {
            "Models to a match": models,
            "Predictions": run["predictions"],
            "Empty, MB": run["empty_bytes"] / 1e6,
            "At rest, MB": run["resident_bytes"] / 1e6,
            "Peak, MB": run["peak_bytes"] / 1e6,
            "First load, s": run["seconds"],
        }
        for models, run in runs.items()
    ]
    return Figures(targets, [table], {f"{models} models": [run] for models, run in runs.items()})


def hold(lab: Lab, kafka: Kafka, workload: Workload, idle_seconds: float) -> Run:
    deployment, records = empty_topics(kafka), workload.records()
    with running(lab.worker(deployment.env)) as worker:
        watch(worker, worker.report)
        empty = resident_bytes(worker)
        released = release(deployment, records, worker)
        seconds = wait_for_scores(worker, workload) - released
        worker.metrics()
        time.sleep(SETTLE_SECONDS + idle_seconds / 3)
        cpu_at_rest = cpu_seconds(worker)
        time.sleep(idle_seconds)
        return {
            "predictions": workload.scored,
            "seconds": seconds,
            "idle_percent": 100 * (cpu_seconds(worker) - cpu_at_rest) / idle_seconds,
            "empty_bytes": empty,
            "resident_bytes": resident_bytes(worker),
            "peak_bytes": resident_bytes(worker, peak=True),
        }
