"""The routes for Kubernetes, Prometheus, backups and the other replicas."""

from functools import partial
from typing import Literal, TypedDict

from aiohttp import web

from scorer.service.server import exporting
from scorer.service.server.cluster import Cluster
from scorer.service.server.metrics import CONTENT_TYPE, Metrics
from scorer.service.server.questions import QUESTIONS
from scorer.service.server.routes import NotFoundError, Route, failure, json_reply
from scorer.service.server.threads import on_reader_thread
from scorer.streams.engine import Engine

_SEND_BYTES = 2**18  # What a socket does not take at once is copied, so a scrape goes out in slices.
_LINES = "application/x-ndjson"


class Health(TypedDict):
    status: Literal["ok"]


def routes(engine: Engine, cluster: Cluster, metrics: Metrics) -> list[Route]:
    async def healthz(request: web.Request) -> web.Response:
        if stuck := engine.vitals.stuck():
            return failure(503, f"Stuck: {', '.join(stuck)}.")
        return json_reply(Health(status="ok"))

    async def readyz(request: web.Request) -> web.Response:
        if not engine.vitals.ready:
            return failure(503, "The first recovery has not ended.")
        return json_reply(Health(status="ok"))

    async def scrape(request: web.Request) -> web.StreamResponse:
        pieces = await metrics.render()
        response = web.StreamResponse(headers={"Content-Type": CONTENT_TYPE})
        response.content_length = sum(map(len, pieces))
        await response.prepare(request)
        for piece in pieces:
            for start in range(0, len(piece), _SEND_BYTES):
                await response.write(memoryview(piece)[start : start + _SEND_BYTES])
        return response

    async def status(request: web.Request) -> web.Response:
        return web.Response(body=cluster.status().to_bytes())

    async def answer(request: web.Request) -> web.Response:
        question = request.match_info["question"]
        if question not in QUESTIONS:
            raise NotFoundError("A replica cannot be asked that.")
        own = await cluster.answer(question, request.query.get("subject", ""))
        return web.Response(body=await on_reader_thread(own.bundled().to_bytes))

    export_all = partial(exporting.export_all, engine, cluster)
    export_own = partial(exporting.export_own, engine, cluster)
    return [
        Route("GET", "/healthz", healthz, "nothing", "200 unless the worker is stuck.", Health),
        Route("GET", "/readyz", readyz, "nothing", "200 from the end of the first recovery.", Health),
        Route("GET", "/metrics", scrape, "totals", "This replica's metrics.", "text/plain"),
        Route("GET", "/v1/export", export_all, "export", "Every event and action.", _LINES),
        Route("GET", "/internal/status", status, "events"),
        Route("GET", "/internal/answers/{question}", answer, "events", query=("subject",)),
        Route("GET", "/internal/export", export_own, "export", reply=_LINES),
    ]
