"""Reading a column of text, numbers or times, whatever type it arrived in. Unreadable values become null."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import polars as pl

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_EARLIEST_MS, LATEST_MS = -5_364_662_400_000, 253_402_300_799_999  # The years 1800 to 9999.
# As seconds this is the year 5138, and as milliseconds 1973.
_FIRST_EPOCH_IN_MS = 1e11
_UTC_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ])[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?(Z|\+00|\+00:00|)"
_A_DAY = r"^\d{4}-\d\d-\d\d$|^(19|20)\d\d[01]\d[0-3]\d$|^\d{4}-?W\d\d-?\d$"


def as_text(column: pl.Series) -> pl.Series:
    """Trim, and make empty text absent. A whole number has no decimal point, whatever its type."""
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String).str.strip_chars()
    return text.replace("", None) if text.str.len_bytes().min() == 0 else text


def as_number(column: pl.Series) -> pl.Series:
    if column.dtype != pl.Float64 and not column.dtype.is_integer():
        # Through text, so that a 32-bit 0.3 is 0.3 and true is no number.
        column = column.cast(pl.String)
    return column.cast(pl.Float64, strict=False)


def looked_up(text: pl.Series, read: Callable[[str], int | None]) -> pl.Series:
    """Apply a Python reader once per distinct value."""
    distinct = text.unique().drop_nulls()
    codes = pl.Series([read(value) for value in distinct.to_list()], dtype=pl.Int64)
    return text.replace_strict(distinct, codes, default=None, return_dtype=pl.Int64)


def as_time(column: pl.Series) -> pl.Series:
    """Read ISO 8601 times, or epoch seconds or milliseconds, as epoch milliseconds.

    >>> as_time(pl.Series(["1970-01-02", "1970-01-01T03:00+02:00", "60", "soon"])).to_list()
    [86400000, 3600000, 60000, None]
    """
    if column.dtype in (pl.Date, pl.Datetime):
        times = column.dt.epoch("ms")
    elif column.dtype == pl.String:
        times = _text_as_time(column)
    else:
        times = _text_as_time(as_text(column))
    return pl.select(pl.when(times.is_between(_EARLIEST_MS, LATEST_MS)).then(times)).to_series()


def names_a_day(column: pl.Series) -> pl.Series:
    """Tell which times have no time of day."""
    if column.dtype in (pl.Date, pl.Datetime):
        return column.is_not_null() & (column.dtype == pl.Date)
    text = column if column.dtype == pl.String else as_text(column)
    return text.str.contains(_A_DAY).fill_null(False)


def _text_as_time(text: pl.Series) -> pl.Series:
    """Times in UTC that are spelled like the first are read by one fixed format, which is 30 times faster."""
    first = re.fullmatch(_UTC_TIME, text.drop_nulls().head(1).str.join().item())
    if not first or not text.str.contains(f"^{_UTC_TIME}$").all():
        return _any_text_as_time(text)
    between, fraction, zone = first.groups("")
    form = f"%Y-%m-%d{between}%H:%M:%S{fraction and '%.f'}{zone}"
    times = text.str.to_datetime(form, time_unit="ms", strict=False, cache=False).dt.epoch("ms")
    unread = (times.is_null() & text.is_not_null()).arg_true()
    return times.scatter(unread, _any_text_as_time(text.gather(unread))) if unread.len() else times


def _any_text_as_time(text: pl.Series) -> pl.Series:
    distinct = text.unique().drop_nulls()
    number = pl.col("text").cast(pl.Float64, strict=False)
    epoch = pl.when(number.abs() < _FIRST_EPOCH_IN_MS).then(number * 1000).otherwise(number)
    epoch = pl.when(~pl.col("text").str.contains(_A_DAY)).then(epoch.round().cast(pl.Int64, strict=False))
    rfc_3339 = pl.col("text").str.to_datetime("%+", time_unit="ms", strict=False, cache=False).dt.epoch("ms")
    times = distinct.to_frame("text").select(pl.coalesce(rfc_3339, epoch)).to_series()
    if times.has_nulls():
        # Polars reads the usual form five times faster; Python reads all of ISO 8601.
        unread = times.is_null().arg_true()
        others = [_iso_as_time(value) for value in distinct.gather(unread).to_list()]
        times = times.scatter(unread, pl.Series(others, dtype=pl.Int64))
    return text.replace_strict(distinct, times, default=None, return_dtype=pl.Int64)


def _iso_as_time(text: str) -> int | None:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND
