"""A route for each action, and the list of those taken."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial
from typing import TypedDict

import msgspec
import polars as pl
from aiohttp import web

from scorer.errors import ScorerError, UnavailableError
from scorer.scoring.settlement.actions import Action, Alias, Undo
from scorer.service.export_lines import portable
from scorer.service.server.actions import bodies as requests
from scorer.service.server.actions.listing import iso_time
from scorer.service.server.actions.spread import Spread
from scorer.service.server.cluster import Answer, Cluster
from scorer.service.server.routes import BODY, NotFoundError, Route, json_reply
from scorer.streams.backend import Backend
from scorer.streams.engine import Engine
from scorer.streams.rejects import Replay, encode_replay
from scorer.streams.replay import replay
from scorer.streams.writes import Writes

log = logging.getLogger(__name__)


class Taken(TypedDict):
    """`id` is null if nothing was stored."""

    id: str | None
    dry_run: bool


class Covered(TypedDict):
    events: int
    predictions: int
    results: int


class Retracted(Taken, Covered):
    """The counts leave out what an earlier retraction still covers."""


class Undone(Taken, Covered):
    retraction: str


class Aliased(Taken):
    aliases: int
    joined: int  # Those with events under both of their ids.


class WasReset(Taken):
    model: str
    since: str


class Replayed(Taken):
    passed: int
    rejected: int


class Restored(TypedDict):
    accepted: int
    dry_run: bool


class Actions:
    """A reply of 200 means that the action is durable, and that every replica shows it; 202, only the first."""

    def __init__(self, engine: Engine, backend: Backend, cluster: Cluster) -> None:
        self._backend, self._cluster, self._shard_count = backend, cluster, engine.shard_count
        self._spread = Spread(backend, cluster, engine.shard_count)

    def routes(self) -> list[Route]:
        plain = partial(Route, need="write", query=("dry_run",))
        with_reason = partial(Route, need="write", query=("dry_run", "reason"))
        return [
            plain(
                "POST",
                "/v1/retractions",
                self._retract,
                summary="Take back the matching events that have been received so far.",
                reply=Retracted,
                body=requests.RetractionRequest,
            ),
            with_reason(
                "DELETE",
                "/v1/retractions/{id}",
                self._undo,
                summary="Let a retraction's events count again.",
                reply=Undone,
            ),
            with_reason(
                "POST",
                "/v1/aliases",
                self._alias,
                summary="Say that two ids are one match. The body is one row, an array, or JSON Lines.",
                reply=Aliased,
                body=list[requests.AliasRow],
            ),
            plain(
                "POST",
                "/v1/models/{name}/reset",
                self._reset,
                summary="Start a model's alarms afresh. The body may be empty.",
                reply=WasReset,
                body=requests.ResetRequest,
            ),
            with_reason(
                "POST",
                "/v1/replay",
                self._replay,
                summary="Pass the dead letters through this worker's maps, at their original places.",
                reply=Replayed,
            ),
            plain(
                "POST",
                "/v1/actions",
                self._restore,
                summary="Restore the action lines of an export.",
                reply=Restored,
                body="application/x-ndjson",
            ),
        ]

    async def run(self) -> None:
        await self._spread.run()

    async def _retract(self, request: web.Request) -> web.Response:
        source_ends = await self._backend.source_ends()
        retraction = requests.read_retraction(request[BODY], self._backend.arrivals.mark(), source_ends)
        await self._catch_up()
        if retraction.model is not None:
            await self._require_model(retraction.model)
        subject = msgspec.json.encode(portable(msgspec.structs.replace(retraction, reason=None)))
        covered = _added_up(await self._cluster.ask("covered", subject.decode()))
        return await self._take(request, [retraction], Retracted(**_taken(request, retraction.id), **covered))

    async def _undo(self, request: web.Request) -> web.Response:
        retraction = request.match_info["id"]
        undo = Undo(
            id=f"undo-{retraction}",  # So that undoing twice is one action.
            at=self._backend.arrivals.mark(),
            reason=requests.checked_reason(request.query.get("reason")),
            retraction=retraction,
        )
        await self._catch_up()
        answers = await self._cluster.ask("released", retraction)
        if not any(answer.content.header["counts"] for answer in answers):
            raise NotFoundError("No retraction has this id. /v1/actions lists them all.")
        reply = Undone(**_taken(request, undo.id), retraction=retraction, **_added_up(answers))
        return await self._take(request, [undo], reply)

    async def _alias(self, request: web.Request) -> web.Response:
        reason = requests.checked_reason(request.query.get("reason"))
        at = self._backend.arrivals.mark()
        parts = await asyncio.to_thread(requests.read_aliases, request[BODY], at, reason)
        await self._catch_up()
        joined = await asyncio.to_thread(_count_joined, parts, await self._cluster.ask("ids_as_sent"))
        count = sum(len(part.same_as) for part in parts)
        return await self._take(
            request, parts, Aliased(**_taken(request, parts[0].id), aliases=count, joined=joined)
        )

    async def _reset(self, request: web.Request) -> web.Response:
        reset = requests.read_reset(request[BODY], self._backend.arrivals.mark(), request.match_info["name"])
        await self._catch_up()
        await self._require_model(reset.model)
        since = iso_time(reset.at if reset.since is None else reset.since)
        return await self._take(
            request, [reset], WasReset(**_taken(request, reset.id), model=reset.model, since=since)
        )

    async def _replay(self, request: web.Request) -> web.Response:
        reason, dry_run = requests.checked_reason(request.query.get("reason")), _is_dry_run(request)
        await self._catch_up()
        mended = set((await self._cluster.ask("mended"))[0].content.frames["mended"]["digest"])
        passed, rejected = await replay(self._backend, self._shard_count, mended, dry_run)
        reply = Replayed(id=None, dry_run=dry_run, passed=passed, rejected=rejected)
        if dry_run or not passed:
            return json_reply(reply)
        record = Replay(requests.new_id(), self._backend.arrivals.mark(), passed, reason)
        await self._backend.append(Writes(counts=[encode_replay(record)]))
        reply["id"] = record.id
        return await self._when_visible(request, reply)

    async def _restore(self, request: web.Request) -> web.Response:
        actions = await asyncio.to_thread(
            requests.read_exported, request[BODY], self._backend.arrivals.mark()
        )
        return await self._take(
            request, actions, Restored(accepted=len(actions), dry_run=_is_dry_run(request))
        )

    async def _catch_up(self) -> None:
        """An event that has been acknowledged may still be on its way from the journal to its replica."""
        if not await self._spread.is_applied():
            raise UnavailableError(
                "The replicas are behind, or handing over. Nothing was done; try again shortly."
            )

    async def _require_model(self, name: str) -> None:
        if not any(answer.content.header["found"] for answer in await self._cluster.ask("has_model", name)):
            raise NotFoundError("No prediction names this model. /v1/report lists them all.")

    async def _take(
        self, request: web.Request, actions: Sequence[Action], reply: Taken | Restored
    ) -> web.Response:
        if reply["dry_run"]:
            return json_reply(reply)
        await self._spread.store(actions)
        return await self._when_visible(request, reply)

    async def _when_visible(self, request: web.Request, reply: Taken | Restored) -> web.Response:
        log.info(
            "An action was taken.", extra={"request": f"{request.method} {request.path}", "reply": reply}
        )
        try:
            visible = await self._spread.is_applied()
        except UnavailableError:  # A 503 would have the operator take the action twice.
            visible = False
        return json_reply(reply, 200 if visible else 202)


def _is_dry_run(request: web.Request) -> bool:
    flag = request.query.get("dry_run", "false")
    if flag.lower() not in ("true", "1", "", "false", "0"):
        raise ScorerError(f"dry_run is {flag!r:.60}; expected true or false. Nothing was done.")
    return flag.lower() in ("true", "1", "")


def _taken(request: web.Request, action_id: str) -> Taken:
    dry_run = _is_dry_run(request)
    return Taken(id=None if dry_run else action_id, dry_run=dry_run)


def _added_up(answers: list[Answer]) -> Covered:
    """Each prediction is on one replica, and each result on all."""
    counts = [answer.content.header["counts"] for answer in answers if answer.content.header["counts"]]
    predictions, results = sum(each["prediction"] for each in counts), counts[0]["result"]
    return Covered(events=predictions + results, predictions=predictions, results=results)


def _count_joined(parts: list[Alias], answers: list[Answer]) -> int:
    known = pl.concat(answer.content.frames["ids"] for answer in answers)["match_id"].implode()
    pairs = pl.DataFrame(
        [pair for part in parts for pair in part.same_as.items()], ["id", "other"], orient="row"
    )
    return pairs.filter(pl.all_horizontal(pl.all().is_in(known)), pl.col("id") != pl.col("other")).height
