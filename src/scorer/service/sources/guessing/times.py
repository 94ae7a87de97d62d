"""The columns that say when a match starts, and when its forecast was made."""

from scorer.scoring.events import fields
from scorer.service.sources.cells.dates import CLOCK
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import MOST, Candidate, agreement, share_of, shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.notes import Note


def find_kickoff(guess: Guess) -> None:
    """`date` and `match_date` have no more claim than other such names. `kickoff` has, unless it holds a clock."""
    named = guess.columns.get("kickoff")
    if named and named.matches(CLOCK) and "kickoff" not in guess.mapped:
        guess.take(["time"], [named])
        named = None
    is_decided = "kickoff" in guess.mapped or (named and named.words.replace(" ", "") == "kickoff")
    if not is_decided:
        _choose_kickoff(guess, named)
    kickoff = guess.columns.get("kickoff")
    if kickoff and guess.lacks("time"):
        clocks = [
            each
            for each in guess.unused
            if each.named(names.TIME) and not each.named(*_NOT_OF_THE_MATCH) and each.matches(CLOCK)
        ]
        if clocks and not _has_clock(kickoff):
            guess.take(["time"], [max(clocks, key=lambda candidate: "utc" in candidate.words)])


_NOT_OF_THE_MATCH = (names.PREDICTION_TIME, names.WRITING_TIME, names.OTHER_TIME, names.OTHER_MATTER)


def _choose_kickoff(guess: Guess, named: Candidate | None) -> None:
    found = [
        candidate
        for candidate in ([named] if named else []) + guess.unused
        if _holds_times(candidate) and _may_be_kickoff(candidate, guess.source.results_only)
    ]
    if found:
        fullest = max(candidate.filled for candidate in found)
        full = [candidate for candidate in found if candidate.filled >= 0.95 * fullest]
        guess.take(["kickoff"], [max(full, key=_merit_as_kickoff)])
    elif named and named.filled and not named.times.count():
        guess.release("kickoff")
        guess.notes.append(
            Note(
                "warning",
                f"The column {shown([named])} of {guess.name} was ignored: "
                f"{named.text.drop_nulls()[0][:60]!r} is not a whole date.",
                "If it is the day of the match, write it as 2026-08-15.",
            )
        )


def _may_be_kickoff(candidate: Candidate, results_only: bool) -> bool:
    if candidate.named(names.PREDICTION_TIME, names.OTHER_TIME):
        return False
    if candidate.named(names.WRITING_TIME):
        return "stamp" in candidate.words and (results_only or candidate.named(names.MATCH_TIME))
    return True


def _merit_as_kickoff(candidate: Candidate) -> tuple[bool, ...]:
    return (
        candidate.named(names.MATCH_TIME),
        not candidate.named(names.WRITING_TIME),
        _has_clock(candidate),
        "utc" in candidate.words,
    )


def find_predicted_at(guess: Guess) -> None:
    """A row's `created_at` is its forecast's time only if it falls before kickoff: a backtest's does not."""
    if not guess.lacks("predicted_at"):
        return
    found = [each for each in guess.unused if _holds_times(each) and not each.named(names.OTHER_TIME)]
    sure = [candidate for candidate in found if candidate.named(names.PREDICTION_TIME)]
    likely = [each for each in found if each.named(names.WRITING_TIME) and not each.named(names.MATCH_TIME)]
    rivals = sure or [candidate for candidate in likely if _share_in_time(guess, candidate) >= 0.5]
    if rivals:
        best = max(rivals, key=lambda candidate: (candidate.filled, _has_clock(candidate)))
        days = best.times // fields.DAY_MS
        if any(agreement(rival.times // fields.DAY_MS, days) < MOST for rival in rivals):
            guess.doubt(
                f"may have the time of its forecasts in any of {shown(rivals)}.", ["predicted_at"], [best]
            )
        guess.take(["predicted_at"], [best])
    elif likely:
        guess.notes.append(
            Note(
                "warning",
                f"Most times in {shown(likely[:1])} of {guess.name} fall after kickoff, so they were not taken "
                "for the times of the forecasts, and no row is late.",
                f"If they are, add {guess.flags(['predicted_at'], likely[:1])}. "
                "In a backtest, add --map predicted_at=.",
            )
        )


def _share_in_time(guess: Guess, candidate: Candidate) -> float:
    kickoff = guess.columns.get("kickoff")
    if kickoff is None:
        return 1.0
    return share_of(candidate.times < kickoff.times + fields.DAY_MS, if_none=1.0)


def _holds_times(candidate: Candidate) -> bool:
    return candidate.named(names.TIME) and candidate.share(candidate.times.is_not_null()) >= 0.5


def _has_clock(candidate: Candidate) -> bool:
    return candidate.share(candidate.times % fields.DAY_MS > 0) >= 0.5
