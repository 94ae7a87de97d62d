"""JSON Lines, and JSON documents that hold objects. Each record is decoded as a worker decodes it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields, values
from scorer.scoring.events.columns import read_fields
from scorer.scoring.events.formats import debezium
from scorer.scoring.events.paths import Row
from scorer.scoring.events.records import Problems, parse_records, parse_with_keys
from scorer.scoring.events.splitting import split_records
from scorer.scoring.settlement.actions import Action
from scorer.service.sources import samples
from scorer.service.sources.columns import (
    ALIAS_FIELDS,
    PREDICTION_FIELDS,
    Pick,
    Plan,
    checked,
    guessed_plan,
    plan_by_names,
)
from scorer.service.sources.notes import Note
from scorer.service.sources.readers.json_documents import rows_within
from scorer.service.sources.request import Source
from scorer.service.sources.table import UNREADABLE, SourceTable
from scorer.service.wording import counted

_CHUNK_RECORDS = 1000  # Parsed objects are large, and quickest to read while still in the processor's cache.
_ACTION_KEY = "scorer_action"
_EVENT_FIELDS = tuple(dict.fromkeys((*fields.FIELDS["prediction"], *fields.FIELDS["result"])))
_MOST_WRAPPERS = 1000


def read_json(name: str, stem: str, data: bytes, source: Source) -> SourceTable:
    lines, records = _split(data, source)
    sampled = [row for row in parse_records(samples.ends(records), {}) if row and _ACTION_KEY not in row]
    origins = {origin for row in sampled if (origin := getattr(row, "origin", None))}
    plan = _plan(name, sampled, bool(origins), source)
    paths = _paths(plan, sampled)
    field_map = {name: own for name, own in paths.items() if own}
    frames, unreadable, actions, deletes = [], [], list[Action](), 0
    for start in range(0, len(records), _CHUNK_RECORDS):
        some, numbers = records[start : start + _CHUNK_RECORDS], lines[start : start + _CHUNK_RECORDS]
        problems: Problems = {}
        rows, keys = parse_with_keys(some, problems, None)
        acting = (
            [index for index, row in enumerate(rows) if _ACTION_KEY in row] if _ACTION_KEY in keys else []
        )
        actions += [_action(name, numbers[index], rows[index]) for index in acting]
        columns = read_fields(list(paths), rows, some, field_map, problems, keys)
        frame = pl.DataFrame(
            [*(each for each in columns if each.count()), pl.Series("offset", numbers, pl.Int64)]
        )
        no_events = [*problems, *acting]
        frames.append(frame.remove(pl.int_range(pl.len()).is_in(no_events)) if no_events else frame)
        bad = {index: why for index, why in problems.items() if why[0] != debezium.DELETE}
        deletes += len(problems) - len(bad)
        unreadable += [
            (numbers[index], *why, some[index].decode(errors="replace")) for index, why in bad.items()
        ]
    cells = _joined(frames)
    if cells.is_empty() and not actions and (not sampled or deletes):
        cause = (
            f" is not valid JSON: line {unreadable[0][0]:,}: {unreadable[0][2]}"
            if unreadable
            else " has no records."
        )
        raise ScorerError(name + cause)
    plan = _with_found(plan, cells)
    if deletes:
        text = f"{name} has {counted(deletes, 'delete')}, which changed no score."
        plan = replace(
            plan, notes=[*plan.notes, Note("info", text, "To void a match, send its status as void.")]
        )
    absent = [pl.lit(None, pl.String).alias(each) for each in plan.picks if each not in cells.columns]
    return SourceTable(
        name,
        stem,
        plan if actions else checked(name, plan),
        cells.with_columns(absent),
        pl.DataFrame(unreadable, UNREADABLE, orient="row"),
        is_json=True,
        origin=min(origins, default=None),
        actions=actions,
    )


def _split(data: bytes, source: Source) -> tuple[Sequence[int], list[bytes]]:
    lines, records = split_records(data)
    if len(records) <= _MOST_WRAPPERS and (within := rows_within(records, source)):
        return range(1, len(within) + 1), within
    return lines, records


def _plan(name: str, sampled: list[Row], is_translated: bool, source: Source) -> Plan:
    keys = {key for row in sampled for key in row}
    every_mapped = (path for paths in source.field_map.values() for path in paths)
    mapped = [path for path in every_mapped if path.partition(".")[0] in keys]
    if is_translated:  # A feed's fixture or a database's change has our names, and its own mean nothing more.
        return plan_by_names([*(each for each in _EVENT_FIELDS if each in keys), *mapped], source)
    sample = samples.of_records(sampled, mapped)
    return guessed_plan(name, list(sample), sample, source)


def _paths(plan: Plan, sampled: list[Row]) -> dict[str, tuple[str, ...]]:
    """Return the fields to read, each with any paths it needs. Our own names count even outside the sample."""
    source = plan.source
    if source.holds_aliases:
        return {name: (plan.picks[name].path,) for name in ALIAS_FIELDS if plan.has(name)}
    seen = {key for row in sampled for key, value in row.items() if value is not None}
    unseen = (name for name in _EVENT_FIELDS if name not in seen or name in ("match_id", "model"))
    paths: dict[str, tuple[str, ...]] = {
        name: () for name in unseen if not (source.results_only and name in PREDICTION_FIELDS)
    }
    for name, pick in plan.picks.items():
        paths[name] = () if fields.ALIASES.get(pick.path, pick.path) == name else (pick.path,)
    return paths | {
        name: mapped
        for name, mapped in source.field_map.items()
        if name in paths and ("" in mapped or name not in plan.picks or len(mapped) > 1)
    }


def _with_found(plan: Plan, cells: pl.DataFrame) -> Plan:
    """Add the fields that only records outside the sample had, or that the decoder found by itself."""
    found = [name for name in cells.columns if name != "offset" and not plan.has(name)]
    paths = [plan.source.field_map.get(name, (name,))[0] for name in found]
    picks = {name: Pick(len(plan.header) + index, (), paths[index]) for index, name in enumerate(found)}
    return replace(plan, header=[*plan.header, *paths], picks=plan.picks | picks)


def _action(name: str, line: int, row: Row) -> Action:
    try:
        action: Action = msgspec.convert(row[_ACTION_KEY], Action)
    except msgspec.ValidationError as error:
        raise ScorerError(
            f"{name}, line {line:,}: {_ACTION_KEY} can't be read: {error}. Export it again."
        ) from None
    return action


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """A field may be all numbers in one chunk and text in another."""
    text = {column.name for frame in frames for column in frame if column.dtype == pl.String}
    alike = (
        frame.with_columns(
            values.as_text(column) for column in frame if column.name in text and column.dtype != pl.String
        )
        for frame in frames
    )
    return pl.concat([pl.DataFrame(schema={"offset": pl.Int64}), *alike], how="diagonal", rechunk=True)
