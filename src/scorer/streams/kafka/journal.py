"""Writing to the journal: records are validated, routed to their shards, and dead-lettered if they are bad."""

import asyncio
from collections.abc import Mapping, Sequence

import polars as pl

from scorer.scoring.events.decode import check_records
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked
from scorer.streams.batches import encode_events, shards_of
from scorer.streams.holdings import LEAD_SHARD
from scorer.streams.kafka.broker import Broker, Message
from scorer.streams.rejects import encode_rejects, with_records
from scorer.streams.vitals import Vitals, now_ms


class Journal:
    def __init__(self, broker: Broker, vitals: Vitals, field_paths: Mapping[str, str]) -> None:
        self._broker, self._vitals, self._field_paths = broker, vitals, field_paths
        self._settings = broker.settings

    async def write(self, kind: Kind, source: str, values: Sequence[bytes], places: pl.DataFrame) -> Checked:
        """Return once the valid events, the dead letters and the count of them are all durable."""
        checked, messages, counts = await asyncio.to_thread(self._prepare, kind, source, values, places)
        await self._broker.send(messages)
        for count in counts:
            await self._broker.send([count])
        self._vitals.count(kind, checked)
        return checked

    def _prepare(
        self, kind: Kind, source: str, values: Sequence[bytes], places: pl.DataFrame
    ) -> tuple[Checked, list[Message], list[Message]]:
        settings = self._settings
        checked = events, rejects = check_records(kind, values, places, self._field_paths, now_ms())
        if kind == "result":
            routed = [
                (shard, batch) for batch in encode_events(kind, events) for shard in range(settings.shards)
            ]
        else:
            shards = events.with_columns(shard=shards_of(events["model"], settings.shards))
            by_shard = shards.partition_by("shard", as_dict=True, include_key=False)
            routed = [
                (shard, batch) for (shard,), some in by_shard.items() for batch in encode_events(kind, some)
            ]
        messages = [Message(settings.journal, batch, partition=shard) for shard, batch in routed]
        for reject, record in with_records(rejects, values, places):
            about = {"kind": kind, "source": source, **reject}
            key = f"{source}/{reject['partition']}/{reject['offset']}".encode()
            headers = [(name, str(value).encode()) for name, value in about.items()]
            messages.append(Message(settings.rejected, record, key, headers=headers))
        counts = [
            Message(settings.journal, batch, partition=LEAD_SHARD)
            for batch in encode_rejects(kind, source, rejects)
        ]
        return checked, messages, counts
