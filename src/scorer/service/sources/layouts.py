"""The layouts that are recognised unaided. To add one, write its `find` and list it in LAYOUTS."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from scorer.scoring.events import fields, values
from scorer.scoring.events.validate import usable_odds
from scorer.service.sources.request import DateOrder

TABLE_FIELDS = ("settled", "hit")  # A table may have these, though no event does.
KNOWN_FIELDS = tuple(dict.fromkeys((*fields.FIELDS["prediction"], *fields.FIELDS["result"], *TABLE_FIELDS)))
PRICES = pl.Schema({"bookmaker": pl.String, "match_id": pl.String, **dict.fromkeys(fields.ODDS, pl.Float64)})
_FORECASTS = {"label", "p_home"}

Header = Mapping[str, str]  # Each column's folded name, to its name as written.


class Layout(NamedTuple):
    find: Callable[[Header], dict[str, str] | None]  # Gives each field's column, or None for another layout.
    reshape: Callable[[pl.DataFrame], pl.DataFrame] | None = None  # For rows that hold several predictions.
    date_order: DateOrder | None = None


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Drop the case and punctuation in which spellings of one column name differ."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def is_bookmakers(name: str) -> bool:
    """Tell a field such as `odds_home of B365`, which is part of one bookmaker's forecast."""
    return " of " in name


def _first_found(header: Header, candidates: Mapping[str, str]) -> dict[str, str]:
    found = {
        name: [header[word] for word in words.split() if word in header] for name, words in candidates.items()
    }
    return {name: columns[0] for name, columns in found.items() if columns}


def _find_own_names(header: Header) -> dict[str, str]:
    candidates = {name: fold(name) for name in KNOWN_FIELDS}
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
    own = _find_own_names(header)
    if _FORECASTS & own.keys():  # Someone has added forecasts to the file, and wants those scored.
        return found | own
    for prefix in (word[:-1] for word in header if len(word) > 1 and word.endswith("h")):
        if all(prefix + side in header for side in "da"):
            bookmaker = header[prefix + "h"].strip()[:-1]
            for name, side in zip(fields.ODDS, "hda", strict=True):
                found[f"{name} of {bookmaker}"] = header[prefix + side]
    return found


def _reshape_football_data(cells: pl.DataFrame) -> pl.DataFrame:
    """Give each bookmaker's usable odds a row as its forecast, and each played match a row as its result."""
    if "time" in cells.columns:
        clock = pl.col("time").cast(pl.String).str.extract(r"(\d?\d:\d\d)")
        kickoff = pl.col("kickoff").cast(pl.String)
        local = (kickoff.str.head(10) + " " + clock).str.to_datetime("%Y-%m-%d %H:%M", strict=False)
        uk_time = local.dt.replace_time_zone("Europe/London", ambiguous="earliest", non_existent="null")
        cells = cells.with_columns(kickoff=pl.coalesce(uk_time.dt.to_string("%Y-%m-%dT%H:%M:%S%:z"), kickoff))
    if {"country", "competition"} <= set(cells.columns):  # Several countries have a Super League.
        names = (values.as_text(cells[name]) for name in ("country", "competition"))
        cells = cells.with_columns(competition=pl.concat_str(names, separator=" ", ignore_nulls=True))
    if _FORECASTS & set(cells.columns):
        return cells
    matches = cells.select(name for name in cells.columns if name in (*KNOWN_FIELDS, "offset"))
    result = [name for name in ("outcome", *fields.GOALS) if name in cells.columns]
    rows = [
        matches.filter(
            pl.any_horizontal(False, *(values.as_text(cells[name]).is_not_null() for name in result))
        )
    ]
    for bookmaker in (
        name.partition(" of ")[2] for name in cells.columns if name.startswith("odds_home of ")
    ):
        odds = pl.DataFrame({name: values.as_number(cells[f"{name} of {bookmaker}"]) for name in fields.ODDS})
        inverses = [1 / odds[name] for name in fields.ODDS]
        total = inverses[0] + inverses[1] + inverses[2]
        forecast = {
            name: inverse / total for name, inverse in zip(fields.PROBABILITIES, inverses, strict=True)
        }
        priced = matches.drop(result).with_columns(model=pl.lit(bookmaker), **forecast)
        rows.append(priced.filter(odds.select(usable_odds(*map(pl.col, fields.ODDS))).to_series()))
    return pl.concat(rows, how="diagonal")


# The first that recognises a header reads it.
LAYOUTS = (
    Layout(_find_fivethirtyeight),
    Layout(_find_football_data, _reshape_football_data, date_order="dmy"),
    Layout(_find_own_names),
)
