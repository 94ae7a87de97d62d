"""Spells of drift, and what the spells of a model's several detectors say together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scorer.scoring.alarms.misses import Miss
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import DAY_MS
from scorer.scoring.settlement.store import NO_TIME

UNDATED = NO_TIME // DAY_MS  # The one day of all the matches that have no date.
MOST_LISTED = 20


class Episode(NamedTuple):
    """One detector's spell of firing. Days are counted from 1970."""

    onset: int
    fired: int
    until: int  # The last day on which the evidence reached the level that fires.
    bet: int  # The richest then or, while it fires, now.
    strength: float  # What that bet had won by then, in logs. It ranks the detectors that saw one fault.
    cleared: int | None = None
    group: int = 0
    competition: str | None = None  # None for a whole model's detector.
    competitions: tuple[str, ...] = ()  # Once it is past: where it showed.
    miss: Miss = Miss()  # Until it is measured.

    def overlaps(self, other: Episode) -> bool:
        return self.onset <= other.until and other.onset <= self.until


class Verdict(NamedTuple):
    """For each model, what the strongest of its firing detectors says, or with none, the whole model's."""

    firing: Array
    evidence: Array  # NaN with nothing to test.
    cause: Array  # An index of CAUSES.
    onset: Array  # This, `size` and `market_missed` are floats, and NaN where unknown.
    size: Array
    market_missed: Array
    episode: Array  # The strongest Episode, or None.
    competitions: Array  # A dict of those that fire by themselves, strongest first, with the Episode of each.
    past: Array  # A list of Episodes. Only reports fill it in.


def verdict(
    evidence: Array, firing: Mapping[int, Sequence[Episode]], past: Mapping[int, list[Episode]]
) -> Verdict:
    """The mappings are keyed by position in `evidence`, and `firing` lists the strongest first."""
    count = len(evidence)
    onset, size, market_missed = np.full((3, count), np.nan)
    cause, episode, competitions = np.zeros(count, np.intp), np.full(count, None), np.full(count, {})
    history = np.empty(count, object)
    history.fill([])
    for model, episodes in firing.items():
        strongest = episode[model] = episodes[0]
        cause[model] = strongest.bet
        competitions[model] = {each.competition: each for each in episodes if each.competition is not None}
        if strongest.onset != UNDATED:
            onset[model] = strongest.onset
        size[model] = strongest.miss.size
        if strongest.miss.market_missed is not None:
            market_missed[model] = strongest.miss.market_missed
    for model, episodes in past.items():
        history[model] = episodes
    is_firing = np.isin(np.arange(count), list(firing))
    return Verdict(is_firing, evidence, cause, onset, size, market_missed, episode, competitions, history)


def strongest_first(episode: Episode) -> tuple[float, str]:
    """Of equals, the whole model comes first."""
    return -round(episode.strength, 6), episode.competition or ""


def told_once(over: Sequence[Episode], firing: Sequence[Episode]) -> list[Episode]:
    """Return one model's latest episodes that are over, oldest first.

    A fault everywhere is strongest in the whole model, whose episode then stands for the competitions'. A fault
    in one competition is strongest there, and the whole model's episode is only its echo.
    """
    local = [each for each in (*over, *firing) if each.competition is not None]
    told, covered = [], set[Episode]()
    for whole in (each for each in (*over, *firing) if each.competition is None):
        alongside = [each for each in local if each.overlaps(whole)]
        if min([whole, *alongside], key=strongest_first) is whole:
            covered.update(alongside)
            if not any(each in firing for each in (whole, *alongside)):
                names = sorted({str(each.competition) for each in alongside})
                told.append(whole._replace(competitions=tuple(names)))
    for each in over:
        if each.competition is not None and each not in covered:
            told.append(each._replace(competitions=(each.competition,)))
    return sorted(told, key=lambda each: (each.onset, each.competitions))[-MOST_LISTED:]
