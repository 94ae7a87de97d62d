"""The routes that read scores, events, rejects and actions."""

import asyncio
from functools import partial

from aiohttp import web

from scorer.errors import ScorerError
from scorer.scoring.documents.types import Card
from scorer.scoring.recalibration import Calibration
from scorer.service.findings import JudgedComparison, JudgedReport
from scorer.service.server import packing
from scorer.service.server.access import Access
from scorer.service.server.actions.listing import ListedAction
from scorer.service.server.questions import Subject
from scorer.service.server.routes import NotFoundError, Route, json_reply
from scorer.service.server.views import TracedMatch, Views
from scorer.streams.rejects import ReasonCount, Reject


class Reading:
    def __init__(self, views: Views, access: Access) -> None:
        self._views, self._access = views, access

    def routes(self) -> list[Route]:
        totals, events = partial(Route, "GET", need="totals"), partial(Route, "GET", need="events")
        return [
            totals(
                "/v1/report",
                self._report,
                summary="Every model's card, the pooled one, and the findings.",
                reply=JudgedReport,
                query=("window",),
                repeatable=("model", "competition"),
            ),
            # Before the card's route, whose name could take in the rest of this path.
            totals(
                "/v1/models/{name}/calibration",
                self._calibration,
                summary="The recalibration that fits one model, and whether to apply it.",
                reply=Calibration,
            ),
            totals(
                "/v1/models/{name}",
                self._card,
                summary="One model's card.",
                reply=Card,
                query=("window",),
                repeatable=("competition",),
            ),
            totals(
                "/v1/compare",
                self._compare,
                summary="Whether model a is better than model b.",
                reply=JudgedComparison,
                query=("a", "b", "window"),
                repeatable=("competition",),
            ),
            events(
                "/v1/matches/{id}",
                self._match,
                summary="Each event and reject of a match, and why it has its state.",
                reply=TracedMatch,
            ),
            events(
                "/v1/rejects",
                self._rejects,
                summary="The latest rejects, newest first.",
                reply=list[Reject],
                query=("model",),
                repeatable=("match_id",),
            ),
            events(
                "/v1/rejects/reasons",
                self._reject_reasons,
                summary="The count of rejects for each reason, with examples.",
                reply=list[ReasonCount],
            ),
            events(
                "/v1/actions", self._actions, summary="Every action, newest first.", reply=list[ListedAction]
            ),
        ]

    async def _report(self, request: web.Request) -> web.StreamResponse:
        subject = Subject(
            _window(request), models=_all(request, "model"), competitions=_all(request, "competition")
        )
        pieces = await self._views.packed_report(subject, self._access.allows(request, "events"))
        response = web.StreamResponse(headers={"Content-Type": "application/json", "Vary": "Authorization"})
        response.content_length = packing.unpacked_size(pieces)
        await response.prepare(request)
        if request.method != "HEAD":
            for piece in packing.unpack(pieces):
                await response.write(piece)
                await asyncio.sleep(0)  # A write to a quick reader does not yield by itself.
        return response

    async def _card(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        if card := await self._views.card(name, _window(request), _all(request, "competition")):
            return json_reply(card)
        where = " in that competition" if "competition" in request.query else ""
        raise NotFoundError(f"No prediction names this model{where}. /v1/report lists them all.")

    async def _calibration(self, request: web.Request) -> web.Response:
        if text := await self._views.calibration(request.match_info["name"]):
            return web.Response(text=text, content_type="application/json")
        raise NotFoundError(
            "No prediction by this model has been scored, so there is nothing to fit a repair on."
        )

    async def _compare(self, request: web.Request) -> web.Response:
        query = request.query
        if "a" not in query or "b" not in query:
            raise ScorerError("Name the two models: /v1/compare?a=CANDIDATE&b=INCUMBENT.")
        comparison = await self._views.compare(
            query["a"],
            query["b"],
            _window(request),
            _all(request, "competition"),
            examples=self._access.allows(request, "events"),
        )
        return json_reply(comparison)

    async def _match(self, request: web.Request) -> web.Response:
        if found := await self._views.match(request.match_info["id"]):
            return json_reply(found)
        raise NotFoundError("No event names this match.")

    async def _rejects(self, request: web.Request) -> web.Response:
        return json_reply(await self._views.rejects(request.query.get("model"), _all(request, "match_id")))

    async def _reject_reasons(self, request: web.Request) -> web.Response:
        return json_reply(await self._views.reject_reasons())

    async def _actions(self, request: web.Request) -> web.Response:
        return json_reply(await self._views.actions())


def _window(request: web.Request) -> str:
    return request.query.get("window", "all")


def _all(request: web.Request, parameter: str) -> tuple[str, ...]:
    return tuple(request.query.getall(parameter, ()))
