"""Places for events that arrive over HTTP."""

import polars as pl

from scorer.clock import now_ms
from scorer.scoring.events.schema import places

HTTP_SOURCE = "(http)"  # No Kafka topic can have this name.


class Arrivals:
    """Each request is placed after the one before, even if the clock steps back."""

    def __init__(self, partition: int = 0, next_offset: int = 0, latest_ms: int = 0) -> None:
        self._partition, self.next_offset, self.latest_ms = partition, next_offset, latest_ms

    def place(self, count: int) -> pl.DataFrame:
        self.latest_ms = max(self.latest_ms, now_ms())
        self.next_offset += count
        return places(count, self.latest_ms, self.next_offset - count, self._partition)

    def mark(self) -> int:
        """Return a time for an action: no earlier than any arrival so far, and earlier than any that follows."""
        moment = max(self.latest_ms, now_ms())
        self.latest_ms = moment + 1
        return moment
