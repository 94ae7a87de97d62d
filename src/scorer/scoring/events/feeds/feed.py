"""What a feed's module provides, and what they share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scorer.scoring.events import fields
from scorer.scoring.events.paths import Row


class Feed(NamedTuple):
    name: str
    # The keys spare every other record the cost of the tests.
    fixture_key: str
    document_keys: tuple[str, ...]
    is_fixture: Callable[[Any], bool]
    list_fixtures: Callable[[Row], list[Row] | None]
    translate: Callable[[Row], Row]


def result(status: Any, home_goals: Any, away_goals: Any) -> Row:
    """Spell a result whose goals are those of 90 minutes. After extra time, the validator needs its outcome."""
    row = {"status": status, "home_goals": home_goals, "away_goals": away_goals}
    went_on = isinstance(status, str) and (fields.read_status(status) or 0) > fields.FINISHED
    if went_on and isinstance(home_goals, int) and isinstance(away_goals, int):
        row["outcome"] = fields.OUTCOMES[fields.outcome_of(home_goals, away_goals)]
    return row


def less(total: Any, *parts: Any) -> int | None:
    """Take goals away from a total, if all are known and they fit in it."""
    known = all(isinstance(goals, int) for goals in (total, *parts))
    return total - sum(parts) if known and total >= sum(parts) else None
