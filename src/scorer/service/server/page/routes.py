"""Each route gathers its figures on the event loop, and lays them out and renders them off it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial

from aiohttp import web

from scorer.errors import ScorerError, UnavailableError
from scorer.scoring.analyses.leaderboard import leaderboard
from scorer.service.findings import Finding, leaders
from scorer.service.reports.html import content_security_policy, render_html
from scorer.service.server.access import Access, DeniedError
from scorer.service.server.page.health import worker_findings
from scorer.service.server.page.leaderboards import Ranking
from scorer.service.server.page.match_view import match_view
from scorer.service.server.page.model_view import model_view, rejected_model_view
from scorer.service.server.page.overview import Upkeep, overview
from scorer.service.server.page.view import Address, View, model_link, notice
from scorer.service.server.routes import check_query
from scorer.service.server.threads import on_reader_thread
from scorer.service.server.views import Views
from scorer.streams.vitals import Vitals

type Layout = Callable[[], View]
type Gather = Callable[[web.Request, Address], Awaitable[Layout]]


def add_routes(app: web.Application, views: Views, access: Access, vitals: Vitals) -> None:
    async def all_models(request: web.Request, address: Address) -> Layout:
        report, reasons, rejects, actions = await asyncio.gather(
            views.report(address.window, examples=address.sees_events),
            views.reject_reasons(),
            views.rejects(),
            views.actions(),
        )
        boards = await on_reader_thread(leaderboard, report)
        rivals = leaders(boards)
        lead = (
            await views.compare(rivals[0], rivals[1], address.window, examples=address.sees_events)
            if len(rivals) == 2
            else None
        )
        return partial(overview, report, Ranking(boards, lead), Upkeep(reasons, rejects, actions), address)

    async def model(request: web.Request, address: Address) -> Layout:
        name = address.query.get("name", "")
        report, diagnosis, rejects = await asyncio.gather(
            views.report(address.window, examples=address.sees_events),
            views.diagnosis(name),
            views.rejects(model=name),
        )
        if diagnosis and name in report["models"]:
            return partial(model_view, report, diagnosis, rejects, address)
        if rejects:
            return partial(rejected_model_view, name, rejects, address)
        return partial(notice, 404, "No such model", f"No prediction names the model {name}.")

    async def match(request: web.Request, address: Address) -> Layout:
        access.require(request, "events")
        match_id = address.query.get("id", "").strip()
        if found := await views.match(match_id):
            return partial(match_view, found, address)
        return partial(notice, 404, "No such match", f"No event has the match id {match_id}.")

    async def log_in(request: web.Request, address: Address) -> Layout:
        """Once asked for a password here, a browser sends it to the other views by itself."""
        access.require(request, "events")
        raise web.HTTPSeeOther(model_link(address.query["name"]) if "name" in address.query else "./")

    async def serve(gather: Gather, parameters: Collection[str], request: web.Request) -> web.Response:
        address = Address(
            dict(request.query), views.windows, access.allows(request, "events"), access.has_tokens
        )
        headers = {
            "Content-Security-Policy": f"{content_security_policy(live=True)}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "private, no-cache",
        }
        try:
            check_query(request, parameters)
            layout = await gather(request, address)
        except DeniedError as error:
            layout = partial(notice, error.status, "This view is private", str(error))
            headers |= error.headers
        except UnavailableError as error:
            layout = partial(notice, 503, "Back in a moment", f"{error} This page will do so by itself.")
        except ScorerError as error:
            layout = partial(notice, 400, "That address is not right", str(error))
        status, body = await on_reader_thread(_render, layout, address, [*worker_findings(vitals)])
        return web.Response(
            body=body, status=status, content_type="text/html", charset="utf-8", headers=headers
        )

    for path, gather, parameters in (
        ("/", all_models, ("window", "sort", "order", "q", "rows")),
        ("/model", model, ("name", "window")),
        ("/match", match, ("id", "rows")),
        ("/login", log_in, ("name",)),
    ):
        app.router.add_get(path, partial(serve, gather, parameters))


def _render(layout: Layout, address: Address, of_worker: list[Finding]) -> tuple[int, bytes]:
    document, has_windows, status = layout()
    if of_worker:
        document = replace(document, findings=[*of_worker, *(document.findings or ())])
    link = partial(model_link, window=address.window)
    html = render_html("page.html", document, has_windows=has_windows, address=address, model_link=link)
    return status, html.encode(errors="replace")
