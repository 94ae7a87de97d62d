"""The routes that take events."""

import asyncio
from functools import partial
from typing import TypedDict

from aiohttp import web

from scorer.errors import ScorerError
from scorer.scoring.events.fields import KINDS, Kind
from scorer.service.server import bodies
from scorer.service.server.routes import BODY, Route, json_reply
from scorer.streams.backend import Backend


class RejectedRow(TypedDict):
    row: int
    reason: str
    code: str


class Receipt(TypedDict):
    accepted: int
    rejected: list[RejectedRow]


def routes(backend: Backend) -> list[Route]:
    return [
        Route(
            "POST",
            f"/v1/{kind}s",
            partial(_submit, backend, kind),
            "write",
            f"Take {kind}s: one object, an array or JSON Lines",
            reply=Receipt,
            body="application/json",
        )
        for kind in KINDS
    ]


async def _submit(backend: Backend, kind: Kind, request: web.Request) -> web.Response:
    body = request[BODY]
    if not body or body.isspace():
        raise ScorerError("The body is empty. Send one JSON object, an array, or JSON Lines.")
    rows, values = await asyncio.to_thread(bodies.split_records, body)
    checked = await backend.submit(kind, values)
    events, rejects = checked.events, checked.rejects
    first = min([*events["offset"].head(1), *rejects["offset"].head(1)], default=0)
    listed = [
        RejectedRow(row=rows[offset - first], reason=detail, code=code)
        for offset, detail, code in rejects.select("offset", "detail", "reason").iter_rows()
    ]
    status = 422 if listed and not events.height else 200
    return json_reply(Receipt(accepted=events.height, rejected=listed), status)
