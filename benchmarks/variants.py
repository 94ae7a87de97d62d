"""The Kafka backlog again, with less convenient events."""

from functools import partial

import polars as pl

from benchmarks.backlog import empty_topics, publish, release
from benchmarks.figures import Figures, Target, middle, ratio
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import Lab, Run, alternate, cpu_seconds, resident_bytes, running, watch
from benchmarks.workload import Workload
from tests.support.kafka import Kafka

CLEAN, RESULTS_FIRST, ONE_MODEL = "Clean", "Results first", "One model"


def measure(lab: Lab) -> Figures:
    events = lab.size(1_000_000)
    clean = Workload.generate(events)
    workloads = {
        CLEAN: clean,
        "1% bad records": clean.with_bad_records(0.01),
        "Labels only": clean.with_labels_only(),
        "10,000 models": Workload.generate(events, models=10_000),
        RESULTS_FIRST: clean,
        ONE_MODEL: Workload.generate(events, models=1),
    }
    with lab.kafka() as kafka:
        runs = alternate(
            {
                name: partial(run, lab, kafka, workload, workload.records(), name == RESULTS_FIRST)
                for name, workload in workloads.items()
            }
        )
    targets = [
        Target(
            f"{name}: time against the clean run",
            ratio(own, runs[CLEAN]),
            "at most",
            4 if name == ONE_MODEL else 2,
        )
        for name, own in runs.items()
        if name != CLEAN
    ]
    table = [
        {
            "Backlog": name,
            "Events": workloads[name].events,
            "From first record, s": middle(own),
            "CPU, s": middle(own, "cpu_seconds"),
            "Peak memory, MB": middle(own, "peak_bytes") / 1e6,
        }
        for name, own in runs.items()
    ]
    return Figures(targets, [table], runs)


def run(
    lab: Lab, kafka: Kafka, workload: Workload, records: dict[str, pl.DataFrame], results_first: bool
) -> Run:
    deployment = empty_topics(kafka)

    def all_results_held() -> bool:
        return sum(each["matches"] for each in worker.report()["competitions"].values()) == len(
            workload.outcomes
        )

    with running(lab.worker(deployment.env)) as worker:
        if results_first:
            publish(deployment, {"result": records["result"]})
            watch(worker, all_results_held)
            records = {"prediction": records["prediction"]}
        released = release(deployment, records, worker)
        cpu_before = cpu_seconds(worker)
        return {
            "seconds": wait_for_scores(worker, workload) - released,
            "cpu_seconds": cpu_seconds(worker) - cpu_before,
            "peak_bytes": resident_bytes(worker, peak=True),
        }
