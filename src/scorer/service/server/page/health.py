"""A worker that answers may still have stopped taking events in. Its figures then look fine, and are old."""

from collections.abc import Iterator

from scorer.service.findings import Finding, finding
from scorer.service.wording import listed
from scorer.streams.vitals import Vitals

_OLD = "so these figures are not being updated."


def worker_findings(vitals: Vitals) -> Iterator[Finding]:
    if stuck := vitals.stuck():
        text = f"The worker is stuck in {listed(stuck)}, {_OLD}"
        yield finding("critical", "worker", text, "Read its log, and restart it.")
    if vitals.broker_reachable is False:
        text = f"The worker can't reach Kafka, {_OLD}"
        yield finding("critical", "worker", text, "Check the brokers. It goes on by itself once they answer.")
    if vitals.disk_writable is False:
        text = f"The worker can't write to its disk and is refusing events, {_OLD}"
        yield finding("critical", "worker", text, "Make room in its data folder, and send the events again.")
    if not vitals.caught_up:
        text = (
            "The worker is still reading its history, so an alarm here may be of a fault long since mended."
        )
        yield finding("warning", "worker", text, "Wait. Nobody is paged until it has caught up.")
