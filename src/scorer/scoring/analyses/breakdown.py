"""Draw emission and log loss over time and by competition, with the two kinds of row apart."""

from collections.abc import Iterator

import numpy as np

from scorer.scoring.analyses.sums import Slice, rate, share, sums_by
from scorer.scoring.analyses.types import (
    ByCompetition,
    CompetitionGroup,
    DrawRate,
    Group,
    OverTime,
    PeriodGroup,
)
from scorer.scoring.arrays import Array
from scorer.scoring.documents.alarm_cards import day_text
from scorer.scoring.events.fields import DAY_MS, DRAW, UNKNOWN_COMPETITION
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.tally import FORECAST_KINDS
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

# With less, a table by competition describes the few rows that joined as if they were all.
LEAST_KNOWN_SHARE = 0.5


class _Groups:
    def __init__(self, groups: int) -> None:
        self.sums = np.zeros((7, groups * len(FORECAST_KINDS)))

    def add(self, rows: Slice, group: Array) -> None:
        cell = group * len(FORECAST_KINDS) + rows.has_probabilities
        values = [np.ones(len(rows)), rows.happened[DRAW], rows.emission, rows.log_loss]
        if rows.priced.any():
            market = np.where(rows.priced, rows.market_log_loss, 0)
            values += [rows.priced, market, rows.log_loss * rows.priced - market]
        self.sums[: len(values)] += sums_by(cell, self.sums.shape[1], values)

    def describe(self) -> Iterator[tuple[int, Group]]:
        """Yield each group's number and figures, once for each kind of row that it has."""
        for cell in np.flatnonzero(self.sums[0]).tolist():
            n, draws, emission, loss, priced, market, gap = self.sums[:, cell].tolist()
            group, kind = divmod(cell, len(FORECAST_KINDS))
            figures = Group(
                kind=FORECAST_KINDS[kind],
                n=int(n),
                draw_rate=share(draws, n),
                emission=share(emission, n),
                log_loss=share(loss, n),
                market={"n": int(priced), "log_loss": share(market, priced), "gap": share(gap, priced)},
            )
            yield group, figures


def periods(times: Array) -> tuple[str, Array, list[str | None]]:
    """Choose a unit that gives a readable number of periods.

    Return it, each time's period, and each period's first day. Absent times are the last period, None.
    """
    dated = times != NO_TIME
    days = times[dated] // DAY_MS
    span = int(np.ptp(days)) if len(days) else 0
    if span <= 35:
        unit, starts = "day", days
    elif span <= 210:
        unit, starts = "week", days - (days + 3) % 7  # From Monday.
    else:
        unit, code = ("month", "M") if span <= 1100 else ("quarter", "3M") if span <= 3300 else ("year", "Y")
        starts = (
            days.astype("datetime64[D]")
            .astype(f"datetime64[{code}]")
            .astype("datetime64[D]")
            .astype(np.int64)
        )
    firsts = np.unique(starts)
    period = np.full(len(times), len(firsts))
    period[dated] = firsts.searchsorted(starts)
    return unit, period, [*map(day_text, firsts), None]


class Breakdown:
    def __init__(self, rows: Rows) -> None:
        self._competitions = rows.settlement.competitions.texts.to_list()
        times = np.full(len(rows.settlement.match_ids), NO_TIME)
        times[rows.match] = rows.of_match("time")
        self._unit, self._period_of_match, self._periods = periods(times)
        self._by_period, self._by_competition = _Groups(len(self._periods)), _Groups(len(self._competitions))

    def add(self, rows: Slice) -> None:
        self._by_period.add(rows, self._period_of_match.take(rows.match))
        self._by_competition.add(rows, rows.competition)

    def over_time(self) -> OverTime:
        rows: list[PeriodGroup] = [
            {"start": self._periods[period], **group} for period, group in self._by_period.describe()
        ]
        return {"unit": self._unit, "rows": rows}

    def by_competition(self) -> ByCompetition:
        rows: list[CompetitionGroup] = [
            {"competition": self._competitions[code], **group}
            for code, group in self._by_competition.describe()
        ]
        rows.sort(key=lambda row: (row["competition"] == UNKNOWN_COMPETITION, -row["n"], row["competition"]))
        known = sum(row["n"] for row in rows if row["competition"] != UNKNOWN_COMPETITION)
        joined = share(known, sum(row["n"] for row in rows))
        withheld = joined is not None and joined < LEAST_KNOWN_SHARE
        return {"share_joined": joined, "withheld": withheld, "rows": [] if withheld else rows}


def draw_rates(settlement: Settlement) -> list[DrawRate]:
    """Give each competition's draw rate, highest first. They come from results alone."""
    draws, matches = (each.tolist() for each in settlement.draws_by_competition())
    rates: list[DrawRate] = [
        {"competition": name, "matches": n, **rate(drawn, n)}
        for name, drawn, n in zip(settlement.competitions.texts, draws, matches, strict=True)
        if n
    ]
    return sorted(rates, key=lambda each: (-each["count"] / each["matches"], each["competition"]))
