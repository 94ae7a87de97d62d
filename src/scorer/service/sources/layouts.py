"""The layouts that are recognised unaided. To add one, write its `find` and list it in LAYOUTS."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from scorer.scoring.events import fields
from scorer.service.sources.request import DateOrder

TIP = ("predicted_home_goals", "predicted_away_goals")
SELECTION = ("selection", "probability")  # Of a table with a row for each outcome.
# `time` is kickoff's time of day, and `fixture` both teams in one cell. Their names alone prove too little.
_GUESSED_ONLY = ("time", "fixture", *TIP, *SELECTION)
TABLE_FIELDS = ("settled", "hit", *_GUESSED_ONLY)  # A table may have these, though no event does.
KNOWN_FIELDS = tuple(dict.fromkeys((*fields.FIELDS["prediction"], *fields.FIELDS["result"], *TABLE_FIELDS)))

Header = Mapping[str, str]  # Each column's folded name, to its name as written.


class Layout(NamedTuple):
    find: Callable[[Header], dict[str, str] | None]  # Gives each field's column, or None for another layout.
    date_order: DateOrder | None = None
    timezone: str | None = None  # Of its `time` column.
    is_closed: bool = False  # Its other columns are known to hold nothing of ours.
    ignored: re.Pattern[str] | None = None  # The names of some such columns, which need no judging.


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Drop the case and punctuation in which spellings of one column name differ."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def is_bookmakers(name: str) -> bool:
    """Tell a field such as `odds_home of B365`, which is one of a bookmaker's three prices."""
    return " of " in name


def _first_found(header: Header, candidates: Mapping[str, str]) -> dict[str, str]:
    found = {
        name: [header[word] for word in words.split() if word in header] for name, words in candidates.items()
    }
    return {name: columns[0] for name, columns in found.items() if columns}


def _find_own_names(header: Header) -> dict[str, str]:
    candidates = {name: fold(name) for name in KNOWN_FIELDS if name not in _GUESSED_ONLY}
    aliases = {**fields.ALIASES, "match_date": "kickoff", "date": "kickoff", "league": "competition"}
    if "draw" not in header:  # Beside a draw column, home and away hold numbers.
        aliases |= {"home": "home_team", "away": "away_team"}
    for alias, name in aliases.items():
        candidates[name] += f" {fold(alias)}"
    return _first_found(header, candidates)


def _find_fivethirtyeight(header: Header) -> dict[str, str] | None:
    if not {"team1", "team2", "prob1", "prob2", "probtie"} <= header.keys():
        return None
    match = {"match_id": "matchid", "kickoff": "date", "competition": "league"}
    home = {"home_team": "team1", "p_home": "prob1", "home_goals": "score1"}
    away = {"away_team": "team2", "p_away": "prob2", "away_goals": "score2"}
    return _first_found(header, match | home | away | {"p_draw": "probtie"})


def _find_football_data(header: Header) -> dict[str, str] | None:
    match = {"kickoff": "date", "time": "time", "competition": "div league", "country": "country"}
    teams = {"home_team": "hometeam home ht", "away_team": "awayteam away at"}
    result = {"home_goals": "fthg hg", "away_goals": "ftag ag", "outcome": "ftr res"}
    found = _first_found(header, match | teams | result)
    has_marks = {"div", "ftr", "fthg"} & header.keys() or {"hg", "ag", "res"} <= header.keys()
    if not has_marks or not {"kickoff", *teams} <= found.keys():
        return None
    found |= _find_own_names(header)
    for prefix in (word[:-1] for word in header if len(word) > 1 and word.endswith("h")):
        if all(prefix + side in header for side in "da"):
            bookmaker = header[prefix + "h"].strip()[:-1]
            for name, side in zip(fields.ODDS, "hda", strict=True):
                found[f"{name} of {bookmaker}"] = header[prefix + side]
    return found


# Match statistics, other markets and the site's own bookmakers. A user's columns may stand among them.
_OF_FOOTBALL_DATA = re.compile(
    r"HT([HA]G|R)|[HA](ST?|[FCYRO])|Referee|\w*[<>]2\.5|\w*AH([HA]|C?h)|"
    r"(B365|1XB|B[FSVW]|BF[DE]|BMGM|CL|GB|IW|LB|PS|S[BJOY]|VC|WH|Max|Avg|BbMx|BbAv)C?[HDA]"
)

# The first that recognises a header reads it.
LAYOUTS = (
    Layout(_find_fivethirtyeight, is_closed=True),
    Layout(_find_football_data, date_order="dmy", timezone="Europe/London", ignored=_OF_FOOTBALL_DATA),
    Layout(_find_own_names),
)
