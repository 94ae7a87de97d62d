"""Every alarm equals the recount, in any order, under corrections, and however the models are shared out."""

import json
import random

import pytest

from scorer.scoring.bundle import Bundle
from scorer.scoring.documents import report
from scorer.scoring.measures import stretches
from tests.scoring.alarms.leagues import START, Seasons, draws_times, placed, record, reset, swapped
from tests.support.books import Scorer
from tests.support.compare import assert_same
from tests.support.recount import Recount
from tests.support.verdicts import DAY

REPLICAS = ({"m@1", "blind"}, {"m@2", "gone"}, {"m@3"}, set())


def history(seed):
    seasons, rng = Seasons(130, "AB", a_day=5, seed=seed), random.Random(seed)
    corrected = [
        record(
            "result",
            140,
            match_id=match_id,
            revision=1,
            **rng.choice([{"outcome": "draw"}, {"status": "void"}]),
            competition=rng.choice("AB"),
        )
        for match_id, *_ in rng.sample(seasons.matches, 30)
    ]
    first = seasons.faulty("m@1", lambda p: (p[2] ** 2, p[1] ** 2, p[0] ** 2), range(35, 55), {"B"})
    return placed(
        seasons.results(),
        first,
        seasons.predictions("m@2", draws_times(0.3), days=range(60, 130)),
        seasons.predictions("m@3", days=range(120, 130)),
        seasons.faulty("blind", draws_times(0.02), [*range(20), *range(90, 130)], {"A"}),
        seasons.predictions("gone", swapped, days=range(40)),
        corrected,
        [reset("blind", 30)],
    )


def held_by(models, records):
    return [
        each for each in records if each.kind != "prediction" or json.loads(each.value)["model"] in models
    ]


def sent(part):
    return Bundle.from_bytes(part.to_bytes())


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "checkpoint_rows"), [(1, 128), (2, 7)])
def test_replicas_and_one_book_equal_the_recount(seed, checkpoint_rows, monkeypatch):
    monkeypatch.setattr(stretches, "CHECKPOINT_ROWS", checkpoint_rows)
    records = history(seed)
    random.Random(seed).shuffle(records)
    whole, replicas, done = Scorer(), [Scorer() for _ in REPLICAS], 0

    for end in (len(records) // 2, len(records) - 40, len(records) - 1, len(records)):
        whole.add(records[done:end])
        for replica, models in zip(replicas, REPLICAS, strict=True):
            replica.add(held_by(models, records[done:end]))
        recount, done = Recount(records[:end]), end
        for window in ("all", "last300"):
            merged = report.report([sent(report.part(each.book, window)) for each in replicas], whole.rules)
            assert_same(merged, recount.report(window), end, window, "replicas")
            assert_same(whole.report(window), recount.report(window), end, window, "one book")

    cards = merged["models"]
    assert cards["m@1"]["drift"]["episodes"]
    assert (cards["m@2"]["early_warning"]["baseline"], cards["gone"]["active"]) == ("m@1", False)
    assert (
        cards["blind"]["drift"]["competition"] == cards["blind"]["draw_floor"]["latest"]["competition"] == "A"
    )
    for name, card in cards.items():
        assert report.card([sent(report.card_part(each.book, "last300", name)) for each in replicas]) == card
    warned = report.live_warnings([sent(report.live_part(each.book)) for each in replicas])
    assert {name: each is not None for name, each in warned.items()} == {
        name: card["early_warning"]["firing"] for name, card in cards.items() if card["active"]
    }


@pytest.mark.parametrize("alone", [True, False])
def test_a_model_that_is_wholly_retracted_leaves_as_if_it_had_never_come(alone):
    seasons = Seasons(35)
    results = list(seasons.results())
    retraction = record("action", 50, action="retraction", id="r", at=START + 50 * DAY, model="m")
    scorer = Scorer(placed(results, seasons.faulty("m", draws_times(0.02), range(20, 35))))
    assert scorer.report("all", alone)["overall"]["draw_floor"]["latest"]["state"] == "breached"

    scorer.add([retraction])

    after, never = scorer.report("all", alone), Scorer(placed(results)).report("all", alone)
    assert after | {"accounting": None} == never | {"accounting": None}
    assert (scorer.book.refresh().names, report.live_warnings([report.live_part(scorer.book, alone)])) == (
        [],
        {},
    )
    for book in (scorer.book, Scorer().book):
        assert report.card([report.card_part(book, "all", "m")]) is None
