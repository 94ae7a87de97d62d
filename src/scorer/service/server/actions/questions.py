"""What one replica can be asked about actions: which it holds, and what a new one would do."""

from collections.abc import Callable

import msgspec
import numpy as np
import polars as pl

from scorer.scoring.bundle import Bundle
from scorer.scoring.events.fields import KINDS
from scorer.scoring.settlement.actions import Retraction
from scorer.service.server.actions.listing import list_actions
from scorer.streams.batches import action_rows
from scorer.streams.holdings import Holdings


def _actions(holdings: Holdings, _: str) -> Bundle:
    actions = holdings.book.settlement.actions.values()
    return Bundle({"listed": list_actions(actions, holdings.rejects.replays.values())}, {})


def _markers(holdings: Holdings, prefix: str) -> Bundle:
    return Bundle({"seen": [name for name in holdings.markers if name.startswith(prefix)]}, {})


def _covered(holdings: Holdings, retraction: str) -> Bundle:
    counts = holdings.book.settlement.covered(msgspec.json.decode(retraction, type=Retraction))
    return Bundle({"counts": counts}, {})


def _released(holdings: Holdings, retraction_id: str) -> Bundle:
    settlement = holdings.book.settlement
    known = isinstance(settlement.actions.get(retraction_id), Retraction)
    return Bundle({"counts": settlement.released(retraction_id) if known else None}, {})


def _ids_as_sent(holdings: Holdings, _: str) -> Bundle:
    settlement = holdings.book.settlement
    stores = [settlement.store(kind) for kind in KINDS]
    sent = np.concatenate([store.ids_as_sent(np.arange(len(store))) for store in stores])
    return Bundle({}, {"ids": settlement.match_ids.decode(np.unique(sent)).to_frame("match_id")})


def _mended(holdings: Holdings, _: str) -> Bundle:
    return Bundle({}, {"mended": pl.Series("digest", list(holdings.rejects.mended), pl.Int64).to_frame()})


QUESTIONS: dict[str, Callable[[Holdings, str], Bundle]] = {
    "actions": _actions,
    "action_ids": lambda holdings, _: Bundle({"ids": list(holdings.book.settlement.actions)}, {}),
    "whole_actions": lambda holdings, _: Bundle(
        {}, {"actions": action_rows(holdings.book.settlement.actions.values())}
    ),
    "markers": _markers,
    "covered": _covered,
    "released": _released,
    "has_model": lambda holdings, name: Bundle({"found": name in holdings.book.settlement.models.ids}, {}),
    "ids_as_sent": _ids_as_sent,
    "mended": _mended,
}
