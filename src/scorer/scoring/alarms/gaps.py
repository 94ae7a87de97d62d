"""Each model's gaps to the market, summed in blocks of ten predictions. They need no results."""

import numpy as np
import polars as pl

from scorer.scoring.arrays import CACHE_ROWS, Array, Lists, batches
from scorer.scoring.events.fields import AWAY, DAY_MS, DRAW, HOME
from scorer.scoring.measures.groupings import ByModel
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.timeline import OFF, Timeline
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

BLOCK_ROWS = 10
GAPS = ("draw", "side", "favourite", "distance")
_HOME_ADVANTAGE = 0.15  # By how much a home win is likelier than an away win, between equal teams.

# A block's columns: the mean of each gap and of its square, the distance with the model's sides swapped,
# and the day on which its first prediction was made.
MEANS, SQUARES, SWAPPED_DISTANCE, DAY = slice(0, 4), slice(4, 8), 8, 9
WIDTH = 10


def blocks(forecast: Array, market: Array, day: Array) -> Array:
    """Sum whole blocks of rows, of the shape (3, n). Single precision halves what replicas send each other."""
    apart = forecast - market
    side = (apart[HOME] - apart[AWAY]) / 2
    lean = (forecast[HOME] - forecast[AWAY] + market[HOME] - market[AWAY]) / 2
    favourite = np.where(lean >= _HOME_ADVANTAGE, side, -side)
    distance, swapped = (np.abs(each).sum(axis=0) / 2 for each in (apart, forecast[::-1] - market))
    gaps = np.stack([apart[DRAW], side, favourite, distance])
    terms = np.concatenate([gaps, np.square(gaps), swapped[None]])
    means = np.einsum("tbr->bt", terms.reshape(len(terms), -1, BLOCK_ROWS)) / BLOCK_ROWS
    return np.column_stack([means, day[::BLOCK_ROWS]]).astype(np.float32)


class RunningGaps:
    def __init__(self, settlement: Settlement) -> None:
        self._settlement = settlement
        self._timeline = Timeline(settlement, _recency_if_priced, ByModel(settlement))
        self._blocks = Lists((np.float32, WIDTH))

    def share(self, models: Array, active: Array) -> dict[str, pl.DataFrame]:
        """Return what the early warning needs of these models: a row for each that has blocks, and the blocks."""
        self._catch_up()
        settlement, counts = self._settlement, self._blocks.lengths
        models = models[counts[models] > 0]
        names = settlement.models.decode(models)
        watched = {
            "model": names,
            "blocks": counts[models],
            "first": self._timeline.lanes[0].times_at(models, np.zeros_like(models)),
            "was_reset": names.is_in(list(settlement.resets)),
            "active": active[models],
        }
        every = pl.Series("block", self._blocks.get(models), pl.Array(pl.Float32, WIDTH))
        return {"watched": pl.DataFrame(watched), "gaps": every.to_frame()}

    def _catch_up(self) -> None:
        self._timeline.catch_up()
        (lanes,) = self._timeline.lanes
        self._blocks.resize(len(lanes.lengths))
        changed, starts = lanes.change
        kept, whole = starts // BLOCK_ROWS, lanes.lengths[changed] // BLOCK_ROWS
        for batch in batches((whole - kept) * BLOCK_ROWS):
            index = lanes.rows(changed[batch], kept[batch] * BLOCK_ROWS, whole[batch] * BLOCK_ROWS)
            step = CACHE_ROWS // BLOCK_ROWS * BLOCK_ROWS
            fresh = [self._blocks_of(some) for some in np.split(index, range(step, len(index), step))]
            self._blocks.replace_tails(
                changed[batch], kept[batch], (whole - kept)[batch], np.concatenate(fresh)
            )

    def _blocks_of(self, index: Array) -> Array:
        rows = Rows(self._settlement, index)
        return blocks(
            rows.forecast, rows.market, np.where(rows.made_at == NO_TIME, np.nan, rows.made_at // DAY_MS)
        )


def _recency_if_priced(rows: Rows) -> Array:
    priced = rows.current & rows.watched & rows.has_probabilities & ~np.isnan(rows.market[0])
    return np.where(priced, rows.recency, OFF)
