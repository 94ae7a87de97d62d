"""What `--follow` remembers between readings: which rows it has sent, and which results were edited."""

import os
from pathlib import Path
from typing import NamedTuple

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events.fields import EDIT
from scorer.scoring.events.schema import PLACE

# Polars' hashes may change with its version. Everything is then sent again, which changes no score.
_FORMAT = {"scorer_follow_format": "2", "polars": pl.__version__}
# A row with no match is the digest of something that was sent. The others are the edits.
_STORED = pl.Schema({"digest": pl.UInt64, "match": pl.UInt64, "edit": pl.Float64})


class Progress(NamedTuple):
    sent: pl.Series
    edits: pl.DataFrame  # For each distinct result: a digest of its match's results up to it, and its edit.

    @classmethod
    def load(cls, state: Path) -> Progress:
        stored = _STORED.to_frame()
        try:
            if state.exists():
                data = state.read_bytes()
                written = pl.read_parquet_metadata(data)
                if all(written[key] == value for key, value in _FORMAT.items()):
                    stored = pl.read_parquet(data, schema=_STORED)
        except OSError, KeyError, pl.exceptions.PolarsError:
            raise ScorerError(
                f"{state} is not a file of --follow. Delete it, or give another --state."
            ) from None
        return cls(stored.filter(pl.col("match").is_null())["digest"], stored.drop_nulls("match"))

    def save(self, state: Path) -> None:
        draft = state.with_name(state.name + ".new")
        stored = pl.concat([self.edits, self.sent.to_frame("digest")], how="diagonal")
        try:
            state.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                stored.write_parquet(file, metadata=_FORMAT)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(state)
        except OSError as error:
            raise ScorerError(f"Progress can't be kept in {state}: {error}. Give another --state.") from None


def number_edits(
    results: pl.DataFrame, edits: pl.DataFrame, number: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give `number` to the results that have changed since their match was last read. Return the new edits too.

    A worker keeps a repeated result at its first place, so a row that was changed back would be ignored. The
    number makes it a new event. Unlike a revision, it outranks no later correction.
    """
    rows = pl.DataFrame({"match": results["match_id"].hash(), "own": results.drop(*PLACE).hash_rows()})
    distinct = rows.unique(maintain_order=True).with_columns(position=pl.int_range(pl.len()).over("match"))
    so_far = (pl.struct("own", "position").hash() // 2**24).cum_sum().over("match")  # Small enough to add up.
    before = edits.group_by("match").len("count_before")
    is_kept = pl.col("found").is_not_null() & (pl.len().over("match") >= pl.col("count_before"))
    latest = (
        distinct.with_columns(digest=so_far)
        .join(edits.with_columns(found=True), on=["match", "digest"], how="left")
        .join(before, on="match", how="left")
        .with_columns(edit=pl.when(is_kept | pl.col("count_before").is_null()).then("edit").otherwise(number))
    )
    edit = rows.join(latest, on=["match", "own"], how="left", maintain_order="left")["edit"]
    numbered = results.with_columns(pl.coalesce(pl.col(EDIT).fill_null(0) + edit, EDIT).alias(EDIT))
    # A match that has left the table may come back.
    absent = edits.join(latest, on="match", how="anti")
    return numbered, pl.concat([absent, latest.select(*_STORED)])
