"""The arguments that `audit` and `send` share."""

import functools
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from scorer.service.cli.options import map_option, option, read_field_map, stacked
lazy from scorer.service.sources import SourceRequest


def _day(_context: click.Context, _parameter: click.Parameter, time: datetime | None) -> Any:
    return time and time.date()


_DAY: dict[str, Any] = {"type": click.DateTime(["%Y-%m-%d"]), "metavar": "YYYY-MM-DD", "callback": _day}
_OPTIONS = stacked(
    click.argument("sources", metavar="SOURCE...", nargs=-1, envvar="SCORER_SOURCE"),
    option("--results", multiple=True, metavar="SOURCE", help="A source of results alone. Repeatable."),
    map_option,
    option(
        "--results-map",
        multiple=True,
        metavar="FIELD=COLUMN",
        callback=lambda _context, _parameter, pairs: read_field_map(pairs),
        help="Like --map, for the results alone.",
    ),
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
        command(request=request, **arguments)

    return _OPTIONS(with_request)
