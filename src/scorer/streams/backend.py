"""What the HTTP server needs from a worker, embedded or on Kafka."""

from collections.abc import AsyncGenerator, Sequence
from typing import Protocol

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked
from scorer.streams.arrivals import Arrivals
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.writes import Writes


class Backend(Protocol):
    mode: str
    arrivals: Arrivals
    decoder: Decoder

    def peers(self) -> list[str]:
        """Return the addresses of the other replicas that own shards."""

    async def origin(self) -> str:
        """Name where the events are kept. It tells apart two deployments that have one app id."""

    async def submit(self, kind: Kind, values: Sequence[bytes]) -> Checked:
        """Return once the records are durable. Their offsets are consecutive."""

    async def append(self, writes: Writes) -> None:
        """Return once they are durable, behind all that was submitted before."""

    async def source_ends(self) -> dict[Kind, list[int]]:
        """Return the end offset of each partition of the source topics, if there are any."""

    def dead_letters(self) -> AsyncGenerator[DeadLetter]:
        """Yield the rejected records that are still kept, oldest first. One may come twice."""

    async def run(self) -> None:
        """Recover, then work until cancelled."""

    async def close(self) -> None: ...
