"""Reading a column of text, numbers, times or odds, whatever type it arrived in. Unreadable values become null."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, run_starts
from scorer.scoring.events.fields import DAY_MS, MAX_NAME_LENGTH
from scorer.scoring.events.schema import time_text

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SLACK = 1e-9  # Ends of a range are included although 0.34 + 0.34 + 0.34 exceeds 1.02 in binary.
_MILLISECOND = timedelta(milliseconds=1)
_EARLIEST_MS, LATEST_MS = -5_364_662_400_000, 253_402_300_799_999  # The years 1800 to 9999.
# As seconds this is the year 5138, and as milliseconds 1973.
FIRST_EPOCH_IN_MS = 1e11
_PAST_EVERY_DAY = 10**8  # No number this large spells a day.
_CLOCK = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ])[0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?"
_UTC_TIME = _CLOCK + r"(Z|\+00|\+00:00|)"
_USUAL_TIME = re.compile(_CLOCK + r"(Z|[+-][01][0-9]:[0-5][0-9]|)")
# Days since 1970, as databases send a date. As seconds they would all be on its first morning.
_DAY_COUNT = r"^[12][0-9]{4}$"
_A_DAY = r"(?-u)^\d{4}-\d\d-\d\d$|^(19|20)\d\d[01]\d[0-3]\d$|^\d{4}-?W\d\d-?\d$|" + _DAY_COUNT
_FRACTION = r"^(?<won>[0-9.]+) ?/ ?(?<staked>[0-9.]+)$"
_FEW = 32  # Python reads this many values sooner than Polars plans one expression.


def _few_and_all(text: pl.Series, holds: Callable[[str], object]) -> bool:
    return text.len() <= _FEW and all(each is None or holds(each) for each in text.to_list())


def once_a_run(read: Callable[[pl.Series], pl.Series], column: pl.Series) -> pl.Series:
    """Every model's row repeats its match's cells, so where most cells equal the one above, read only the others."""
    if column.dtype != pl.String or column.len() <= _FEW or column.head(_FEW).n_unique() > _FEW // 2:
        return read(column)
    runs = column.rle_id()
    return read(column.gather(run_starts(runs.to_numpy()))).gather(runs)


def distinct(text: pl.Series) -> list[str]:
    return list(set(text.to_list()) - {None}) if text.len() <= _FEW else text.unique().drop_nulls().to_list()


def as_text(column: pl.Series) -> pl.Series:
    """Trim, and make empty text absent. A whole number has no decimal point, whatever its type."""
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String)
    if _few_and_all(text, lambda each: each and each == each.strip()):
        return text
    text = text.str.strip_chars()
    return text.replace("", None) if text.str.len_bytes().min() == 0 else text


def _joined(text: pl.Series) -> str:
    """One search through all the values is far quicker than one in each."""
    return "\n".join(filter(None, text.to_list())) if text.len() <= _FEW else str(text.str.join("\n").item())


def as_name(column: pl.Series) -> pl.Series:
    """Give each accented letter its one composed form (NFC), so that names that look equal are equal."""
    text = as_text(column)
    return text if unicodedata.is_normalized("NFC", _joined(text)) else text.str.normalize("NFC")


def unfit_names(text: pl.Series) -> Array:
    """Mark the names that are too long or hold NUL."""
    whole = _joined(text)
    all_short = len(whole) <= MAX_NAME_LENGTH or not (text.str.len_bytes().to_numpy() > MAX_NAME_LENGTH).any()
    if all_short and "\0" not in whole:
        return np.zeros(text.len(), bool)
    unfit = text.str.contains("\0", literal=True) | (text.str.len_chars() > MAX_NAME_LENGTH)
    return unfit.fill_null(False).to_numpy()


def as_number(column: pl.Series) -> pl.Series:
    if column.dtype != pl.Float64 and not column.dtype.is_integer():
        # Through text, so that a 32-bit 0.3 is 0.3 and true is no number.
        column = column.cast(pl.String)
    return column.cast(pl.Float64, strict=False)


def looked_up(text: pl.Series, read: Callable[[str], int | None]) -> pl.Series:
    """Apply a Python reader once per distinct value."""
    if text.len() <= _FEW:
        return pl.Series(
            text.name, [None if each is None else read(each) for each in text.to_list()], pl.Int64
        )
    spellings = distinct(text)
    codes = pl.Series(list(map(read, spellings)), dtype=pl.Int64)
    return text.replace_strict(
        pl.Series(spellings, dtype=pl.String), codes, default=None, return_dtype=pl.Int64
    )


def named_classes(column: pl.Series, order: Sequence[str]) -> pl.Series:
    """Spell the class numbers 0, 1 and 2 as the outcomes of `order`."""
    text = as_text(column)
    return text.replace({spelling: name for n, name in enumerate(order) for spelling in (f"{n}", f"{n}.0")})


def fixture_ids(kickoff_ms: pl.Series, home: pl.Series, away: pl.Series) -> pl.Series:
    """Name matches that have no id by their UTC day and their teams.

    >>> fixture_ids(pl.Series([0]), pl.Series(["Alder Town"]), pl.Series(["Birch"])).item()
    '1970-01-01_alder-town_birch'
    """
    day = time_text(pl.lit(kickoff_ms)).str.head(10)
    teams = (as_name(team).str.to_lowercase().str.replace_all(r"[\s/]+", "-") for team in (home, away))
    return pl.select(match_id=pl.concat_str(day, *teams, separator="_")).to_series()


def usable_odds[Prices: (pl.Expr, Array)](home: Prices, draw: Prices, away: Prices) -> Prices:
    """Tell which decimal odds make a plausible book."""
    book = 1 / home + 1 / draw + 1 / away
    each_fits = (home > 1) & (draw > 1) & (away > 1) & (home + draw + away < np.inf)
    usable: Prices = each_fits & (book >= 0.9 - SLACK) & (book <= 1.35 + SLACK)
    return usable


def as_odds(home: pl.Series, draw: pl.Series, away: pl.Series) -> list[pl.Series]:
    """Read decimal, American or fractional odds as decimal ones. All three are null unless they are usable.

    >>> odds = as_odds(pl.Series(["-125", "evens"]), pl.Series(["+240", "12/5"]), pl.Series(["300", "3/1"]))
    >>> [prices.to_list() for prices in odds]
    [[1.8, 2.0], [3.4, 3.4], [4.0, 4.0]]
    """
    prices = np.array([_prices(column) for column in (home, draw, away)])
    with np.errstate(all="ignore"):
        # No book of decimal odds has all three at 100 or more.
        american = (np.abs(prices) >= 100).all(axis=0)
        if american.any():
            prices = np.where(american, 1 + np.where(prices > 0, prices / 100, -100 / prices), prices)
        np.copyto(prices, np.nan, where=~usable_odds(*prices))
    return [
        pl.Series(column.name, own, nan_to_null=True)
        for column, own in zip((home, draw, away), prices, strict=True)
    ]


def _prices(column: pl.Series) -> Array:
    numbers = as_number(column)
    if numbers.null_count() > column.null_count():
        text = as_text(column).str.replace(r"(?i)^(evens?|evs?)$", "1/1").str.replace("\u2212", "-")
        won, staked = map(as_number, text.str.extract_groups(_FRACTION).struct.unnest())
        numbers = as_number(text).fill_null(1 + won / staked)
    return numbers.to_numpy()


def as_time(column: pl.Series) -> pl.Series:
    """Read ISO 8601 times, days since 1970, or epoch times in seconds or finer, as epoch milliseconds.

    >>> as_time(pl.Series(["1970-01-02", "1970-01-01T03:00+02:00", "60", "20000", "soon"])).to_list()
    [86400000, 3600000, 60000, 1728000000000, None]
    """
    if column.dtype in (pl.Date, pl.Datetime):
        times = column.dt.epoch("ms")
    elif _are_epochs(column):
        times = _epochs_as_time(column)
    else:
        times = _text_as_time(column if column.dtype == pl.String else as_text(column))
    milliseconds = times.to_numpy()
    out_of_range = np.flatnonzero((milliseconds < _EARLIEST_MS) | (milliseconds > LATEST_MS))
    return (times.clone().scatter(out_of_range, None) if len(out_of_range) else times).alias(column.name)


def names_a_day(column: pl.Series) -> pl.Series:
    """Tell which times have no time of day."""
    if column.dtype in (pl.Date, pl.Datetime) or _are_epochs(column):
        return column.is_not_null() & (column.dtype == pl.Date)
    text = column if column.dtype == pl.String else as_text(column)
    if not (text.str.len_bytes().to_numpy() <= len("2026-08-15")).any():
        return pl.Series(column.name, np.zeros(text.len(), bool))
    return text.str.contains(_A_DAY).fill_null(False)


def in_zone(column: pl.Series, zone: str) -> pl.Series:
    """Give the zone's offset to each ISO 8601 time of day that has none. Days and epoch times stay as they are.

    >>> in_zone(pl.Series(["2026-10-01 18:00", "2026-10-01T18:00Z", "2026-10-01"]), "Europe/Istanbul").to_list()
    ['2026-10-01T18:00:00+03:00', '2026-10-01T18:00Z', '2026-10-01']
    """
    if column.dtype not in (pl.String, pl.Datetime):
        return column
    text = as_text(column)
    local = text.filter(text.str.contains(r"[0-9][Tt ][0-9][0-9:.,]*$")).unique()
    if local.is_empty():
        return column
    return text.replace(local, [_with_offset(time, ZoneInfo(zone)) for time in local.to_list()])


def _with_offset(text: str, zone: ZoneInfo) -> str:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=zone).isoformat()
    except ValueError:
        return text


def _are_epochs(column: pl.Series) -> bool:
    return column.dtype == pl.Int64 and not (column.to_numpy() < _PAST_EVERY_DAY).any()


def _epochs_as_time(column: pl.Series) -> pl.Series:
    """Only one unit puts a number in the years from 1978 to 5138."""
    number = as_number(column).to_numpy()
    size = np.abs(number)
    scale = np.select(
        [size < FIRST_EPOCH_IN_MS, size <= LATEST_MS, size <= LATEST_MS * 1000], [1e3, 1, 1e-3], 1e-6
    )
    return pl.Series(np.round(number * scale)).cast(pl.Int64, strict=False)


def _text_as_time(text: pl.Series) -> pl.Series:
    """Times in UTC that are spelled like the first are read by one fixed format, which is 30 times faster."""
    if _few_and_all(text, _USUAL_TIME.fullmatch):
        return looked_up(text, _iso_as_time)
    first = re.fullmatch(_UTC_TIME, text.drop_nulls().head(1).str.join().item())
    if not first:
        return _any_text_as_time(text)
    between, fraction, zone = first.groups("")
    form = f"%Y-%m-%d{between}%H:%M:%S{fraction and '%.f'}{zone}"
    times = text.str.to_datetime(form, time_unit="ms", strict=False, cache=False).cast(pl.Int64)
    # The format alone lets through what ISO 8601 does not, such as a month of one digit.
    unread = (~text.str.contains(f"^{_UTC_TIME}$") | (times.is_null() & text.is_not_null())).arg_true()
    return times.scatter(unread, _any_text_as_time(text.gather(unread))) if unread.len() else times


def _any_text_as_time(text: pl.Series) -> pl.Series:
    spellings = text.unique().drop_nulls()
    spelled = pl.col("text")
    times = pl.DataFrame({"text": spellings, "epoch": _epochs_as_time(spellings)}).select(
        pl.coalesce(
            spelled.str.to_datetime("%+", time_unit="ms", strict=False, cache=False).cast(pl.Int64),
            pl.when(spelled.str.contains(_DAY_COUNT)).then(spelled.cast(pl.Int64, strict=False) * DAY_MS),
            pl.when(~spelled.str.contains(_A_DAY)).then("epoch"),
        )
    )["text"]
    if times.has_nulls():
        # Polars reads the usual form five times faster; Python reads all of ISO 8601.
        unread = times.is_null().arg_true()
        times = times.scatter(unread, looked_up(spellings.gather(unread), _iso_as_time))
    return text.replace_strict(spellings, times, default=None, return_dtype=pl.Int64)


def _iso_as_time(text: str) -> int | None:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - EPOCH) // _MILLISECOND
