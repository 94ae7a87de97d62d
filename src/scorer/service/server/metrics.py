"""The /metrics page: what an operator needs, read at each scrape, and the scores, rebuilt only when they change."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from scorer.errors import UnavailableError
from scorer.scoring.alarms import floor
from scorer.scoring.alarms.feed_health import FeedHealth
from scorer.scoring.documents.report import live_pool
from scorer.scoring.events import fields
from scorer.scoring.scorecards import Scorecards
from scorer.scoring.settlement.settle import COUNTS
from scorer.service.server.cluster import RELEASE, Cluster
from scorer.service.server.memo import Memo
from scorer.service.server.series import model_series, pooled_series
from scorer.streams.engine import Engine
from scorer.streams.holdings import LEAD_SHARD, Holdings
from scorer.streams.vitals import now_ms
lazy from scorer.service.ledger import LedgerStatus

log = logging.getLogger(__name__)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_PATIENCE_SECONDS = 3  # How long a scrape waits for new scores before it takes the last ones.
_FEED_HEALTH_SECONDS = 15


class _Gauge(NamedTuple):
    name: str
    help: str
    labels: Mapping[str, str]
    value: float | None


class _Families(Collector):
    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families


class Metrics:
    def __init__(self, engine: Engine, cluster: Cluster, mode: str, max_models: int) -> None:
        self.ledger: LedgerStatus | None = None
        self._engine, self._cluster, self._max_models = engine, cluster, max_models
        self._build = {"version": RELEASE, "mode": mode}
        self._process = CollectorRegistry()
        ProcessCollector(registry=self._process)
        self._feed_health = FeedHealth()
        self._texts: Memo[bytes] = Memo()
        self._pieces: dict[str, bytes] = {}
        self._pieces_shards: frozenset[int] | None = None
        self._update: asyncio.Task[None] | None = None

    async def render(self) -> list[bytes]:
        if not self._update or self._update.done():
            self._update = asyncio.create_task(self._update_or_withdraw())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(self._update), _PATIENCE_SECONDS)
        shards = self._pieces_shards if self._pieces_shards == self._engine.serving else None
        operating = _text([*self._operating_gauges(shards or frozenset())], self._counters())
        return [operating, generate_latest(self._process), *(self._pieces.values() if shards else ())]

    async def _update_or_withdraw(self) -> None:
        """Old scores would pass for current ones. With none, the shards count as unserved, which raises an alert."""
        try:
            await self._update_pieces()
        except Exception:
            log.exception("The scores could not be exported.")
            self._pieces_shards = None

    async def _update_pieces(self) -> None:
        engine = self._engine
        await engine.fresh()
        shards, scorecards = engine.serving, engine.scorecards
        if not shards or not scorecards:
            self._pieces_shards, self._feed_health = None, FeedHealth()  # It would keep the old book alive.
            return
        period = scorecards, time.monotonic() // _FEED_HEALTH_SECONDS
        pieces = {
            "held": await self._texts.get("held", period, lambda: engine.read(self._held_text)),
            "models": await self._texts.get(
                "models", scorecards, lambda: asyncio.to_thread(self._model_text, scorecards)
            ),
        }
        self._pieces = (self._pieces if shards == self._pieces_shards else {}) | pieces
        self._pieces_shards = shards
        if LEAD_SHARD in shards:
            self._pieces["pool"] = await self._pooled_text()

    async def _pooled_text(self) -> bytes:
        try:
            answers = await self._cluster.ask("pool")
        except UnavailableError:
            return b""
        parts, stamps = [answer.content for answer in answers], [answer.stamp for answer in answers]
        return await self._texts.get(
            "pool",
            stamps,
            lambda: asyncio.to_thread(lambda: pooled_series(live_pool(parts, self._engine.rules))),
        )

    def _model_text(self, scorecards: Scorecards) -> bytes:
        active = scorecards.active
        unseen = {
            "draw_floor": scorecards.draw_floor.state == floor.TOO_FEW,
            "drift": np.isnan(scorecards.drift.evidence),
        }
        gauges = [
            _Gauge("models", "Models, by whether they still predict.", {"state": "active"}, active.sum()),
            _Gauge("models", "", {"state": "retired"}, (~active).sum()),
            _Gauge(
                "unexported_models", "Models beyond --max-models.", {}, max(len(active) - self._max_models, 0)
            ),
            *(
                _Gauge(
                    "alarm_unseen_models",
                    "Active models that an alarm cannot judge.",
                    {"alarm": alarm},
                    int((active & blind).sum()),
                )
                for alarm, blind in unseen.items()
            ),
        ]
        return _text(gauges) + model_series(scorecards, self._max_models)

    def _held_text(self, holdings: Holdings) -> bytes:
        settlement = holdings.book.settlement
        counts = dict(zip(COUNTS, settlement.counts.tolist(), strict=True))
        held = len(settlement.predictions)
        gauges = [
            *(
                _Gauge("predictions", "Valid predictions by state.", {"state": state}, counts[state])
                for state in fields.STATES
            ),
            _Gauge(
                "join_coverage_ratio",
                "Share of predictions whose match has a result event.",
                {},
                counts["joined"] / held if held else None,
            ),
            *(
                _Gauge(
                    "last_event_timestamp_seconds",
                    "When the newest event was received.",
                    {"kind": kind},
                    store.last_received / 1000,
                )
                for kind in fields.KINDS
                if len(store := settlement.store(kind))
            ),
            *(
                _Gauge(each.name, each.help, each.labels, each.value)
                for each in self._feed_health.read(holdings.book, now_ms())
            ),
        ]
        return _text(gauges)

    def _operating_gauges(self, shards: frozenset[int]) -> Iterator[_Gauge]:
        vitals = self._engine.vitals
        yield _Gauge("build_info", "The release and the kind of worker.", self._build, 1)
        yield _Gauge("shards", "Shards in the deployment.", {}, self._engine.shard_count)
        for shard in sorted(shards):
            yield _Gauge(
                "shard_serving",
                "1 for each shard whose series this replica exports.",
                {"shard": str(shard)},
                1,
            )
        yield _Gauge(
            "last_refresh_timestamp_seconds",
            "The scoring loop's last pass, busy or idle.",
            {},
            vitals.refreshed_at,
        )
        yield _Gauge(
            "refresh_duration_seconds", "How long the last refresh took.", {}, vitals.refresh_seconds
        )
        yield _Gauge("broker_reachable", "1 if Kafka answers.", {}, vitals.broker_reachable)
        yield _Gauge("journal_lag_batches", "Journal batches not yet applied.", {}, vitals.journal_lag)
        for topic, lag in vitals.source_lag.items():
            yield _Gauge(
                "consumer_lag_records", "Unread records in this replica's partitions.", {"topic": topic}, lag
            )
        if self.ledger:
            behind = time.time() - self.ledger.behind_since if self.ledger.behind_since else 0
            yield _Gauge(
                "ledger_behind_seconds", "Age of the oldest change not yet in the ledger.", {}, behind
            )

    def _counters(self) -> Iterator[Metric]:
        vitals = self._engine.vitals
        events = CounterMetricFamily(
            "scorer_events", "Valid events taken in, repeats included.", labels=["kind"]
        )
        rejected = CounterMetricFamily(
            "scorer_rejected_events", "Records rejected.", labels=["kind", "reason"]
        )
        lost = CounterMetricFamily(
            "scorer_source_records_lost", "Records that left a topic unread.", labels=["topic"]
        )
        for kind in fields.KINDS:
            events.add_metric([kind], vitals.accepted[kind])
            for reason in fields.REASONS:
                rejected.add_metric([kind, reason], vitals.rejected[kind, reason])
        for topic, count in vitals.records_lost.items():
            lost.add_metric([topic], count)
        yield from (events, rejected, lost)


def _text(gauges: Iterable[_Gauge], others: Iterable[Metric] = ()) -> bytes:
    families: dict[str, Metric] = {}
    for name, help, labels, value in gauges:
        if value is not None:
            family = families.setdefault(name, GaugeMetricFamily(f"scorer_{name}", help))
            family.add_sample(family.name, dict(labels), float(value))
    return generate_latest(_Families([*families.values(), *others]))
