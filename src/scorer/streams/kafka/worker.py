"""The Kafka worker: its parts, and how they start and stop."""

import asyncio
import secrets
import tempfile
from collections.abc import AsyncGenerator, Sequence
from typing import Any

from faust.types import TP

from scorer.errors import UnavailableError
from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked
from scorer.streams.arrivals import HTTP_SOURCE, Arrivals
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.engine import Engine
from scorer.streams.kafka import published, topics
from scorer.streams.kafka.app import journal_partitions, make_app
from scorer.streams.kafka.broker import Broker
from scorer.streams.kafka.intake import Intake
from scorer.streams.kafka.journal import Journal
from scorer.streams.kafka.opening import mark_catching_up, open_journal
from scorer.streams.kafka.repair import Repair
from scorer.streams.kafka.settings import KafkaSettings
from scorer.streams.kafka.shards import Shards
from scorer.streams.kafka.snapshots import Snapshots
from scorer.streams.writes import Writes


class KafkaWorker:
    mode = "kafka"

    def __init__(self, settings: KafkaSettings, engine: Engine, decoder: Decoder) -> None:
        self._settings, self._engine, self.decoder = settings, engine, decoder
        self._folder = tempfile.TemporaryDirectory(prefix="scorer-")  # Faust wants one, and leaves it empty.
        self._broker = Broker(settings, engine.vitals)
        self._journal = Journal(self._broker, engine.vitals, decoder)
        self._shards = Shards(engine)
        self._app = make_app(settings, self._shards, engine.vitals, self._folder.name)
        tables: Any = self._app.tables
        self._facts, self._scorecards = tables["facts"].data, tables["scorecards"].data
        self._snapshots = Snapshots(self._broker, engine, self._shards, self._facts)
        self._repair = Repair(self._broker, engine, self._shards, self._snapshots)
        # Each process numbers its own HTTP arrivals, under a partition that no other has.
        self.arrivals = Arrivals(partition=2**30 + secrets.randbelow(2**30))
        self._arrivals_in_order = asyncio.Lock()
        self._opened = asyncio.Event()
        self._journal_id: str | None = None
        self._app.on_partitions_assigned.connect(self._on_assigned)  # type: ignore[arg-type]
        self._app.tables["facts"].on_recover(self._on_recovered)

    def peers(self) -> list[str]:
        """Return the addresses of the other replicas that own shards."""
        owners = self._app.router.tables_metadata()
        return sorted(
            url
            for url, tables in owners.items()
            if any(tables.values()) and url != str(self._app.conf.canonical_url)
        )

    async def origin(self) -> str:
        await self._opened.wait()
        cluster = await self._broker.insist(self._broker.admin.describe_cluster)
        journal = f", journal {self._journal_id}" if self._journal_id else ""
        return f"Kafka cluster {cluster['cluster_id']}{journal}"

    async def submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        self._require_ready()
        async with self._arrivals_in_order:
            return await self._journal.write(kind, HTTP_SOURCE, values, self.arrivals.place(len(values)))

    async def append(self, writes: Writes) -> None:
        self._require_ready()
        async with self._arrivals_in_order:
            await self._journal.append(writes)

    async def source_ends(self) -> dict[Kind, list[int]]:
        self._require_ready()
        ends = sorted((await self._broker.source_ends()).items())
        return {
            kind: [end for source, end in ends if source.topic == topic]
            for kind, topic in self._settings.sources.items()
        }

    def dead_letters(self) -> AsyncGenerator[DeadLetter]:
        self._require_ready()
        return self._journal.dead_letters()

    async def run(self) -> None:
        await self._broker.connect()
        await topics.prepare(self._broker)
        self._journal_id = await open_journal(self._broker)
        self._opened.set()
        await asyncio.gather(
            self._run_app(),
            Intake(self._broker, self._journal, self._engine).run(),
            self._repair.run(),
            self._snapshots.run(self._journal_id),
            mark_catching_up(self._broker, self._shards),
            published.publish(self._broker, self._engine, self._scorecards),
            topics.watch(self._broker),
        )

    async def close(self) -> None:
        """Leave both groups, so that the others take over at once."""
        self._folder.cleanup()
        await asyncio.gather(self._broker.close(), self._app.stop(), return_exceptions=True)

    def _require_ready(self) -> None:
        if not self._engine.vitals.ready or not self._engine.vitals.broker_reachable:
            raise UnavailableError("The worker is starting, or cannot reach Kafka. Try again shortly.")

    async def _run_app(self) -> None:
        vitals = self._engine.vitals
        vitals.beat("recovery")
        await self._app.start()
        while not self._app.should_stop and not self._app.crashed:
            if not self._app.rebalancing:
                vitals.beat("recovery")
            await asyncio.sleep(1)
        raise RuntimeError("Faust has stopped.") from self._app.crash_reason

    async def _on_assigned(self, app: object, assigned: set[TP], **_: object) -> None:
        self._repair.before_recovery(journal_partitions(self._settings, assigned))

    async def _on_recovered(self) -> None:
        # Only cards that this process has computed count, so all are written again.
        self._scorecards.update(dict.fromkeys(self._scorecards, b""))
        self._repair.after_recovery(journal_partitions(self._settings, self._app.assignor.assigned_actives()))
