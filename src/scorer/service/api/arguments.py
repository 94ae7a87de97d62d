"""The commands' options as arguments, and their errors in those terms."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, TypedDict

import polars as pl

from scorer import clock
from scorer.errors import ScorerError
from scorer.scoring.events.paths import read_map
from scorer.service.api.frames import PandasFrame, as_polars
from scorer.service.sources import Frame, History, SourceRequest, UnclearSourceError, read_history
from scorer.service.sources.layouts import TABLE_FIELDS
from scorer.service.sources.request import DateOrder

type Source = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame
type Sources = Source | Sequence[Source]


class SourceOptions(TypedDict, total=False):
    """Each is the flag of the same name."""

    map: Mapping[str, str | Sequence[str]]
    results_map: Mapping[str, str | Sequence[str]]
    table: str
    query: str
    results_table: str
    results_query: str
    since: date | str
    until: date | str
    date_order: DateOrder
    encoding: str
    timezone: str
    class_order: str
    aliases: Source


_FLAG = re.compile(r"(?<![\w'\"-])--([a-z]+(?:-[a-z]+)*)(?: (\w+)=([^\s,;:]*[^\s,;:.]|)| (dmy|mdy)\b)?")


def history_of(predictions: Sources, results: Sources | None, options: SourceOptions) -> History:
    if unknown := sorted(options.keys() - SourceOptions.__optional_keys__):
        raise TypeError(f"Unexpected keyword argument {unknown[0]!r}.")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if given.get("date_order") not in (None, "dmy", "mdy"):
        raise ScorerError(f"date_order is {given['date_order']!r}; expected 'dmy' or 'mdy'.")
    for name in given.keys() & {"since", "until"}:
        given[name] = _day(name, given[name])
    if "aliases" in given:
        given["aliases"] = _location("aliases", given["aliases"])
    for argument, name in (("map", "field_map"), ("results_map", "results_map")):
        pairs = (
            f"{field}={path or ''}"
            for field, paths in given.pop(argument, {}).items()
            for path in (paths if isinstance(paths, list | tuple) else [paths])
        )
        given[name] = read_map(pairs, "--" + argument.replace("_", "-"), TABLE_FIELDS)
    request = SourceRequest(_locations("predictions", predictions), _locations("results", results), **given)
    return read_history(request, clock.now_ms())


@contextlib.contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except UnclearSourceError as error:
        raise ScorerError(f"{_as_arguments(error.cause)}\n{_call(error.request)}") from None
    except ScorerError as error:
        raise ScorerError(_as_arguments(str(error))) from None


def _as_arguments(message: str) -> str:
    def argument(flag: re.Match[str]) -> str:
        name, field, column, choice = flag[1].replace("-", "_"), flag[2], flag[3], flag[4]
        if field:
            return f"{name}={{{field!r}: {column!r}}}"
        return f"{name}={choice!r}" if choice else f"`{name}`"

    return _FLAG.sub(argument, message)


def _call(request: SourceRequest) -> str:
    """Spell the request that is known to work."""
    options = {
        "map": _plain(request.field_map),
        "results_map": _plain(request.results_map),
        **{name: getattr(request, name) for name in ("date_order", "class_order", "timezone", "encoding")},
    }
    return f"scorer.audit(..., {', '.join(f'{name}={value!r}' for name, value in options.items() if value)})"


def _plain(field_map: Mapping[str, str | Sequence[str]]) -> dict[str, str | Sequence[str]]:
    return {field: paths[0] if len(paths) == 1 else paths for field, paths in field_map.items()}


def _locations(name: str, sources: Sources | None) -> tuple[str | Frame, ...]:
    if not isinstance(sources, list | tuple):
        return () if sources is None else (_location(name, sources),)
    if len(sources) == 1:
        return (_location(name, sources[0]),)
    return tuple(_location(f"{name}[{index}]", source) for index, source in enumerate(sources))


def _location(name: str, source: object) -> str | Frame:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, pl.DataFrame | pl.LazyFrame | PandasFrame):
        return Frame(name, as_polars(source))
    raise TypeError(
        f"{name} is a {type(source).__name__}; expected a path, a URL, or a pandas or Polars frame."
    )


def _day(name: str, day: date | str) -> date:
    if isinstance(day, date):
        return day.date() if isinstance(day, datetime) else day
    try:
        return date.fromisoformat(day)
    except ValueError:
        raise ScorerError(f"{name} is {day!r}; expected a day such as '2025-08-01'.") from None
