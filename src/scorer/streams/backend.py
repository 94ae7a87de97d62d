"""What the HTTP server needs from a worker, embedded or on Kafka."""

from collections.abc import Sequence
from typing import Protocol

from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked


class Backend(Protocol):
    mode: str

    def peers(self) -> list[str]:
        """Return the addresses of the other replicas that own shards."""

    async def origin(self) -> str:
        """Name where the events are kept. It tells apart two deployments that have one app id."""

    async def submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        """Return once the records are durable. Their offsets are consecutive."""

    async def run(self) -> None:
        """Recover, then work until cancelled."""

    async def close(self) -> None: ...
