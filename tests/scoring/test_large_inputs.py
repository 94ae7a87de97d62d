"""Large inputs are cut into slices, batches and checkpoints. Here the cuts are tiny, so small inputs cross them."""

import random

import pytest

from scorer.scoring import arrays
from scorer.scoring.alarms import fixture_sums, gaps
from scorer.scoring.events import decode, validate
from scorer.scoring.measures import stretches, timeline
from scorer.scoring.settlement import backlog
from tests.scoring.test_properties import ORDERS, deliveries, follow
from tests.support.books import Scorer
from tests.support.messy import Feed


@pytest.fixture(autouse=True)
def tiny_cuts(monkeypatch):
    monkeypatch.setattr(arrays.batches, "__defaults__", (100,))
    monkeypatch.setattr(decode, "_CACHE_RECORDS", 37)
    monkeypatch.setattr(stretches, "CHECKPOINT_ROWS", 5)
    for module in (backlog, validate):
        monkeypatch.setattr(module, "BATCH_ROWS", 150)
    for module in (fixture_sums, gaps, stretches, timeline):
        monkeypatch.setattr(module, "CACHE_ROWS", 60)


@pytest.mark.parametrize(("seed", "order"), list(enumerate(ORDERS)))
def test_no_cut_changes_a_figure(seed, order):
    records = Feed(seed, per_day=7).take(130)

    recount = follow(deliveries(records, order, 7, random.Random(seed)), ("7d", "last12", "all"))

    assert recount.report()["accounting"]["scored"] > 300


def test_a_models_card_is_the_same_to_the_last_digit_however_its_events_arrived():
    records, gradual = Feed(1).take(130), Scorer()
    for batch in deliveries(records, "shuffled", 10, random.Random(1)):
        gradual.add(batch)
        gradual.book.refresh()

    assert gradual.report("7d")["models"] == Scorer(records).report("7d")["models"]
