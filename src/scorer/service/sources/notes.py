"""What a report must say about the rows of its sources."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.matching.dating import needs_time
from scorer.service.wording import counted

_MOST_LISTED = 10
_WIDEST_OFFSET_MS = 14 * 3_600_000


class Note(NamedTuple):
    severity: Literal["critical", "warning", "info"]
    text: str
    advice: str
    models: Sequence[str] = ()


def about_conflicts(names: Sequence[str], results: pl.DataFrame) -> Iterator[Note]:
    """List the matches whose rows disagree, with no revision or time to tell which is the correction."""
    rank = ["match_id", "revision", "reported_at"]
    settled = results.drop_nulls("outcome")
    outcomes = settled.select(*rank, "outcome").unique()
    torn = outcomes.filter(pl.struct(rank).is_duplicated())["match_id"].unique().sort()
    if torn.is_empty():
        return
    listed = []
    for match_id in torn.head(_MOST_LISTED):
        rows = settled.filter(match_id=match_id).unique("outcome", keep="last", maintain_order=True)
        claims = rows.select("outcome", "partition", "offset").rows()
        said = ", ".join(
            f"{fields.OUTCOMES[code]} at {names[source]}:{line}" for code, source, line in claims
        )
        listed.append(f"{match_id} ({said})")
    more = f"; and {torn.len() - _MOST_LISTED:,} more" if torn.len() > _MOST_LISTED else ""
    yield Note(
        "warning",
        f"Rows disagree on the outcome of {counted(torn.len(), 'match', 'matches')}: "
        f"{'; '.join(listed)}{more}.",
        "The later row was taken, unless it only repeats an earlier JSON event or source. "
        "Correct the wrong rows, or add a revision column.",
    )


def about_missing_outcomes(names: Sequence[str], settled_without_outcome: pl.DataFrame) -> Iterator[Note]:
    if count := settled_without_outcome.height:
        _, source, line = settled_without_outcome.row(0)
        yield Note(
            "warning",
            f"{counted(count, 'settled row has', 'settled rows have')} no outcome, "
            f"the first at {names[source]}:{line}.",
            "They stay pending unless another row has their match's result. "
            "Fill in the outcome, or set status to void.",
        )


def about_undated(results: pl.DataFrame) -> Iterator[Note]:
    if count := results.filter(needs_time(results) & results["outcome"].is_not_null())["match_id"].n_unique():
        yield Note(
            "info",
            f"{counted(count, 'finished match has', 'finished matches have')} no date. An audit counts such "
            "matches in the window 'all' only, and a worker will date them today, on receipt.",
            "If a column holds the date, add --map kickoff=COLUMN.",
        )


def about_1970(predictions: pl.DataFrame, results: pl.DataFrame) -> Iterator[Note]:
    """A year, or a count of days, is a valid number of epoch seconds."""
    if any(events["kickoff"].is_between(1, fields.DAY_MS - 1).any() for events in (predictions, results)):
        yield Note(
            "warning",
            "Some kickoffs are small numbers, which were read as epoch seconds on 1 January 1970.",
            "Write them as dates, or ignore the column with --map kickoff=.",
        )


def about_period(times: pl.Series, kept: int) -> Iterator[Note]:
    """`times` has the time of every match, and `kept` of them are in the period."""
    if undated := times.null_count():
        yield Note(
            "warning",
            f"--since and --until left out {counted(undated, 'match', 'matches')} with no date.",
            "If a column holds the date, add --map kickoff=COLUMN.",
        )
    if not kept and times.count():
        days = pl.from_epoch(times, "ms").dt.date()
        yield Note(
            "warning",
            f"No match is in the period: they run from {days.min()!s} to {days.max()!s}.",
            "Change --since or --until.",
        )


def about_shootouts(names: Sequence[str], results: pl.DataFrame) -> Iterator[Note]:
    """A match that needed extra time was level after 90 minutes, unless it is a second leg."""
    longer = results.filter(pl.col("status") > fields.FINISHED)
    won = longer.filter(pl.col("outcome") != fields.DRAW)
    if won.height > longer.height / 2:
        source, line = won.select("partition", "offset").row(0)
        yield Note(
            "warning",
            f"The outcome is a win in {won.height:,} of {counted(longer.height, 'match', 'matches')} that went to "
            f"extra time or penalties, the first at {names[source]}:{line}. It seems to hold who went through.",
            "Give outcome as it stood after 90 minutes, which is a draw unless the match was a second leg.",
        )


def about_local_kickoffs(name: str, cells: pl.DataFrame, predictions: pl.DataFrame) -> Iterator[Note]:
    """Forecasts stamped with an offset, close to kickoffs that have none, may be late or not."""
    times = cells.select(each for each in ("predicted_at", "kickoff") if each in cells.columns)
    first = times.drop_nulls().head(_MOST_LISTED)
    has_offset = [column.cast(pl.String).str.contains(r":[0-9.]+(Z|[+-][0-9:]+)$").any() for column in first]
    if has_offset != [True, False] or first["kickoff"].dtype.is_numeric():
        return
    gap = (pl.col("kickoff") - pl.col("predicted_at")).abs()
    if close := predictions.filter(gap < _WIDEST_OFFSET_MS, ~pl.col("kickoff_is_day")).height:
        yield Note(
            "warning",
            f"The kickoffs of {name} have no offset and were read as UTC. In another zone, "
            f"{counted(close, 'prediction')} could fall on the other side of kickoff.",
            "Name their zone with --timezone, which may be UTC.",
        )


def about_overruled(
    names: Sequence[str], overruled: pl.DataFrame, deciding: pl.DataFrame, still_counted: int
) -> Iterator[Note]:
    """Tell of the outcomes beside forecasts that no row of `--results` bears out."""
    wrong = overruled.drop_nulls("outcome").join(
        deciding, on=["match_id", "outcome"], how="anti", maintain_order="left"
    )
    if wrong.height:
        matches = wrong.unique("match_id", maintain_order=True).select("match_id", "partition", "offset")
        examples = [f"{match} at {names[source]}:{line}" for match, source, line in matches.head(3).rows()]
        others = (
            f" {counted(still_counted, 'result')} that it does not name still count." if still_counted else ""
        )
        yield Note(
            "warning",
            f"--results overruled the outcome beside the forecasts of {counted(matches.height, 'match', 'matches')}, "
            f"such as {', '.join(examples)}.{others}",
            "If those columns hold predicted scores, make sure that --results names every match.",
        )
