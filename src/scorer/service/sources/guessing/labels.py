"""The columns that hold a pick or a tipped score."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.cells.teams import BETWEEN_TEAMS
from scorer.service.sources.guessing import names, results
from scorer.service.sources.guessing.candidates import (
    Candidate,
    agreement,
    shown,
)
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.odds import take_fair_odds
from scorer.service.sources.guessing.rivals import pass_over, take_the_only
from scorer.service.sources.layouts import SELECTION, TIP
from scorer.service.sources.notes import Note


def find_label(guess: Guess) -> None:
    """A pick in words comes before a tipped score. Beside probabilities, only a lone pick is taken."""
    tips = [pair for pair in results.goal_pairs(guess) if pair[0].named(names.FORECAST)]
    tipped = {each for pair in tips for each in pair}  # Goals of 0, 1 and 2 are no class numbers.
    fitting = [
        each
        for each in guess.unused
        if each not in tipped and results.names_outcomes(guess, each, as_result=False)
    ]
    if _has_a_column_for_each_match(guess, fitting):
        return
    named = [
        each for each in fitting if each.named(names.FORECAST) and not each.named(names.BET, names.MARKET)
    ]
    unnamed = [each for each in fitting if not each.named(names.FORECAST, names.RESULT, names.ACTUAL)]
    picks = _distinct(guess, [each for each in named if not results.holds_scores(each)])
    scores = _distinct(guess, [each for each in named if results.holds_scores(each)])
    if given := guess.columns.get("label"):
        picks += unnamed if "label" in guess.mapped else []
        picks = [each for each in picks if not _say_the_same(guess, each, given)]
        if picks and "label" not in guess.mapped | set(guess.guessed) and not results.has_result(guess):
            cause = f"has both {shown([given])} and {shown(picks[:1])}, so the first may be what happened."
            guess.doubt(cause, ["label", "outcome"], [picks[0], given])
    elif guess.group(*fields.PROBABILITIES):
        if len(picks) == 1 and guess.lacks("label"):
            guess.take(["label"], [picks.pop()])
    elif guess.lacks("label", *TIP, *SELECTION):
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
        else:
            _hint_at_plain_goals(guess)
    pass_over(guess, ["label"], [(each,) for each in picks], "another pick")
    pass_over(guess, ["label"], [(each,) for each in scores], "a tipped score", matters=False)
    pass_over(guess, TIP, tips, "a tipped score", matters=False)


def _has_a_column_for_each_match(guess: Guess, fitting: Sequence[Candidate]) -> bool:
    matches = [each for each in fitting if re.search(rf"\w{BETWEEN_TEAMS}\w", each.name[:200])]
    if len(matches) < 2 or guess.match_columns() or not guess.lacks("label", *fields.PROBABILITIES):
        return False
    text = (
        f"{guess.name} has a column for each match, such as {shown(matches[:1])}, and needs a row for each."
    )
    guess.notes.append(Note("warning", text, "Give one row for each tipster and match."))
    return True


def _hint_at_plain_goals(guess: Guess) -> None:
    """In a file that is named for forecasts and has no other, scores may be tips whatever their names."""
    is_named = names.FORECAST.search(names.words(PurePath(guess.name).stem))
    if is_named and (goals := guess.group(*fields.GOALS) or results.bare_goals(guess)):
        guess.hint(TIP, goals)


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
