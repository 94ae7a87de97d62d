"""Streaming all that a deployment holds, as JSON Lines that `send` and `audit` read."""

import io
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

import aiohttp
import polars as pl
from aiohttp import web

from scorer.errors import UnavailableError
from scorer.scoring.events.fields import Kind
from scorer.scoring.settlement.actions import Action
from scorer.scoring.settlement.deliveries import Deliveries
from scorer.service.export_lines import action_line, event_records
from scorer.service.server.cluster import Cluster
from scorer.service.server.settings import EVENT_COUNT_HEADER
from scorer.streams.engine import Engine
from scorer.streams.holdings import LEAD_SHARD, Holdings

_ROWS_PER_CHUNK = 16_384
_SHARDS_HEADER = "Scorer-Shards"


class _Share(NamedTuple):
    shards: list[int]
    lines: int
    chunks: AsyncIterator[bytes]


async def export_own(engine: Engine, cluster: Cluster, request: web.Request) -> web.StreamResponse:
    return await _stream(request, [await _own_share(engine, cluster)])


async def export_all(engine: Engine, cluster: Cluster, request: web.Request) -> web.StreamResponse:
    """Events that compete share a replica, so each replica's own order is all the order that matters."""
    shares, replies = [await _own_share(engine, cluster)], []
    try:
        for url in cluster.peers():
            replies.append(reply := await cluster.open_export(url))
            shards = [int(shard) for shard in reply.headers[_SHARDS_HEADER].split()]
            shares.append(_Share(shards, int(reply.headers[EVENT_COUNT_HEADER]), reply.content.iter_any()))
        cluster.require_whole([share.shards for share in shares])
        return await _stream(request, sorted(shares, key=lambda share: share.shards))
    except aiohttp.ClientError as error:
        raise UnavailableError(
            f"A replica did not give its share of the export: {error}. Try again."
        ) from error
    finally:
        for reply in replies:
            reply.close()


async def _stream(request: web.Request, shares: list[_Share]) -> web.StreamResponse:
    headers = {
        "Content-Type": "application/x-ndjson",
        _SHARDS_HEADER: " ".join(str(shard) for share in shares for shard in share.shards),
        EVENT_COUNT_HEADER: str(sum(share.lines for share in shares)),
    }
    response = web.StreamResponse(headers=headers)
    await response.prepare(request)
    try:
        for share in shares:
            async for chunk in share.chunks:
                await response.write(chunk)
    except BaseException:
        # A stream that ended cleanly would pass for a whole export.
        if request.transport:
            request.transport.abort()
        raise
    return response


async def _own_share(engine: Engine, cluster: Cluster) -> _Share:
    shards = cluster.serving()
    kinds: list[Kind] = ["prediction", "result"] if LEAD_SHARD in shards else ["prediction"]

    def look(holdings: Holdings) -> tuple[list[Action], list[Deliveries]]:
        settlement = holdings.book.settlement
        actions = list(settlement.actions.values()) if LEAD_SHARD in shards else []
        return actions, [settlement.exported(kind) for kind in kinds]

    # A store's rows keep their numbers, so the export can go on through new events and handovers.
    actions, held = await engine.read(look)

    async def chunks() -> AsyncIterator[bytes]:
        for action in sorted(actions, key=lambda action: (action.at, action.id)):
            yield action_line(action)
        for kind, events in zip(kinds, held, strict=True):
            for start in range(0, events.size, _ROWS_PER_CHUNK):
                yield await engine.read(partial(_lines, kind, events, start))

    return _Share(shards, len(actions) + sum(events.size for events in held), chunks())


def _lines(kind: Kind, events: Deliveries, start: int, _: Holdings) -> bytes:
    records = event_records(kind, events.frame(start, start + _ROWS_PER_CHUNK))
    lines = io.BytesIO()
    records.select(pl.lit(kind).alias("kind"), pl.all()).write_ndjson(lines)
    return lines.getvalue()
