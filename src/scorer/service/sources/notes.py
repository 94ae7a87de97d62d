"""What a report must say about its sources."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import polars as pl

from scorer.scoring import fields
from scorer.service.reports.wording import counted
from scorer.service.sources.columns import no_forecast
from scorer.service.sources.dating import needs_time
from scorer.service.sources.layouts import is_bookmakers
from scorer.service.sources.table import Table

_MOST_LISTED = 10


class Note(NamedTuple):
    severity: Literal["critical", "warning", "info"]
    text: str
    advice: str


def about_columns(
    tables: Sequence[Table], predictions: pl.DataFrame, results: pl.DataFrame
) -> Iterator[Note]:
    """Point out columns that seem to be needed and were not found."""
    forecasts = [table for table in tables if table.plan.has_forecast]
    for partition, table in enumerate(tables):
        plan = table.plan
        if plan.has_forecast and "model" not in plan.picks and not any(map(is_bookmakers, plan.picks)):
            ids = predictions.filter(partition=partition)["match_id"]
            if repeats := ids.len() - ids.n_unique():
                yield Note(
                    "critical",
                    f"{table.name} has no model column, yet its match ids repeat in {counted(repeats, 'row')}. "
                    f"All rows are taken as the model {table.stem!r}, so each match counts once.",
                    f"If a column names the model, try {plan.suggestion('--map', ['model'])}.",
                )
        by_id = any("match_id" in other.plan.picks for other in forecasts)
        if not plan.has_forecast and by_id and "match_id" not in plan.picks:
            yield Note(
                "warning",
                f"The predictions have match ids, but {table.name} has none and is keyed by date and teams.",
                f"Try {plan.suggestion('--results-map', ['match_id'])}, "
                "or --map match_id= to key both by date and teams.",
            )
    if forecasts and results.is_empty() and not any(table.plan.has_result for table in tables):
        yield Note(
            "info",
            "No source has a column of outcomes or goals.",
            f"Add --results SOURCE or, if a column holds them, "
            f"{forecasts[0].plan.suggestion('--map', ['outcome'])}.",
        )


def about_unread_forecasts(table: Table) -> Iterator[Note]:
    """A source that was not given as results, yet gave nothing else, may have forecasts under other names."""
    if not table.plan.has_forecast and len(table.plan.header) > len(table.plan.positions):
        yield Note("warning", f"Only results were read from {table.name}.", f"It {no_forecast(table.plan)}")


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


def about_period(undated_matches: int) -> Iterator[Note]:
    if undated_matches:
        yield Note(
            "warning",
            f"--since and --until left out {counted(undated_matches, 'match', 'matches')} with no date.",
            "If a column holds the date, add --map kickoff=COLUMN.",
        )
