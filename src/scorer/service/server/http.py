"""The HTTP server: the checks that every request passes, and the replies to those that fail."""

import asyncio
import logging
import re
from collections.abc import Sequence
from functools import partial

from aiohttp import web

from scorer.errors import ScorerError, UnavailableError
from scorer.service.server import bodies, page
from scorer.service.server.access import Access, DeniedError
from scorer.service.server.routes import BODY, Handler, NotFoundError, Route, check_query, failure
from scorer.service.server.uploads import Uploads
from scorer.service.server.views import Views
from scorer.streams.vitals import Vitals

log = logging.getLogger(__name__)

_WRITE_SECONDS = 60
_PROBES = ("/healthz", "/readyz")  # A kubelet cannot send a secret, and they show nothing.


def make_app(routes: Sequence[Route], views: Views, access: Access, vitals: Vitals) -> web.Application:
    uploads = Uploads()

    @web.middleware
    async def guard_totals(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method in ("GET", "HEAD") and request.path not in _PROBES:
            access.require(request, "totals")
        return await handler(request)

    async def serve(route: Route, request: web.Request) -> web.StreamResponse:
        access.require(request, route.need)
        check_query(request, route.query, route.repeatable)
        if not route.body:
            return await route.handler(request)
        async with asyncio.timeout(_WRITE_SECONDS), uploads.body(request) as request[BODY]:
            try:
                return await route.handler(request)
            finally:
                del request[BODY]  # An idle connection keeps its last request.

    app = web.Application(middlewares=[_errors, guard_totals])
    for route in routes:
        path = re.sub(r"\{(\w+)\}", r"{\1:[\\s\\S]+}", route.path)  # A name may hold any character.
        is_streamed = isinstance(route.reply, str)
        options = {"allow_head": not is_streamed} if route.method == "GET" else {}
        app.add_routes([web.route(route.method, path, partial(serve, route), **options)])
    page.add_routes(app, views, access, vitals)
    return app


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except DeniedError as error:
        return failure(error.status, str(error), error.headers)
    except NotFoundError as error:
        return failure(404, str(error))
    except bodies.TooLargeError:
        limits = f"{bodies.MAX_BODY_BYTES // 2**20} MiB and {bodies.MAX_RECORDS:,} records"
        return failure(413, f"A request holds at most {limits}. Nothing was taken; send smaller ones.")
    except UnavailableError as error:
        return failure(503, str(error), {"Retry-After": "1"})
    except TimeoutError:
        return failure(
            503, "The request took too long. Send it again: repeats change nothing.", {"Retry-After": "1"}
        )
    except ScorerError as error:
        return failure(400, str(error))
    except web.RequestPayloadError as error:
        return failure(400, f"The body cannot be read: {error}")
    except web.HTTPException, ConnectionError:
        raise
    except Exception:
        log.exception("A request failed.", extra={"path": request.path})
        return failure(500, "The worker failed to answer. Its log says why.")
