# /// script
# dependencies = ["aiokafka==0.15.0", "orjson==3.13.0", "uvloop==0.24.0"]
# ///
"""The ceiling: fetch every record and parse its JSON, and nothing else."""

import job
import orjson
import uvloop
from aiokafka import AIOKafkaConsumer


async def main() -> None:
    parsed = 0
    async with AIOKafkaConsumer(
        job.PREDICTIONS_TOPIC, job.RESULTS_TOPIC, bootstrap_servers=job.BROKER, auto_offset_reset="earliest"
    ) as consumer:
        while parsed < job.EVENTS:
            for records in (await consumer.getmany(timeout_ms=1000)).values():
                parsed += len([orjson.loads(record.value) for record in records])
        job.publish({"parsed": {"n": parsed}})


uvloop.run(main())
