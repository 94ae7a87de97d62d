"""What a deployment keeps grows with distinct events only."""

import json

from tests.support.messy import START, Feed
from tests.support.verdicts import Record


def live_bytes(kafka, topic):
    """The size of a topic once compaction has caught up."""
    return sum(len(value or b"") for value in {r.key: r.value for r in kafka.consume(topic)}.values())


def test_repeats_and_a_flood_of_rejects_grow_neither_snapshots_nor_the_journal(deployment, start_worker):
    kafka, journal, facts = (
        deployment.kafka,
        deployment.internal("journal"),
        deployment.internal("facts-changelog"),
    )
    worker = start_worker(env=deployment.env, module="tests.faults.shim")
    distinct = Feed(12).take(100)
    noise = [*distinct, *(Record("result", b"not JSON %d" % number, START) for number in range(300))]

    def flood_until_all_before_it_is_trimmed():
        ends = {partition: end for partition, (_, end) in kafka.spans(journal).items()}

        def trimmed():
            deployment.send(noise)
            return all(start > ends[partition] for partition, (start, _) in kafka.spans(journal).items())

        worker.wait_for(trimmed)
        deployment.wait_exact(worker)
        return live_bytes(kafka, facts), len(worker.get("/v1/export").text.splitlines())

    snapshots_before, events_before = flood_until_all_before_it_is_trimmed()
    snapshots_after, events_after = flood_until_all_before_it_is_trimmed()

    assert events_before == events_after < len(distinct)
    assert len(deployment.sent) > 15 * len(distinct)
    # A snapshot may be caught beside the one it replaces.
    assert snapshots_after < 1.5 * snapshots_before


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
