"""What a deployment keeps grows with distinct events only."""

import json
from collections import Counter

from pytest import approx

from tests.support.messy import START, Feed
from tests.support.tools import wait_until
from tests.support.verdicts import Record


def snapshot_bytes(deployment):
    """The size of each snapshot that compaction will leave, by shard and position."""
    records = deployment.kafka.consume(deployment.internal("facts-changelog"))
    sizes = Counter()
    for key, value in {record.key: record.value for record in records}.items():
        sizes[tuple(key.split(b"/")[:2])] += len(value or b"")
    return +sizes


def test_repeats_and_a_flood_of_rejects_grow_neither_snapshots_nor_the_journal(deployment, start_worker):
    # So few rejects are kept that even the rare reasons reach the limit at once.
    worker = start_worker(env=deployment.env | {"KEPT_PER_REASON": "2"}, module="tests.faults.shim")
    distinct = Feed(12).take(30)
    noise = [*distinct, *(Record("result", b"not JSON %d" % number, START) for number in range(200))]
    # An event's first repeat gives it a last place. In one partition, each later repeat keeps their order.
    in_order = {"key": lambda record: b"one"}
    deployment.send(noise * 2, **in_order)

    def flood():
        deployment.send_until_trimmed(lambda: noise, **in_order)
        deployment.wait_exact(worker)
        one_per_shard = wait_until(lambda: len(sizes := snapshot_bytes(deployment)) == 4 and sizes)
        return one_per_shard.total(), len(worker.get("/v1/export").text.splitlines())

    (bytes_before, events_before), (bytes_after, events_after) = flood(), flood()

    assert events_before == events_after < len(distinct)
    assert bytes_after == approx(bytes_before, rel=0.05)


def test_ten_thousand_models_are_capped_in_the_metrics_and_whole_in_the_report(deployment, start_worker):
    events = (
        json.dumps({"match_id": 1, "model": f"m{number}", "label": "H"}).encode() for number in range(10_000)
    )
    deployment.send([Record("result", b'{"match_id": 1, "outcome": "H"}', START)])
    deployment.send([Record("prediction", event, START) for event in events])

    worker = start_worker("--windows", "all", env=deployment.env)

    worker.wait_for(lambda: worker.metrics().value("scorer_predictions", state="scored") == 10_000)
    metrics, report = worker.metrics(), worker.report()
    assert len(metrics.select("scorer_settled_predictions")) == 1000
    assert metrics.value("scorer_unexported_models") == 9000
    assert (report["overall"]["n"], len(report["models"])) == (10_000, 10_000)
