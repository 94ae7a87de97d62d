"""Deciding which column holds which field, and saying what to try when that can't be done."""

import difflib
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scorer.errors import ScorerError
from scorer.scoring.events import fields
from scorer.service.sources.layouts import KNOWN_FIELDS, LAYOUTS, Layout, fold, is_bookmakers
from scorer.service.sources.request import Source

PREDICTION_FIELDS = tuple(name for name in fields.FIELDS["prediction"] if name not in fields.FIELDS["result"])
SETTLING_FIELDS = ("outcome", *fields.GOALS, "status")
ALIAS_FIELDS = ("match_id", "same_as")
_MOST_LISTED = 60

# Names that other people give a field. They are only ever suggested.
_LIKELY_NAMES = {
    "match_id": "fixtureid gameid eventid",
    "model": "modelname modelid tipster forecaster predictor",
    "label": "prediction pick tip predictedoutcome predictedresult",
    "predicted_at": "createdat predictiontime",
    "kickoff": "kickoffat kickofftime kickoffutc starttime matchtime commencetime utcdate",
    "outcome": "result fulltimeresult actualoutcome ftr",
    **{
        f"p_{side}": f"prob{side} proba{side} {side}prob {side}winprob {side}probability {side}pct p{side[0]} p{sign}"
        for side, sign in zip(fields.OUTCOMES, "1x2", strict=True)
    },
    **{f"odds_{side}": f"{side}odds odd{side}" for side in fields.OUTCOMES},
    **{f"{side}_goals": f"{side}score score{side} goals{side} ft{side[0]}g" for side in ("home", "away")},
}
# These often mean something else, so they are suggested only for a field that can't be done without.
_POSSIBLE_NAMES = {
    "match_id": "fixture match game id",
    "model": "algorithm bot agent source name",
    "label": "predicted direction forecast",
    "outcome": "actual winner",
    "p_home": "homewin home",
    "p_draw": "tie draw",
    "p_away": "awaywin away",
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
        return self.has_bookmakers or "label" in self.picks or self.picks.keys() >= set(fields.PROBABILITIES)

    @property
    def has_bookmakers(self) -> bool:
        return any(map(is_bookmakers, self.picks))

    @property
    def has_result(self) -> bool:
        return bool({"outcome", "status"} & self.picks.keys()) or self.picks.keys() >= set(fields.GOALS)

    @property
    def has_date_and_teams(self) -> bool:
        return self.picks.keys() >= {"kickoff", *fields.TEAMS}

    @property
    def names_matches(self) -> bool:
        return "match_id" in self.picks or self.has_date_and_teams

    def lookalike(self, name: str, loosely: bool = False) -> str | None:
        """Return the unused column, or nested path, whose name is likeliest to mean this field."""
        used = self.positions
        unused = (column for index, column in enumerate(self.header) if index not in used)
        free = {fold(column.rpartition(".")[2]): column for column in reversed([*unused])}
        words = [fold(name), *_LIKELY_NAMES[name].split()]
        if loosely:
            words += _POSSIBLE_NAMES.get(name, "").split()
            # A near miss must name the same side: prob_draw is close to prob_away.
            sided = [word for word in free if not name.startswith("p_") or name[2:] in word]
            words += [match for word in words for match in difflib.get_close_matches(word, sided, 1, 0.8)]
        return next((free[word] for word in words if word in free), None)

    def suggestion(self, flag: str, names: Iterable[str]) -> str:
        """Spell out the flags that would map the likeliest unused columns to these fields."""
        pairs = (f"{name}={self.lookalike(name, loosely=True) or 'COLUMN'}" for name in names)
        return " ".join(f"{flag} {shlex.quote(pair)}" for pair in pairs)

    def listing(self) -> str:
        named = [repr(column.strip()[:60]) for column in self.header if column.strip()]
        more = f" and {len(named) - _MOST_LISTED:,} more" if len(named) > _MOST_LISTED else ""
        return f"Its columns are {', '.join(named[:_MOST_LISTED])}{more}." if named else "It has no columns."


def plan_columns(header: Sequence[str], source: Source) -> Plan:
    """Take a field from the column that --map names, if this source has it, else as the layout says."""
    if source.holds_aliases:
        pair = {name: pick for name in ALIAS_FIELDS if (pick := find_column(header, name))}
        return Plan(header, LAYOUTS[-1], pair)
    mapped = {name: pick for name, path in source.field_map.items() if (pick := find_column(header, path))}
    taken = {pick.path for pick in mapped.values()}
    # A layout sees a mapped field as a column of that name.
    folded = {fold(name): header[pick.position] for name, pick in mapped.items()}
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
    if source.holds_aliases:
        return None if len(plan.picks) == 2 else f"needs the columns match_id and same_as. {plan.listing()}"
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
