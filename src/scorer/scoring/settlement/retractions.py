"""What retractions take back. An event is gone when both its first and its last receipt are covered."""

from collections.abc import Sequence

import numpy as np

from scorer.scoring.arrays import Array
from scorer.scoring.settlement.actions import Retraction
from scorer.scoring.settlement.store import BOTH_COVERED, FIRST_COVERED, LAST_COVERED, NO_TIME, Place, Store


def coverage(retractions: Sequence[Retraction], store: Store, rows: Array) -> Array:
    """Return which receipts of each row are covered, as FIRST_COVERED and LAST_COVERED."""
    covered = np.zeros(len(rows), np.uint8)
    first, last = store.places_as_received(rows)
    for retraction in _made_since(retractions, first):
        fits = _fits(retraction, store, rows, follow_aliases=True)
        covered[fits & _in_range(retraction, first)] |= FIRST_COVERED
        covered[fits & _in_range(retraction, last)] |= LAST_COVERED
    return covered


def count_covered(retraction: Retraction, store: Store) -> int:
    """Count the events that this retraction would add to those already taken back."""
    rows = np.arange(len(store))
    before = store.take("covered", rows)
    after = before | coverage([retraction], store, rows)
    return int(np.count_nonzero((after == BOTH_COVERED) & (before != BOTH_COVERED)))


def count_released(remaining: Sequence[Retraction], store: Store) -> int:
    """Count the retracted events that would count again if only these retractions were left."""
    rows = np.flatnonzero(store.retracted(np.arange(len(store))))
    return int(np.count_nonzero(coverage(remaining, store, rows) != BOTH_COVERED))


def date_latecomers(retractions: Sequence[Retraction], store: Store, rows: Array) -> None:
    """A record that was written after a retraction was received after it, whatever its producer's clock said."""
    places = store.places_as_received(rows)
    for retraction in _made_since(retractions, places[0]):
        if not (ends := retraction.source_ends.get(store.kind)):
            continue
        fits = _fits(retraction, store, rows, follow_aliases=False)
        for place in places:
            follows = (place.partition < len(ends)) & (
                place.offset >= np.take(ends, place.partition, mode="clip")
            )
            place.received_at[fits & follows & _in_range(retraction, place)] = retraction.at + 1
        store.move(rows, *places)


def _made_since(retractions: Sequence[Retraction], place: Place) -> list[Retraction]:
    earliest = int(place.received_at.min(initial=-NO_TIME))
    return [retraction for retraction in retractions if retraction.at >= earliest]


def _fits(retraction: Retraction, store: Store, rows: Array, follow_aliases: bool) -> Array:
    if retraction.kind not in (None, store.kind) or (retraction.model is not None and store.kind == "result"):
        return np.zeros(len(rows), bool)
    fits = np.ones(len(rows), bool)
    if retraction.model is not None:
        fits &= store.take("model", rows) == store.names["model"].ids.get(retraction.model, -1)
    if retraction.match_id is not None:
        named = store.names["match_id"].find([retraction.match_id])
        if follow_aliases:
            fits &= np.isin(store.take("match_id", rows), store.surviving(named))
        else:
            fits &= np.isin(store.ids_as_sent(rows), named)
    return fits


def _in_range(retraction: Retraction, place: Place) -> Array:
    inside: Array = place.received_at <= retraction.at
    if retraction.received_from is not None:
        inside &= place.received_at >= retraction.received_from
    if retraction.received_until is not None:
        inside &= place.received_at <= retraction.received_until
    return inside
