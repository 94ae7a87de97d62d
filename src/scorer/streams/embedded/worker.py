"""The embedded worker: one shard, behind a journal on local disk."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from scorer.errors import UnavailableError
from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked
from scorer.streams import batches
from scorer.streams.arrivals import HTTP_SOURCE, Arrivals
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.embedded.local_store import LocalStore
from scorer.streams.engine import Engine
from scorer.streams.holdings import LEAD_SHARD
from scorer.streams.writes import Writes, writes_of

log = logging.getLogger(__name__)

_MOST_WEIGHT_APPLYING = 64 * 2**20


class EmbeddedWorker:
    mode = "embedded"

    def __init__(self, store: LocalStore, engine: Engine, decoder: Decoder) -> None:
        self._store, self._engine, self._vitals = store, engine, engine.vitals
        self.decoder = decoder
        self.arrivals = Arrivals(0, *self._store.arrivals())
        self._origin = f"data folder {store.identity()}"
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "store")  # Readers can fill the default pool.
        self._applying = deque[tuple[int, asyncio.Future[None]]]()  # With the weight of each batch.
        self._applying_weight = 0
        self._snapshot_weight = self._tail_weight = 0
        self._vitals.disk_writable = True

    def peers(self) -> list[str]:
        return []

    async def origin(self) -> str:
        return self._origin

    async def submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        self._require_ready()
        await self.decoder.learn(values)
        # What reaches the disk must reach the book too, even if the caller stops waiting.
        return await asyncio.shield(self._submit(kind, values))

    async def append(self, writes: Writes) -> None:
        self._require_ready()
        await asyncio.shield(self._append(writes))

    async def source_ends(self) -> dict[Kind, list[int]]:
        return {}

    async def dead_letters(self) -> AsyncGenerator[DeadLetter]:
        self._require_ready()
        position, end = 0, self.arrivals.next_offset
        while True:
            async with self._turn:
                letters = await self._on_thread(self._store.dead_letters, position)
            if not letters:
                return
            for letter in letters.values():
                if letter.offset >= end:
                    return
                yield letter
            position = max(letters)

    async def run(self) -> None:
        await self._recover()
        self._engine.serve(frozenset({LEAD_SHARD}))
        self._vitals.ready = True
        while True:
            await asyncio.sleep(1)
            async with self._turn:
                await self._await_applying()
            if not self._vitals.disk_writable:
                await self._probe()
            elif batches.snapshot_is_due(self._tail_weight, self._snapshot_weight):
                await self._compact()

    async def close(self) -> None:
        async with self._turn:
            self._store.close()

    def _require_ready(self) -> None:
        if not self._vitals.ready:
            raise UnavailableError("The worker is starting. Try again shortly.")

    def _on_thread[*Args, T](self, work: Callable[[*Args], T], *args: *Args) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work, *args)

    async def _recover(self) -> None:
        for in_snapshot, batch in self._store.batches():
            self._snapshot_weight += len(batch) if in_snapshot else 0
            self._tail_weight += 0 if in_snapshot else batches.weight(batch)
            await self._engine.apply(batch)

    async def _submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        def check_and_store() -> tuple[Checked, list[bytes]]:
            checked = self.decoder.check(kind, values, places, self.arrivals.latest_ms)
            return checked, self._store_writes(writes_of(kind, HTTP_SOURCE, checked, shard_count=1))

        async with self._turn:
            places = self.arrivals.place(len(values))
            checked, stored = await self._on_thread(check_and_store)
            await self._apply(stored)
        self._vitals.count(kind, checked)
        return checked

    async def _append(self, writes: Writes) -> None:
        async with self._turn:
            await self._apply(await self._on_thread(self._store_writes, writes))

    def _store_writes(self, writes: Writes) -> list[bytes]:
        stored = [*(batch for _, batch in writes.batches), *writes.counts]
        try:
            self._store.append(
                stored, writes.dead_letters, (self.arrivals.next_offset, self.arrivals.latest_ms)
            )
        except UnavailableError as error:
            self._vitals.write_failures += 1
            if self._vitals.disk_writable:
                log.error(f"Writes are being refused. {error}")
            self._vitals.disk_writable = False
            raise
        return stored

    async def _apply(self, stored: list[bytes]) -> None:
        """The reply waits for the disk alone. A later read is queued behind this work, and so sees it."""
        for batch in stored:
            self._applying.append((batches.weight(batch), self._engine.apply(batch)))
            self._applying_weight += batches.weight(batch)
            self._tail_weight += batches.weight(batch)
        await self._await_applying()

    async def _await_applying(self) -> None:
        """Wait only if too much is queued. A batch that failed stays, and stops the worker: a restart mends it."""
        while self._applying and (
            self._applying[0][1].done() or self._applying_weight > _MOST_WEIGHT_APPLYING
        ):
            await self._applying[0][1]
            self._applying_weight -= self._applying.popleft()[0]

    async def _probe(self) -> None:
        """A producer that has given up would otherwise leave the alert on for ever."""
        async with self._turn:
            with contextlib.suppress(UnavailableError):
                await self._on_thread(self._store.probe)
                self._vitals.disk_writable = True
                log.info("The disk takes writes again.")

    async def _compact(self) -> None:
        """Replace the journal with the distinct events, so that repeats take no room."""
        async with self._turn:
            position, replaced_weight = await self._on_thread(self._store.position), self._tail_weight
            queued = self._engine.read(lambda holdings: holdings.snapshot(LEAD_SHARD))
        snapshot = await queued  # Writes go on meanwhile.
        async with self._turn:
            try:
                await self._on_thread(self._store.replace, snapshot, position)
            except UnavailableError as error:
                log.warning(f"The journal was not compacted. {error}")
            self._snapshot_weight = sum(map(len, snapshot))
            self._tail_weight -= replaced_weight
