"""Dates as people and spreadsheets write them, respelled as ISO 8601. What is not understood stays as it is."""

import polars as pl

from scorer.scoring.events import values
from scorer.scoring.events.schema import time_text
from scorer.service.sources.doubts import DoubtError
from scorer.service.sources.request import DateOrder

STANDARD_TIME = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.+Z-]*)?|[0-9]{9,})$"
_CLOCK = (
    r"(?<hour>[0-9]{1,2})(?<rest>:[0-9:.]+) ?(?<half>[ap]m)? ?(?<utc>utc|gmt|z)?(?<zone>[+-][0-9]{2}[0-9:]*)?"
)
CLOCK = f"(?i)^{_CLOCK}$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WRITTEN_TIME = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[, ]+)?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[./ -]+(?<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[./, -]+"
    rf"(?<c>[0-9]{{1,4}})(?:[ t,]+{_CLOCK})?$"
)
_MIDNIGHT = r"[T ]00:00(:00(\.0+)?)?$"  # With an offset, it is meant as a time.
_FIRST_YEAR_OF_THE_1900S = 90
# A spreadsheet's day numbers for 1982 to 2064. As epoch seconds they would all be 1 January 1970.
_SERIAL_DAYS, _SERIAL_OF_1970 = (30_000, 60_000), 25_569

_A, _B, _C = (pl.col(part).cast(pl.Int32, strict=False) for part in "abc")
_YEAR_FIRST = pl.col("a").str.contains(r"^[0-9]{4}$")


class AmbiguousDateError(DoubtError):
    pass


def standard_times(text: pl.Series, order: DateOrder | None = None) -> pl.Series:
    """With no `order`, it is the one that the dates show, else day first."""
    if text.str.contains(STANDARD_TIME).all():
        return text
    parts = _parts(text)
    day_first = (order or _order_shown(parts)) != "mdy"
    month_leads = _A.is_null() | (_B.is_not_null() & ~_YEAR_FIRST & (not day_first))
    month = pl.when(month_leads).then("a").otherwise("b").str.head(3)
    month = month.replace(_MONTHS, [str(number) for number in range(1, 13)])
    day = pl.when(_YEAR_FIRST).then(_C).when(month_leads).then(_B).otherwise(_A)
    century = pl.when(_C >= 100).then(0).when(_C >= _FIRST_YEAR_OF_THE_1900S).then(1900).otherwise(2000)
    year = pl.when(_YEAR_FIRST).then(_A).otherwise(_C + century)
    day_text = pl.format("{}-{}-{}", year, month.str.zfill(2), day.cast(pl.String).str.zfill(2))
    is_a_date = day_text.str.to_date("%Y-%m-%d", strict=False).is_not_null()
    written = parts.select("text", standard=pl.when(is_a_date).then(day_text + _clock_text())).drop_nulls()
    standard = pl.concat([written, _serial_days(text)])
    return text.replace(standard["text"], standard["standard"])


def date_order(name: str, text: pl.Series, lines: pl.Series, usual: DateOrder | None) -> DateOrder:
    """Return the order that these dates show, else the `usual` one, or refuse them if it matters."""
    parts = _parts(text)
    either = parts.filter(~_YEAR_FIRST, _A != _B, _A <= 12, _B <= 12)["text"]
    if order := _order_shown(parts) or usual:
        return order
    if either.is_empty():
        return "dmy"
    spans = {order: _span(standard_times(parts["text"], order)) for order in ("dmy", "mdy")}
    raise AmbiguousDateError(
        f"{name}, line {lines.filter(text == either[0])[0]:,}: the date {either[0]!r} could be day first or "
        "month first. Say which with --date-order dmy or --date-order mdy.",
        date_order="mdy" if spans["mdy"] < spans["dmy"] else "dmy",  # Matches come days apart, not months.
    )


def at_clock(days: pl.Series, clocks: pl.Series) -> pl.Series:
    """Give each day the time of day beside it, where there is one."""
    distinct = clocks.cast(pl.String).unique().drop_nulls().to_frame("text")
    # A spreadsheet puts a time of day on its own first day.
    parts = pl.col("text").str.to_lowercase().str.extract_groups(rf"(?:^|\s){_CLOCK}")
    standard = distinct.with_columns(parts=parts).unnest("parts").select(_clock_text()).to_series()
    clock = clocks.cast(pl.String).replace_strict(
        distinct["text"], standard, default="", return_dtype=pl.String
    )
    text = days.cast(pl.String)
    day = text.str.replace(_MIDNIGHT, "")
    is_day = day.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").fill_null(False)
    return (day + clock).zip_with(is_day, text)


def days_as_days(kickoff: pl.Series) -> pl.Series:
    """Spreadsheets and pandas store a day as its midnight, which would make that day's predictions late."""
    days = kickoff
    for some in (kickoff.head(100), kickoff):  # The first rows nearly always show a time of day.
        days = some.cast(pl.String).str.replace(_MIDNIGHT, "")
        if days.str.contains(":", literal=True).any():
            return kickoff
    return days if kickoff.dtype in (pl.String, pl.Datetime) else kickoff


def _parts(text: pl.Series) -> pl.DataFrame:
    distinct = text.drop_nulls().unique(maintain_order=True).to_frame("text")
    parts = distinct.with_columns(parts=pl.col("text").str.to_lowercase().str.extract_groups(_WRITTEN_TIME))
    return parts.unnest("parts").drop_nulls("a")


def _clock_text() -> pl.Expr:
    hour = pl.col("hour").cast(pl.Int32, strict=False)
    hour = pl.coalesce(hour % 12 + 12 * (pl.col("half") == "pm").cast(pl.Int32), hour)
    zone = pl.coalesce("zone", pl.when(pl.col("utc").is_not_null()).then(pl.lit("Z")), pl.lit(""))
    return pl.format("T{}{}{}", hour.cast(pl.String).str.zfill(2), "rest", zone).fill_null("")


def _order_shown(parts: pl.DataFrame) -> DateOrder | None:
    day_first = parts.filter(~_YEAR_FIRST, _A.is_between(13, 31), _B <= 12).height > 0
    month_first = parts.filter(~_YEAR_FIRST, _B.is_between(13, 31), _A <= 12).height > 0
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def _span(text: pl.Series) -> int:
    return int(values.as_time(text).to_frame().select(pl.all().max() - pl.all().min()).item() or 0)


def _serial_days(text: pl.Series) -> pl.DataFrame:
    serial = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False)
    time = time_text(((serial - _SERIAL_OF_1970) * 86_400).round().cast(pl.Int64) * 1000)
    standard = pl.when(serial == serial.floor()).then(time.str.head(10)).otherwise(time.str.strip_suffix("Z"))
    serials = text.unique().to_frame("text").filter(serial.is_between(*_SERIAL_DAYS))
    return serials.select("text", standard=standard)
