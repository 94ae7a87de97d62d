"""Faust's recovery of the tables, started again whenever it stalls.

Left alone it can hang for good, in two ways. A poll from before a rebalance takes changelog records and drops
them, and recovery waits for them for ever. And a step that times out, as in an outage, is taken for a shutdown.
"""

import asyncio
import logging
from typing import Any

from faust.tables import TableManager
from faust.tables.recovery import Recovery

from scorer.streams.kafka.broker import REQUEST_SECONDS

log = logging.getLogger(__name__)
# Without it, a subclass logs all of Faust's chatter under this module's name, where it is not silenced.
_FAUST_LOG = logging.getLogger("faust.tables")

_FIRST_PATIENCE_SECONDS = 2


class PersistentRecovery(Recovery):
    """A new start keeps what was read. Patience grows each time, so that a slow link gets there too."""

    logger = _FAUST_LOG
    _patience = _FIRST_PATIENCE_SECONDS

    async def on_rebalance(self, *arguments: Any, **options: Any) -> None:
        self._patience = _FIRST_PATIENCE_SECONDS
        await super().on_rebalance(*arguments, **options)

    async def _wait(self, coro: Any, timeout: object = None) -> None:
        watch = asyncio.create_task(self._restart_when_stalled())
        try:
            await super()._wait(coro)
        finally:
            watch.cancel()

    async def _restart_when_stalled(self) -> None:
        offsets = None
        while offsets != dict(self.active_offsets):
            offsets = dict(self.active_offsets)
            await asyncio.sleep(self._patience)
        log.debug("The tables' recovery has stalled, and starts again.")
        # Under the client's own timeout, whose error would stop Faust.
        self._patience = min(2 * self._patience, REQUEST_SECONDS)
        self.signal_recovery_start.set()


class Tables(TableManager):
    logger = _FAUST_LOG

    @property
    def recovery(self) -> Recovery:
        if self._recovery is None:
            self._recovery = PersistentRecovery(self.app, self, beacon=self.beacon, loop=self.loop)
        return self._recovery
