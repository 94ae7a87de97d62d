"""Growable containers over NumPy. They know nothing about football."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

# Work is done in slices of this many rows, so that temporary arrays stay in the processor's cache.
CACHE_ROWS = 16_384
# And gathered in batches of this many, so that memory stays bounded.
BATCH_ROWS = 262_144


class Columns:
    """Named arrays of one length. New rows start at each column's initial value.

    A column takes no memory until it is first asked for whole, so fields that nobody sends cost nothing.
    """

    def __init__(self, layout: Mapping[str, tuple[DTypeLike, float]]) -> None:
        self._layout = layout
        self._arrays: dict[str, Array] = {}
        self.size = 0

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            self._arrays[name] = self._extended(name, np.empty(0, self._layout[name][0]), 0)
        return self._arrays[name][: self.size]

    def take(self, name: str, rows: Array) -> Array:
        dtype, initial = self._layout[name]
        return self[name].take(rows) if name in self._arrays else np.full(len(rows), initial, dtype)

    def resize(self, size: int) -> None:
        held, self.size = self.size, size
        for name, array in self._arrays.items():
            self._arrays[name] = self._extended(name, array, held)

    def clear(self, names: Iterable[str], rows: Array) -> None:
        for name in self._arrays.keys() & names:
            self[name][rows] = self._layout[name][1]

    def compact(self, start: int, kept: Array) -> None:
        """From `start` on, keep only the marked rows."""
        size = start + int(kept.sum())
        for name in self._arrays:
            self[name][start:size] = self[name][start:][kept]
        self.size = size

    def _extended(self, name: str, array: Array, held: int) -> Array:
        if self.size > len(array):
            # Spare capacity is never written, so it takes no physical memory.
            old, array = array, np.empty((2 * self.size, *array.shape[1:]), array.dtype)
            array[:held] = old[:held]
        array[held : self.size] = self._layout[name][1]
        return array


class Lists:
    """One list of fixed-size items per key, each of which grows and shrinks at its end without copying."""

    def __init__(self, item: DTypeLike) -> None:
        self._item = np.dtype(item)
        self._lists: list[bytearray] = []
        self._lengths = Columns({"length": (np.int64, 0)})

    @property
    def lengths(self) -> Array:
        return self._lengths["length"]

    def resize(self, keys: int) -> None:
        self._lists += [bytearray() for _ in range(keys - len(self._lists))]
        self._lengths.resize(keys)

    def view(self, key: int) -> memoryview:
        return memoryview(self._lists[key])

    def get(self, keys: Array, starts: Array | None = None, stops: Array | None = None) -> Array:
        """Join the lists of `keys`, or a slice of each."""
        lists, size = self._lists, self._item.itemsize
        if starts is None:
            return np.frombuffer(b"".join([lists[key] for key in keys.tolist()]), self._item)
        stops = self.lengths[keys] if stops is None else stops
        spans = zip(keys.tolist(), (starts * size).tolist(), (stops * size).tolist(), strict=True)
        return np.frombuffer(b"".join([lists[key][start:stop] for key, start, stop in spans]), self._item)

    def replace_tails(self, keys: Array, starts: Array, counts: Array, items: Array) -> None:
        """From each key's start on, put its next `count` items in place of what is there."""
        lists, size = self._lists, self._item.itemsize
        data = np.ascontiguousarray(items, self._item.base).reshape(-1).view(np.uint8).data
        at = 0
        for key, start, end in zip(
            keys.tolist(), (starts * size).tolist(), (counts.cumsum() * size).tolist(), strict=True
        ):
            lists[key][start:] = data[at:end]
            at = end
        self.lengths[keys] = starts + counts


class Names:
    """Small integers that stand for texts. With `optional`, 0 stands for no text."""

    def __init__(self, optional: bool = False) -> None:
        self.ids: dict[str | None, int] = {None: 0} if optional else {}
        self.texts = pl.Series(list(self.ids), dtype=pl.String)

    def __len__(self) -> int:
        return len(self.texts)

    def encode(self, texts: pl.Series) -> Array:
        distinct = texts.drop_nulls().unique(maintain_order=True)
        known, ids = len(self.ids), self.ids
        codes = np.array([ids.setdefault(text, len(ids)) for text in distinct.to_list()] + [0], np.int32)
        if len(ids) > known:
            self._keep(distinct.filter(codes[:-1] >= known))
        positions = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1)
        encoded: Array = codes.take(positions.to_numpy())
        return encoded

    def find(self, texts: pl.Series | list[str]) -> Array:
        """Return the ids of those texts that are known."""
        return np.array([self.ids[text] for text in texts if text in self.ids], np.intp)

    def decode(self, ids: Array) -> pl.Series:
        return self.texts.gather(ids)

    def ranks(self, ids: Array) -> Array:
        """Return numbers that sort as the texts of `ids` do."""
        used = distinct(ids, len(self))
        ranks = np.empty(len(self), np.int32)
        ranks[used[self.decode(used).arg_sort().to_numpy()]] = np.arange(len(used))
        return ranks.take(ids)

    def _keep(self, texts: pl.Series) -> None:
        # A copy, or these few would keep alive the buffer of all the texts that they were taken from.
        self.texts = pl.concat([self.texts, texts + ""], rechunk=True)


def distinct(ids: Array, limit: int) -> Array:
    """Return the distinct ids, all under `limit`, in order."""
    seen = np.zeros(limit, bool)
    seen[ids] = True
    return np.flatnonzero(seen)


def run_starts(*keys: Array) -> Array:
    """Return each position at which any key differs from the one before."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(starts)


def positions_within(counts: Array) -> Array:
    """Count from 0 within consecutive runs of these lengths.

    >>> positions_within(np.array([2, 0, 3])).tolist()
    [0, 1, 0, 1, 2]
    """
    positions: Array = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return positions


def order_by(*keys: Array) -> Array:
    """Return the order that sorts by the first key, then the second, and so on."""
    if len(keys[0]) and all(key.dtype.kind in "ib" for key in keys):
        narrow = [_from_zero(key) for key in keys]
        spans = [int(key.max()) + 1 for key in narrow]
        if math.prod(spans) < 2**63:
            # Keys that fit in one integer sort five times faster.
            packed = np.zeros(len(keys[0]), np.int64)
            for key, span in zip(narrow, spans, strict=True):
                packed *= span
                packed += key.view(np.int64)
            return packed.argsort()
    frame = pl.DataFrame({str(index): key for index, key in enumerate(keys)})
    return frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy().astype(np.intp)


def _from_zero(key: Array) -> Array:
    """Keep the order of integers, but make them as small as a shift and a subtraction can."""
    distances: Array = np.subtract(key, key.min(), dtype=np.int64).view(np.uint64)
    bits = int(np.bitwise_or.reduce(distances))
    lowest_bit = (bits & -bits).bit_length() - 1
    if lowest_bit > 0:
        distances >>= lowest_bit
    return distances


def batches(sizes: Array, limit: int = BATCH_ROWS) -> Iterator[slice]:
    """Cut items into consecutive slices whose sizes add up to about `limit`."""
    starts = run_starts((sizes.cumsum() - sizes) // limit).tolist()
    return map(slice, starts, [*starts[1:], len(sizes)], strict=False)


def ratio(numerator: Array | float, denominator: Array | float) -> Array:
    """Divide, giving NaN where there is nothing under the line."""
    quotient: Array = numerator / np.where(np.asarray(denominator) > 0, denominator, np.nan)
    return quotient
