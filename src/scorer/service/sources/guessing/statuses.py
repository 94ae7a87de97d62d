"""The columns that say whether a match is over."""

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.cells.numbers import FLAGS
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import Candidate, shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.guessing.results import OF_A_BET, has_result
from scorer.service.sources.notes import Note


def find_status(guess: Guess) -> None:
    given = guess.columns.get("status")
    has_forecast = "label" in guess.columns or guess.group(*fields.PROBABILITIES)
    if given and has_forecast and "status" not in guess.mapped and _is_of_the_forecast(guess, given):
        guess.release("status")
        text = f"The column {shown([given])} of {guess.name} was ignored, as it holds no match's status."
        guess.notes.append(Note("info", text, "The outcome or the goals alone say whether a match is over."))
    if guess.lacks("status") and has_result(guess):
        named = [
            each
            for each in guess.unused
            if each.named(names.STATUS) and not each.named(names.FORECAST, names.BET)
        ]
        if found := [each for each in named if each.share(_statuses(each).is_not_null()) >= 0.95]:
            guess.take(["status"], found[:1])
    if guess.lacks("settled") and has_result(guess):
        named = [each for each in guess.unused if each.named(names.PLAYED)]
        if found := [
            each for each in named if each.share(each.text.str.to_lowercase().is_in(list(FLAGS))) == 1
        ]:
            guess.take(["settled"], found[:1])


def _statuses(candidate: Candidate) -> pl.Series:
    return values.looked_up(candidate.text, fields.read_status)


def _is_of_the_forecast(guess: Guess, status: Candidate) -> bool:
    """A status such as "won" or "published" that stands beside forecasts. An event's bad status is rejected."""
    forecast = guess.columns.get("label") or guess.columns["p_home"]
    beside = forecast.text.is_not_null() & status.text.is_not_null()
    unread = beside & _statuses(status).is_null()
    return unread.sum() > beside.sum() / 2 or status.text.filter(unread).str.contains(OF_A_BET).any()
