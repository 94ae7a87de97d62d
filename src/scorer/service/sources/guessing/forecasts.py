"""The columns that hold a forecast or a price. A forecast that is not taken is pointed out."""

from collections.abc import Sequence
from itertools import product

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.class_numbers import doubt_about_order
from scorer.service.sources.guessing import names, results
from scorer.service.sources.guessing.candidates import (
    MOST,
    Candidate,
    Group,
    agreement,
    groups,
    shown,
    triples,
)
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.layouts import TIP, is_bookmakers
from scorer.service.sources.notes import Note
from scorer.service.sources.numbers import plain_numbers

_MOST_COMBINED = 6  # Of one side's columns, when their names share no stem.


def find_probabilities(guess: Guess) -> None:
    """Three columns that sum to 1. Those of a market, or of earlier matches, are no model's."""
    given = guess.group(*fields.PROBABILITIES)
    numeric = [
        each
        for each in guess.candidates
        if each not in given and not each.named(names.OTHER_MATTER) and (each.is_numeric or not each.filled)
    ]
    found = [group for group in triples(numeric) if _sums_to_one(group)]
    if not found and not given:
        found = _loosely_named(numeric) or _numbered(guess, numeric)
    markets = [group for group in found if group[0].named(names.MARKET)]
    models = [group for group in found if group not in markets]
    if not given and not guess.mapped.intersection(fields.PROBABILITIES):
        if models:
            _take_the_only(guess, models)
        elif not markets:
            _doubt_unnamed(guess, numeric)
    if markets:
        guess.hint(fields.PROBABILITIES, markets[0])
    for group in found:
        guess.forecast_columns |= {candidate.name for candidate in group}
    taken = guess.group(*fields.PROBABILITIES)
    others = [group for group in models if not _same_numbers(group, taken)]
    _pass_over(guess, fields.PROBABILITIES, others, "another forecast")
    _pass_over(
        guess, fields.PROBABILITIES, [each for each in markets if each != taken], "a market's view", False
    )
    if not taken:
        misfits = [group for group in triples(numeric) if group not in found and _is_misfit(group)]
        _pass_over(guess, fields.PROBABILITIES, misfits, "probabilities that don't sum to 1")


def _take_the_only(guess: Guess, models: list[Group]) -> None:
    best = max(models, key=lambda group: (group[0].filled, group[0].named(names.PROBABILITY, names.FORECAST)))
    if not all(_same_numbers(group, best) for group in models):
        listing = "; ".join(map(shown, models))
        guess.doubt(f"has several forecasts: {listing}. Say which to score.", fields.PROBABILITIES, best)
    guess.take(fields.PROBABILITIES, best)


def _sums_to_one(group: Group) -> bool:
    """Columns of ones and zeros alone mark outcomes. Columns of 1s, 2s and 3s count something."""
    home, draw, away = (candidate.numbers for candidate in group)
    total = (home + draw + away).drop_nulls()
    total = total.filter(total != 0)
    if not group[0].named(names.PROBABILITY, names.FORECAST) and home.drop_nulls().is_in([0.0, 1.0]).all():
        return False
    fits = total.is_between(0.97, 1.03) | total.is_between(97, 103)
    return total.len() > 0 and fits.sum() >= total.len() / 2


def _is_misfit(group: Group) -> bool:
    return group[0].named(names.PROBABILITY) and not group[0].named(names.MARKET) and group[0].filled > 0


def _same_numbers(first: Group, second: Group) -> bool:
    """One forecast may be there twice, as shares and as rounded percentages."""
    if not second:
        return False
    shares = [
        home.numbers / (home.numbers + draw.numbers + away.numbers) for home, draw, away in (first, second)
    ]
    return ((shares[0] - shares[1]).abs() < 0.011).all()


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


def find_label(guess: Guess) -> None:
    """A pick in words comes before a tipped score, and that before a bet. Beside probabilities only a pick counts."""
    has_probabilities = bool(guess.group(*fields.PROBABILITIES))
    fitting = [each for each in guess.unused if results.names_outcomes(guess, each, as_result=False)]
    named = [
        each for each in fitting if each.named(names.FORECAST) and not each.named(names.BET, names.MARKET)
    ]
    picks = _distinct(guess, [each for each in named if not results.holds_scores(each)])
    given = guess.columns.get("label")
    if given or not guess.lacks("label", *TIP):
        others = [
            each for each in picks if not given or agreement(guess.labels(each), guess.labels(given)) < 1
        ]
        if others and given and "label" not in guess.mapped and not results.has_result(guess):
            cause = f"has both {shown([given])} and {shown(others[:1])}, so the first may be what happened."
            guess.doubt(cause, ["label", "outcome"], [others[0], given])
        _pass_over(guess, ["label"], [(each,) for each in others], "another forecast")
    elif has_probabilities:
        if len(picks) == 1:
            guess.take(["label"], picks)
        else:
            _pass_over(guess, ["label"], [(each,) for each in picks], "picks")
    elif rivals := picks or _distinct(guess, named):
        if len(rivals) > 1:
            guess.doubt(f"has several forecasts: {shown(rivals)}. Say which to score.", ["label"], rivals[:1])
        guess.take(["label"], rivals)
    elif tips := [pair for pair in results.goal_pairs(guess) if pair[0].named(names.FORECAST)]:
        if len(tips) > 1:
            guess.doubt(
                f"has several tipped scores: {'; '.join(map(shown, tips))}. Say which to score.", TIP, tips[0]
            )
        guess.take(TIP, tips[0])
    elif unnamed := [each for each in fitting if not each.named(names.RESULT, names.ACTUAL)]:
        guess.hint(["label"], [max(unnamed, key=lambda candidate: candidate.named(names.BET))])


def _distinct(guess: Guess, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Drop the columns that say what a fuller one says, in other words."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: (each.is_numeric, -each.filled)):
        if not any(_say_the_same(guess, candidate, other) for other in kept):
            kept.append(candidate)
    return kept


def _say_the_same(guess: Guess, first: Candidate, second: Candidate) -> bool:
    if first.is_numeric == second.is_numeric:
        return agreement(guess.labels(first), guess.labels(second)) == 1
    both = pl.DataFrame({"number": first.text, "label": guess.labels(second)}).drop_nulls()
    return both.n_unique() == both["number"].n_unique()


def _pass_over(
    guess: Guess, of: Sequence[str], others: Sequence[Group], what: str, matters: bool = True
) -> None:
    if others:
        was_chosen = guess.mapped.intersection(("label", *fields.PROBABILITIES))
        guess.notes.append(
            Note(
                "warning" if matters and not was_chosen else "info",
                f"{guess.name} also has {what}, which was not scored: {'; '.join(map(shown, others))}.",
                f"To score it, add {guess.flags(of, others[0])}.",
            )
        )


def find_odds(guess: Guess) -> None:
    if not guess.lacks(*fields.ODDS) or any(map(is_bookmakers, guess.columns)):
        return
    priced = [each for each in guess.unused if not each.named(names.OWN_ODDS, names.OTHER_MATTER)]
    found = [
        group for group in triples([each for each in priced if each.matches("[0-9]")]) if _holds_odds(group)
    ]
    named = [group for group in found if group[0].named(names.ODDS)]
    if len(found) == 1 and named:
        guess.take(fields.ODDS, found[0])
    elif found:
        guess.notes.append(
            Note(
                "info",
                f"{guess.name} seems to have odds, which were not read: {'; '.join(map(shown, found))}.",
                f"To take them as the market, add {guess.flags(fields.ODDS, (named or found)[0])}.",
            )
        )


def _holds_odds(group: Group) -> bool:
    home, _, _ = values.as_odds(*(plain_numbers(candidate.text) for candidate in group))
    return group[0].share(home.is_not_null()) >= 0.5
