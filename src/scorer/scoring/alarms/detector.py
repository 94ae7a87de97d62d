"""Drift detectors, played day by day and many at once. They also date each drift."""

from typing import NamedTuple

import numpy as np

from scorer.scoring.alarms.drift import BETS, CLEAR_UNDER, FIRE_AT
from scorer.scoring.alarms.episodes import Episode
from scorer.scoring.arrays import Array, positions_within

_MAX_DAILY_LOG = 600.0

DETECTOR = np.dtype(
    [
        ("wealth", float, BETS),
        # The most that each bet has won from any one day on, in logs, and that day: its likeliest change point.
        ("gain", float, BETS),
        ("began", np.int64, BETS),
        ("ended", np.int64),  # How many episodes have cleared.
        ("firing", bool),
        # While firing, the fields of its Episode.
        *((name, np.int64) for name in ("onset", "fired", "until", "bet")),
        ("strength", float),
    ],
    align=True,
)
_EPISODE_FIELDS = ["onset", "fired", "until", "bet", "strength"]
type _Fields = dict[str, Array]


class Played(NamedTuple):
    evidence: Array  # After each day: the mean of the wealth, before it is capped.
    saved: Array  # The detector before each of the days that were asked for.
    firing: dict[int, Episode]  # By detector, after its last day.
    cleared: list[tuple[int, Episode]]  # With the detector of each, and in order for any one.


def play(detectors: Array, counts: Array, day: Array, log_payoff: Array, save: Array | None = None) -> Played:
    """Play each detector's `count` days, which follow one another in `day`. `save` lists days, in order."""
    # With the busiest first, the detectors that still have a day to play are a leading slice.
    order = np.argsort(-counts, kind="stable")
    state = {name: detectors[name][order] for name in DETECTOR.names or ()}
    firsts, step_of = (counts.cumsum() - counts).take(order), positions_within(counts)
    save = np.empty(0, np.intp) if save is None else save
    is_saved, saving_steps = np.zeros(len(day), bool), set(step_of.take(save).tolist())
    is_saved[save] = True
    played = Played(np.empty(len(day)), np.empty(len(save), DETECTOR), {}, [])

    for step, playing in enumerate(np.bincount(step_of).tolist()):
        today = firsts[:playing] + step
        if step in saving_steps:
            wanted = np.flatnonzero(is_saved.take(today))
            slots = save.searchsorted(today.take(wanted))
            for name, values in state.items():
                played.saved[name][slots] = values[wanted]
        days = day.take(today)
        evidence = played.evidence[today] = _bet(state, days, log_payoff.take(today, axis=0))
        if (peaking := evidence >= FIRE_AT).any():
            _peak(state, peaking.nonzero()[0], days, evidence)
        if (clearing := state["firing"][:playing] & (evidence < CLEAR_UNDER)).any():
            for each in clearing.nonzero()[0].tolist():
                played.cleared.append((int(order[each]), _clear(state, each, int(days[each]))))

    for each in np.flatnonzero(state["firing"]).tolist():
        richest = int(state["wealth"][each].argmax())
        played.firing[int(order[each])] = _episode(state, each)._replace(bet=richest)
    return played


def play_one(day: Array, log_payoff: Array) -> Played:
    """Play one new detector."""
    return play(np.zeros(1, DETECTOR), np.array([len(day)]), day, log_payoff)


def _bet(state: _Fields, days: Array, log_payoff: Array) -> Array:
    wealth, gain, began = (state[name][: len(days)] for name in ("wealth", "gain", "began"))
    np.putmask(began, gain <= 0, days.repeat(BETS))
    np.maximum(gain, 0, out=gain)
    gain += log_payoff
    wealth += 1
    wealth *= np.exp(np.minimum(log_payoff, _MAX_DAILY_LOG))
    evidence: Array = np.einsum("db->d", wealth) / BETS
    return evidence


def _peak(state: _Fields, peaking: Array, days: Array, evidence: Array) -> None:
    wealth = state["wealth"][peaking]
    richest, new = wealth.argmax(axis=1), ~state["firing"][peaking]
    state["fired"][peaking[new]], state["firing"][peaking] = days[peaking[new]], True
    # Later days show which bet fits best, and so date the drift better. A later fault does not date it.
    began = state["began"][peaking, richest]
    dates = began <= state["fired"][peaking]
    state["onset"][peaking[dates]] = began[dates]
    state["until"][peaking], state["bet"][peaking] = days[peaking], richest
    state["strength"][peaking] = state["gain"][peaking, richest]
    # The cap lets the alarm clear soon after a fix.
    state["wealth"][peaking] = wealth * (FIRE_AT / evidence[peaking])[:, None]


def _clear(state: _Fields, detector: int, day: int) -> Episode:
    state["firing"][detector] = False
    state["gain"][detector] = 0  # The next drift is dated from its own start.
    state["ended"][detector] += 1
    return _episode(state, detector)._replace(cleared=day)


def _episode(state: _Fields, detector: int) -> Episode:
    return Episode(*(state[name][detector].item() for name in _EPISODE_FIELDS))
