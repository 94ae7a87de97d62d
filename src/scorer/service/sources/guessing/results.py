"""The columns that say how a match ended."""

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.class_numbers import classes_among
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import MOST, Candidate, Group, agreement, pairs, shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.notes import Note
from scorer.service.sources.numbers import FLAGS

_MOST_GOALS, _HIGHEST_MEAN = 40, 5  # A side has more shots than that.
_FEWEST_TO_SUSPECT = 12  # By chance, no favourite loses in one such run in twenty.
_OF_A_BET = r"(?i)^(w|l|win|won|loss|lost|lose|correct|incorrect|wrong|hit|miss)$"
_HOME, _DRAW, _AWAY = 1, 2, 4  # As labels.


def has_result(guess: Guess) -> bool:
    return "outcome" in guess.columns or bool(guess.group(*fields.GOALS))


def find_result(guess: Guess) -> None:
    """Goals come before an outcome in words, and a name that says "actual" before one that does not."""
    if guess.mapped.intersection(("outcome", *fields.GOALS)) - guess.columns.keys():
        return  # The user has waved the results off.
    _release_expected_goals(guess)
    found = [pair for pair in goal_pairs(guess) if not pair[0].named(names.FORECAST)]
    found += [(each,) for each in guess.unused if _may_be_outcome(guess, each)]
    given = guess.group(*fields.GOALS) or guess.group("outcome")
    if given:
        _doubt_own_names(guess, given, [group for group in found if group[0].named(names.ACTUAL)])
        return
    if not found:
        others = [each for each in guess.unused if not each.named(names.FORECAST, names.BET, names.MARKET)]
        fitting = [each for each in others if names_outcomes(guess, each, as_result=True)]
        if with_draws := [each for each in fitting if (guess.labels(each, as_result=True) == _DRAW).any()]:
            guess.hint(["outcome"], with_draws[-1:])
        return
    best = max(found, key=_merit)
    rivals = [group for group in found if _contradicts(guess, group, best)]
    if equals := [group for group in rivals if _merit(group)[0] == _merit(best)[0]]:
        cause = f"has {shown(best)} and {shown(equals[0])}, which disagree on how matches ended."
        guess.doubt(cause, _fields(best), best)
    guess.take(_fields(best), best)
    if rivals and len(rivals[0]) == 1:
        guess.hint(["label"], rivals[0])
    numbered = [group for group in found if len(group) == 1 and group[0].is_numeric]
    if len(best) == 2 and numbered and _has_numbered_pick(guess):
        guess.take(["outcome"], numbered[0])  # Beside the goals, it shows what the class numbers stand for.


def _has_numbered_pick(guess: Guess) -> bool:
    picks = [*guess.group("label"), *(each for each in guess.unused if each.named(names.FORECAST))]
    fitting = [each for each in picks if names_outcomes(guess, each, as_result=False)]
    return bool(fitting) and all(each.is_numeric for each in fitting)


def _fields(group: Group) -> tuple[str, ...]:
    return fields.GOALS if len(group) == 2 else ("outcome",)


def _merit(group: Group) -> tuple[bool, bool, bool, int]:
    first = group[0]
    is_score = len(group) == 2 or holds_scores(first)
    return (
        first.named(names.ACTUAL),
        first.filled > 0,
        is_score or not first.is_numeric,
        first.filled + is_score,
    )


def _endings(guess: Guess, group: Group) -> pl.Series:
    """Return each row's outcome as a label. Class numbers say nothing yet."""
    if len(group) == 2:
        lead = (group[0].numbers - group[1].numbers).sign()
        return lead.replace_strict({1: _HOME, 0: _DRAW, -1: _AWAY}, default=None, return_dtype=pl.Int64)
    labels = guess.labels(group[0], as_result=True)
    return labels.set((labels == 0) | group[0].is_numeric, None)


def _contradicts(guess: Guess, group: Group, other: Group) -> bool:
    """A `winner` that names a side after a drawn match is a shootout's, and no contradiction."""
    first, second = _endings(guess, group), _endings(guess, other)
    decided = (first != _DRAW) & (second != _DRAW) if "winner" in group[0].words else first.is_not_null()
    return agreement(first.filter(decided), second.filter(decided)) < 0.9


def _doubt_own_names(guess: Guess, given: Group, actual: list[Group]) -> None:
    if guess.mapped.intersection(_fields(given)):
        return
    for group in actual:
        if _contradicts(guess, group, given):
            cause = f"has {shown(given)} and {shown(group)}, which disagree. The first may be a forecast."
            others = [name for name in ("outcome", *fields.GOALS) if name not in _fields(group)]
            maps = {name: "" for name in others if name in guess.columns}
            if len(given) == 1 and guess.lacks("label"):
                maps["label"] = given[0].name
            guess.doubt(cause, _fields(group), group, maps)


def _release_expected_goals(guess: Guess) -> None:
    goals = guess.group(*fields.GOALS)
    if (
        goals
        and not guess.mapped.intersection(fields.GOALS)
        and goals[0].share(goals[0].numbers % 1 != 0) > 0.5
    ):
        guess.release(*fields.GOALS)
        text = f"{shown(goals)} of {guess.name} have fractions, so they were not taken for results."
        guess.notes.append(Note("info", text, "They seem to be expected goals."))


def goal_pairs(guess: Guess) -> list[Group]:
    """Return the pairs of small whole numbers whose names speak of a score, real or tipped."""
    whole = [each for each in guess.unused if not each.named(names.OTHER_MATTER) and _may_count_goals(each)]
    found = (
        pair
        for stem, pair in pairs(whole)
        if (
            pair[0].named(names.GOALS, names.ACTUAL, names.FORECAST) or names.SHORT_GOALS_STEM.fullmatch(stem)
        )
        and not any(character.isdigit() for character in stem.replace("90", ""))
        and "win" not in pair[0].words.split()
    )
    return list(dict.fromkeys(found))


def _may_count_goals(candidate: Candidate) -> bool:
    if not candidate.filled:
        return candidate.named(names.GOALS)
    goals = candidate.numbers
    fits = candidate.share((goals % 1 == 0) & (goals <= _MOST_GOALS)) >= MOST
    return fits and goals.sum() <= _HIGHEST_MEAN * goals.count() + 5


def _may_be_outcome(guess: Guess, candidate: Candidate) -> bool:
    if not candidate.named(names.RESULT, names.ACTUAL) or candidate.named(
        names.FORECAST, names.BET, names.MARKET
    ):
        return False
    if not candidate.filled:
        return candidate.named(names.ACTUAL) and not candidate.named(
            names.COUNT, names.OTHER_MATTER, names.TIME
        )
    return names_outcomes(guess, candidate, as_result=True)


def names_outcomes(guess: Guess, candidate: Candidate, as_result: bool) -> bool:
    """Won and lost, or 1 and 0, with never a draw, say how a bet did."""
    if not candidate.filled or candidate.named(names.OTHER_MATTER):
        return False
    if candidate.is_numeric:
        found = set(candidate.numbers.drop_nulls().unique())
        is_named = candidate.named(names.FORECAST, names.ACTUAL) or (
            candidate.named(names.RESULT) and len(found) == 3
        )
        return is_named and not candidate.named(names.COUNT, names.PROBABILITY) and bool(classes_among(found))
    if candidate.text.head(50).str.contains(r"^[0-9]{2}:[0-9]{2}|^[0-9]{4}").any():
        return False
    labels = guess.labels(candidate, as_result).drop_nulls()
    of_a_bet = candidate.text.str.contains(_OF_A_BET).any() and not (labels == _DRAW).any()
    if as_result and of_a_bet and "wdl" not in candidate.words:
        return False
    return labels.len() > 0 and (labels > 0).sum() >= labels.len() / 2


def holds_scores(candidate: Candidate) -> bool:
    return candidate.matches(r"[0-9]\s*[-:\u2013x]+\s*[0-9]")


def check_against_forecast(guess: Guess) -> None:
    """Results that never go against the favourite are likely to be part of the forecast."""
    result = guess.group(*fields.GOALS) or guess.group("outcome")
    sides = guess.group("p_home", "p_away")
    if not result or guess.mapped.intersection(_fields(result)) or result[0].named(names.ACTUAL):
        return
    if len(result) == 1 and "outcome" not in guess.guessed:
        return
    if sides:
        lead = (sides[0].numbers - sides[1].numbers).sign()
        underdog = lead.replace_strict({1: _AWAY, -1: _HOME}, default=None, return_dtype=pl.Int64)
    elif label := guess.columns.get("label"):
        underdog = guess.labels(label).replace_strict({_HOME: _AWAY, _AWAY: _HOME}, default=None)
    else:
        return
    upsets = (_endings(guess, result) == underdog).drop_nulls()
    if upsets.len() >= _FEWEST_TO_SUSPECT and not upsets.any():
        guess.notes.append(
            Note(
                "warning",
                f"No favourite loses in {shown(result)} of {guess.name}, so these may be forecasts, not results.",
                "If so, give every match's real result with --results.",
            )
        )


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
    return unread.sum() > beside.sum() / 2 or status.text.filter(unread).str.contains(_OF_A_BET).any()
