"""Streaming all that a deployment holds, as JSON Lines that `send` and `audit` read."""

import io
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

import aiohttp
import polars as pl
from aiohttp import web

from scorer.errors import UnavailableError
from scorer.scoring.arrays import Array, order_by
from scorer.scoring.events.fields import RECEIPT, Kind
from scorer.scoring.events.schema import PLACE, as_records, time_text
from scorer.scoring.settlement.store import Store
from scorer.service.server.cluster import Cluster
from scorer.service.server.settings import EVENT_COUNT_HEADER
from scorer.streams.engine import Engine
from scorer.streams.holdings import LEAD_SHARD, Holdings

_ROWS_PER_CHUNK = 16_384
_SHARDS_HEADER = "Scorer-Shards"


class _Share(NamedTuple):
    shards: list[int]
    events: int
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
        return await _stream(request, shares)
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
        EVENT_COUNT_HEADER: str(sum(share.events for share in shares)),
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
    # A store's rows keep their numbers, so the export can go on through new events and handovers.
    held = await engine.read(lambda holdings: [_in_order(holdings, kind) for kind in kinds])

    async def chunks() -> AsyncIterator[bytes]:
        for kind, (store, order) in zip(kinds, held, strict=True):
            for start in range(0, len(order), _ROWS_PER_CHUNK):
                yield await engine.read(partial(_lines, kind, store, order[start : start + _ROWS_PER_CHUNK]))

    return _Share(shards, sum(len(order) for _, order in held), chunks())


def _in_order(holdings: Holdings, kind: Kind) -> tuple[Store, Array]:
    store = holdings.book.settlement.store(kind)
    return store, order_by(*(store[name] for name in PLACE))


def _lines(kind: Kind, store: Store, rows: Array, _: Holdings) -> bytes:
    events = store.frame(rows)
    records = as_records(kind, events).hstack(events.select(time_text(pl.col("received_at")).alias(RECEIPT)))
    filled = [column.name for column in records.iter_columns() if column.null_count() < records.height]
    lines = io.BytesIO()
    records.select(pl.lit(kind).alias("kind"), *filled).write_ndjson(lines)
    return lines.getvalue()
