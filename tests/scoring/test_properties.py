"""Scores are a function of the set of events: however they arrive, the running figures equal a recount."""

import json
import random
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from tests.support.books import Scorer
from tests.support.compare import WINDOWS, assert_exact, assert_same
from tests.support.messy import START, Feed
from tests.support.recount import STATES, Recount
from tests.support.tools import wait_until
from tests.support.verdicts import DAY, Record, verdict

ORDERS = {
    "as-received": lambda record, rng: record.place,
    "shuffled": lambda record, rng: rng.random(),
    "newest-first": lambda record, rng: -record.received_at,
    "results-first": lambda record, rng: (record.kind == "prediction", rng.random()),
    "results-last": lambda record, rng: (record.kind == "result", record.place),
}


def deliveries(records, order, steps, rng):
    """Cut the records into uneven batches, some with a stretch consumed again as after a crash."""
    records = sorted(records, key=lambda record: ORDERS[order](record, rng))
    # The last batches are single records, which land on a long history.
    cuts = [
        0,
        *sorted(rng.sample(range(1, len(records) - 3), steps - 4)),
        *range(len(records) - 3, len(records) + 1),
    ]
    for start, end in pairwise(cuts):
        again = rng.randrange(end)
        yield records[start:end] + records[again : min(end, again + rng.choice([0, 0, 1, 200]))]


def follow(batches, windows, alone=True, **rules):
    """Compare after every batch, in every window, and return the last recount."""
    scorer, seen = Scorer(windows=windows, **rules), []
    for step, batch in enumerate(batches):
        scorer.add(batch)
        seen += batch
        recount = Recount(seen, **rules)
        for window in windows:
            assert_same(scorer.report(window, alone), recount.report(window), step, window)
    return recount


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_short_and_very_messy_histories(order, seed):
    records = Feed(seed, per_day=1, mess=0.2).take(24)

    recount = follow(
        deliveries(records, order, 20, random.Random(seed)), ("1d", "7d", "last3", "all"), alone=seed != 1
    )

    assert {row.state for row in recount.rows} >= {"scored", "pending", "late", "superseded"}


@pytest.mark.parametrize(("seed", "order"), list(enumerate(ORDERS)))
@pytest.mark.slow
def test_histories_that_fill_every_window_and_raise_both_alarms(seed, order):
    records = Feed(seed).take(720)

    recount = follow(deliveries(records, order, 10, random.Random(seed)), (*WINDOWS, "last130"))

    assert {row.state for row in recount.rows} == set(STATES) - {"retracted"}
    cards = recount.report()["models"]
    assert cards["draw-blind"]["n"] > 500
    assert [cards[model]["draw_floor"]["state"] for model in ("honest", "draw-blind", "tipster")] == [
        "ok",
        *["breached"] * 2,
    ]
    assert [cards[model]["drift"]["cause"] for model in ("honest", "swapped")] == [None, "sides_swapped"]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("seed", range(3))
def test_an_operators_actions_in_any_order(order, seed):
    feed = Feed(seed, per_day=2, mess=0.2)
    records = feed.take(30)

    recount = follow(
        deliveries([*records, *feed.mistakes(records, 14)], order, 12, random.Random(seed)), ("7d", "all")
    )

    assert recount.retracted
    assert any(row.match_id != row.event.match_id for row in recount.rows)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", ["snapshot", "export"])
def test_a_book_is_rebuilt_from_its_own_events(seed, way):
    feed = Feed(seed, per_day=2, mess=0.2)
    records = feed.take(60)
    records += feed.mistakes(records, 14)
    settlement, rebuilt = Scorer(records).book.settlement, Scorer()

    for kind in ("prediction", "result"):
        if way == "snapshot":
            events = settlement.deliveries(kind, np.arange(len(settlement.store(kind))))
        else:  # Only the order and the times of receipt survive an export.
            events = settlement.exported(kind).frame()
            events = events.with_columns(partition=pl.lit(7, pl.Int32), offset=pl.int_range(pl.len()))
        rebuilt.book.add(kind, events)
    rebuilt.book.act(settlement.actions.values())

    valid = [record for record in records if record.kind == "action" or verdict(record)]
    assert_same(rebuilt.report(), Recount(valid).report())


@pytest.mark.slow
def test_corrections_that_reach_far_back_one_at_a_time():
    feed = Feed(7, models=("honest", "draw-blind"))
    history = feed.take(450)
    corrections = [
        feed.record(*feed.result(*feed.random.choice(feed.past), correction=True)) for _ in range(25)
    ]

    recount = follow([history, *([record] for record in corrections)], ("30d", "last130", "all"))

    assert recount.report()["overall"] != Recount(history).report()["overall"]


@pytest.mark.parametrize(
    "rules", [{"draw_floor": 0.27}, {"label_ratio": 0.9, "probability_ratio": 1.15}], ids=str
)
def test_other_floors(rules):
    recount = follow([Feed(3).take(300)], ("30d", "all"), **rules)

    assert recount.report()["models"]["honest"]["draw_floor"]["state"] == "below"


@pytest.mark.parametrize(
    ("state", "result"),
    [
        ("void", {"status": "abandoned"}),
        ("late", {"outcome": "home", "kickoff": START + 38 * DAY}),
        ("mismatched", {"outcome": "home", "home_team": "B", "away_team": "A"}),
    ],
)
def test_a_model_that_still_predicts_is_active_though_nothing_recent_is_scored(state, result):
    def record(kind, day, **fields):
        return Record(kind, json.dumps(fields).encode(), START + day * DAY)

    scorer = Scorer(
        [
            *(record("prediction", 0, match_id=1, model=model, label="1") for model in ("busy", "gone")),
            record("result", 1, match_id=1, outcome="home"),
            *(
                record("result", 40, match_id=n, outcome="draw", kickoff=START + 40 * DAY)
                for n in range(3, 13)
            ),
        ]
    )
    assert not any(card["active"] for card in scorer.report()["models"].values())

    made = {"predicted_at": START + 39 * DAY, "home_team": "A", "away_team": "B"}
    scorer.add([record("prediction", 39, match_id=2, model="busy", label="1", **made)])
    scorer.add([record("result", 40, match_id=2, **result)])

    report = scorer.report()
    assert report["accounting"][state] == 1
    assert {model: card["active"] for model, card in report["models"].items()} == {
        "busy": True,
        "gone": False,
    }


def test_the_comparison_notices_one_lost_prediction():
    records = Feed(1, mess=0).take(50)
    lost = next(record for record in records if record.kind == "prediction")
    scorer = Scorer([record for record in records if record != lost])

    with pytest.raises(AssertionError, match="figures differ"):
        assert_same(scorer.report()["overall"], Recount(records).report()["overall"])


def test_a_workers_gauges_follow_the_recount(start_worker):
    worker, seen = start_worker(), []
    # Only valid records can carry their own receipt time, as an export's do.
    records = [record for record in Feed(11).take(720) if verdict(record)]
    for batch in deliveries(records, "as-received", 10, random.Random(11)):
        for kind in ("prediction", "result"):
            own = [record for record in batch if record.kind == kind]
            rows = [json.loads(record.value) | {"scorer_received_at": record.received_at} for record in own]
            assert not rows or worker.post(f"/v1/{kind}s", rows).json() == {
                "accepted": len(rows),
                "rejected": [],
            }
            seen += [record._replace(partition=0, offset=n) for n, record in enumerate(own, len(seen))]
        recount = Recount(seen)
        wait_until(lambda recount=recount: assert_exact([worker], recount), 30)

    gauges = worker.metrics()
    assert "retired" not in recount.active()
    assert gauges.value("scorer_draw_floor_breached", model="draw-blind") == 1
    assert gauges.value("scorer_calibration_drift_firing", model="swapped") == 1
