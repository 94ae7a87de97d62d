"""Finding one source's fixtures among another's by their teams and days, whatever each calls the teams."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

_CLUB_WORDS = frozenset({"fc", "afc", "cf", "sc", "ac", "fk", "sk", "cd", "club", "and"})
# A forecast made longer than this before the first known match may be for a meeting that is not listed.
_LONGEST_LEAD_DAYS = 60


class Fixture(NamedTuple):
    match_id: str
    source: int
    teams: tuple[str, str]  # Home, then away.
    day: int | None  # Days since 1970, in UTC.
    predicted_on: int | None


@lru_cache(maxsize=2**16)
def plain(team: str) -> str:
    """Drop what no two clubs differ by alone: case, accents, punctuation and words such as FC.

    >>> plain("Brighton & Hove Albion F.C."), plain("Atlético")
    ('brightonhovealbion', 'atletico')
    """
    letters = unicodedata.normalize("NFKD", team.casefold().replace(".", ""))
    words = re.findall(r"[^\W_]+", "".join(each for each in letters if not unicodedata.combining(each)))
    return "".join(word for word in words if word not in _CLUB_WORDS) or team


class Meetings:
    """The fixtures that others are looked for among."""

    def __init__(self, fixtures: Iterable[Fixture]) -> None:
        self._by_teams: dict[tuple[str, ...], list[Fixture]] = defaultdict(list)
        self._by_team_and_day: dict[tuple[int, str, int], list[Fixture]] = defaultdict(list)
        self._days: dict[str, list[int]] = defaultdict(list)
        for fixture in fixtures:
            self._by_teams[tuple(map(plain, fixture.teams))].append(fixture)
            for side, team in enumerate(map(plain, fixture.teams)):
                if fixture.day is not None:
                    self._by_team_and_day[side, team, fixture.day].append(fixture)
                    self._days[team].append(fixture.day)
        self._first_day = min(map(min, self._days.values()), default=None)
        self.spellings: dict[str, str] = {}  # Both plain: from the other source's to ours.

    def candidates(self, fixture: Fixture) -> list[Fixture]:
        """Return the meetings of the same teams that fit its day, or else the day on which it was predicted."""
        meetings = self._by_teams.get(tuple(map(self._ours, fixture.teams)), [])
        return [meeting for meeting in meetings if self._fits(fixture, meeting)]

    def learn_spellings(self, fixtures: Sequence[Fixture]) -> None:
        """A team plays once a day, so a fixture with one team in common shows what the other is called."""
        appearances: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for fixture in fixtures:
            for side, team in enumerate(map(plain, fixture.teams)):
                if fixture.day is not None:
                    appearances[team].append((side, fixture.day))
        while learned := self._lessons(fixtures, appearances):
            self.spellings |= learned

    def _lessons(
        self, fixtures: Sequence[Fixture], appearances: dict[str, list[tuple[int, int]]]
    ) -> dict[str, str]:
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for fixture in fixtures:
            teams = list(map(self._ours, fixture.teams))
            for side, other_side in ((0, 1), (1, 0)):
                if fixture.day is not None and teams[other_side] not in self._days:
                    for meeting in self._around(side, teams[side], fixture.day):
                        votes[teams[other_side]][plain(meeting.teams[other_side])] += 1
        learned = {}
        for theirs, names in votes.items():
            (ours, most), *runners_up = names.most_common(2)
            is_clear = not runners_up or runners_up[0][1] < most
            if is_clear and self._plays_alike(ours, appearances[theirs]):
                learned[theirs] = ours
        return learned

    def _plays_alike(self, team: str, appearances: list[tuple[int, int]]) -> bool:
        """Clubs abroad share names too, so one day in common among many proves nothing."""
        first, last = min(self._days[team]) - 1, max(self._days[team]) + 1
        shared = [bool(self._around(side, team, day)) for side, day in appearances if first <= day <= last]
        return 2 * sum(shared) > len(shared)

    def _around(self, side: int, team: str, day: int) -> list[Fixture]:
        """Local and UTC dates differ by a day at most."""
        days = (self._by_team_and_day.get((side, team, each), ()) for each in (day - 1, day, day + 1))
        return [meeting for meetings in days for meeting in meetings]

    def _ours(self, team: str) -> str:
        return self.spellings.get(plain(team), plain(team))

    def _fits(self, fixture: Fixture, meeting: Fixture) -> bool:
        if meeting.day is None:
            return True
        if fixture.day is not None:
            return abs(fixture.day - meeting.day) <= 1
        if fixture.predicted_on is None or self._first_day is None:
            return True
        return self._first_day - _LONGEST_LEAD_DAYS <= fixture.predicted_on <= meeting.day + 1
