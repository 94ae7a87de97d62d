"""The columns that hold probabilities."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.cells.class_numbers import doubt_about_order
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import (
    MOST,
    Candidate,
    Group,
    groups,
    pairs,
    shown,
    triples,
)
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.odds import holds_odds
from scorer.service.sources.guessing.rivals import merit, pass_over, take_the_only
from scorer.service.sources.notes import Note

_MOST_COMBINED = 6  # Of one side's columns, when their names share no stem.


def find_probabilities(guess: Guess) -> None:
    """Three columns that sum to 1. Those of a market, or of earlier matches, are no model's."""
    given = guess.group(*fields.PROBABILITIES)
    numeric = [
        each
        for each in guess.candidates
        if each not in given
        and not each.named(names.OTHER_MATTER)
        and (each.is_numeric or (each.named(names.PROBABILITY) and each.filled))
    ]
    found = [group for group in triples(numeric) if _sums_to_one(group)]
    if not found and not given:
        found = _loosely_named(numeric) or _numbered(guess, numeric)
    markets = [group for group in found if group[0].named(names.MARKET)]
    models = [group for group in found if group not in markets]
    if not given and not guess.mapped.intersection(fields.PROBABILITIES):
        if models:
            best = max(models, key=merit)
            rivals = [group for group in models if group == best or not _same_numbers(group, best)]
            take_the_only(guess, fields.PROBABILITIES, rivals)
        elif not markets:
            _doubt_unnamed(guess, numeric)
    if markets:
        guess.hint(fields.PROBABILITIES, markets[0])
    taken = guess.group(*fields.PROBABILITIES)
    guess.forecast_columns |= {candidate.name for group in (*found, taken) for candidate in group}
    others = [group for group in models if not _same_numbers(group, taken)]
    pass_over(guess, fields.PROBABILITIES, others, "another forecast")
    pass_over(
        guess, fields.PROBABILITIES, [each for each in markets if each != taken], "a market's view", False
    )
    if not taken and not found:
        _point_out_misfits(guess, numeric)


def _point_out_misfits(guess: Guess, numeric: Sequence[Candidate]) -> None:
    named = [each for each in numeric if each.named(names.PROBABILITY) and not each.named(names.MARKET)]
    prices = {each for group in triples(named) if holds_odds(group) for each in group}
    named = [each for each in named if each not in prices]
    if found := [*triples(named), *(pair for _, pair in pairs(named))]:
        fault = "don't sum to 1" if len(found[0]) == 3 else "leave out the draw"
        text = f"{guess.name} has probabilities that {fault}, which were not scored: {shown(found[0])}."
        guess.notes.append(Note("warning", text, "Give p_home, p_draw and p_away, with a sum of 1 or 100."))


@np.errstate(all="ignore")
def _sums_to_one(group: Group) -> bool:
    """Unless their names speak of a forecast, whole numbers count something, or mark what happened."""
    home, draw, away = (candidate.numbers.to_numpy() for candidate in group)
    total = home + draw + away
    total = total[np.isfinite(total) & (total != 0)]
    is_named = group[0].named(names.PROBABILITY, names.FORECAST)
    fits = abs(total - 100) <= 3
    if is_named or ((home > 0) & (home < 1)).any():
        fits |= abs(total - 1) <= 0.03
    return bool(len(total) and fits.mean() >= (0.5 if is_named else MOST))


def _same_numbers(first: Group, second: Group) -> bool:
    """One forecast may be there twice, as shares and as rounded percentages."""
    if not second:
        return False
    shares = [
        home.numbers / (home.numbers + draw.numbers + away.numbers) for home, draw, away in (first, second)
    ]
    return ((shares[0] - shares[1]).fill_nan(None).abs() < 0.011).all()


def _loosely_named(numeric: Sequence[Candidate]) -> list[Group]:
    """Names such as `p_home`, `draw_chance` and `p_away`."""
    homes, aways = zip(*names.SIDE_WORDS, strict=True)
    sides = (
        [each for each in numeric if any(word in each.words for word in side) and _holds_shares(each)]
        for side in (homes, names.DRAW_WORDS, aways)
    )
    combined = product(*(side[:_MOST_COMBINED] for side in sides))
    return [group for group in combined if len(set(group)) == 3 and _sums_to_one(group)]


def _holds_shares(candidate: Candidate) -> bool:
    return candidate.share(candidate.numbers.is_between(0, 100)) >= MOST


def _numbered(guess: Guess, numeric: Sequence[Candidate]) -> list[Group]:
    """A classifier's `proba_0`, `proba_1` and `proba_2`, or a list of three."""
    found = [group for _, group in groups(numeric, ["0"], ["1"], ["2"]) if _sums_to_one(group)]
    if not found or guess.mapped.intersection(fields.PROBABILITIES):
        return []
    if guess.source.class_order is None:
        likeliest = _likeliest_order(found[0])
        order = [fields.OUTCOMES[likeliest.index(candidate)] for candidate in found[0]]
        raise doubt_about_order(f"{guess.name} numbers its probabilities: {shown(found[0])}.", order)
    order = list(guess.source.class_order)
    return [tuple(group[order.index(outcome)] for outcome in fields.OUTCOMES) for group in found]


def _doubt_unnamed(guess: Guess, numeric: Sequence[Candidate]) -> None:
    for group in zip(numeric, numeric[1:], numeric[2:], strict=False):
        if _sums_to_one(group):
            cause = (
                f"has three columns that sum to 1, {shown(group)}, but their names don't say which is which."
            )
            guess.doubt(cause, fields.PROBABILITIES, _likeliest_order(group))


def _likeliest_order(group: Group) -> Group:
    """A draw's probability varies least, and home is the likelier side."""
    by_name = [each for each in group if any(word in each.words for word in names.DRAW_WORDS)]
    middle_first = (group[1], group[0], group[2])
    draw = by_name[0] if by_name else min(middle_first, key=lambda each: _spread(each.numbers))
    away, home = sorted((each for each in group if each is not draw), key=lambda each: each.numbers.sum())
    return home, draw, away


def _spread(numbers: pl.Series) -> float:
    return float(numbers.to_frame().select(pl.all().std().fill_null(0)).item())
