"""Getting actions to every shard, and knowing when every replica shows them."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import Iterable

from scorer.errors import UnavailableError
from scorer.scoring.settlement.actions import Action
from scorer.service.server.cluster import Cluster
from scorer.streams.backend import Backend
from scorer.streams.batches import decode_actions, encode_actions, encode_marker
from scorer.streams.writes import Writes, for_every_shard

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 20
_LOOKS_PER_MARKER, _LOOK_SECONDS = 80, 0.05
_COMPARE_SECONDS = 5


class Spread:
    def __init__(self, backend: Backend, cluster: Cluster, shard_count: int) -> None:
        self._backend, self._cluster, self._shard_count = backend, cluster, shard_count

    async def store(self, actions: Iterable[Action]) -> None:
        batches = await asyncio.to_thread(list, encode_actions(actions))
        await self._backend.append(Writes(for_every_shard(batches, self._shard_count)))

    async def is_applied(self) -> bool:
        """Wait until every replica answers with all that the journal holds now. Tell whether that came in time."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                # A marker is lost if its shard is handed over in a snapshot.
                while not await self._marker_arrives():
                    pass
                return True
        return False

    async def run(self) -> None:
        """Complete any action that reached only some shards, because the replica that took it died."""
        lacking_before = set[str]()
        while True:
            await asyncio.sleep(_COMPARE_SECONDS)
            if not self._cluster.peers():
                continue
            with contextlib.suppress(UnavailableError):
                held = [set(answer.content.header["ids"]) for answer in await self._cluster.ask("action_ids")]
                lacking = set.union(*held) - set.intersection(*held)
                if stranded := lacking & lacking_before:  # One that is lacking once may be on its way.
                    await self._complete(stranded)
                lacking_before = lacking - stranded

    async def _marker_arrives(self) -> bool:
        prefix = secrets.token_hex(8)
        markers = [(shard, encode_marker(f"{prefix}{shard}")) for shard in range(self._shard_count)]
        await self._backend.append(Writes(markers))
        for _ in range(_LOOKS_PER_MARKER):
            with contextlib.suppress(UnavailableError):  # A handover ends by itself.
                answers = await self._cluster.ask("markers", prefix)
                if all(
                    f"{prefix}{shard}" in answer.content.header["seen"]
                    for answer in answers
                    for shard in answer.shards
                ):
                    return True
            await asyncio.sleep(_LOOK_SECONDS)
        return False

    async def _complete(self, ids: set[str]) -> None:
        answers = await self._cluster.ask("whole_actions")
        held = {action.id: action for answer in answers for action in decode_actions(answer.content)}
        await self.store(action for action in held.values() if action.id in ids)
        log.info("Gave every shard the actions that only some had.", extra={"ids": sorted(ids)})
