"""A worker's own health and work, as Prometheus series."""

import time
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, Metric

from scorer.scoring.events import fields
from scorer.service.server.cluster import RELEASE
from scorer.service.server.metrics.exposition import Gauge
from scorer.streams.engine import Engine
from scorer.streams.vitals import Vitals
lazy from scorer.service.ledger import LedgerStatus


def worker_gauges(
    engine: Engine, mode: str, shards: frozenset[int], ledger: LedgerStatus | None
) -> Iterator[Gauge]:
    vitals = engine.vitals
    yield Gauge("build_info", "The release and the kind of worker.", {"version": RELEASE, "mode": mode}, 1)
    yield Gauge("shards", "Shards in the deployment.", {}, engine.shard_count)
    for shard in sorted(shards):
        yield Gauge(
            "shard_serving",
            "1 for each shard whose series this replica exports.",
            {"shard": str(shard)},
            1,
        )
    yield Gauge(
        "last_refresh_timestamp_seconds",
        "The scoring loop's last pass, busy or idle.",
        {},
        vitals.refreshed_at,
    )
    yield Gauge("refresh_duration_seconds", "How long the last refresh took.", {}, vitals.refresh_seconds)
    yield Gauge("broker_reachable", "1 if Kafka answers.", {}, vitals.broker_reachable)
    yield Gauge(
        "disk_writable",
        "0 from a failed write to the data folder until one succeeds.",
        {},
        vitals.disk_writable,
    )
    yield Gauge("journal_lag_batches", "Journal batches not yet applied.", {}, vitals.journal_lag)
    for topic, lag in vitals.source_lag.items():
        yield Gauge(
            "consumer_lag_records", "Unread records in this replica's partitions.", {"topic": topic}, lag
        )
    if ledger:
        behind = time.time() - ledger.behind_since if ledger.behind_since else 0
        yield Gauge("ledger_behind_seconds", "Age of the oldest change not yet in the ledger.", {}, behind)


def worker_counters(vitals: Vitals) -> Iterator[Metric]:
    events = CounterMetricFamily("scorer_events", "Valid events taken in, repeats included.", labels=["kind"])
    rejected = CounterMetricFamily("scorer_rejected_events", "Records rejected.", labels=["kind", "reason"])
    lost = CounterMetricFamily(
        "scorer_source_records_lost", "Records that left a topic unread.", labels=["topic"]
    )
    deletes = CounterMetricFamily(
        "scorer_ignored_deletes", "Database deletes, which change no score.", labels=["kind"]
    )
    for kind in fields.KINDS:
        deletes.add_metric([kind], vitals.deletes[kind])
        events.add_metric([kind], vitals.accepted[kind])
        for reason in fields.REASONS:
            rejected.add_metric([kind, reason], vitals.rejected[kind, reason])
    for topic, count in vitals.records_lost.items():
        lost.add_metric([topic], count)
    yield from (events, rejected, deletes, lost)
    if vitals.disk_writable is not None:
        yield CounterMetricFamily(
            "scorer_write_failures", "Failed writes to the data folder.", vitals.write_failures
        )
