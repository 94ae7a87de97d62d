"""Each route gathers its figures on the event loop, and lays them out and renders them off it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from scorer.errors import ScorerError, UnavailableError
from scorer.service.reports.html import content_security_policy, render_html
from scorer.service.server.page.match_view import match_view
from scorer.service.server.page.model_view import model_view
from scorer.service.server.page.overview import overview
from scorer.service.server.page.view import Address, View, model_link, notice
from scorer.service.server.views import Views

Layout = Callable[[], View]


def add_routes(app: web.Application, views: Views) -> None:
    async def all_models(address: Address) -> Layout:
        report, rejects = await asyncio.gather(views.report(address.window), views.rejects())
        return partial(overview, report, rejects, address)

    async def model(address: Address) -> Layout:
        name = address.query.get("name", "")
        card, diagnosis = await asyncio.gather(views.card(name, address.window), views.diagnosis(name))
        if not card or not diagnosis:
            return partial(notice, 404, "No such model", f"No prediction names the model {name}.")
        return partial(model_view, card, diagnosis, address)

    async def match(address: Address) -> Layout:
        match_id = address.query.get("id", "").strip()
        if found := await views.match(match_id):
            return partial(match_view, found, address)
        return partial(notice, 404, "No such match", f"No event has the match id {match_id}.")

    async def serve(gather: Callable[[Address], Awaitable[Layout]], request: web.Request) -> web.Response:
        address = Address(dict(request.query), views.windows)
        try:
            layout = await gather(address)
        except UnavailableError as error:
            layout = partial(notice, 503, "Back in a moment", f"{error} This page will do so by itself.")
        except ScorerError as error:
            layout = partial(notice, 400, "That address is not right", str(error))
        status, body = await asyncio.to_thread(_render, layout, address)
        headers = {
            "Content-Security-Policy": f"{content_security_policy(live=True)}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",
        }
        return web.Response(
            body=body, status=status, content_type="text/html", charset="utf-8", headers=headers
        )

    for path, gather in (("/", all_models), ("/model", model), ("/match", match)):
        app.router.add_get(path, partial(serve, gather))


def _render(layout: Layout, address: Address) -> tuple[int, bytes]:
    view = layout()
    html = render_html(
        "page.html",
        view.document,
        has_windows=view.has_windows,
        address=address,
        model_link=partial(model_link, window=address.window),
    )
    return view.status, html.encode(errors="replace")
