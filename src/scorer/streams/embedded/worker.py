"""The embedded worker: one shard, behind a journal on local disk."""

import asyncio
import logging
from collections.abc import Mapping, Sequence

from scorer.errors import UnavailableError
from scorer.scoring.events.decode import check_records
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked
from scorer.streams import batches
from scorer.streams.arrivals import HTTP_SOURCE, Arrivals
from scorer.streams.embedded.local_store import LocalStore
from scorer.streams.engine import Engine
from scorer.streams.holdings import LEAD_SHARD
from scorer.streams.rejects import encode_rejects, with_records

log = logging.getLogger(__name__)


class EmbeddedWorker:
    mode = "embedded"

    def __init__(self, store: LocalStore, engine: Engine, field_paths: Mapping[str, str]) -> None:
        self._store, self._engine, self._field_paths = store, engine, field_paths
        self._arrivals = Arrivals(0, *self._store.arrivals())
        self._origin = f"data folder {store.identity()}"
        self._turn = asyncio.Lock()
        self._applied: asyncio.Future[list[None]] = asyncio.gather()
        self._snapshot_weight = self._tail_weight = 0

    def peers(self) -> list[str]:
        return []

    async def origin(self) -> str:
        return self._origin

    async def submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        if not self._engine.vitals.ready:
            raise UnavailableError("The worker is starting. Send the events again shortly.")
        # What reaches the disk must reach the book too, even if the caller stops waiting.
        return await asyncio.shield(self._submit(kind, values))

    async def run(self) -> None:
        for in_snapshot, batch in self._store.batches():
            self._snapshot_weight += len(batch) if in_snapshot else 0
            self._tail_weight += 0 if in_snapshot else batches.weight(batch)
            await self._engine.apply(batch)
        self._engine.serve(frozenset({LEAD_SHARD}))
        self._engine.vitals.ready = True
        while True:
            await asyncio.sleep(1)
            await self._applied  # If the book has missed what the disk holds, only a restart mends it.
            if batches.snapshot_is_due(self._tail_weight, self._snapshot_weight):
                await self._compact()

    async def close(self) -> None:
        async with self._turn:
            self._store.close()

    async def _submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        async with self._turn:
            checked, written = await asyncio.to_thread(self._write, kind, values)
            self._tail_weight += sum(map(batches.weight, written))
            # The reply waits for the disk alone. A later read is queued behind this work, and so sees it.
            await self._applied
            self._applied = asyncio.gather(*map(self._engine.apply, written))
        self._engine.vitals.count(kind, checked)
        return checked

    def _write(self, kind: Kind, values: Sequence[bytes]) -> tuple[Checked, list[bytes]]:
        arrivals = self._arrivals
        places = arrivals.place(len(values))
        checked = events, rejects = check_records(kind, values, places, self._field_paths, arrivals.latest_ms)
        written = [*batches.encode_events(kind, events), *encode_rejects(kind, HTTP_SOURCE, rejects)]
        self._store.append(
            written, kind, with_records(rejects, values, places), (arrivals.next_offset, arrivals.latest_ms)
        )
        return checked, written

    async def _compact(self) -> None:
        """Replace the journal with the distinct events, so that repeats take no room."""
        async with self._turn:
            await self._applied
            snapshot = await self._engine.read(lambda holdings: holdings.snapshot(LEAD_SHARD))
            try:
                await asyncio.to_thread(self._store.replace, snapshot)
            except UnavailableError as error:
                log.warning(f"The journal was not compacted. {error}")
            self._snapshot_weight, self._tail_weight = sum(map(len, snapshot)), 0
