"""/openapi.json, from the routes and the types of their documents."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
from aiohttp import web

from scorer.service.server.access import Need
from scorer.service.server.cluster import RELEASE
from scorer.service.server.routes import Failure, Route, json_reply

type Json = dict[str, object]

_READERS: list[Json] = [{"bearer": []}, {"login": []}]
_SECURITY: dict[Need, list[Json]] = {
    "nothing": [],
    "totals": [{}, *_READERS],
    "events": _READERS,
    "export": _READERS,
    "write": [{"bearer": []}],
}
_SCHEMES = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "SCORER_TOKEN, or to read, SCORER_READ_TOKEN.",
    },
    "login": {"type": "http", "scheme": "basic", "description": "Any name, and a token. It only reads."},
}


def route(routes: Sequence[Route]) -> Route:
    @cache
    def document() -> Json:
        return describe([*routes, own])

    async def serve(request: web.Request) -> web.Response:
        return json_reply(document())

    own = Route("GET", "/openapi.json", serve, "totals", "This description.", dict[str, Any])
    return own


def describe(routes: Sequence[Route]) -> Json:
    public = [each for each in routes if not each.path.startswith("/internal/")]
    forms = dict.fromkeys([Failure, *(form for each in public for form in (each.reply, each.body))])
    types = [form for form in forms if form and not isinstance(form, str)]
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    contents: dict[object, Json] = {form: {form: {}} for form in forms if isinstance(form, str)}
    for form, schema in zip(types, schemas, strict=True):
        contents[form] = {"application/json": {"schema": schema}}
    paths: dict[str, Json] = {}
    for each in public:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, contents)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Settlement scorer", "version": RELEASE},
        "servers": [{"url": "."}],  # Right behind any path prefix.
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": _SCHEMES},
    }


def _operation(route: Route, contents: dict[object, Json]) -> Json:
    text = {"type": "string"}
    parameters = [
        *(
            {"name": name, "in": "path", "required": True, "schema": text}
            for name in re.findall(r"\{(\w+)\}", route.path)
        ),
        *({"name": name, "in": "query", "schema": text} for name in route.query),
        *(
            {"name": name, "in": "query", "schema": {"type": "array", "items": text}}
            for name in route.repeatable
        ),
    ]
    meanings = {"2XX": "Done. An action that is stored, but not yet shown by every replica, gets 202."}
    if route.need != "write":
        meanings = {"200": "The answer."}
    responses = {
        status: {"description": meaning, "content": contents[route.reply]}
        for status, meaning in (meanings | dict(route.other_replies)).items()
    }
    responses["default"] = {"description": "The cause, and the remedy.", "content": contents[Failure]}
    operation: Json = {
        "summary": route.summary,
        "parameters": parameters,
        "responses": responses,
        "security": _SECURITY[route.need],
    }
    return operation | ({"requestBody": {"content": contents[route.body]}} if route.body else {})
