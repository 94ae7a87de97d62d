"""The routes that read scores, events and rejects."""

import asyncio

import orjson
from aiohttp import web

from scorer.service.server.access import Access
from scorer.service.server.memo import Memo
from scorer.service.server.routes import NotFoundError, Route, json_reply
from scorer.service.server.views import Views


def routes(views: Views, access: Access) -> list[Route]:
    encoded_reports: Memo[bytes] = Memo(size=6)

    async def report(request: web.Request) -> web.Response:
        examples = access.allows(request, "events")
        document = await views.report(request.query.get("window", "all"), examples=examples)
        body = await encoded_reports.get(
            document["window"], [document], lambda: asyncio.to_thread(orjson.dumps, document)
        )
        return web.Response(body=body, content_type="application/json")

    async def model(request: web.Request) -> web.Response:
        if card := await views.card(request.match_info["name"], request.query.get("window", "all")):
            return json_reply(card)
        raise NotFoundError("No prediction names this model. /v1/report lists them all.")

    async def match(request: web.Request) -> web.Response:
        if found := await views.match(request.match_info["id"]):
            return json_reply(found)
        raise NotFoundError("No event names this match.")

    async def rejects(request: web.Request) -> web.Response:
        return json_reply(await views.rejects())

    return [
        Route("GET", "/v1/report", report, "totals", "The report", query=("window",)),
        Route("GET", "/v1/models/{name}", model, "totals", "One model's card", query=("window",)),
        Route("GET", "/v1/matches/{id}", match, "events", "Each event of a match, and why it has its state"),
        Route("GET", "/v1/rejects", rejects, "events", "The latest rejects, newest first"),
    ]
