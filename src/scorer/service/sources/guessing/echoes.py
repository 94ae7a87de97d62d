"""A `winner` or a score that only repeats the forecast beside it, and would make the model look perfect."""

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import Candidate, shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.results import AWAY_LABEL, DRAW_LABEL, HOME_LABEL, endings, fields_of
from scorer.service.sources.layouts import TIP
from scorer.service.sources.notes import Note

_TOO_LUCKY = 0.02  # The chance of such a record, by the forecasts' own probabilities.
_SUSPICIOUS = 0.1  # Enough for a warning, in a table too short for more.
_BEST_ACCURACY = 0.6
_FEWEST_EXACT = 2
_FEWEST_PICKS = 15  # One favourite in four loses.


def check_for_echo(guess: Guess) -> None:
    hinted = [each for each in guess.unused if each.name == guess.hints.get("outcome")]
    if hinted and _repeats_the_forecast(guess, endings(guess, tuple(hinted)), by_chance=1):
        del guess.hints["outcome"]
    result = guess.group(*fields.GOALS) or guess.group("outcome")
    if not result or guess.mapped.intersection(fields_of(result)) or result[0].named(names.ACTUAL):
        return
    # A bare `winner` is a pick as often as not, so less is needed to doubt it.
    by_chance = _TOO_LUCKY if "result" in result[0].words or "winn" not in result[0].words else 0.4
    if (
        "outcome" in guess.guessed
        and len(result) == 1
        and (_repeats_the_forecast(guess, endings(guess, result), by_chance) or _is_the_tip(guess, result[0]))
    ):
        guess.release("outcome")
        guess.forecast_columns.add(result[0].name)
        guess.notes.append(
            Note(
                "warning",
                f"{shown(result)} of {guess.name} always repeats the forecast, so it was not taken for the result.",
                f"Give the results with --results or, if it does hold them, add {guess.flags(['outcome'], result)}.",
            )
        )
        return
    # A table with nothing but our own names is trusted.
    is_ours = len(result) == 1 and not (guess.guessed or guess.mapped)
    ending = endings(guess, result)
    if not is_ours and (_has_no_upset(guess, ending) or _repeats_the_forecast(guess, ending, _SUSPICIOUS)):
        guess.notes.append(
            Note(
                "warning",
                f"No favourite loses in {shown(result)} of {guess.name}, so these may be forecasts, not results.",
                "If so, give every match's real result with --results.",
            )
        )


def _repeats_the_forecast(guess: Guess, ending: pl.Series, by_chance: float) -> bool:
    """Tell whether every ending is the favourite, and a real record would be so less often than `by_chance`."""
    rows = _shares(guess, ending)
    if rows is None:
        is_right = ending == _picks(guess)
        return is_right.all() and _BEST_ACCURACY ** is_right.count() < by_chance
    given = pl.col("ending")
    chance = (
        pl.when(given == HOME_LABEL)
        .then("p_home")
        .when(given == DRAW_LABEL)
        .then("p_draw")
        .otherwise("p_away")
    )
    is_favourite = chance == pl.max_horizontal(fields.PROBABILITIES)
    return bool(rows.select(is_favourite.all() & (chance.product() < by_chance)).item())


def _is_the_tip(guess: Guess, result: Candidate) -> bool:
    """Nobody tips every exact score."""
    tip = guess.group(*TIP)
    if not tip:
        return False
    goals = result.text.str.extract_groups(r"^([0-9]+)[^0-9]+([0-9]+)$").struct.unnest().cast(pl.Float64)
    is_right = (goals["1"] == tip[0].numbers) & (goals["2"] == tip[1].numbers)
    return is_right.all() and is_right.count() >= _FEWEST_EXACT


def _has_no_upset(guess: Guess, ending: pl.Series) -> bool:
    rows = _shares(guess, ending)
    if rows is not None:
        underdog = pl.when(pl.col("p_home") > pl.col("p_away")).then(AWAY_LABEL).otherwise(HOME_LABEL)
        luck = (1 - pl.min_horizontal("p_home", "p_away")).product()
        return bool(rows.select((pl.col("ending") != underdog).all() & (luck < _TOO_LUCKY)).item())
    opposite = {HOME_LABEL: AWAY_LABEL, AWAY_LABEL: HOME_LABEL}
    upsets = ending == _picks(guess).replace_strict(opposite, default=None)
    return upsets.count() >= _FEWEST_PICKS and not upsets.any()


def _picks(guess: Guess) -> pl.Series:
    picked = guess.group("label") or guess.group(*TIP)
    return endings(guess, picked) if picked else pl.Series([None], dtype=pl.Int64)


def _shares(guess: Guess, ending: pl.Series) -> pl.DataFrame | None:
    """Return each settled row's probabilities, as shares, and its ending."""
    group = guess.group(*fields.PROBABILITIES)
    if not group:
        return None
    total = group[0].numbers + group[1].numbers + group[2].numbers
    shares = {name: each.numbers / total for name, each in zip(fields.PROBABILITIES, group, strict=True)}
    return pl.DataFrame({**shares, "ending": ending}).drop_nulls().drop_nans()
