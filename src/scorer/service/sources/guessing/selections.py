"""A table with a row for each outcome of a match, and one column of probabilities."""

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.cells.numbers import FLAGS
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import MOST, Candidate, frame_of, share_of
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.results import AWAY_LABEL, DRAW_LABEL, HOME_LABEL
from scorer.service.sources.guessing.rivals import take_the_only
from scorer.service.sources.layouts import SELECTION


def find_selections(guess: Guess) -> None:
    if guess.lacks(*fields.PROBABILITIES, *SELECTION) and "label" not in guess.mapped:
        _take_selections(guess)
    if guess.group(*SELECTION):
        # These say how one row's outcome did, and nothing of the match.
        own = {each.name for each in guess.candidates if _holds_flags(each) and not each.named(names.GOALS)}
        of_the_row = [name for name in ("outcome", "label") if name in guess.columns]
        guess.release("hit", "confidence", *(name for name in of_the_row if guess.columns[name].name in own))
        guess.forecast_columns |= own


def _take_selections(guess: Guess) -> None:
    match = guess.match_columns()
    if not match or frame_of(match).n_unique() > match[0].len() / 2:
        return
    chances = [
        each
        for each in guess.candidates
        if each.named(names.PROBABILITY, names.FORECAST) and not each.named(names.MARKET) and each.is_numeric
    ]
    for selection in (each for each in guess.candidates if chances and not each.is_numeric):
        rows = frame_of(match).with_columns(label=guess.labels(selection))
        if found := [(each,) for each in chances if _each_match_sums_to_one(rows, each)]:
            guess.take(SELECTION[:1], [selection])
            take_the_only(guess, SELECTION[1:], [*found], also={SELECTION[0]: selection.name})
            return


def _each_match_sums_to_one(rows: pl.DataFrame, chance: Candidate) -> bool:
    """A match may have several sets of three rows, as from several models."""
    three_way = rows.with_columns(chance=chance.numbers).filter(
        pl.col("label").is_in([HOME_LABEL, DRAW_LABEL, AWAY_LABEL])
    )
    total = pl.col("chance").mean() * 3
    fits = (pl.col("label").n_unique() == 3) & (pl.len() % 3 == 0)
    fits &= total.is_between(0.97, 1.03) | total.is_between(97, 103)
    matches = three_way.group_by(rows.drop("label").columns).agg(fits=fits)
    return share_of(matches["fits"], if_none=0.0) >= MOST


def _holds_flags(candidate: Candidate) -> bool:
    return candidate.text.str.to_lowercase().is_in(list(FLAGS)).all() and candidate.text.n_unique() > 1
