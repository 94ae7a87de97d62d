"""The arguments that `audit` and `send` share."""

import functools
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import click

from scorer.scoring.events.paths import read_map
from scorer.service.cli.options import option, stacked
lazy from scorer.service.sources import SourceRequest, UnclearSourceError
lazy from scorer.service.sources.layouts import TABLE_FIELDS


def _day(_context: click.Context, _parameter: click.Parameter, time: datetime | None) -> Any:
    return time and time.date()


def _field_map(_context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> Any:
    return read_map(pairs, parameter.opts[0], TABLE_FIELDS) if pairs else {}


_MAP: dict[str, Any] = {"multiple": True, "metavar": "FIELD=COLUMN", "callback": _field_map}
_DAY: dict[str, Any] = {"type": click.DateTime(["%Y-%m-%d"]), "metavar": "YYYY-MM-DD", "callback": _day}
_OPTIONS = stacked(
    click.argument("sources", metavar="SOURCE...", nargs=-1, envvar="SCORER_SOURCE"),
    option("--results", multiple=True, metavar="SOURCE", help="A source of results alone. Repeatable."),
    option(
        "--map",
        "field_map",
        **_MAP,
        help="Read a field from your own column or nested path, such as match_id=after.id. Repeatable.",
    ),
    option("--results-map", **_MAP, help="Like --map, for the results alone."),
    option("--table", metavar="NAME", help="The Postgres table or view to read."),
    option("--query", metavar="SQL", help="The Postgres query to read, in place of a table."),
    option("--results-table", metavar="NAME", help="The Postgres table or view of results."),
    option("--results-query", metavar="SQL", help="The Postgres query for results."),
    option("--since", **_DAY, help="Keep matches from this UTC day on."),
    option("--until", **_DAY, help="Keep matches up to and including this UTC day."),
    option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date such as 01/02/2024."),
    option("--encoding", metavar="NAME", help="The files' text encoding, if it is not recognised."),
    option("--timezone", metavar="ZONE", help="The zone of times with no offset, such as Europe/Madrid."),
    option(
        "--class-order",
        metavar="ORDER",
        help="What the class numbers 0, 1 and 2 stand for, such as away,draw,home.",
    ),
    option("--aliases", metavar="FILE", help="Rows of match_id and same_as: two ids of one match."),
)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the source options to a command, which receives them as `request`."""

    @functools.wraps(command)
    def with_request(**arguments: Any) -> None:
        request = SourceRequest(**{name: arguments.pop(name) for name in SourceRequest.__dataclass_fields__})
        try:
            command(request=request, **arguments)
        except UnclearSourceError as error:
            context = click.get_current_context()
            if context.command.name == "audit":
                error.other_arguments = list(_other_arguments(context))
            else:
                error.cause += f"\nGive `scorer {context.command.name}` the flags that the audit below needs."
            raise

    return _OPTIONS(with_request)


def _other_arguments(context: click.Context) -> Iterator[str]:
    """Yield the flags that were typed, other than those of the request."""
    for parameter in context.command.params:
        name = parameter.name or ""
        is_typed = context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE
        if not is_typed or name in SourceRequest.__dataclass_fields__:
            continue
        value = context.params[name]
        for each in value if parameter.multiple else [value]:
            yield parameter.opts[0]
            if each is not True:
                yield from map(str, each if parameter.nargs > 1 else [each])
