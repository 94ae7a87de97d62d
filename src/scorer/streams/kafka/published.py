"""The `scorecards` table: each model's confusion counts, log loss and bins, on a topic for other systems."""

import asyncio
from collections.abc import MutableMapping

import numpy as np
import orjson

from scorer.scoring.events.fields import LABELS, OUTCOMES
from scorer.scoring.scorecards import Ratios, Scorecards
from scorer.streams.batches import shard_of
from scorer.streams.engine import Engine
from scorer.streams.kafka.broker import Broker, Message

FORMAT_VERSION = 1
# Faust rereads the changelog at every rebalance, so it must not grow quickly.
_MODELS_PER_SECOND = 100


def encode_scorecards(scorecards: Scorecards, models: slice) -> dict[bytes, bytes]:
    windows = {window: Ratios(tallies[models]) for window, tallies in scorecards.tallies.items()}
    return {
        name.encode(): orjson.dumps(
            {
                "version": FORMAT_VERSION,
                "model": name,
                "windows": {window: _window(figures, index) for window, figures in windows.items()},
            }
        )
        for index, name in enumerate(scorecards.names[models])
    }


def _window(figures: Ratios, model: int) -> dict[str, object]:
    confusion = figures.confusion[model].astype(np.int64).tolist()
    bins = {name: values[model] for name, values in figures.bins.items()}
    return {
        "n": int(figures.n[model]),
        "log_loss": round(float(figures.mean("log_loss")[model]), 9),
        "confusion": {
            label: dict(zip(OUTCOMES, confusion[mask], strict=True))
            for mask, label in LABELS.items()
            if any(confusion[mask])
        },
        "bins": {
            outcome: {
                name: (
                    values[index].round(6) if name == "mean_p" else values[index].astype(np.int64)
                ).tolist()
                for name, values in bins.items()
            }
            for index, outcome in enumerate(OUTCOMES)
        },
    }


async def publish(broker: Broker, engine: Engine, table: MutableMapping[bytes, bytes | None]) -> None:
    """Go round the models for ever, writing each card that differs from the table's."""
    settings, cursor, unchecked = broker.settings, 0, 0
    seen: Scorecards | None = None
    while True:
        await asyncio.sleep(1)
        scorecards = engine.scorecards
        if scorecards is None or engine.backlogged:
            continue
        if scorecards is not seen or not all(table.values()):
            seen, unchecked = scorecards, len(scorecards.names)
            await _withdraw(broker, table, scorecards, engine.serving or frozenset())
        if unchecked <= 0:
            continue
        cursor = cursor if cursor < len(scorecards.names) else 0
        cards = await asyncio.to_thread(
            encode_scorecards, scorecards, slice(cursor, cursor + _MODELS_PER_SECOND)
        )
        cursor, unchecked = cursor + len(cards), unchecked - len(cards)
        changed = {key: card for key, card in cards.items() if table.get(key) != card}
        await broker.send(
            [
                Message(settings.scorecards, card, key, shard_of(key.decode(), settings.shards))
                for key, card in changed.items()
            ]
        )
        table.update(changed)


async def _withdraw(
    broker: Broker, table: MutableMapping[bytes, bytes | None], scorecards: Scorecards, own: frozenset[int]
) -> None:
    """Write a tombstone for each of our models that has nothing left, and forget those of other replicas."""
    settings = broker.settings
    absent = table.keys() - {name.encode() for name in scorecards.names}
    shards = {key: shard_of(key.decode(), settings.shards) for key in absent}
    await broker.send(
        Message(settings.scorecards, None, key, shard) for key, shard in shards.items() if shard in own
    )
    for key in absent:
        table.pop(key, None)
