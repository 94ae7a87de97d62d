"""Two replicas, a core each, against one."""

from contextlib import ExitStack
from functools import partial

import polars as pl

from benchmarks.backlog import empty_topics, release
from benchmarks.figures import Figures, Target, middle, ratio
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import CORES, Lab, Run, alternate, cpu_seconds, running
from benchmarks.workload import Workload
from tests.support.kafka import Kafka

ONE, TWO = "One replica", "Two replicas"


def measure(lab: Lab) -> Figures:
    workload = Workload.generate(lab.size(1_000_000))
    with lab.kafka() as kafka:
        on_cores = partial(run, lab, kafka, workload, workload.records())
        runs = alternate({ONE: partial(on_cores, CORES[:1]), TWO: partial(on_cores, CORES[:2])})
    table = [
        {
            "Deployment": name,
            "From first record, s": middle(own),
            "Replicas' CPU, s": middle(own, "cpu_seconds"),
            "Busiest replica's CPU, s": middle(own, "busiest_cpu_seconds"),
            "Broker's CPU, s": middle(own, "broker_cpu_seconds"),
        }
        for name, own in runs.items()
    ]
    target = Target("Two replicas: rate against one", ratio(runs[ONE], runs[TWO]), "at least", 1.5)
    return Figures([target], [table], runs)


def run(
    lab: Lab, kafka: Kafka, workload: Workload, records: dict[str, pl.DataFrame], cores: list[int]
) -> Run:
    deployment = empty_topics(kafka)
    with ExitStack() as stack:
        workers = [stack.enter_context(running(lab.worker(deployment.env), core)) for core in cores]
        processes = [*workers, kafka.brokers[0]]
        released = release(deployment, records, *workers)
        before = list(map(cpu_seconds, processes))
        finished = wait_for_scores(workers[0], workload)
        *replicas, broker = (cpu_seconds(each) - spent for each, spent in zip(processes, before, strict=True))
    return {
        "seconds": finished - released,
        "cpu_seconds": sum(replicas),
        "busiest_cpu_seconds": max(replicas),
        "broker_cpu_seconds": broker,
    }
