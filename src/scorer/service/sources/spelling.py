"""Numbers and dates as people and spreadsheets write them, respelled as the validator reads them.

Whatever is not understood stays as it is, for the validator to reject with its reason.
"""

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields
from scorer.scoring.events.schema import time_text
from scorer.service.sources.request import DateOrder
from scorer.service.sources.table import SourceTable

_NUMBERS = (*fields.PROBABILITIES, *fields.ODDS, *fields.GOALS, "confidence")
_WORDS = ("label", "model_version", "outcome", "status", "revision")
_WHOLE = ("match_id", "label", "outcome")
_NO_NUMBER = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", r"\N", "-"]
_NO_WORD = [*_NO_NUMBER, "NaN", "nan", "NaT"]  # A NaN among numbers is a model's fault, and is rejected.
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STANDARD_TIME = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.+Z-]*)?|[0-9]{9,})$"
_WRITTEN_TIME = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[, ]+)?"
    r"(?<a>[0-9]{1,4}|[a-z]{3,9})[./ -]+(?<b>[0-9]{1,2}|[a-z]{3,9})[./, -]+(?<c>[0-9]{1,4})"
    r"(?:[ t,]+(?<hour>[0-9]{1,2})(?<rest>:[0-9:.]+) ?(?<half>[ap]m)? ?(?:utc|gmt|z|(?<zone>[+-][0-9:]+))?)?$"
)
_MIDNIGHT = r"[T ]00:00(:00(\.0+)?)?$"  # With an offset, it is meant as a time.
_FIRST_YEAR_OF_THE_1900S = 90
# A spreadsheet's day numbers for 1982 to 2064. As epoch seconds they would all be 1 January 1970.
_SERIAL_DAYS, _SERIAL_OF_1970 = (30_000, 60_000), 25_569


class AmbiguousDateError(ScorerError):
    pass


def respelled(table: SourceTable, date_order: DateOrder | None) -> pl.DataFrame:
    cells = table.cells
    if table.is_json and not (date_order or table.plan.layout.date_order):
        return cells  # JSON holds events, and gets the verdicts that a worker would give.
    cells = _without_totals(cells)
    cells = cells.with_columns(without_decimal_point(cells[name]) for name in _WHOLE if name in cells.columns)
    text = [name for name, dtype in cells.schema.items() if dtype == pl.String]
    numbers = [name for name in text if name.partition(" ")[0] in _NUMBERS]
    times = [name for name in text if name in fields.TIMES]
    words = [name for name in text if name in _WORDS]
    # A clean column, which is the usual case, costs one pass. A select on the frame would first copy them all.
    read = {
        **{name: cells[name].cast(pl.Float64, strict=False) for name in numbers},
        **{name: cells[name].str.contains(_STANDARD_TIME) for name in times},
        **{name: cells[name].is_in(_NO_WORD) for name in words},
    }
    odd_times = [name for name in times if not read[name].all()]
    cells = cells.with_columns(
        *(
            read[name] if read[name].null_count() == cells[name].null_count() else _number(name)
            for name in numbers
        ),
        *(_given(name) for name in words if read[name].any()),
        *_times(table, odd_times, date_order),
    )
    return cells.with_columns(_days_as_days(cells["kickoff"])) if "kickoff" in cells.columns else cells


def _days_as_days(kickoff: pl.Series) -> pl.Series:
    """Spreadsheets and pandas store a day as its midnight, which would make that day's predictions late."""
    days = kickoff
    for some in (kickoff.head(100), kickoff):  # The first rows nearly always show a time of day.
        days = some.cast(pl.String).str.replace(_MIDNIGHT, "")
        if days.str.contains(":", literal=True).any():
            return kickoff
    return days if kickoff.dtype in (pl.String, pl.Datetime) else kickoff


def _without_totals(cells: pl.DataFrame) -> pl.DataFrame:
    """Drop a row near the end whose only name or date is the word Total."""
    words = [pl.col(name).cast(pl.String) for name in cells.columns if name in (*fields.NAMES, "kickoff")]
    joined = pl.concat_str(pl.lit(""), *words, ignore_nulls=True)
    totals = cells.tail(5).filter(joined.str.contains(r"(?i)^\s*(grand )?totals?[:\s]*$"))["offset"]
    return cells.filter(~pl.col("offset").is_in(totals.implode())) if totals.len() else cells


def without_decimal_point(text: pl.Series) -> pl.Series:
    """pandas writes 17 as 17.0 throughout a column that has a gap."""
    if text.dtype == pl.String and text.drop_nulls().head(100).str.ends_with(".0").any():
        return text.str.replace(r"^(-?[0-9]+)\.0$", "${1}")
    return text


def _given(name: str, no_value: list[str] = _NO_WORD) -> pl.Expr:
    text = pl.col(name).str.strip_chars()
    return pl.when(~text.is_in(no_value)).then(text)


def _number(name: str) -> pl.Expr:
    with_point = _given(name, _NO_NUMBER).str.replace(
        r"^([+-]?[0-9]*),([0-9]+([eE][+-]?[0-9]+)?\s*%?)$", "${1}.${2}"
    )
    return with_point.str.replace(r"^([0-9.]+)\s*%$", "${1}e-2")


def _times(table: SourceTable, names: list[str], date_order: DateOrder | None) -> list[pl.Expr]:
    """Respell the dates of these columns. One order of day and month holds for them all."""
    if not names:
        return []
    written = pl.concat(table.cells.select(text=_given(name), offset="offset") for name in names)
    written = written.drop_nulls().unique("text", keep="first", maintain_order=True)
    parts = written.with_columns(parts=pl.col("text").str.to_lowercase().str.extract_groups(_WRITTEN_TIME))
    parts = parts.unnest("parts").drop_nulls("a")
    a, b, c, hour = (pl.col(part).cast(pl.Int32, strict=False) for part in ("a", "b", "c", "hour"))
    year_first = pl.col("a").str.contains(r"^[0-9]{4}$")
    open_to_both = parts.filter(~year_first & (a != b)).select("text", "offset", a, b)
    day_first = (date_order or _date_order(table, open_to_both)) == "dmy"
    month_leads = a.is_null() | (b.is_not_null() & ~year_first & (not day_first))
    month = pl.when(month_leads).then("a").otherwise("b").str.head(3)
    month = month.replace(_MONTHS, [str(number) for number in range(1, 13)])
    day = pl.when(year_first).then(c).when(month_leads).then(b).otherwise(a)
    century = pl.when(c >= 100).then(0).when(c >= _FIRST_YEAR_OF_THE_1900S).then(1900).otherwise(2000)
    year = pl.when(year_first).then(a).otherwise(c + century)
    hour = pl.coalesce(hour % 12 + 12 * (pl.col("half") == "pm").cast(pl.Int32), hour)
    day_text = pl.format("{}-{}-{}", year, month.str.zfill(2), day.cast(pl.String).str.zfill(2))
    zone = pl.col("zone").fill_null("")
    clock = pl.format("T{}{}{}", hour.cast(pl.String).str.zfill(2), "rest", zone).fill_null("")
    is_a_date = day_text.str.to_date("%Y-%m-%d", strict=False).is_not_null()
    standard = parts.select("text", standard=pl.when(is_a_date).then(day_text + clock)).drop_nulls()
    standard = pl.concat([standard, _serial_days(written)])
    return [_given(name).replace(standard["text"], standard["standard"]) for name in names]


def _serial_days(written: pl.DataFrame) -> pl.DataFrame:
    serial = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False)
    time = time_text(((serial - _SERIAL_OF_1970) * 86_400).round().cast(pl.Int64) * 1000)
    standard = pl.when(serial == serial.floor()).then(time.str.head(10)).otherwise(time)
    return written.filter(serial.is_between(*_SERIAL_DAYS)).select("text", standard=standard)


def _date_order(table: SourceTable, dates: pl.DataFrame) -> DateOrder:
    day_first = dates.filter(pl.col("a").is_between(13, 31) & (pl.col("b") <= 12))
    month_first = dates.filter(pl.col("b").is_between(13, 31) & (pl.col("a") <= 12))
    either = dates.filter(pl.col("a") <= 12, pl.col("b") <= 12)
    if day_first.is_empty() != month_first.is_empty():
        return "dmy" if month_first.is_empty() else "mdy"
    if table.plan.layout.date_order or either.is_empty():
        return table.plan.layout.date_order or "dmy"
    text, line, _, _ = either.row(0)
    raise AmbiguousDateError(
        f"{table.name}, line {line:,}: the date {text!r} could be day first or month first. "
        "Say which with --date-order dmy or --date-order mdy."
    )
