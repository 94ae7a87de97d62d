"""The routes that take events."""

import asyncio
from functools import partial
from typing import NotRequired, TypedDict

from aiohttp import web

from scorer.errors import ScorerError
from scorer.scoring.events.fields import KINDS, Kind
from scorer.service.server import bodies
from scorer.service.server.routes import BODY, Route, json_reply
from scorer.streams.backend import Backend

_QUICK_BYTES = 2**14  # Splitting so little takes less time than handing it to a thread.


class RejectedRow(TypedDict):
    row: int
    reason: str
    code: str


class Receipt(TypedDict):
    accepted: int
    rejected: list[RejectedRow]
    deletes: NotRequired[int]


def routes(backend: Backend) -> list[Route]:
    return [
        Route(
            "POST",
            f"/v1/{kind}s",
            partial(_submit, backend, kind),
            "write",
            f"Take {kind}s: one object, an array or JSON Lines.",
            reply=Receipt,
            body="application/json",
            other_replies=(("422", "Every row was rejected."),),
        )
        for kind in KINDS
    ]


async def _submit(backend: Backend, kind: Kind, request: web.Request) -> web.Response:
    body = request[BODY]
    if not body or body.isspace():
        raise ScorerError("The body is empty. Send one JSON object, an array, or JSON Lines.")
    if len(body) <= _QUICK_BYTES:
        rows, values = bodies.split_records(body)
    else:
        rows, values = await asyncio.to_thread(bodies.split_records, body)
    checked = await backend.submit(kind, values)
    causes = zip(checked.rejects["detail"], checked.rejects["reason"], strict=True)
    listed = [
        RejectedRow(row=rows[part.position], reason=detail, code=code)
        for part, (detail, code) in zip(checked.dead_letters, causes, strict=True)
    ]
    receipt = Receipt(accepted=checked.events.height, rejected=listed)
    if checked.deletes:
        receipt["deletes"] = checked.deletes
    return json_reply(receipt, 422 if listed and not checked.events.height and not checked.deletes else 200)
