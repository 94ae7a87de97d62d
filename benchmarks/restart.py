"""A Kafka worker's restart, against a full recount of what it holds."""

import json
import sys
import time

from benchmarks.backlog import empty_topics, publish, stable_members
from benchmarks.figures import Figures, Target, middle, ratio
from benchmarks.final_scores import wait_for_scores
from benchmarks.incremental import Season
from benchmarks.lab import Lab, Run, alternate, cpu_seconds, running, watch
from benchmarks.workload import Workload
from scorer.scoring.book import Book

RESTART, RECOUNT = "Restart", "Full recount"


def measure(lab: Lab) -> Figures:
    events = lab.size(1_000_000)
    workload = Workload.generate(events)

    def group_is_joined() -> bool:
        return stable_members(kafka, deployment.app_id) > 0

    def restart() -> Run:
        if group_is_joined():
            raise RuntimeError("The stopped worker is still in its group, so a new join cannot be seen.")
        spawned = time.perf_counter()
        with running(worker):
            watch(worker, group_is_joined)
            joined, cpu_before = time.perf_counter(), cpu_seconds(worker)
            finished = wait_for_scores(worker, workload, pause=0.02)
            cpu = cpu_seconds(worker) - cpu_before
            worker.stop()
        return {"seconds": finished - joined, "cpu_seconds": cpu, "whole_seconds": finished - spawned}

    def recount() -> Run:
        seconds, cpu = json.loads(lab.run_to_end([sys.executable, "-m", __name__, events])[1])
        return {"seconds": seconds, "cpu_seconds": cpu}

    with lab.kafka() as kafka:
        deployment = empty_topics(kafka)
        publish(deployment, workload.records())
        with running(lab.worker(deployment.env)) as worker:
            wait_for_scores(worker, workload)
            worker.stop()
        runs = alternate({RESTART: restart, RECOUNT: recount})
    table = [
        {
            "Work": name,
            "Wall, s": middle(own),
            "CPU, s": middle(own, "cpu_seconds"),
            "Whole process, s": middle(own, "whole_seconds") if name == RESTART else None,
        }
        for name, own in runs.items()
    ]
    work = "Restart, once the group is joined: time against a full recount"
    return Figures([Target(work, ratio(runs[RESTART], runs[RECOUNT]), "at most", 2)], [table], runs)


if __name__ == "__main__":
    print(json.dumps(Season(int(sys.argv[1])).count(Book())))
