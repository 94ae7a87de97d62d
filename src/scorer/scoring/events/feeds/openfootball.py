"""openfootball's football.json and worldcup.json. `score.ft` is the score after 90 minutes. Matches have no id."""

import re
from typing import Any

from scorer.scoring.events.feeds.feed import Feed, result
from scorer.scoring.events.paths import Row, follow

# Other tables have a team1 and a team2 too, so a match with no score is known by having only these keys.
_KEYS = frozenset(
    (
        *(
            "num",
            "round",
            "stage",
            "group",
            "knockout",
            "date",
            "time",
            "timezone",
            "team1",
            "team2",
            "status",
        ),
        *("score", "goals1", "goals2", "ground", "stadium", "city", "competition"),
        *(f"score{side}{period}" for side in "12" for period in ("", "i", "et", "p")),
    )
)
_TIME = re.compile(r"([0-9]{1,2})[:.]([0-9]{2})(?: ?(?:UTC|GMT)(?:([+-])([0-9]{1,2})(?::([0-9]{2}))?)?)?")
_SEASON = re.compile(r"\s+[0-9]{4}([/-][0-9]{2,4})?$")


def _is_fixture(row: Any) -> bool:
    if not isinstance(row, dict) or not row.keys() >= {"team1", "team2", "date"}:
        return False
    return row.keys() <= _KEYS or isinstance(follow(row, "score.ft"), list)


def _list_fixtures(document: Row) -> list[Row] | None:
    rounds = document.get("rounds", [document])
    lists = [follow(each, "matches") for each in rounds] if isinstance(rounds, list) else []
    if not lists or not all(isinstance(each, list) for each in lists):
        return None
    name = document.get("name")
    shared = {"competition": _SEASON.sub("", name)} if isinstance(name, str) else {}
    return [shared | row if isinstance(row, dict) else row for each in lists for row in each]


def _translate(row: Row) -> Row:
    score = row.get("score")
    if isinstance(score, dict):
        goals = [follow(score, "ft.0"), follow(score, "ft.1")]
    elif isinstance(score, list):
        goals = [follow(score, "0"), follow(score, "1")]
    else:
        goals = [row.get("score1"), row.get("score2")]
    if follow(score, "p") or row.get("score1p") is not None:
        status = "penalties"
    elif follow(score, "et") or row.get("score1et") is not None:
        status = "extra_time"
    else:
        status = "scheduled" if goals == [None, None] else "finished"
    written = score if isinstance(score, str) and score else None
    return {
        "kickoff": _kickoff(row),
        "home_team": follow(row, "team1.name") or row["team1"],
        "away_team": follow(row, "team2.name") or row["team2"],
        "outcome": written,
        **result(row.get("status") or ("finished" if written else status), *goals),
    }


def _kickoff(row: Row) -> Any:
    """A time is local, and only some say by how much: "13:00 UTC-6"."""
    text = f"{row.get('time')} {row.get('timezone') or ''}".strip()
    time = _TIME.match(text)
    if not time or not isinstance(row["date"], str):
        return row["date"]
    hour, minute, sign, hours, minutes = time.groups("0")
    offset = f"{sign}{hours:0>2}:{minutes:0>2}" if time[3] else "Z" if time[0][-1].isalpha() else ""
    return f"{row['date']}T{hour:0>2}:{minute}:00{offset}"


FEED = Feed("openfootball", "team1", ("matches", "rounds"), _is_fixture, _list_fixtures, _translate)
