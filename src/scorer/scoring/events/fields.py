"""The vocabulary of events: field names, outcomes, statuses, states and limits."""

import re
from typing import Literal

from scorer.errors import ScorerError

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
_OUTCOME_LETTERS = {"w": HOME, "l": AWAY}  # As the home side sees it.
_SIDE_WINS = re.compile(r"(home|away)[\s_-]*(?:team|wins?)")
_SCORE = re.compile(
    r"(?:\(\d+\) ?)?([0-9]{1,2}) *(?:--?|[:\u2013\u2014]) *([0-9]{1,2})"
    r"(?: ?\((?:ht:? ?)?[0-9: \u2013-]+(?:pens?\.?)?\))?"  # Brackets hold the half-time score, or a shoot-out's.
)

# Grouped by effect, so that a comparison tells what a status does.
STATUSES = (
    *("scheduled", "live", "postponed"),
    *("cancelled", "abandoned", "awarded", "void"),
    *("finished", "extra_time", "penalties"),
)
LIVE, POSTPONED, FIRST_VOID, FINISHED = map(STATUSES.index, ("live", "postponed", "cancelled", "finished"))
# The statuses of API-Football, football-data.org and Sportradar, and plain words.
_STATUS_SPELLINGS = {
    "scheduled": """ns tbd tba tbc timed not_started time_to_be_defined delayed start_delayed match_about_to_start
        upcoming pending unplayed not_played fixture pre_match prematch""",
    "live": """1h 2h ht et bt p int susp in_play inplay in_progress inprogress started playing ongoing paused pause
        first_half 1st_half first_half,_kick_off second_half 2nd_half second_half,_2nd_half_started half_time
        halftime break_time awaiting_extra_time overtime 1st_extra 2nd_extra first_extra second_extra
        extra_time_halftime awaiting_penalties penalty_in_progress penalty_shootout suspended interrupted""",
    "postponed": "pst postp ppd rescheduled",
    "cancelled": "canceled canc cancl called_off",
    "abandoned": "abd aban abnd",
    "awarded": "awd wo walkover walk_over technical_loss forfeit forfeited",
    "void": "voided annulled",
    "finished": "ft full_time fulltime final ended closed complete completed played over done settled",
    "extra_time": "aet after_extra_time after_et finished_after_extra_time",
    "penalties": "pen pens ap ft_pen after_pen after_penalties finished_after_penalty finished_after_penalties",
}
_STATUS_CODES = {
    word: code for code, name in enumerate(STATUSES) for word in (name, *_STATUS_SPELLINGS[name].split())
}

STATES = ("scored", "pending", "void", "late", "superseded", "mismatched", "retracted")
SCORED, PENDING, VOID, LATE, SUPERSEDED, MISMATCHED, RETRACTED = range(7)
UNKNOWN_COMPETITION = "unknown"

REASONS = (
    *("malformed", "too_large", "missing_field", "bad_name", "bad_number", "bad_time", "future_time"),
    *("bad_probabilities", "bad_label", "bad_status", "bad_outcome"),
)

MAX_RECORD_BYTES = 256 * 1024
MAX_NAME_LENGTH = 256
DAY_MS = 86_400_000


def read_score(text: str) -> tuple[int, int] | None:
    """Return the goals of a score in one cell, or None.

    >>> [read_score(text) for text in ("2-0", "2 : 0", "1-1 (4-3 pens)", "2-1 aet", "2026-08")]
    [(2, 0), (2, 0), (1, 1), None, None]
    """
    score = _SCORE.fullmatch(text.lower())
    return (int(score[1]), int(score[2])) if score else None


def outcome_of(home_goals: int, away_goals: int) -> int:
    return DRAW if home_goals == away_goals else HOME if home_goals > away_goals else AWAY


def read_label(text: str) -> int | None:
    """Return the bitmask of a label in any accepted spelling, or None.

    >>> [LABELS[read_label(text)] for text in ("Away/Draw", "X2", "21", "h", "L", "1-1", "HOME_WIN")]
    ['draw/away', 'draw/away', 'home/away', 'home', 'away', 'draw', 'home']
    """
    if score := read_score(text):
        return 1 << outcome_of(*score)
    plain = _SIDE_WINS.sub(r"\1", text.lower()).replace(" or ", "/").replace("tie", "draw")
    mask = 0
    for word in re.split(r"[\s/|,+_]+", plain):
        if word in OUTCOMES:
            mask |= 1 << OUTCOMES.index(word)
        elif word in _OUTCOME_LETTERS:
            mask |= 1 << _OUTCOME_LETTERS[word]
        else:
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
    word = re.sub(r"[\s-]+", "_", text.lower()).removesuffix(".")
    return _STATUS_CODES.get(word, _STATUS_CODES.get(word.removeprefix("match_")))


def read_class_order(text: str) -> tuple[str, ...]:
    """Return the outcomes that the class numbers 0, 1 and 2 stand for.

    >>> read_class_order("ADH") == read_class_order("away, draw, home") == ("away", "draw", "home")
    True
    """
    words = re.split(r"[\s,/]+", text.strip()) if len(text) > len(OUTCOMES) else list(text)
    order = [OUTCOMES[code] for code in map(read_outcome, words) if code is not None]
    if len(words) != len(OUTCOMES) or set(order) != set(OUTCOMES):
        raise ScorerError(
            f"--class-order {text}: expected the outcomes that 0, 1 and 2 stand for, such as away,draw,home."
        )
    return tuple(order)
