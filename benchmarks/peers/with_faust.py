# /// script
# requires-python = "==3.11.*"
# dependencies = [
#     "faust-streaming==0.15.3", "aiokafka==0.14.0", "orjson==3.13.0", "uvloop==0.24.0",
# ]
# ///
"""Plain Faust: one agent over both topics, with the join in a table."""

import asyncio

import faust
import job
import uvloop

loop = uvloop.new_event_loop()
asyncio.set_event_loop(loop)
app = faust.App(
    job.GROUP,
    broker=f"kafka://{job.BROKER}",
    store="memory://",
    topic_partitions=4,
    topic_disable_leader=True,
    stream_buffer_maxsize=100_000,
    producer_linger=0.02,
    web_enabled=False,
    loop=loop,
)
matches = app.Table("matches", default=dict)
tallies = job.Tallies()


@app.agent(app.topic(job.PREDICTIONS_TOPIC, job.RESULTS_TOPIC, key_type=bytes))
async def settle(events: faust.Stream) -> None:
    async for event in events:
        match = matches[event["match_id"]]
        rows, changed = job.join(match, event)
        if changed:
            matches[event["match_id"]] = match
        tallies.add(rows)


app.finalize()
faust.Worker(app, loglevel="WARNING", quiet=True, loop=loop).execute_from_commandline()
