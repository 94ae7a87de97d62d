"""A scrape: the worker's health, read each time, and the scores, rebuilt only when they change.

Until a new deployment has caught up, whatever an alert on models or feeds reads is left out. A zero would be
an all-clear, and a one could be a fault that was mended years ago.
"""

import asyncio
import contextlib
import logging
import time
from functools import partial

import numpy as np
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

from scorer.clock import now_ms
from scorer.errors import UnavailableError
from scorer.scoring.alarms import floor
from scorer.scoring.alarms.feed_health import FeedHealth
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents.report import live_pool, live_warnings
from scorer.scoring.events import fields
from scorer.scoring.scorecards import Scorecards
from scorer.scoring.settlement.settle import COUNTS
from scorer.service.server.cluster import Cluster
from scorer.service.server.memo import Memo
from scorer.service.server.metrics.alarms import alarm_series, pooled_alarm_series, warning_series
from scorer.service.server.metrics.exposition import Gauge, write_gauges
from scorer.service.server.metrics.scores import busiest_models, pooled_score_series, score_series
from scorer.service.server.metrics.worker import worker_counters, worker_gauges
from scorer.service.server.questions import Subject
from scorer.streams.engine import Engine
from scorer.streams.holdings import LEAD_SHARD, Holdings
lazy from scorer.service.ledger import LedgerStatus

log = logging.getLogger(__name__)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_PATIENCE_SECONDS = 3  # How long a scrape waits for new scores before it takes the last ones.
_FEED_HEALTH_SECONDS = 15


class Metrics:
    def __init__(self, engine: Engine, cluster: Cluster, mode: str, max_models: int) -> None:
        self.ledger: LedgerStatus | None = None
        self._engine, self._cluster, self._max_models = engine, cluster, max_models
        self._mode = mode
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
        gauges = worker_gauges(self._engine, self._mode, shards or frozenset(), self.ledger)
        operating = write_gauges(gauges, worker_counters(self._engine.vitals))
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
        caught_up = engine.vitals.caught_up  # Read first, so that the scorecards are no older than it.
        await engine.fresh()
        shards, scorecards = engine.serving, engine.scorecards
        if not shards or not scorecards:
            self._pieces_shards, self._feed_health = None, FeedHealth()  # It would keep the old book alive.
            return
        period = scorecards, caught_up, time.monotonic() // _FEED_HEALTH_SECONDS
        pieces = {
            "held": await self._texts.get(
                "held", period, lambda: engine.read(partial(self._held_text, caught_up))
            ),
            "models": await self._texts.get(
                "models",
                (scorecards, caught_up),
                lambda: asyncio.to_thread(self._model_text, scorecards, caught_up),
            ),
        }
        self._pieces = (self._pieces if shards == self._pieces_shards else {}) | pieces
        self._pieces_shards = shards
        if LEAD_SHARD in shards:
            self._pieces["pool"] = await self._pooled_text()

    async def _pooled_text(self) -> bytes:
        try:
            answers = await self._cluster.ask("pool", Subject(alone=self._cluster.is_alone()).encode())
        except UnavailableError:
            return b""
        parts, stamps = [answer.content for answer in answers], [answer.stamp for answer in answers]
        caught_up = all(answer.caught_up for answer in answers)
        return await self._texts.get(
            "pool", stamps, lambda: asyncio.to_thread(self._merged_text, parts, caught_up)
        )

    def _merged_text(self, parts: list[Bundle], caught_up: bool) -> bytes:
        """Early warnings are here, since a version's starts from the one before it, which may be on another shard."""
        pool = live_pool(parts, self._engine.rules)
        text = pooled_score_series(pool)
        if caught_up:
            text += pooled_alarm_series(pool) + warning_series(live_warnings(parts), self._max_models)
        return text

    def _model_text(self, scorecards: Scorecards, caught_up: bool) -> bytes:
        active = scorecards.active
        unseen = {
            "draw_floor": scorecards.draw_floor.state == floor.TOO_FEW,
            "drift": np.isnan(scorecards.drift.evidence),
        }
        gauges = [
            Gauge(
                "caught_up",
                "0, with no alarm exported, until a new deployment has read its history.",
                {},
                caught_up,
            ),
            Gauge("models", "Models, by whether they still predict.", {"state": "active"}, active.sum()),
            Gauge("models", "", {"state": "retired"}, (~active).sum()),
            Gauge(
                "unexported_models", "Models beyond --max-models.", {}, max(len(active) - self._max_models, 0)
            ),
            *(
                Gauge(
                    "alarm_unseen_models",
                    "Active models that an alarm cannot judge.",
                    {"alarm": alarm},
                    int((active & blind).sum()),
                )
                for alarm, blind in unseen.items()
            ),
        ]
        busiest = busiest_models(scorecards, self._max_models)
        alarms = alarm_series(scorecards, busiest) if caught_up else b""
        return b"".join([write_gauges(gauges), score_series(scorecards, busiest), alarms])

    def _held_text(self, caught_up: bool, holdings: Holdings) -> bytes:
        settlement = holdings.book.settlement
        counts = dict(zip(COUNTS, settlement.counts.tolist(), strict=True))
        held = len(settlement.predictions) - counts["retracted"]
        feeds = self._feed_health.read(settlement, holdings.book.active(), now_ms()) if caught_up else []
        gauges = [
            *(
                Gauge("predictions", "Valid predictions by state.", {"state": state}, counts[state])
                for state in fields.STATES
            ),
            Gauge(
                "join_coverage_ratio",
                "Share of predictions whose match has a result event.",
                {},
                counts["joined"] / held if held else None,
            ),
            *(
                Gauge(
                    "last_event_timestamp_seconds",
                    "When the newest event was received.",
                    {"kind": kind},
                    store.last_received / 1000,
                )
                for kind in fields.KINDS
                if len(store := settlement.store(kind))
            ),
            *(Gauge(each.name, each.help, each.labels, each.value) for each in feeds),
        ]
        return write_gauges(gauges)
