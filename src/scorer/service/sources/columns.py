"""Deciding which column holds which field, and saying what to try when that can't be done."""

import difflib
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scorer.errors import ScorerError
from scorer.scoring import fields
from scorer.service.sources.layouts import KNOWN_FIELDS, LAYOUTS, Layout, fold, is_bookmakers
from scorer.service.sources.request import Source

PREDICTION_FIELDS = tuple(name for name in fields.FIELDS["prediction"] if name not in fields.FIELDS["result"])
SETTLING_FIELDS = ("outcome", *fields.GOALS, "status")
_MOST_LISTED = 60

# Names that other people give a field. They are only ever suggested.
_LIKELY_NAMES = {
    "match_id": "fixtureid gameid eventid fixture match game id",
    "model": "modelname modelid tipster forecaster predictor algorithm bot agent source name",
    "label": "prediction pick tip predicted direction forecast",
    "outcome": "result actual fulltimeresult winner ftr",
    "p_home": "probhome homeprob homewin ph p1 home",
    "p_draw": "probdraw drawprob tie pd px draw",
    "p_away": "probaway awayprob awaywin pa p2 away",
}


class Pick(NamedTuple):
    position: int  # In the header.
    steps: tuple[str, ...]  # The path inside a nested cell.
    path: str  # As people write it.


@dataclass(frozen=True)
class Plan:
    header: Sequence[str]
    layout: Layout
    picks: dict[str, Pick]

    @property
    def positions(self) -> list[int]:
        return sorted({pick.position for pick in self.picks.values()})

    @property
    def has_forecast(self) -> bool:
        return (
            any(map(is_bookmakers, self.picks))
            or "label" in self.picks
            or self.picks.keys() >= set(fields.PROBABILITIES)
        )

    @property
    def has_result(self) -> bool:
        return bool({"outcome", "status"} & self.picks.keys()) or self.picks.keys() >= set(fields.GOALS)

    @property
    def has_date_and_teams(self) -> bool:
        return self.picks.keys() >= {"kickoff", *fields.TEAMS}

    @property
    def names_matches(self) -> bool:
        return "match_id" in self.picks or self.has_date_and_teams

    def suggestion(self, flag: str, names: Iterable[str]) -> str:
        """Spell out the flags that would map the likeliest unused columns to these fields."""
        used = self.positions
        free = {fold(column): column for index, column in enumerate(self.header) if index not in used}
        flags = []
        for name in names:
            words = (fold(name), *_LIKELY_NAMES[name].split())
            close = (
                match
                for cutoff in (1, 0.8)
                for word in words
                for match in difflib.get_close_matches(word, free, 1, cutoff)
            )
            flags.append(f"{flag} " + shlex.quote(f"{name}={free.pop(next(close, ' '), 'COLUMN')}"))
        return " ".join(flags)

    def listing(self) -> str:
        named = [repr(column.strip()[:60]) for column in self.header if column.strip()]
        more = f" and {len(named) - _MOST_LISTED:,} more" if len(named) > _MOST_LISTED else ""
        return f"Its columns are {', '.join(named[:_MOST_LISTED])}{more}." if named else "It has no columns."


def plan_columns(header: Sequence[str], source: Source) -> Plan:
    """Take a field from the column that --map names, if this source has it, else as the layout says."""
    mapped = {name: pick for name, path in source.field_map.items() if (pick := find_column(header, path))}
    taken = {pick.path for pick in mapped.values()}
    folded: dict[str, str] = {}
    for column in sorted(header, key=lambda column: column not in KNOWN_FIELDS):
        folded.setdefault(fold(column), column)
    layout, found = next((layout, found) for layout in LAYOUTS if (found := layout.find(folded)) is not None)
    picks = {
        name: Pick(header.index(column), (), column)
        for name, column in found.items()
        if (column not in taken or name not in KNOWN_FIELDS) and source.field_map.get(name) != ""
    }
    picks |= mapped
    if source.results_only:
        picks = {
            name: pick
            for name, pick in picks.items()
            if name not in PREDICTION_FIELDS and not is_bookmakers(name)
        }
    return Plan(header, layout, picks)


def find_column(header: Sequence[str], path: str) -> Pick | None:
    first, *steps = path.split(".")
    for name, inside in ((path, ()), (first, tuple(steps))):
        for spell in (str, fold):
            spellings = [spell(column) for column in header]
            if name and spell(name) in spellings:
                position = spellings.index(spell(name))
                return Pick(position, inside, ".".join((header[position], *inside)))
    return None


def problem_with(plan: Plan, source: Source) -> str | None:
    """Say why a table with these columns can't be read, if so."""
    flag = source.flag("map")
    if not source.results_only:
        # A table of results alone may stand among the sources, unless it looks as if it held predictions.
        if plan.has_forecast or (
            plan.has_result and plan.names_matches and not plan.picks.keys() & PREDICTION_FIELDS
        ):
            return None
        return no_forecast(plan)
    if not plan.has_result:
        advice = plan.suggestion(flag, ["outcome"])
        return f"has no outcome, nor home_goals and away_goals. {plan.listing()} Try {advice}."
    if not plan.names_matches:
        advice = plan.suggestion(flag, ["match_id"])
        return f"has no match_id, nor a date and teams. {plan.listing()} Try {advice}."
    return None


def no_forecast(plan: Plan) -> str:
    missing = [name for name in fields.PROBABILITIES if name not in plan.picks]
    return (
        f"has no home/draw/away forecast: neither a label nor all of p_home, p_draw and p_away. "
        f"{plan.listing()} If they hold one, try {plan.suggestion('--map', ['label'])}, "
        f"or {plan.suggestion('--map', missing)}."
    )


def checked_plan(name: str, header: Sequence[str], source: Source) -> Plan:
    plan = plan_columns(header, source)
    if problem := problem_with(plan, source):
        raise ScorerError(f"{name} {problem}")
    return plan


def find_header(rows: Sequence[Sequence[str]], source: Source) -> int:
    """Return the index of the row that reads best as a header, as a title may stand above it."""

    def merit(index: int) -> tuple[int, int]:
        plan = plan_columns(rows[index], source)
        usable = plan.has_forecast or plan.has_result
        return len(plan.picks) if usable else 0, sum(bool(cell.strip()) for cell in rows[index])

    return max(range(len(rows)), key=merit)
