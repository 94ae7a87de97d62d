"""Bookmakers' prices: as the forecasts of models, or as a market to choose from."""

from collections.abc import Iterator

import polars as pl

from scorer.scoring.events import fields, values
from scorer.scoring.measures.scores import implied_probabilities
from scorer.service.sources.columns import PREDICTION_FIELDS, SETTLING_FIELDS
from scorer.service.sources.notes import Note
from scorer.service.sources.table import SourceTable
from scorer.service.wording import listed

PRICES = pl.Schema({"bookmaker": pl.String, "match_id": pl.String, **dict.fromkeys(fields.ODDS, pl.Float64)})
_USUAL_SHARE_UNUSABLE = 0.02  # Real seasons have a few slips, and best prices that add up to no book.


class Books:
    """Each bookmaker's odds for each row of a table, null where unusable. The row's own odds are under ""."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self._cells = cells
        self._sent: dict[str, list[pl.Series]] = {}
        for name in cells.columns:
            field, of, bookmaker = name.partition(" of ")
            names = [odds + of + bookmaker for odds in fields.ODDS]
            if field == "odds_home" and set(names) <= set(cells.columns):
                self._sent[bookmaker] = [
                    cells[each].alias(odds) for each, odds in zip(names, fields.ODDS, strict=True)
                ]
        self._odds = {
            bookmaker: pl.DataFrame(values.as_odds(*sent)) for bookmaker, sent in self._sent.items()
        }

    def prices(self) -> pl.DataFrame:
        frames = (
            odds.select(
                pl.lit(bookmaker).alias("bookmaker"), values.as_name(self._cells["match_id"]), *fields.ODDS
            )
            for bookmaker, odds in self._odds.items()
            if bookmaker
        )
        return pl.concat([PRICES.to_frame(), *frames]).drop_nulls()

    def as_models(self) -> pl.DataFrame:
        """Give each match a row for its result, if it has one, and a row for each bookmaker's usable odds."""
        cells = self._cells
        matches = cells.select(
            name for name in cells.columns if " of " not in name and name not in PREDICTION_FIELDS
        )
        result = [name for name in SETTLING_FIELDS if name in cells.columns]
        rows = [
            matches.filter(
                pl.any_horizontal(False, *(values.as_text(cells[name]).is_not_null() for name in result))
            )
        ]
        for bookmaker, odds in self._odds.items():
            if bookmaker:
                shares = implied_probabilities(odds.to_numpy().T)
                forecast = dict(zip(fields.PROBABILITIES, map(pl.Series, shares), strict=True))
                priced = matches.drop(result).with_columns(model=pl.lit(bookmaker), **forecast)
                rows.append(priced.filter(odds["odds_home"].is_not_null()))
        return pl.concat(rows, how="diagonal")

    def notes(self, table: SourceTable) -> Iterator[Note]:
        few = []
        for bookmaker, odds in self._odds.items():
            if not odds["odds_home"].has_nulls():
                continue
            sent = pl.DataFrame([values.as_text(column) for column in self._sent[bookmaker]])
            is_given = sent.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            unusable = sent.with_columns(self._cells["offset"]).filter(is_given & odds["odds_home"].is_null())
            if unusable.is_empty():
                continue
            whose = f"{bookmaker}'s" if bookmaker else "the"
            count = f"{unusable.height:,} of {whose} {is_given.sum():,} prices"
            if unusable.height <= _USUAL_SHARE_UNUSABLE * int(is_given.sum()):
                few.append(count)
                continue
            examples = [
                f"line {line:,} ({', '.join((cell or 'blank')[:20] for cell in cells)})"
                for *cells, line in unusable.head(3).rows()
            ]
            matters = table.plan.scores_bookmakers or not bookmaker
            yield Note(
                "warning" if matters else "info",
                f"In {table.name}, {count} could not be used, as at {listed(examples)}.",
                _WHAT_IS_USABLE,
                [bookmaker] if bookmaker and matters else [],
            )
        if few:
            yield Note("info", f"In {table.name}, {listed(few)} could not be used.", _WHAT_IS_USABLE)


_WHAT_IS_USABLE = (
    "Odds must be decimal, American or fractional, with inverses that sum to between 0.9 and 1.35."
)
