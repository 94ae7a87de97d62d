"""Deciding which column holds which field: by `--map`, then by a layout's names, then by guessing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scorer.errors import ScorerError
from scorer.scoring.events import fields
from scorer.service.sources import guessing
from scorer.service.sources.doubts import DoubtError, map_flags
from scorer.service.sources.layouts import KNOWN_FIELDS, LAYOUTS, SELECTION, TIP, Layout, fold, is_bookmakers
from scorer.service.sources.notes import Note
from scorer.service.sources.request import Source
from scorer.service.sources.samples import Sample

PREDICTION_FIELDS = tuple(name for name in fields.FIELDS["prediction"] if name not in fields.FIELDS["result"])
SETTLING_FIELDS = ("outcome", *fields.GOALS, "status")
ALIAS_FIELDS = ("match_id", "same_as")
_MOST_LISTED = 60


class Pick(NamedTuple):
    position: int  # In the header.
    steps: tuple[str, ...]  # The path inside a nested cell.
    path: str  # As people write it.


@dataclass(frozen=True)
class Plan:
    header: Sequence[str]
    source: Source
    layout: Layout
    picks: dict[str, Pick]
    guessed: Sequence[str] = ()
    hints: Mapping[str, str] = field(default_factory=dict)  # Columns that might do for fields that have none.
    notes: Sequence[Note] = ()

    @property
    def positions(self) -> list[int]:
        return sorted({pick.position for pick in self.picks.values()})

    def has(self, *names: str) -> bool:
        return self.picks.keys() >= set(names)

    @property
    def has_own_forecast(self) -> bool:
        return any(self.has(*names) for names in (["label"], fields.PROBABILITIES, TIP, SELECTION))

    @property
    def scores_bookmakers(self) -> bool:
        """Whoever adds a forecast to a file of odds wants that scored."""
        return (
            any(map(is_bookmakers, self.picks)) and not self.has_own_forecast and not self.source.results_only
        )

    @property
    def has_forecast(self) -> bool:
        return self.has_own_forecast or self.scores_bookmakers

    @property
    def has_result(self) -> bool:
        return self.has("outcome") or self.has("status") or self.has(*fields.GOALS)

    @property
    def has_teams(self) -> bool:
        return self.has(*fields.TEAMS) or self.has("fixture")

    @property
    def names_matches(self) -> bool:
        return self.has("match_id") or self.has_teams

    def suggestion(self, names: Iterable[str]) -> str:
        return map_flags(self.source.flag("map"), {name: self.hints.get(name, "COLUMN") for name in names})

    def refusal(self, cause: str, *choices: Sequence[str]) -> ScorerError:
        """Propose the hinted columns for the first of these groups of fields that has them."""
        for names in choices:
            if self.hints.keys() >= set(names):
                return DoubtError(cause, **self.source.mapping({name: self.hints[name] for name in names}))
        flags = ", or ".join(map(self.suggestion, choices))
        return ScorerError(f"{cause} If they hold it, add {flags}.")

    def listing(self) -> str:
        named = [repr(column.strip()[:60]) for column in self.header if column.strip()]
        more = f" and {len(named) - _MOST_LISTED:,} more" if len(named) > _MOST_LISTED else ""
        return f"Its columns are {', '.join(named[:_MOST_LISTED])}{more}." if named else "It has no columns."


def checked_plan(name: str, header: Sequence[str], sample: Sample, source: Source) -> Plan:
    return checked(name, guessed_plan(name, header, sample, source))


def checked(name: str, plan: Plan) -> Plan:
    """Refuse a table that lacks what its kind of source needs."""
    source = plan.source
    if source.holds_aliases:
        if not plan.has(*ALIAS_FIELDS):
            raise ScorerError(f"{name} needs the columns match_id and same_as. {plan.listing()}")
    elif not source.results_only:
        # A table of results alone may stand among the sources, unless it looks as if it held predictions.
        is_results = plan.has_result and plan.names_matches and not plan.picks.keys() & PREDICTION_FIELDS
        if not plan.has_forecast and not is_results:
            raise no_forecast(name, plan)
    elif not plan.has_result:
        cause = f"{name} has no outcome, nor home_goals and away_goals. {plan.listing()}"
        raise plan.refusal(cause, ["outcome"], fields.GOALS)
    elif not plan.names_matches:
        raise plan.refusal(f"{name} has no match_id, nor teams. {plan.listing()}", ["match_id"])
    return plan


def no_forecast(name: str, plan: Plan) -> ScorerError:
    cause = f"{name} has no home/draw/away forecast: neither a label nor all of p_home, p_draw and p_away."
    choices: list[Sequence[str]] = [["label"], fields.PROBABILITIES]
    if plan.hints.keys() >= set(TIP):
        choices = [TIP]
        cause += f" {' and '.join(repr(plan.hints[name]) for name in TIP)} may be a tipped score."
    doubts = (note.text for note in plan.notes if note.severity != "info")
    return plan.refusal(" ".join([cause, *doubts, plan.listing()]), *choices)


def plan_by_names(header: Sequence[str], source: Source) -> Plan:
    """Take a field from the column that --map names, if this source has it, else as the layout says."""
    if source.holds_aliases:
        pair = {name: pick for name in ALIAS_FIELDS if (pick := find_column(header, name))}
        return Plan(header, source, LAYOUTS[-1], pair)
    mapped = _mapped(header, source)
    taken = {pick.path for pick in mapped.values()}
    # A layout sees a mapped field as a column of that name.
    folded = {fold(name): header[pick.position] for name, pick in mapped.items()}
    for column in sorted(header, key=lambda column: column not in KNOWN_FIELDS):
        folded.setdefault(fold(column), column)
    layout, found = next((layout, found) for layout in LAYOUTS if (found := layout.find(folded)) is not None)
    picks = {
        name: Pick(header.index(column), (), column)
        for name, column in found.items()
        if (column not in taken or name not in KNOWN_FIELDS) and not _is_waved_off(name, source)
    }
    picks |= mapped
    if source.results_only:
        of_forecasts = (*PREDICTION_FIELDS, *TIP, *SELECTION)
        picks = {name: pick for name, pick in picks.items() if name not in of_forecasts}
    return Plan(header, source, layout, picks)


def _mapped(header: Sequence[str], source: Source) -> dict[str, Pick]:
    found = {
        name: [*filter(None, (find_column(header, path) for path in paths))]
        for name, paths in source.field_map.items()
    }
    return {name: picks[0] for name, picks in found.items() if picks}


def _is_waved_off(name: str, source: Source) -> bool:
    return "" in source.field_map.get(name, ())


def guessed_plan(name: str, header: Sequence[str], sample: Sample, source: Source) -> Plan:
    plan = plan_by_names(header, source)
    if plan.layout.is_closed or source.holds_aliases:
        return plan
    decided = {*_mapped(header, source), *(each for each in source.field_map if _is_waved_off(each, source))}
    if (ignored := plan.layout.ignored) and not decided:
        sample = {path: cells for path, cells in sample.items() if not ignored.fullmatch(path)}
    # A column of objects, such as a `league` with an id and a name, is judged by what is in them.
    objects = {path.partition(".")[0] for path in sample} - sample.keys()
    named = {
        each: pick.path for each, pick in plan.picks.items() if each in decided or pick.path not in objects
    }
    guess = guessing.Guess(name, source, sample, named, decided)
    guessing.complete(guess)
    picks = {
        each: pick
        for each, column in guess.columns.items()
        if (pick := find_column(header, column.name) if each in guess.guessed else plan.picks[each])
        and not (is_bookmakers(each) and column.name in guess.forecast_columns)
    }
    return Plan(header, source, plan.layout, picks, guess.guessed, guess.hints, guess.notes)


def find_column(header: Sequence[str], path: str) -> Pick | None:
    first, *steps = path.split(".")
    for name, inside in ((path, ()), (first, tuple(steps))):
        for spell in (str, str.strip, fold):
            spellings = [spell(column) for column in header]
            if name and spell(name) in spellings:
                position = spellings.index(spell(name))
                return Pick(position, inside, ".".join((header[position], *inside)))
    return None


def find_header(rows: Sequence[Sequence[str]], source: Source) -> int:
    """Return the index of the row that reads best as a header, as a title may stand above it.

    It is the first with the most distinct names, unless one has more of the names that we know.
    """

    def merit(index: int) -> tuple[int, int]:
        plan = plan_by_names(rows[index], source)
        known = len(plan.picks) if plan.has_forecast or (plan.has_result and plan.names_matches) else 0
        return known, len({cell for cell in rows[index] if re.match(r"\W*([^\W\d]|[0-2]$|1[xX]2)", cell)})

    return max(range(len(rows)), key=merit)
