"""`scorer send` of a JSON Lines file to Kafka, against a producer that checks nothing."""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks.backlog import empty_topics, publish
from benchmarks.figures import Figures, Target, process_table, ratio
from benchmarks.final_scores import wait_for_scores
from benchmarks.lab import PEER_FOLDER, SCORER, Lab, Run, alternate, running
from benchmarks.workload import Workload, check_count

OURS, FLOOR = "scorer send", "Bare aiokafka producer"


def measure(lab: Lab) -> Figures:
    workload, file = Workload.generate(lab.size(1_000_000)), lab.folder / "predictions.jsonl"
    records = workload.records()
    file.write_text("\n".join(records["prediction"]["value"]))
    filled = {}

    def send(name: str, command: Callable[[str], list]) -> Run:
        filled[name] = empty_topics(kafka)
        topic = filled[name].topics["prediction"]
        run, _ = lab.run_to_end(command(topic))
        check_count("records sent", sum(end for _, end in kafka.spans(topic).values()), workload.scored)
        return run

    commands = {
        OURS: lambda topic: [*SCORER, "send", file, "--to", kafka.address, "--predictions-topic", topic],
        FLOOR: lambda topic: [sys.executable, PEER_FOLDER / "bare_producer.py", kafka.address, topic, file],
    }
    with lab.kafka() as kafka:
        runs = alternate({name: partial(send, name, command) for name, command in commands.items()})
        publish(filled[OURS], {"result": records["result"]})
        with running(lab.worker(filled[OURS].env)) as worker:
            wait_for_scores(worker, workload)
    target = Target("`send`: time against a bare producer", ratio(runs[OURS], runs[FLOOR]), "at most", 3)
    return Figures([target], [process_table(runs)], runs)
