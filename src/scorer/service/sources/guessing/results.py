"""The columns that say how a match ended."""

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.cells.class_numbers import classes_among
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import MOST, Candidate, Group, agreement, pairs, shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.layouts import TIP
from scorer.service.sources.notes import Note

_MOST_GOALS, _HIGHEST_MEAN = 40, 5  # A side has more shots than that.
OF_A_BET = r"(?i)^(w|l|win|won|loss|lost|lose|correct|incorrect|wrong|hit|miss)$"
_YES_OR_NO = ({"Y", "N"}, {"S", "N"})  # Elsewhere N is a draw.
HOME_LABEL, DRAW_LABEL, AWAY_LABEL = 1, 2, 4  # As labels.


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
        others = [each for each in others if not _lies_inside_a_forecast(guess, each)]
        fitting = [each for each in others if names_outcomes(guess, each, as_result=True)]
        if sure := [each for each in fitting if _has_just_the_outcomes(guess.labels(each, as_result=True))]:
            guess.hint(["outcome"], sure[-1:])
        if guess.source.results_only and (goals := bare_goals(guess)):
            guess.hint(fields.GOALS, goals)
        return
    best = max(found, key=_merit)
    rivals = [group for group in found if _contradicts(guess, group, best)]
    if equals := [group for group in rivals if _merit(group)[0] == _merit(best)[0]]:
        cause = f"has {shown(best)} and {shown(equals[0])}, which disagree on how matches ended."
        guess.doubt(cause, fields_of(best), best)
    # A winner may be a shootout's, so goals that bear it out are better.
    bearing_out = (
        pair for pair in found if len(pair) == 2 and pair not in rivals and pair[0].filled == best[0].filled
    )
    best = best if len(best) == 2 else next(bearing_out, best)
    guess.take(fields_of(best), best)
    if rivals and len(rivals[0]) == 1:
        guess.hint(["label"], rivals[0])
    numbered = [group for group in found if len(group) == 1 and group[0].is_numeric]
    if len(best) == 2 and numbered and _has_numbered_pick(guess):
        guess.take(["outcome"], numbered[0])  # Beside the goals, it shows what the class numbers stand for.


def _has_just_the_outcomes(labels: pl.Series) -> bool:
    found = set(labels.drop_nulls())
    return {HOME_LABEL, DRAW_LABEL} <= found <= {HOME_LABEL, DRAW_LABEL, AWAY_LABEL}


def _has_numbered_pick(guess: Guess) -> bool:
    picks = [*guess.group("label"), *(each for each in guess.unused if each.named(names.FORECAST))]
    fitting = [each for each in picks if names_outcomes(guess, each, as_result=False)]
    return bool(fitting) and all(each.is_numeric for each in fitting)


def fields_of(group: Group) -> tuple[str, ...]:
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


def endings(guess: Guess, group: Group) -> pl.Series:
    """Return each row's outcome as a label. Class numbers say nothing yet."""
    if len(group) == 2:
        lead = (group[0].numbers - group[1].numbers).sign()
        return lead.replace_strict(
            {1: HOME_LABEL, 0: DRAW_LABEL, -1: AWAY_LABEL}, default=None, return_dtype=pl.Int64
        )
    labels = guess.labels(group[0], as_result=True)
    return labels.set((labels == 0) | group[0].is_numeric, None)


def _contradicts(guess: Guess, group: Group, other: Group) -> bool:
    """A `winner` that names a side after a drawn match is a shootout's, and no contradiction."""
    first, second = endings(guess, group), endings(guess, other)
    decided = (
        (first != DRAW_LABEL) & (second != DRAW_LABEL) if "winner" in group[0].words else first.is_not_null()
    )
    return agreement(first.filter(decided), second.filter(decided)) < 0.9


def _doubt_own_names(guess: Guess, given: Group, actual: list[Group]) -> None:
    """A few rows that disagree are bad rows. A column that disagrees throughout is something else."""
    if guess.source.results_only or guess.mapped.intersection(fields_of(given)):
        return
    for group in actual:
        is_beside = group[0].share(group[0].text.is_not_null() & given[0].text.is_not_null()) >= MOST
        if is_beside and _contradicts(guess, group, given):
            cause = f"has {shown(given)} and {shown(group)}, which disagree. The first may be a forecast."
            others = [name for name in ("outcome", *fields.GOALS) if name not in fields_of(group)]
            maps = {name: "" for name in others if name in guess.columns}
            as_forecast = TIP if len(given) == 2 else ("label",)
            if guess.lacks("label", *TIP) and not guess.group(*fields.PROBABILITIES):
                maps |= {name: each.name for name, each in zip(as_forecast, given, strict=True)}
            guess.doubt(cause, fields_of(group), group, maps)


def _release_expected_goals(guess: Guess) -> None:
    """Only beside a forecast. A result's own goals with a fraction are rejected."""
    goals, forecast = guess.group(*fields.GOALS), guess.group("p_home") or guess.group("label")
    if not goals or not forecast or guess.mapped.intersection(fields.GOALS):
        return
    if goals[0].share((goals[0].numbers % 1 != 0) & forecast[0].text.is_not_null()) > 0.5:
        guess.release(*fields.GOALS)
        text = f"{shown(goals)} of {guess.name} have fractions, so they were not taken for results."
        guess.notes.append(Note("info", text, "They seem to be expected goals."))


def goal_pairs(guess: Guess) -> list[Group]:
    """Return the pairs of small whole numbers whose names speak of a score, real or tipped."""
    whole = [
        each
        for each in guess.unused
        if not each.named(names.OTHER_MATTER) and (each.is_numeric or not each.filled)
    ]
    found = (
        pair
        for stem, pair in pairs(whole)
        if (
            pair[0].named(names.GOALS, names.RESULT, names.ACTUAL, names.FORECAST)
            or names.SHORT_GOALS_STEM.fullmatch(stem)
        )
        and not any(character.isdigit() for character in stem)
        and "win" not in pair[0].words.split()
        and all(map(_may_count_goals, pair))
    )
    return list(dict.fromkeys(found))


def bare_goals(guess: Guess) -> Group:
    """Return two columns of small whole numbers that are named for their sides alone, if there are any."""
    numeric = [each for each in guess.candidates if each.is_numeric]
    return next((pair for stem, pair in pairs(numeric) if not stem and all(map(_may_count_goals, pair))), ())


def _may_count_goals(candidate: Candidate) -> bool:
    if not candidate.filled:
        return candidate.named(names.GOALS)
    goals = candidate.numbers
    fits = candidate.share((goals % 1 == 0) & (goals <= _MOST_GOALS)) > 0.6
    return fits and goals.sum() <= _HIGHEST_MEAN * goals.count() + 5


def _may_be_outcome(guess: Guess, candidate: Candidate) -> bool:
    if not candidate.named(names.RESULT, names.ACTUAL) or candidate.named(
        names.FORECAST, names.BET, names.MARKET
    ):
        return False
    if "away" in candidate.words.split() or _lies_inside_a_forecast(guess, candidate):
        return False
    if not candidate.filled:
        return candidate.named(names.ACTUAL) and not candidate.named(
            names.COUNT, names.OTHER_MATTER, names.TIME
        )
    return names_outcomes(guess, candidate, as_result=True)


def _lies_inside_a_forecast(guess: Guess, candidate: Candidate) -> bool:
    """`xgboost.result` is a pick, if `xgboost` holds probabilities and nothing of the match."""
    if _has_its_own_probability(guess, candidate):
        return True
    parent = candidate.name.rpartition(".")[0] + "."
    of_the_match = (guess.columns[name].name for name in ("match_id", "home_team") if name in guess.columns)
    holds_forecast = any(name.startswith(parent) for name in guess.forecast_columns)
    is_apart = not any(name.startswith(parent) for name in of_the_match)
    return holds_forecast and is_apart and not candidate.named(names.ACTUAL)


def _has_its_own_probability(guess: Guess, candidate: Candidate) -> bool:
    """`alt_score` is a tip beside `alt_prob` or `alt_score_prob`."""
    qualifier = set(candidate.words.split()) - {"score"}
    if "score" not in candidate.words.split() or not qualifier or candidate.named(names.ACTUAL):
        return False
    chances = (each for each in guess.unused if each.named(names.PROBABILITY))
    return any(qualifier < set(each.words.split()) for each in chances)


def names_outcomes(guess: Guess, candidate: Candidate, as_result: bool) -> bool:
    """Won and lost, or 1 and 0, with never a draw, say how a bet did."""
    if candidate.named(names.OTHER_MATTER):
        return False
    if candidate.is_numeric:
        if candidate.named(names.COUNT, names.PROBABILITY) or not candidate.named(
            names.FORECAST, names.ACTUAL, names.RESULT
        ):
            return False
        found = set(candidate.numbers.drop_nulls().unique())
        return bool(classes_among(found)) and (
            candidate.named(names.FORECAST, names.ACTUAL) or len(found) == 3
        )
    if candidate.text.head(50).str.contains(r"^[0-9]{2}:[0-9]{2}|^[0-9]{4}").any():
        return False
    if set(candidate.text.drop_nulls().str.to_uppercase()) in _YES_OR_NO:
        return False
    labels = guess.labels(candidate, as_result).drop_nulls()
    of_a_bet = candidate.text.str.contains(OF_A_BET).any() and not (labels == DRAW_LABEL).any()
    if as_result and of_a_bet and not {"wdl", "home"}.intersection(candidate.words.split()):
        return False
    return labels.len() > 0 and (labels > 0).sum() >= labels.len() / 2


def holds_scores(candidate: Candidate) -> bool:
    return candidate.matches(r"[0-9]\s*[-:\u2013x]+\s*[0-9]")
