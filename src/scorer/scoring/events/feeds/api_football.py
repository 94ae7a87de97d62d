"""API-Football's /fixtures. Its `goals` count extra time, and `score.fulltime` does not."""

from typing import Any

from scorer.scoring.events.feeds.feed import Feed, result
from scorer.scoring.events.paths import Row, follow


def _is_fixture(row: Any) -> bool:
    return follow(row, "fixture.id") is not None and follow(row, "fixture.status.short") is not None


def _list_fixtures(document: Row) -> list[Row] | None:
    listed = document.get("response")
    # A refusal, such as a spent quota, has errors and an empty response. It must not pass for a quiet day.
    return listed if isinstance(listed, list) and (listed or not document.get("errors")) else None


def _translate(row: Row) -> Row:
    status = follow(row, "fixture.status.short")
    in_90_minutes = status in ("AET", "PEN") or follow(row, "score.fulltime.home") is not None
    goals = "score.fulltime" if in_90_minutes else "goals"
    return {
        "match_id": follow(row, "fixture.id"),
        "kickoff": follow(row, "fixture.date") or follow(row, "fixture.timestamp"),
        "competition": follow(row, "league.name"),
        "home_team": follow(row, "teams.home.name"),
        "away_team": follow(row, "teams.away.name"),
        **result(status, follow(row, f"{goals}.home"), follow(row, f"{goals}.away")),
    }


FEED = Feed("API-Football", "fixture", ("response",), _is_fixture, _list_fixtures, _translate)
