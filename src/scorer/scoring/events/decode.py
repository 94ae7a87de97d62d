"""The one path from records as they were sent to valid events, rejects and deletes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from scorer.scoring.events import fields, values
from scorer.scoring.events.columns import read_fields
from scorer.scoring.events.feeds import openfootball
from scorer.scoring.events.fields import KINDS, Kind
from scorer.scoring.events.formats import confluent, debezium
from scorer.scoring.events.formats.zeros import Zero
from scorer.scoring.events.paths import FieldMap, Row
from scorer.scoring.events.records import TELLING_KEYS, Problems, parse_with_keys
from scorer.scoring.events.splitting import split_events
from scorer.scoring.events.uniform import uniform_columns
from scorer.scoring.events.validate import Checked, RejectedPart, judge

# Parsed records are read while still in the processor's cache, which halves their cost.
_CACHE_RECORDS = 2048
_ROW_IDS = ("id", "_id")
_SETTLING_KEYS = ("outcome", "actual_result", *fields.GOALS)
_SCORE_KEYS = ("score", "result", "final_score")
_SPECIAL_KEYS = TELLING_KEYS | {*_SCORE_KEYS, *fields.ALIASES}


class SchemaSource(Protocol):
    @property
    def readers(self) -> confluent.Readers: ...

    async def learn(self, values: Sequence[bytes], waiting: Callable[[], None]) -> None: ...


class _Parts(NamedTuple):
    """Some records, with each that held several events replaced by those."""

    values: Sequence[bytes]
    positions: Sequence[int]  # Of each part's record.
    elements: Sequence[int | None]


class Decoder:
    """How one worker reads its records: the maps of its topics, and the schemas of its registry."""

    def __init__(
        self,
        shared: FieldMap | None = None,
        predictions: FieldMap | None = None,
        results: FieldMap | None = None,
        registry: SchemaSource | None = None,
        class_order: Sequence[str] | None = None,
        timezone: str | None = None,
    ) -> None:
        self._maps: dict[Kind, dict[str, tuple[str, ...]]] = {kind: dict(shared or {}) for kind in KINDS}
        ids = self._maps["prediction"].get("match_id", ())
        if any(path.removeprefix("payload.").removeprefix("after.") in _ROW_IDS for path in ids):
            # A result's id is its match's, but a prediction's is its own.
            self._maps["prediction"]["match_id"] = ("match_id", *ids)
        self._maps["prediction"] |= predictions or {}
        self._maps["result"] |= results or {}
        self._registry, self._class_order, self._timezone = registry, class_order, timezone

    async def learn(self, records: Sequence[bytes], waiting: Callable[[], None] = lambda: None) -> None:
        """Fetch the schemas that `check` will need. `waiting` is called for as long as the registry is down."""
        if self._registry:
            await self._registry.learn(records, waiting)

    def check(self, kind: Kind, records: Sequence[bytes], places: pl.DataFrame, now_ms: int) -> Checked:
        frames, slices, problems = [], list[_Parts](), Problems()
        count = 0
        for parts, frame, found in self._slices(kind, records, places):
            frames.append(frame)
            slices.append(parts)
            problems |= {count + index: problem for index, problem in found.items()}
            count += frame.height
        raw = pl.concat(frames or [places.clear()], how="diagonal_relaxed", rechunk=True)
        if self._class_order or self._timezone:
            raw = pl.DataFrame(list(map(self._respelled, raw.get_columns())))
        (events, rejects), rejected = judge(kind, raw, now_ms, problems)
        deleted = {row for row, (reason, _) in problems.items() if reason == debezium.DELETE}
        if deleted:
            rejects = rejects.filter(pl.col("reason") != debezium.DELETE)
        kept = _rejected_parts(slices, [row for row in rejected if row not in deleted])
        return Checked(events, rejects, kept, len(deleted))

    def _slices(
        self, kind: Kind, records: Sequence[bytes], places: pl.DataFrame
    ) -> Iterator[tuple[_Parts, pl.DataFrame, Problems]]:
        for start in range(0, len(records), _CACHE_RECORDS):
            some = records[start : start + _CACHE_RECORDS]
            frame, problems = self._read(kind, some, places.slice(start, len(some)))
            # Only a record that gave no row can be an array or a feed's document.
            several = {i: events for i in problems if (events := self._split(some[i])) is not None}
            if not several:
                yield _Parts(some, range(start, start + len(some)), [None] * len(some)), frame, problems
                continue
            for parts in _in_parts(some, start, several):
                yield parts, *self._read(kind, parts.values, places[list(parts.positions)])

    def _read(
        self, kind: Kind, records: Sequence[bytes], places: pl.DataFrame
    ) -> tuple[pl.DataFrame, Problems]:
        """Return a row of raw fields for each record, beside its place."""
        uniform = None if self._maps[kind] else uniform_columns(fields.FIELDS[kind], records, _SPECIAL_KEYS)
        if uniform is None:
            return self._read_rows(kind, records, places)
        columns, others = uniform
        if not others:
            return places.hstack(columns), {}
        rest, problems = self._read_rows(kind, [records[index] for index in others], places[others])
        both = pl.concat([pl.DataFrame(columns), rest], how="diagonal_relaxed").drop(places.columns)
        indexes = np.append(np.delete(np.arange(len(records)), others), others)
        in_order = both[np.argsort(indexes, stable=True).astype(np.uint32)]
        return places.hstack(in_order), {others[index]: problem for index, problem in problems.items()}

    def _read_rows(
        self, kind: Kind, records: Sequence[bytes], places: pl.DataFrame
    ) -> tuple[pl.DataFrame, Problems]:
        names, field_map, problems = fields.FIELDS[kind], self._maps[kind], Problems()
        rows, keys = parse_with_keys(records, problems, self._readers)
        if kind == "result":
            if field_map.keys().isdisjoint(_SETTLING_KEYS):
                _read_scores(rows, keys)
            keys |= debezium.keep_order(rows, places["offset"], has_own_revision="revision" in field_map)
        raw = places.hstack(read_fields(names, rows, records, field_map, problems, keys))
        return self._with_fixture_ids(raw, rows) if openfootball.FEED.fixture_key in keys else raw, problems

    def _with_fixture_ids(self, raw: pl.DataFrame, rows: list[Row]) -> pl.DataFrame:
        has_no_id = pl.Series([getattr(row, "origin", None) == openfootball.FEED.name for row in rows])
        if not has_no_id.any() or not {"kickoff", *fields.TEAMS} <= set(raw.columns):
            return raw
        kickoff = values.as_time(self._respelled(raw["kickoff"]))
        made = pl.when(has_no_id).then(values.fixture_ids(kickoff, raw["home_team"], raw["away_team"]))
        return raw.with_columns(match_id=pl.coalesce("match_id", made) if "match_id" in raw else made)

    @property
    def _readers(self) -> confluent.Readers | None:
        return self._registry.readers if self._registry else None

    def _split(self, record: bytes) -> list[bytes] | None:
        return confluent.split(record, self._readers) if confluent.is_framed(record) else split_events(record)

    def _respelled(self, column: pl.Series) -> pl.Series:
        if self._class_order and column.name in ("label", "outcome"):
            return values.named_classes(column, self._class_order)
        if self._timezone and column.name in fields.TIMES:
            return values.in_zone(column, self._timezone)
        return column


def _in_parts(records: Sequence[bytes], start: int, several: Mapping[int, list[bytes]]) -> Iterator[_Parts]:
    parts = [
        (value, start + index, element if index in several else None)
        for index, record in enumerate(records)
        for element, value in enumerate(several.get(index, (record,)))
    ]
    for first in range(0, len(parts), _CACHE_RECORDS):
        yield _Parts(*zip(*parts[first : first + _CACHE_RECORDS], strict=True))


def _read_scores(rows: list[Row], keys: set[str]) -> None:
    """On the results topic, a score under a plain name can be no tip."""
    for key in filter(keys.__contains__, _SCORE_KEYS):
        keys.add("outcome")
        for row in rows:
            has_own = any(not isinstance(row.get(name), Zero | None) for name in _SETTLING_KEYS)
            if not has_own and isinstance(score := row.get(key), str) and fields.read_score(score.strip()):
                row["outcome"] = score


def _rejected_parts(slices: list[_Parts], rows: list[int]) -> list[RejectedPart]:
    if not rows:
        return []
    starts = np.cumsum([0, *(len(parts.values) for parts in slices)])
    rejected = []
    for row, number in zip(rows, np.searchsorted(starts, rows, side="right") - 1, strict=True):
        value, position, element = (column[row - starts[number]] for column in slices[number])
        rejected.append(RejectedPart(position, element, value[: fields.MAX_RECORD_BYTES]))
    return rejected
