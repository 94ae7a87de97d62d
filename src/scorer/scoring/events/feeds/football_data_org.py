"""football-data.org's /matches, versions 2 and 4. Its `fullTime` counts extra time and even a shoot-out."""

from typing import Any

from scorer.scoring.events.feeds.feed import Feed, less, result
from scorer.scoring.events.paths import Row, follow

_WENT_ON = {"EXTRA_TIME": "extra_time", "PENALTY_SHOOTOUT": "penalties"}


def _is_fixture(row: Any) -> bool:
    return isinstance(follow(follow(row, "score"), "fullTime"), dict) and "utcDate" in row


def _list_fixtures(document: Row) -> list[Row] | None:
    if isinstance(document.get("match"), dict):  # Version 2 wraps a lone match.
        return [document["match"]] if _is_fixture(document["match"]) and "head2head" in document else None
    listed = document.get("matches")
    if not isinstance(listed, list):
        return None
    shared = {"competition": document["competition"]} if "competition" in document else {}
    return [shared | row if isinstance(row, dict) else row for row in listed]


def _translate(row: Row) -> Row:
    status, duration = row.get("status"), str(follow(row, "score.duration"))
    if str(status) in _WENT_ON:  # As a status, it says what is being played now.
        status = "live"
    elif status == "FINISHED":
        status = _WENT_ON.get(duration, status)
    return {
        "match_id": row.get("id"),
        "kickoff": row["utcDate"],
        "competition": follow(row, "competition.name"),
        "home_team": follow(row, "homeTeam.name"),
        "away_team": follow(row, "awayTeam.name"),
        **result(status, *(_after_90_minutes(row["score"], side, duration) for side in ("home", "away"))),
    }


def _after_90_minutes(score: Row, side: str, duration: str) -> Any:
    def goals(period: str) -> Any:
        found = follow(score, f"{period}.{side}")
        return follow(score, f"{period}.{side}Team") if found is None else found

    if duration not in _WENT_ON:
        return goals("fullTime")
    if goals("regularTime") is not None:
        return goals("regularTime")
    if duration == "EXTRA_TIME":
        return less(goals("fullTime"), goals("extraTime"))
    return less(goals("fullTime"), goals("extraTime") or 0, goals("penalties"))


FEED = Feed("football-data.org", "utcDate", ("matches", "head2head"), _is_fixture, _list_fixtures, _translate)
