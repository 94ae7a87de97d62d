"""What a report must say about the rows of its sources."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.dating import needs_time
from scorer.service.wording import counted

_MOST_LISTED = 10


class Note(NamedTuple):
    severity: Literal["critical", "warning", "info"]
    text: str
    advice: str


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
        "The later row was taken. Correct the wrong rows, or add a revision column.",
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
