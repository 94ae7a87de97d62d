"""`bare_producer.py BROKER TOPIC FILE` sends each line as it stands, in batches, keyed by its first value."""

import asyncio
import gc
import sys
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

from aiokafka import AIOKafkaProducer

BATCH_BYTES = 512 * 1024


async def send_batches(
    producer: AIOKafkaProducer, topic: str, partition: int, records: Iterable[tuple[bytes, bytes]]
) -> None:
    acks, batch = [], producer.create_batch()
    for key, value in records:
        while batch.append(key=key, value=value, timestamp=None) is None:
            acks.append(await producer.send_batch(batch, topic, partition=partition))
            batch = producer.create_batch()
    if batch.record_count():
        acks.append(await producer.send_batch(batch, topic, partition=partition))
    await asyncio.gather(*acks)


async def main(broker: str, topic: str, file: str) -> None:
    async with AIOKafkaProducer(bootstrap_servers=broker, acks="all", max_batch_size=BATCH_BYTES) as producer:
        partitions = [[] for _ in await producer.partitions_for(topic)]
        for line in Path(file).read_bytes().splitlines():
            key = line.split(b'"', 4)[3]
            partitions[crc32(key) % len(partitions)].append((key, line))
        for partition, records in enumerate(partitions):
            await send_batches(producer, topic, partition, records)


if __name__ == "__main__":
    gc.disable()
    asyncio.run(main(*sys.argv[1:]))
