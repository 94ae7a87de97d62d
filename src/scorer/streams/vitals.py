"""What a worker knows about its own health, for the probes and the metrics."""

import time
from collections import Counter
from dataclasses import dataclass, field

from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked

STUCK_AFTER_SECONDS = 300


@dataclass
class Vitals:
    ready: bool = False
    caught_up: bool = True  # The history that was waiting at the start has been read.
    accepted: Counter[Kind] = field(default_factory=Counter)
    rejected: Counter[tuple[Kind, str]] = field(default_factory=Counter)
    deletes: Counter[Kind] = field(default_factory=Counter)
    refreshed_at: float | None = None
    refresh_seconds: float | None = None
    # Only the embedded worker has these.
    disk_writable: bool | None = None
    write_failures: int = 0
    # Only the Kafka worker has these.
    broker_reachable: bool | None = None
    source_lag: dict[str, int] = field(default_factory=dict)
    journal_lag: int | None = None
    records_lost: Counter[str] = field(default_factory=Counter)
    _beats: dict[str, float] = field(default_factory=dict)

    def count(self, kind: Kind, checked: Checked) -> None:
        self.accepted[kind] += checked.events.height
        self.deletes[kind] += checked.deletes
        self.rejected.update((kind, reason) for reason in checked.rejects["reason"].to_list())

    def beat(self, loop: str) -> None:
        self._beats[loop] = time.monotonic()

    def excuse_all(self) -> None:
        """Waiting for something outside is not being stuck, and a restart would not help."""
        self._beats = {
            loop: beat if loop == "scoring" else time.monotonic() for loop, beat in self._beats.items()
        }

    def stuck(self) -> list[str]:
        return [loop for loop, beat in self._beats.items() if time.monotonic() - beat > STUCK_AFTER_SECONDS]
