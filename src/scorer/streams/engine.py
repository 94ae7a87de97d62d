"""The scoring thread. All work on the holdings runs there, in the order asked, so the event loop stays free."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from scorer.scoring.rules import Rules
from scorer.scoring.scorecards import Scorecards
from scorer.streams.holdings import Holdings
from scorer.streams.vitals import Vitals

_IDLE_SECONDS = 5.0
_UNWANTED_SECONDS = 1.0  # The least time between refreshes that nobody waits for.
_BACKLOG_SECONDS = 10.0  # The longest that a backlog puts off a quick refresh.
_BACKLOG_PATIENCE = 8  # A slow refresh is put off for this many times its own duration.


class Engine:
    """`serving` is the shards whose events are all in the holdings. While it is None, a shard is half read."""

    def __init__(self, rules: Rules, shard_count: int) -> None:
        self.rules, self.shard_count = rules, shard_count
        self.vitals = Vitals()
        self.serving: frozenset[int] | None = None
        self.scorecards: Scorecards | None = None
        self._backlogs: dict[str, float] = {}
        self._holdings = Holdings(rules, shard_count)
        self._thread = ThreadPoolExecutor(1, "scoring")
        self._changed, self._wanted = asyncio.Event(), asyncio.Event()
        # Each refresh has its own event. `_fresh` is that of the first one to show the latest change.
        self._fresh = self._next_refresh = asyncio.Event()
        self._process = uuid.uuid4().hex
        self._handovers = self._version = self._refreshed_version = 0

    @property
    def backlogged(self) -> bool:
        return max(self._backlogs.values(), default=0) > time.monotonic()

    def expect_more(self, sender: str, seconds: float) -> None:
        """Say that more events are on the way, so that refreshing now would be wasted."""
        self._backlogs[sender] = time.monotonic() + seconds

    @property
    def stamp(self) -> str:
        """An answer may be reused while this stays the same. Under a backlog it moves only with each refresh."""
        return f"{self._process}-{self._handovers}-{self._refreshed_version if self.backlogged else self._version}"

    def read[T](self, work: Callable[[Holdings], T]) -> asyncio.Future[T]:
        def run() -> T:
            self.vitals.beat("scoring")
            return work(self._holdings)

        return asyncio.get_running_loop().run_in_executor(self._thread, run)

    def write(self, work: Callable[[Holdings], None]) -> asyncio.Future[None]:
        """The work is queued before this returns, and is done even if the caller is cancelled."""
        self._version += 1
        self._note_change()
        return asyncio.shield(self.read(work))

    def apply(self, batch: bytes) -> asyncio.Future[None]:
        return self.write(lambda holdings: holdings.apply(batch))

    def serve(self, shards: frozenset[int] | None) -> None:
        if shards != self.serving:
            self.serving, self.scorecards = shards, None
            self._handovers += 1
            self._note_change()

    async def fresh(self) -> None:
        """Wait until the scorecards show all that was applied before now, unless more is on the way."""
        if self.serving and not (self.backlogged and self.scorecards):
            if not self._fresh.is_set():
                self._wanted.set()
            await self._fresh.wait()

    async def run(self) -> None:
        while True:
            await _wait(self._changed, _IDLE_SECONDS)
            if self._changed.is_set():
                await self._refresh()
                # Leave the thread to new events for at least half of the time.
                await asyncio.sleep(self.vitals.refresh_seconds or 0 if self._changed.is_set() else 0)
                await _wait(self._wanted, _UNWANTED_SECONDS)
            else:
                await self.read(lambda holdings: None)  # An idle thread still shows that it is alive.
                self.vitals.refreshed_at = time.time()

    async def _refresh(self) -> None:
        patience = max(_BACKLOG_SECONDS, _BACKLOG_PATIENCE * (self.vitals.refresh_seconds or 0))
        deadline = time.monotonic() + patience
        while self.backlogged and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        self._changed.clear()
        self._wanted.clear()
        refreshed, self._next_refresh = self._next_refresh, asyncio.Event()
        if self.serving:
            handovers, version = self._handovers, self._version
            scorecards, self.vitals.refresh_seconds = await self.read(_timed_refresh)
            if handovers == self._handovers:
                self.scorecards, self._refreshed_version = scorecards, version
        self.vitals.refreshed_at = time.time()
        refreshed.set()

    def _note_change(self) -> None:
        self._changed.set()
        self._fresh = self._next_refresh


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


def _timed_refresh(holdings: Holdings) -> tuple[Scorecards, float]:
    started = time.monotonic()
    return holdings.book.refresh(), time.monotonic() - started
