"""Each model's gaps to the market, summed in blocks of ten predictions. They need no results."""

import numpy as np
import polars as pl

from scorer.scoring.arrays import CACHE_ROWS, Array, Lists, batches
from scorer.scoring.events.fields import AWAY, DAY_MS, DRAW, HOME, ODDS, PROBABILITIES
from scorer.scoring.measures.groupings import NO_GROUP, ByModel
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.timeline import Lanes
from scorer.scoring.settlement.store import NO_TIME

BLOCK_ROWS = 10
GAPS = ("draw", "side", "favourite", "distance")
_HOME_ADVANTAGE = 0.15  # By how much a home win is likelier than an away win, between equal teams.

# A block's columns: the mean of each gap and of its square, the distance with the model's sides swapped,
# and the day on which its first prediction was made.
MEANS, SQUARES, SWAPPED_DISTANCE, DAY = slice(0, 4), slice(4, 8), 8, 9
WIDTH = 10


def blocks(forecast: Array, market: Array, first_days: Array) -> Array:
    """Sum whole blocks of rows, of the shape (3, n). Single precision halves what replicas send each other."""
    apart = forecast - market
    side = (apart[HOME] - apart[AWAY]) / 2
    lean = (forecast[HOME] - forecast[AWAY] + market[HOME] - market[AWAY]) / 2
    favourite = np.where(lean >= _HOME_ADVANTAGE, side, -side)
    distance, swapped = (np.abs(each).sum(axis=0) / 2 for each in (apart, forecast[::-1] - market))
    gaps = np.stack([apart[DRAW], side, favourite, distance])
    terms = np.concatenate([gaps, np.square(gaps), swapped[None]])
    means = np.einsum("tbr->bt", terms.reshape(len(terms), -1, BLOCK_ROWS)) / BLOCK_ROWS
    return np.column_stack([means, first_days]).astype(np.float32)


class PricedByModel(ByModel):
    """Leaves out the rows that lack probabilities or a market."""

    def of(self, rows: Rows) -> Array:
        priced = ~(np.isnan(rows.sent(ODDS[0])) & np.isnan(rows.of_match(ODDS[0])))
        return np.where(priced & ~np.isnan(rows.sent(PROBABILITIES[0])), super().of(rows), NO_GROUP)


class RunningGaps:
    """It follows lanes of the watched predictions by recency, PricedByModel. Blocks are made when asked for."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._blocks = Lists((np.float32, WIDTH))

    def catch_up(self) -> None:
        """Call this each time the lanes have caught up. It drops the blocks that no longer hold."""
        self._blocks.resize(len(self._lanes.lengths))
        changed, starts = self._lanes.change
        kept = np.minimum(starts // BLOCK_ROWS, self._blocks.lengths[changed])
        self._blocks.replace_tails(changed, kept, np.zeros_like(kept), np.empty((0, WIDTH)))

    def share(self, models: Array, active: Array) -> dict[str, pl.DataFrame]:
        """Return what the early warning needs of these models: a row for each that has blocks, and the blocks."""
        self._fill(models)
        settlement, counts = self._lanes.settlement, self._blocks.lengths
        models = models[counts[models] > 0]
        names = settlement.models.decode(models)
        watched = {
            "model": names,
            "blocks": counts[models],
            "first": self._lanes.times_at(models, np.zeros_like(models)),
            "was_reset": names.is_in(list(settlement.resets)),
            "active": active[models],
        }
        every = pl.Series("block", self._blocks.get(models), pl.Array(pl.Float32, WIDTH))
        return {"watched": pl.DataFrame(watched), "gaps": every.to_frame()}

    def _fill(self, models: Array) -> None:
        models = models[self._blocks.lengths[models] < self._lanes.lengths[models] // BLOCK_ROWS]
        kept, whole = self._blocks.lengths[models], self._lanes.lengths[models] // BLOCK_ROWS
        step = CACHE_ROWS // BLOCK_ROWS * BLOCK_ROWS
        for batch in batches((whole - kept) * BLOCK_ROWS):
            index = self._lanes.rows(models[batch], kept[batch] * BLOCK_ROWS, whole[batch] * BLOCK_ROWS)
            fresh = [self._blocks_of(some) for some in np.split(index, range(step, len(index), step))]
            self._blocks.replace_tails(
                models[batch], kept[batch], (whole - kept)[batch], np.concatenate(fresh)
            )

    def _blocks_of(self, index: Array) -> Array:
        rows, firsts = (Rows(self._lanes.settlement, some) for some in (index, index[::BLOCK_ROWS]))
        return blocks(
            rows.forecast, rows.market, np.where(firsts.made_at == NO_TIME, np.nan, firsts.made_at // DAY_MS)
        )
