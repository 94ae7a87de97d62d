"""A backlog from Kafka to final scores, beside other stream processors."""

import json
import os
import time
from collections.abc import Callable
from functools import partial

from benchmarks.backlog import empty_topics, fresh_app, publish
from benchmarks.figures import Figures, Target, middle, ratio
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import (
    PEER_FOLDER,
    Lab,
    Run,
    alternate,
    counter,
    cpu_seconds,
    resident_bytes,
    running,
    script,
    watch,
)
from benchmarks.workload import Workload, check_scores
from tests.support.deployment import Deployment
from tests.support.kafka import Kafka
from tests.support.tools import Process

OURS, RIVER, CEILING = "Settlement scorer", "Quix Streams with River", "Bare aiokafka, no scoring"
IN_FULL = "Bytewax doing our job"
# Name: script, its further arguments, and the events that it is given.
PEERS = {
    "Pathway": ("with_pathway.py", [], 1_000_000),
    "Bytewax": ("with_bytewax.py", [], 1_000_000),
    IN_FULL: ("with_bytewax_in_full.py", [], 1_000_000),
    "Quix Streams": ("with_quix.py", [], 200_000),
    "Plain Faust": ("with_faust.py", [], 100_000),
    RIVER: ("with_quix.py", ["river"], 200_000),
    CEILING: ("with_aiokafka.py", [], 1_000_000),
}
FIRST_FETCH_BYTES = 64 * 1024


def measure(lab: Lab) -> Figures:
    with lab.kafka() as kafka:
        backlogs = {}
        for events in {events for _, _, events in PEERS.values()}:
            backlogs[events] = deployment, workload = empty_topics(kafka), Workload.generate(lab.size(events))
            publish(deployment, workload.records())
        contenders = {OURS: partial(run_ours, lab, *backlogs[1_000_000])}
        for name, (file, arguments, events) in PEERS.items():
            command = script(PEER_FOLDER / file)
            contenders[name] = partial(run_peer, lab, *backlogs[events], command, arguments, name != CEILING)
        # The broker loads classes for its first consumer group, which would pass for a first fetch.
        small = backlogs[100_000]
        run_ours(lab, *small)
        runs = alternate(contenders)
    lead = {name: ratio(runs[OURS], own, "rate") for name, own in runs.items()}
    least_leads = {"Bytewax": 1.5, IN_FULL: 3, "Pathway": 2, "Quix Streams": 2, "Plain Faust": 2, RIVER: 5}
    targets = [
        Target(f"Kafka to final scores: rate against {name}", lead[name], "at least", least)
        for name, least in least_leads.items()
    ]
    table = [
        {
            "Pipeline": name,
            "Events": own[0]["events"],
            "Events/s": middle(own, "rate"),
            "Peak memory, MB": middle(own, "peak_bytes") / 1e6,
        }
        for name, own in runs.items()
    ]
    return Figures(targets, [table], runs)


def run_ours(lab: Lab, deployment: Deployment, workload: Workload) -> Run:
    worker = lab.worker(fresh_app(deployment))
    return work_off(deployment.kafka, worker, workload, lambda: wait_for_scores(worker, workload))


def run_peer(
    lab: Lab,
    deployment: Deployment,
    workload: Workload,
    command: tuple[str, str],
    arguments: list[str],
    scores: bool,
) -> Run:
    folder = lab.new_folder()
    job = [deployment.kafka.address, *deployment.topics.values(), workload.scored, workload.events]
    # Nothing inherited may point a peer at a licence server, a collector or a cloud.
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "OTEL_SDK_DISABLED": "true"}
    peer = Process([*command, *job, *arguments], folder / "peer.log", cwd=folder, env=env)
    expected = workload.expected if scores else {"parsed": {"n": workload.events}}

    def finish() -> float:
        watch(peer, (folder / "scores.json").exists)
        finished = time.perf_counter()
        check_scores(json.loads((folder / "scores.json").read_text()), expected)
        return finished

    return work_off(deployment.kafka, peer, workload, finish)


def work_off(kafka: Kafka, process: Process, workload: Workload, finish: Callable[[], float]) -> Run:
    """Start a contender on a full backlog. Its first record is seen from the broker's side."""

    def served_bytes() -> int:
        # Records leave by sendfile, which the kernel counts as both a read and a write.
        return min(counter(kafka.brokers[0], "io", name) - before[name] for name in before)

    before = {name: counter(kafka.brokers[0], "io", name) for name in ("rchar", "wchar")}
    spawned = time.perf_counter()
    with running(process):
        watch(process, lambda: served_bytes() > FIRST_FETCH_BYTES, pause=0.005)
        first_record, cpu_before = time.perf_counter(), cpu_seconds(process)
        finished = finish()
        cpu = cpu_seconds(process)
        return {
            "events": workload.events,
            "rate": workload.events / (finished - first_record),
            "seconds": finished - first_record,
            "cpu_seconds": cpu - cpu_before,
            "whole_seconds": finished - spawned,
            "whole_cpu_seconds": cpu,
            "peak_bytes": resident_bytes(process, peak=True),
        }
