"""The columns that hold a pick or a tipped score."""

from collections.abc import Sequence

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.guessing import names, results
from scorer.service.sources.guessing.candidates import (
    Candidate,
    agreement,
    shown,
)
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.odds import take_fair_odds
from scorer.service.sources.guessing.rivals import pass_over, take_the_only
from scorer.service.sources.layouts import TIP


def find_label(guess: Guess) -> None:
    """A pick in words comes before a tipped score. Beside probabilities, only a lone pick is taken."""
    fitting = [each for each in guess.unused if results.names_outcomes(guess, each, as_result=False)]
    named = [
        each for each in fitting if each.named(names.FORECAST) and not each.named(names.BET, names.MARKET)
    ]
    unnamed = [each for each in fitting if not each.named(names.FORECAST, names.RESULT, names.ACTUAL)]
    picks = _distinct(guess, [each for each in named if not results.holds_scores(each)])
    scores = _distinct(guess, [each for each in named if results.holds_scores(each)])
    tips = [pair for pair in results.goal_pairs(guess) if pair[0].named(names.FORECAST)]
    if given := guess.columns.get("label"):
        picks += unnamed if "label" in guess.mapped else []
        picks = [each for each in picks if not _say_the_same(guess, each, given)]
        if picks and "label" not in guess.mapped | set(guess.guessed) and not results.has_result(guess):
            cause = f"has both {shown([given])} and {shown(picks[:1])}, so the first may be what happened."
            guess.doubt(cause, ["label", "outcome"], [picks[0], given])
    elif guess.group(*fields.PROBABILITIES):
        if len(picks) == 1 and guess.lacks("label"):
            guess.take(["label"], [picks.pop()])
    elif guess.lacks("label", *TIP):
        if rivals := picks or scores:
            take_the_only(guess, ["label"], [(each,) for each in rivals])
            rivals.clear()
        elif tips:
            take_the_only(guess, TIP, [*tips])
            tips.clear()
        elif not take_fair_odds(guess) and (
            hints := unnamed or [each for each in fitting if each.named(names.BET)]
        ):
            guess.hint(["label"], [max(hints, key=lambda candidate: candidate.named(names.BET))])
    pass_over(guess, ["label"], [(each,) for each in picks], "another pick")
    pass_over(guess, ["label"], [(each,) for each in scores], "a tipped score", matters=False)
    pass_over(guess, TIP, tips, "a tipped score", matters=False)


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
