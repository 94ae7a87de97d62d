"""Refusing a source that may be read in several ways, with a command that is known to read it."""

import dataclasses
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from scorer.errors import ScorerError
from scorer.service.sources.request import Frame, Location, SourceRequest, is_database, paths_of

_PLAIN_OPTIONS = (
    *("table", "query", "results_table", "results_query", "since", "until"),
    *("date_order", "encoding", "timezone", "class_order"),
)


class DoubtError(ScorerError):
    """The options, named as a request's fields, are the likeliest answer. They have not been tried yet."""

    def __init__(self, cause: str, **options: Any) -> None:
        super().__init__(cause)
        self.options = options

    def answered(self, request: SourceRequest) -> SourceRequest:
        merged: dict[str, Any] = {
            name: {**getattr(request, name), **value} if isinstance(value, Mapping) else value
            for name, value in self.options.items()
        }
        return dataclasses.replace(request, **merged)


class UnclearSourceError(ScorerError):
    """`request` reads the sources. `other_arguments` are the rest of the user's command."""

    def __init__(self, cause: str, request: SourceRequest) -> None:
        super().__init__(cause)
        self.cause, self.request = cause, request
        self.other_arguments: list[str] = []

    def __str__(self) -> str:
        locations = (*self.request.sources, *self.request.results)
        hidden = any(_shown(each) != each for each in locations if is_database(each))
        lead = "With the password in PGPASSWORD, this" if hidden else "This"
        command = " ".join(map(_quoted, [*_arguments(self.request), *self.other_arguments]))
        advice = f"{lead} command takes the likeliest reading. Check that it is right:"
        return f"{self.cause}\n{advice}\nscorer audit {command}"


def map_flags(flag: str, paths: Mapping[str, str]) -> str:
    return " ".join(f"{flag} {_quoted(f'{name}={path.strip()}')}" for name, path in paths.items())


def _arguments(request: SourceRequest) -> Iterator[str]:
    yield from map(_shown, request.sources)
    for location in request.results:
        yield from ("--results", _shown(location))
    if request.aliases:
        yield from ("--aliases", _shown(request.aliases))
    for name in _PLAIN_OPTIONS:
        if value := getattr(request, name):
            yield from ("--" + name.replace("_", "-"), str(value))
    for flag, field_map in (("--map", request.field_map), ("--results-map", request.results_map)):
        for name, paths in paths_of(field_map).items():
            for path in paths:
                yield from (flag, f"{name}={path.strip()}")


def _shown(location: Location) -> str:
    if isinstance(location, Frame):
        return location.name
    if is_database(location):
        without_parameter = re.sub(r"(?i)(?<=[?&])\w*password=[^&]*&?", "", location).rstrip("?&")
        return re.sub(r"(://[^:@/?]*):[^/?]*@", r"\1@", without_parameter)
    return f"./{location}" if location.startswith("-") and location != "-" else location


def _quoted(argument: str) -> str:
    """Keep the command on one line, and control characters off the screen."""
    if argument.isprintable():
        return shlex.quote(argument)
    plain = (
        each
        if each.isprintable() and each not in "\\'"
        else "".join(f"\\x{byte:02x}" for byte in _bytes(each))
        for each in argument
    )
    return f"$'{''.join(plain)}'"


def _bytes(character: str) -> bytes:
    return character.encode(errors="surrogateescape")
