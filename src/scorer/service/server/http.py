"""The HTTP routes."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import orjson
from aiohttp import web

from scorer.errors import ScorerError, UnavailableError
from scorer.scoring.bundle import Bundle
from scorer.scoring.events.fields import Kind
from scorer.service.server import bodies, exporting, page
from scorer.service.server.cluster import Cluster
from scorer.service.server.memo import Memo
from scorer.service.server.metrics import CONTENT_TYPE, Metrics
from scorer.service.server.questions import QUESTIONS
from scorer.service.server.settings import ServerSettings, is_loopback
from scorer.service.server.views import Views
from scorer.streams.backend import Backend
from scorer.streams.engine import Engine

log = logging.getLogger(__name__)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_WRITES_AT_ONCE = 4  # Each can hold a body of MAX_BODY_BYTES.
_WRITE_SECONDS = 60
_SEND_BYTES = 2**18  # What a socket does not take at once is copied, so a scrape goes out in slices.
_FROM_ELSEWHERE = ("Origin", "Forwarded", "X-Forwarded-For", "X-Real-IP")  # Set by browsers and proxies.


def make_app(
    engine: Engine,
    backend: Backend,
    cluster: Cluster,
    views: Views,
    metrics: Metrics,
    settings: ServerSettings,
) -> web.Application:
    writes = asyncio.Semaphore(_WRITES_AT_ONCE)
    encoded_reports: Memo[bytes] = Memo(size=6)

    async def healthz(request: web.Request) -> web.Response:
        stuck = engine.vitals.stuck()
        return _error(503, f"Stuck: {', '.join(stuck)}.") if stuck else _json({"status": "ok"})

    async def readyz(request: web.Request) -> web.Response:
        return (
            _json({"status": "ok"})
            if engine.vitals.ready
            else _error(503, "The first recovery has not ended.")
        )

    async def scrape(request: web.Request) -> web.StreamResponse:
        pieces = await metrics.render()
        response = web.StreamResponse(headers={"Content-Type": CONTENT_TYPE})
        response.content_length = sum(map(len, pieces))
        await response.prepare(request)
        for piece in pieces:
            for start in range(0, len(piece), _SEND_BYTES):
                await response.write(memoryview(piece)[start : start + _SEND_BYTES])
        return response

    async def report(request: web.Request) -> web.Response:
        document = await views.report(request.query.get("window", "all"))
        body = await encoded_reports.get(
            document["window"], [document], lambda: asyncio.to_thread(orjson.dumps, document)
        )
        return web.Response(body=body, content_type="application/json")

    async def model(request: web.Request) -> web.Response:
        card = await views.card(request.match_info["name"], request.query.get("window", "all"))
        return (
            _json(card) if card else _error(404, "No prediction names this model. /v1/report lists them all.")
        )

    async def match(request: web.Request) -> web.Response:
        found = await views.match(request.match_info["id"])
        return _json(found) if found else _error(404, "No event names this match.")

    async def rejects(request: web.Request) -> web.Response:
        return _json(await views.rejects())

    async def submit(kind: Kind, request: web.Request) -> web.Response:
        if (request.content_length or 0) > bodies.MAX_BODY_BYTES:
            raise bodies.TooLargeError
        async with asyncio.timeout(_WRITE_SECONDS), writes:
            body = await request.read()
            if not body or body.isspace():
                raise ScorerError("The body is empty. Send one JSON object, an array, or JSON Lines.")
            rows, values = await asyncio.to_thread(bodies.split_records, body)
            events, rejected = await backend.submit(kind, values)
        first = min([*events["offset"].head(1), *rejected["offset"].head(1)], default=0)
        reasons = rejected.select("offset", "detail", "reason").iter_rows()
        listed = [
            {"row": rows[offset - first], "reason": detail, "code": code} for offset, detail, code in reasons
        ]
        return _json(
            {"accepted": events.height, "rejected": listed}, 422 if listed and not events.height else 200
        )

    async def status(request: web.Request) -> web.Response:
        return web.Response(body=cluster.status().to_bytes())

    async def answer(request: web.Request) -> web.Response:
        stamp, shards, content = await cluster.answer(
            request.match_info["question"], request.query.get("subject", "")
        )
        stamped = Bundle(content.header | {"stamp": stamp, "shards": shards}, content.frames)
        return web.Response(body=await asyncio.to_thread(stamped.to_bytes))

    guarded = partial(_guarded, settings)
    app = web.Application(client_max_size=bodies.MAX_BODY_BYTES + 1, middlewares=[_errors])
    app.add_routes(
        [
            web.get("/healthz", healthz),
            web.get("/readyz", readyz),
            web.get("/metrics", scrape, allow_head=False),
            web.get("/v1/report", report),
            web.get(r"/v1/models/{name:[\s\S]+}", model),
            web.get(r"/v1/matches/{id:[\s\S]+}", match),
            web.get("/v1/rejects", rejects),
            web.get("/v1/export", guarded(partial(exporting.export_all, engine, cluster)), allow_head=False),
            web.post("/v1/predictions", guarded(partial(submit, "prediction"))),
            web.post("/v1/results", guarded(partial(submit, "result"))),
            web.get("/internal/status", status),
            web.get(f"/internal/answers/{{question:{'|'.join(QUESTIONS)}}}", answer),
            web.get("/internal/export", guarded(partial(exporting.export_own, engine, cluster))),
        ]
    )
    page.add_routes(app, views)
    return app


def _guarded(settings: ServerSettings, handler: Handler) -> Handler:
    async def guard(request: web.Request) -> web.StreamResponse:
        if settings.token:
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            sent = token.strip().encode(errors="replace")
            if scheme.lower() != "bearer" or not hmac.compare_digest(sent, settings.token.encode()):
                return _error(
                    401, "Send the header `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"}
                )
        elif not is_loopback(settings.host):
            return _error(
                403, "This worker is not on loopback, so this needs a token. Start it with SCORER_TOKEN."
            )
        # A page whose own name was pointed at this machine shows only in Host.
        elif any(name in request.headers for name in _FROM_ELSEWHERE) or not is_loopback(request.url.host):
            return _error(
                403, "Web pages and proxies need a token. Address the worker as localhost, or give it one."
            )
        return await handler(request)

    return guard


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except bodies.TooLargeError, web.HTTPRequestEntityTooLarge:
        limits = f"{bodies.MAX_BODY_BYTES // 2**20} MiB and {bodies.MAX_RECORDS:,} records"
        return _error(413, f"A request holds at most {limits}. Nothing was taken; send smaller ones.")
    except UnavailableError as error:
        return _error(503, str(error), {"Retry-After": "1"})
    except TimeoutError:
        return _error(
            503, "The request took too long. Send it again: repeats change nothing.", {"Retry-After": "1"}
        )
    except ScorerError as error:
        return _error(400, str(error))
    except web.RequestPayloadError as error:
        return _error(400, f"The body cannot be read: {error}")
    except web.HTTPException, ConnectionError:
        raise
    except Exception:
        log.exception("A request failed.", extra={"path": request.path})
        return _error(500, "The worker failed to answer. Its log says why.")


def _json(document: Any, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(
        body=orjson.dumps(document), status=status, headers=headers, content_type="application/json"
    )


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return _json({"error": message}, status, headers)
