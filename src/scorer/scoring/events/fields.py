"""The vocabulary of events: field names, outcomes, statuses, states and limits."""

import re
from typing import Literal

Kind = Literal["prediction", "result"]
KINDS: tuple[Kind, ...] = ("prediction", "result")

OUTCOMES = ("home", "draw", "away")
HOME, DRAW, AWAY = range(3)
PROBABILITIES = ("p_home", "p_draw", "p_away")
ODDS = ("odds_home", "odds_draw", "odds_away")
GOALS = ("home_goals", "away_goals")
TEAMS = ("home_team", "away_team")
RECEIPT = "scorer_received_at"
EDIT = "scorer_edit"  # Tells a result that was really changed back from a repeat. It has no part in ranking.

_COMMON = ("kickoff", "competition", *TEAMS, *ODDS, RECEIPT)
FIELDS: dict[Kind, tuple[str, ...]] = {
    "prediction": (
        *("match_id", "model", "model_version", *PROBABILITIES),
        *("label", "confidence", "predicted_at", *_COMMON),
    ),
    "result": ("match_id", "status", "outcome", *GOALS, "revision", "reported_at", EDIT, *_COMMON),
}
ALIASES = {"prediction_direction": "label", "actual_result": "outcome"}
NAMES = ("match_id", "model", "model_version", "competition", *TEAMS)
NUMBERS = (*PROBABILITIES, *ODDS, *GOALS, "confidence", "revision", EDIT)
TIMES = ("predicted_at", "reported_at", "kickoff", RECEIPT)

# A label is a set of outcomes, held as a bitmask: home 1, draw 2, away 4.
LABELS = {
    mask: "/".join(name for bit, name in enumerate(OUTCOMES) if mask >> bit & 1)
    for mask in (1, 2, 4, 3, 5, 6, 7)
}
DRAW_LABEL, ALL_THREE = 2, 7

# Grouped by effect, so that a comparison tells what a status does.
STATUSES = (
    *("scheduled", "live", "postponed"),
    *("cancelled", "abandoned", "awarded", "void"),
    *("finished", "extra_time", "penalties"),
)
LIVE, POSTPONED, FIRST_VOID, FINISHED = map(STATUSES.index, ("live", "postponed", "cancelled", "finished"))
_FEED_SPELLINGS = {
    "scheduled": "ns tbd timed not_started",
    "live": "1h 2h ht in_play inplay in_progress paused half_time halftime suspended susp interrupted",
    "postponed": "pst",
    "cancelled": "canceled canc",
    "abandoned": "abd aban",
    "awarded": "awd wo walkover",
    "void": "voided",
    "finished": "ft full_time fulltime final ended complete completed match_finished",
    "extra_time": "aet after_extra_time",
    "penalties": "pen pens ft_pen after_penalties",
}
_STATUS_CODES = {
    word: code for code, name in enumerate(STATUSES) for word in (name, *_FEED_SPELLINGS[name].split())
}

STATES = ("scored", "pending", "void", "late", "superseded", "mismatched", "retracted")
SCORED, PENDING, VOID, LATE, SUPERSEDED, MISMATCHED, RETRACTED = range(7)
UNKNOWN_COMPETITION = "unknown"

REASONS = (
    *("malformed", "too_large", "missing_field", "bad_name", "bad_number", "bad_time", "future_time"),
    *("bad_probabilities", "bad_label", "bad_status", "bad_outcome"),
)

MAX_RECORD_BYTES = 256 * 1024
MAX_NESTING = 1024  # The JSON parser's own limit.
MAX_NAME_LENGTH = 256
DAY_MS = 86_400_000


def read_label(text: str) -> int | None:
    """Return the bitmask of a label in any accepted spelling, or None.

    >>> [LABELS[read_label(text)] for text in ("Away/Draw", "X2", "21", "h")]
    ['draw/away', 'draw/away', 'home/away', 'home']
    """
    mask = 0
    for word in re.split(r"[\s/|,+_]+", text.lower().replace(" or ", "/")):
        if word in OUTCOMES:
            mask |= 1 << OUTCOMES.index(word)
            continue
        alphabet = "1x2" if word[:1] in "1x2" else "hda"
        if not word or len(set(word) & set(alphabet)) != len(word):
            return None
        mask |= sum(1 << alphabet.index(letter) for letter in word)
    return mask


def read_outcome(text: str) -> int | None:
    """Return the index of the one outcome that the text names, or None."""
    return {1: HOME, 2: DRAW, 4: AWAY}.get(read_label(text) or 0)


def read_status(text: str) -> int | None:
    """Return the index in STATUSES of a status or a feed's spelling of it, or None."""
    return _STATUS_CODES.get(re.sub(r"[\s-]+", "_", text.lower()))
