"""Running a worker and its HTTP server until a signal or an error stops them."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

from scorer.errors import ScorerError
from scorer.scoring.book import Book
from scorer.service.server import openapi, operating, posting
from scorer.service.server.access import Access
from scorer.service.server.actions.routes import Actions
from scorer.service.server.cluster import Cluster
from scorer.service.server.http import make_app
from scorer.service.server.metrics import Metrics
from scorer.service.server.reading import Reading
from scorer.service.server.settings import ServerSettings, is_loopback
from scorer.service.server.views import Views
from scorer.streams.backend import Backend
from scorer.streams.engine import Engine
lazy from scorer.service.ledger import LedgerStatus, keep_ledger

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 8


def run(
    make_backend: Callable[[], Backend],
    engine: Engine,
    settings: ServerSettings,
    app_id: str,
    script: Callable[[Backend, Views], Awaitable[None]] | None = None,
) -> None:
    """Never returns. With a `script`, the worker stops when the script ends."""
    # Intake makes many short-lived objects and no cycles, so the collector's default pace only costs time.
    gc.freeze()
    gc.set_threshold(200_000)
    asyncio.run(_main(make_backend, engine, settings, app_id, script))


async def _main(
    make_backend: Callable[[], Backend],
    engine: Engine,
    settings: ServerSettings,
    app_id: str,
    script: Callable[[Backend, Views], Awaitable[None]] | None,
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        with contextlib.suppress(NotImplementedError):  # Windows has no such handlers.
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    backend = make_backend()
    cluster = Cluster(engine, backend, app_id, settings.token)
    metrics, views = Metrics(engine, cluster, backend.mode, settings.max_models), Views(cluster, engine.rules)
    jobs: list[Awaitable[Any]] = []
    if settings.ledger:
        jobs.append(_keep_ledger(settings.ledger, app_id, backend, engine, metrics))
    access, actions = Access(settings), Actions(engine, backend, cluster)
    routes = [
        *operating.routes(engine, cluster, metrics),
        *Reading(views, access).routes(),
        *posting.routes(backend),
        *actions.routes(),
    ]
    await _listen(make_app([*routes, openapi.route(routes)], views, access, engine.vitals), settings)
    jobs += [stop.wait(), engine.run(), backend.run(), actions.run()]
    if script:
        jobs.append(script(backend, views))

    done, running = await asyncio.wait(map(asyncio.ensure_future, jobs), return_when=asyncio.FIRST_COMPLETED)
    status = max(_exit_status(job, engine.vitals.ready) for job in done)
    # All that was acknowledged is durable, so tidying up may be cut short. Faust's own shutdown has no deadline.
    threading.Timer(_SHUTDOWN_SECONDS, os._exit, [status]).start()
    engine.serve(None)
    for job in running:
        job.cancel()
    await asyncio.sleep(0)
    with contextlib.suppress(Exception):
        await backend.close()
    sys.stdout.flush()
    os._exit(status)


async def _listen(app: web.Application, settings: ServerSettings) -> None:
    server = web.AppRunner(app, access_log=None)
    await server.setup()
    try:
        await web.TCPSite(server, settings.host, settings.port).start()
    except OSError as error:
        raise ScorerError(
            f"Cannot listen on {settings.url(settings.host)}: {error.strerror}. Try another --port."
        ) from error
    log.info("Listening.", extra={"url": settings.url(settings.host)})
    if not settings.token and not is_loopback(settings.host):
        log.info("Writes over HTTP are off. Set SCORER_TOKEN to allow them.")
        if not settings.read_token:
            log.info("Matches, rejects and exports are closed. Set SCORER_READ_TOKEN to read them.")


async def _keep_ledger(url: str, app_id: str, backend: Backend, engine: Engine, metrics: Metrics) -> None:
    async def read[T](work: Callable[[Book], T]) -> T:
        # A half-read shard would give rows that were never true.
        while engine.serving is None:
            await asyncio.sleep(0.1)
        return await engine.read(lambda holdings: work(holdings.book))

    metrics.ledger = LedgerStatus()
    await keep_ledger(url, app_id, backend.origin, read, metrics.ledger)


def _exit_status(job: asyncio.Future[Any], has_recovered: bool) -> int:
    try:
        job.result()
    except ScorerError as error:
        log.error(str(error))
        return 2
    except Exception, asyncio.CancelledError:  # A client library can cancel what a job awaits.
        log.exception(
            "The worker failed. Nothing acknowledged is lost; start it again."
            if has_recovered
            else "The worker failed before it had recovered. If what it stored is damaged, restore a backup."
        )
        return 1
    return 0
