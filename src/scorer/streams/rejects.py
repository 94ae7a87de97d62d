"""Counting each reject once, by reason and model, and keeping the latest of each reason."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, TypedDict, cast

import msgspec
import polars as pl

from scorer.scoring.analyses.types import RejectExample, RejectSummary
from scorer.scoring.bundle import Bundle
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE
from scorer.streams.batches import encode_rows
from scorer.streams.dead_letters import UNRECORDED, DeadLetter

LATEST_SHOWN = 100
KEPT_PER_REASON = 5000
_EXAMPLES_PER_REASON = 5
_MOST_COUNTS = 10_000  # Past this, a new model's rejects are counted without its name.

_CAUSE = dict.fromkeys(("kind", "reason", "model"), pl.String())
_WHY = dict.fromkeys(("reason", "detail", "match_id", "model"), pl.String())
_WHERE = {"source": pl.String(), "partition": pl.Int32(), "offset": pl.Int64(), "element": pl.Int32()}
_KEPT = pl.Schema({"kind": pl.String(), "source": pl.String(), **PLACE, **_WHY, "element": pl.Int32()})
_COUNTS = pl.Schema({**_CAUSE, "n": pl.Int64()})
_MENDED = pl.Schema({"digest": pl.Int64(), **_CAUSE, **_WHERE})

type _Cause = tuple[str | None, str, str | None]  # A kind, a reason and a model.
_VERSION_1_CAUSE: _Cause = (None, UNRECORDED, None)


class Reject(TypedDict):
    kind: Kind
    source: str
    received_at: int
    partition: int
    offset: int
    reason: str
    detail: str
    match_id: str | None
    model: str | None


class ReasonCount(TypedDict):
    reason: str
    n: int
    examples: list[Reject]


class ModelCount(TypedDict):
    model: str | None
    reason: str
    n: int


class Replay(msgspec.Struct, frozen=True, omit_defaults=True):
    """The record of a replay. Its effect lies in the batches that it wrote."""

    id: str
    at: int
    passed: int
    reason: str | None = None


def encode_rejects(
    kind: Kind, source: str, rejects: pl.DataFrame, elements: list[int | None]
) -> Iterator[bytes]:
    """The batches must reach the journal in this order."""
    if rejects.height:
        numbers = pl.Series("element", elements, pl.Int32).fill_null(0)
        header = {"type": "rejected", "kind": kind, "source": source}
        yield from encode_rows(header, "rows", rejects.with_columns(numbers))


def encode_mended(letters: Iterable[DeadLetter]) -> Iterator[bytes]:
    rows = [
        (
            letter.digest(),
            *_counted_as(letter),
            letter.source,
            letter.partition,
            letter.offset,
            letter.element or 0,
        )
        for letter in letters
    ]
    return encode_rows({"type": "mended"}, "rows", pl.DataFrame(rows, _MENDED, orient="row"))


def encode_replay(replay: Replay) -> bytes:
    return Bundle({"type": "replay", "replay": msgspec.to_builtins(replay)}, {}).to_bytes()


class Rejects:
    """A source partition's rejects are first journalled in order of offset, so a mark tells new from repeated."""

    replays: dict[str, Replay]
    mended: set[int]  # The digests of the dead letters that a replay has let in.
    _marks: dict[str, list[int]]  # Each partition's last offset, newest time and last element.

    def __init__(self) -> None:
        self._clear()

    @property
    def total(self) -> int:
        return self._counts.total()

    def find(self, model: str | None = None, match_ids: Collection[str] | None = None) -> list[Reject]:
        """Return the latest that fit, newest first."""
        found = self._kept
        if model is not None:
            found = found.filter(model=model)
        if match_ids is not None:
            found = found.filter(pl.col("match_id").is_in(list(match_ids)))
        return _newest(found, LATEST_SHOWN)

    def by_reason(self) -> list[ReasonCount]:
        counts = Counter[str]()
        for (_, reason, _), n in self._counts.items():
            counts[reason] += n
        return [
            ReasonCount(
                reason=reason, n=n, examples=_newest(self._kept.filter(reason=reason), _EXAMPLES_PER_REASON)
            )
            for reason, n in (+counts).most_common()
        ]

    def by_model(self) -> list[ModelCount]:
        """Count the rejected predictions. Those whose model could not be read are under None."""
        return [
            ModelCount(model=model, reason=reason, n=n)
            for (kind, reason, model), n in (+self._counts).most_common()
            if kind == "prediction"
        ]

    def summary(self) -> RejectSummary:
        models = Counter[str]()
        for count in self.by_model():
            if count["model"] is not None:
                models[count["model"]] += count["n"]
        reasons = self.by_reason()
        return RejectSummary(
            reasons={each["reason"]: each["n"] for each in reasons},
            models=dict(models),
            examples=[_example(reject) for each in reasons for reject in each["examples"]],
        )

    def apply(self, batch: Bundle) -> None:
        header, frames = batch.header, batch.frames
        match header["type"]:
            case "rejected":
                about = {name: pl.lit(header[name]) for name in ("kind", "source")}
                new = _filled(self._unseen(header["source"], frames["rows"]).with_columns(**about), _KEPT)
                self._count(new.group_by(*_CAUSE, maintain_order=True).len().rows())
                self._keep(new)
            case "mended":
                self._mend(_filled(frames["rows"], _MENDED))
            case "replay":
                replay = msgspec.convert(header["replay"], Replay)
                self.replays[replay.id] = replay
            case "reject_marks":  # The start of a snapshot.
                self._clear()
                self._marks = header["marks"]
            case "reject_counts":
                self._count(_filled(frames["rows"], _COUNTS).rows())
            case "rejects_kept":
                self._keep(_filled(frames["rows"], _KEPT))
            case "rejects_mended":
                self.mended.update(frames["rows"]["digest"])
            case _:
                self._apply_version_1(header, frames)

    def snapshot(self) -> Iterator[bytes]:
        yield Bundle({"type": "reject_marks", "marks": self._marks}, {}).to_bytes()
        counts = pl.DataFrame([(*key, n) for key, n in self._counts.items()], _COUNTS, orient="row")
        yield from encode_rows({"type": "reject_counts"}, "rows", counts)
        yield from encode_rows({"type": "rejects_kept"}, "rows", self._kept)
        mended = pl.Series("digest", list(self.mended), pl.Int64).to_frame()
        yield from encode_rows({"type": "rejects_mended"}, "rows", mended)
        yield from map(encode_replay, self.replays.values())

    def _clear(self) -> None:
        self.replays, self.mended, self._marks = {}, set(), {}
        self._counts = Counter[_Cause]()
        self._kept = _KEPT.to_frame()

    def _unseen(self, source: str, rows: pl.DataFrame) -> pl.DataFrame:
        unseen = [rows.clear()]
        for (partition,), own in rows.partition_by("partition", as_dict=True).items():
            name = f"{source}/{partition}"
            offset, time, element = self._marks.get(name, (-1, -1, 0))
            follows = (pl.col("offset") > offset) | (pl.col("offset") == offset) & (
                pl.col("element") > element
            )
            # An old offset with a newer time than any before is from a topic that was deleted and made again.
            new = own.filter(follows | (pl.col("received_at") > time))
            if new.height:
                newest = max(time, *new["received_at"].top_k(1))
                self._marks[name] = [new["offset"][-1], newest, new["element"][-1]]
                unseen.append(new)
        return pl.concat(unseen)

    def _count(self, counts: Iterable[tuple[Any, ...]]) -> None:
        for kind, reason, model, n in counts:
            named = (kind, reason, model) in self._counts or len(self._counts) < _MOST_COUNTS
            self._counts[kind, reason, model if named else None] += n

    def _keep(self, rejects: pl.DataFrame) -> None:
        from_the_end = pl.int_range(pl.len(), 0, -1).over("reason")
        self._kept = pl.concat([self._kept, rejects]).filter(from_the_end <= KEPT_PER_REASON).rechunk()

    def _mend(self, rows: pl.DataFrame) -> None:
        for digest, kind, reason, model in rows.select("digest", *_CAUSE).iter_rows():
            if digest not in self.mended:
                self.mended.add(digest)
                cause = (kind, reason, model if (kind, reason, model) in self._counts else None)
                self._counts[cause] = max(self._counts[cause] - 1, 0)
        self._kept = self._kept.join(rows, on=list(_WHERE), how="anti", maintain_order="left")

    def _apply_version_1(self, header: dict[str, Any], frames: dict[str, pl.DataFrame]) -> None:
        if header["type"] == "reject_count":
            self._clear()
            state = header["state"]
            self._marks = {name: [*mark, 0] for name, mark in state["marks"].items()}
            n, latest = state["total"], pl.DataFrame(state["latest"], _KEPT)
        else:
            new = self._unseen(header["source"], frames["places"].with_columns(element=0))
            n, latest = (
                new.height,
                frames["latest"].join(new, on=list(PLACE), how="semi", maintain_order="left"),
            )
        self._count([(*_VERSION_1_CAUSE, n)])
        self._keep(_filled(latest, _KEPT).with_columns(element=pl.lit(0, pl.Int32)))


def _counted_as(letter: DeadLetter) -> _Cause:
    return _VERSION_1_CAUSE if letter.version == 1 else (letter.kind, letter.reason, letter.model)


def _example(reject: Reject) -> RejectExample:
    return RejectExample(
        reason=reject["reason"],
        model=reject["model"],
        match_id=reject["match_id"],
        place=f"{reject['source']} {reject['partition']}:{reject['offset']}",
        detail=reject["detail"],
    )


def _filled(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return rows.match_to_schema(schema, missing_columns="insert", extra_columns="ignore")


def _newest(rejects: pl.DataFrame, count: int) -> list[Reject]:
    return cast(list[Reject], rejects.tail(count).drop("element").reverse().to_dicts())
