"""A `winner` or a score that only repeats the forecast beside it, and would make the model look perfect."""

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.results import AWAY_LABEL, DRAW_LABEL, HOME_LABEL, endings, fields_of
from scorer.service.sources.notes import Note

_TOO_LUCKY = 0.02  # The chance of such a record, by the forecasts' own probabilities.
_FEWEST_PICKS = 15  # One favourite in four loses.


def check_for_echo(guess: Guess) -> None:
    result = guess.group(*fields.GOALS) or guess.group("outcome")
    if not result or guess.mapped.intersection(fields_of(result)) or result[0].named(names.ACTUAL):
        return
    if (
        "outcome" in guess.guessed
        and len(result) == 1
        and _is_always_the_favourite(guess, endings(guess, result))
    ):
        guess.release("outcome")
        guess.forecast_columns.add(result[0].name)
        guess.notes.append(
            Note(
                "warning",
                f"{shown(result)} of {guess.name} is always the likeliest outcome, so it was not taken for the result.",
                f"Give the results with --results or, if it does hold them, add {guess.flags(['outcome'], result)}.",
            )
        )
        return
    # A table with nothing but our own names is trusted.
    is_ours = len(result) == 1 and not (guess.guessed or guess.mapped)
    if not is_ours and _has_no_upset(guess, endings(guess, result)):
        guess.notes.append(
            Note(
                "warning",
                f"No favourite loses in {shown(result)} of {guess.name}, so these may be forecasts, not results.",
                "If so, give every match's real result with --results.",
            )
        )


def _is_always_the_favourite(guess: Guess, ending: pl.Series) -> bool:
    rows = _shares(guess, ending)
    if rows is None:
        return False
    given = pl.col("ending")
    chance = (
        pl.when(given == HOME_LABEL)
        .then("p_home")
        .when(given == DRAW_LABEL)
        .then("p_draw")
        .otherwise("p_away")
    )
    is_favourite = chance == pl.max_horizontal(fields.PROBABILITIES)
    return bool(rows.select(is_favourite.all() & (chance.product() < _TOO_LUCKY)).item())


def _has_no_upset(guess: Guess, ending: pl.Series) -> bool:
    rows = _shares(guess, ending)
    if rows is not None:
        underdog = pl.when(pl.col("p_home") > pl.col("p_away")).then(AWAY_LABEL).otherwise(HOME_LABEL)
        luck = (1 - pl.min_horizontal("p_home", "p_away")).product()
        return bool(rows.select((pl.col("ending") != underdog).all() & (luck < _TOO_LUCKY)).item())
    if "label" not in guess.columns:
        return False
    opposite = {HOME_LABEL: AWAY_LABEL, AWAY_LABEL: HOME_LABEL}
    upsets = ending == guess.labels(guess.columns["label"]).replace_strict(opposite, default=None)
    return upsets.count() >= _FEWEST_PICKS and not upsets.any()


def _shares(guess: Guess, ending: pl.Series) -> pl.DataFrame | None:
    """Return each settled row's probabilities, as shares, and its ending."""
    group = guess.group(*fields.PROBABILITIES)
    if not group:
        return None
    total = group[0].numbers + group[1].numbers + group[2].numbers
    shares = {name: each.numbers / total for name, each in zip(fields.PROBABILITIES, group, strict=True)}
    return pl.DataFrame({**shares, "ending": ending}).drop_nulls().drop_nans()
