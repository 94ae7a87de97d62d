"""What a route declares about itself, and what every handler shares. The checks and /openapi.json read the same."""

from collections.abc import Awaitable, Callable, Collection
from typing import NamedTuple, TypedDict

import orjson
from aiohttp import web

from scorer.errors import ScorerError
from scorer.service.server.access import Need

type Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

BODY = web.RequestKey("body", bytes)


class Route(NamedTuple):
    """`reply` and `body` are the types of JSON documents, or else a media type."""

    method: str
    path: str
    handler: Handler
    need: Need
    summary: str = ""
    reply: object = None
    body: object = None
    query: tuple[str, ...] = ()
    repeatable: tuple[str, ...] = ()  # Query parameters that may come more than once.
    other_replies: tuple[
        tuple[str, str], ...
    ] = ()  # Further statuses that come with `reply`, and their meanings.


class Failure(TypedDict):
    error: str


class NotFoundError(Exception):
    pass


def check_query(request: web.Request, single: Collection[str], repeatable: Collection[str] = ()) -> None:
    """A filter that is ignored gives an answer that looks right."""
    known = [*single, *repeatable]
    for name in request.query:
        if name not in known:
            raise ScorerError(
                f"{request.path} has no parameter {name!r}. It takes {', '.join(known) or 'none'}."
            )
        if name in single and len(request.query.getall(name)) > 1:
            raise ScorerError(f"The parameter {name!r} is given more than once. Give it once.")


def json_reply(document: object, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(
        body=orjson.dumps(document), status=status, headers=headers, content_type="application/json"
    )


def failure(status: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return json_reply(Failure(error=message), status, headers)
