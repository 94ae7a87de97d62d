"""Numbers for match ids. There can be as many ids as predictions, so no Python object is kept for any."""

import secrets

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array, Names, run_starts


class MatchIds(Names):
    """Ids are found by their hashes, in sorted runs, and then checked against the text. Order is of arrival."""

    def __init__(self) -> None:
        super().__init__()
        self._rehash()

    def encode(self, texts: pl.Series) -> Array:
        repeats = texts.rle_id().to_numpy()
        heads = texts.gather(run_starts(repeats))
        known = self.texts
        # Two ids with one hash are all but impossible, and another seed parts them.
        while not self.decode(ids := self._encode_by_hash(heads)).equals(heads):
            self.texts = known
            self._rehash()
        encoded: Array = ids.take(repeats)
        return encoded

    def find(self, texts: pl.Series | list[str]) -> Array:
        wanted = pl.Series(texts, dtype=pl.String)
        ids = self._look_up(self._hashes(wanted))
        found = ids[ids >= 0].astype(np.intp)
        same: Array = (self.decode(found) == wanted.filter(ids >= 0)).to_numpy()
        return found[same]

    def _encode_by_hash(self, texts: pl.Series) -> Array:
        hashes = self._hashes(texts)
        order = hashes.argsort()
        starts = run_starts(hashes.take(order))
        firsts = np.minimum.reduceat(order, starts)
        distinct = hashes.take(firsts)
        ids = self._look_up(distinct)
        if len(new := np.flatnonzero(ids < 0)):
            by_arrival = new.take(firsts.take(new).argsort())
            ids[by_arrival] = np.arange(len(self), len(self) + len(new))
            self._keep(texts.gather(firsts.take(by_arrival)))
            self._index(distinct.take(new), ids.take(new))
        encoded = np.empty(len(texts), np.int32)
        encoded[order] = ids.repeat(np.diff(starts, append=len(order)))
        return encoded

    def _look_up(self, hashes: Array) -> Array:
        ids = np.full(len(hashes), -1, np.int32)
        for run, numbers in self._runs:
            at = np.minimum(run.searchsorted(hashes), len(run) - 1)
            found = run.take(at) == hashes
            ids[found] = numbers.take(at[found])
        return ids

    def _index(self, hashes: Array, ids: Array) -> None:
        """Each run stays over twice as long as the next, so there are few to search."""
        while self._runs and len(self._runs[-1][0]) <= 2 * len(hashes):
            run, numbers = self._runs.pop()
            hashes, ids = np.concatenate([run, hashes]), np.concatenate([numbers, ids])
        order = hashes.argsort(kind="stable")
        self._runs.append((hashes.take(order), ids.take(order)))

    def _rehash(self) -> None:
        self._seed = secrets.randbits(64)
        self._runs: list[tuple[Array, Array]] = []
        if len(self):
            self._index(self._hashes(self.texts), np.arange(len(self), dtype=np.int32))

    def _hashes(self, texts: pl.Series) -> Array:
        return texts.hash(self._seed).to_numpy()
