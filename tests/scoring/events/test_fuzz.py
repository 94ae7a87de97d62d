"""A bounded, seeded fuzz of the validator: nothing crashes it, and no record sways another's verdict."""

import json
import random

import pytest

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.fields import ALIASES, FIELDS, KINDS, REASONS
from scorer.scoring.events.paths import read_map
from tests.scoring.events.test_changes import change
from tests.scoring.events.test_feeds import FEEDS
from tests.support.books import check
from tests.support.decoding import FORECAST, decode
from tests.support.messy import Feed
from tests.support.verdicts import verdict

TELLING_KEYS = ("probs", "score", "op", "__op", "__lsn", "payload", "fixture", "utcDate", "team1", "matches")
AWKWARD = [
    *map(
        json.dumps,
        [None, True, False, 0, -1, 1, 17, 0.5, 17.0, 2**53 + 1, 2**63, -(2**63) - 1, 2**64, 10**30],
    ),
    *map(
        json.dumps, [1e11, 1e15, 1e19, 1e308, 5e-324, -0.0, 20230801, 20230801.5, 1690848000, 1690848000.0005]
    ),
    *map(json.dumps, [[], {}, [0.5], {"a": {"b": 1}}, "", " ", "\0", "x" * 300, "\u202e", "ß", "١", "\n1\n"]),  # noqa: RUF001
    *map(
        json.dumps, ["NaN", "inf", "-Infinity", "1e400", "0x10", "1_0", "+1", "1.", ".5", "1,5", "50%", "{}"]
    ),
    *map(
        json.dumps, ["0000-00-00", "9999-12-31", "0001-01-01T00:00+14:00", "2023-08-01T24:00", "2023-W31-2"]
    ),
    *map(json.dumps, ["2023-08-01T23:59:60Z", "2023-08-01 15:00:00.123456789+00", "+12023-08-01T00:00:00Z"]),
    *map(json.dumps, ["1X2", "11", "home/", "/", "h/d/a", "HOME OR DRAW", "live", "PEN", "void"]),
    *map(
        json.dumps, ["2-0", "W", "12/5", -150, 20680, 1.6908e15, "e\u0301", " 2023-08-01T12:00:00Z", "d", "u"]
    ),
    *map(
        json.dumps, [{"name": "Cup"}, {"home": 0.5, "draw": 0.3, "away": 0.2}, [0.5, 0.3, 0.2], [{}, {}, {}]]
    ),
    *[
        "1e400",
        "NaN",
        "1.10",
        "-0",
        "1E2",
        "9" * 5000,
        '"\\ud800"',
        "[" * 1000 + "]" * 1000,
        "[" * 5000 + "]" * 5000,
    ],
]


def mutated(record, rng):
    if not record.value.startswith(b"{") or rng.random() < 0.15:
        value = bytearray(record.value)
        start = rng.randrange(len(value) + 1)
        value[start : start + rng.randrange(4)] = rng.randbytes(rng.randrange(3))
        return record._replace(value=bytes(value))
    # Of two equal keys, the later one wins.
    names = rng.sample([*FIELDS[record.kind], *ALIASES, *TELLING_KEYS], rng.choice([0, 1, 1, 2]))
    extra = "".join(f',"{name}":{rng.choice(AWKWARD)}' for name in names)
    return record._replace(value=record.value.removesuffix(b"}") + extra.encode() + b"}")


def verdicts(kind, batch):
    checked = check(kind, batch)
    events, rejects = checked.events, checked.rejects
    assert set(rejects["reason"]) <= set(REASONS)
    assert all(rejects["detail"])
    rows = [*events.rows(named=True), *rejects.drop("detail").rows(named=True)]
    assert len({row["offset"] for row in rows}) == len(rows) == len(batch) - checked.deletes
    return {row["offset"]: row for row in rows}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_record_gets_the_same_verdict_alone_and_in_any_batch(kind, seed):
    rng = random.Random(seed)
    originals = [record for record in Feed(seed).take(400) if record.kind == kind]
    records = [mutated(record, rng) for record in rng.sample(originals, 400)]

    together = verdicts(kind, records)

    assert 50 < sum("reason" in row for row in together.values()) < 350
    for size in (1, 3, 40):
        rng.shuffle(records)
        for start in range(0, len(records), size):
            for offset, row in verdicts(kind, records[start : start + size]).items():
                assert row == together[offset], [r.value[:400] for r in records if r.offset == offset]


@pytest.mark.parametrize("kind", KINDS)
def test_the_validator_rejects_what_the_recount_rejects(kind):
    records = [record for record in Feed(5, mess=0.2).take(1000) if record.kind == kind]

    rejected = set(check(kind, records).rejects["offset"])

    assert len(rejected) > 50
    assert [r.value for r in records if (verdict(r) is None) != (r.offset in rejected)] == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("match_id", ["m", 17])
def test_the_shortcut_for_alike_records_changes_no_verdict(kind, match_id):
    own = {
        "prediction": {"model": "m", **FORECAST},
        "result": {"home_goals": 1, "away_goals": 0, "status": "FT"},
    }
    usual = {"match_id": match_id, "kickoff": 1690848000, "home_team": None, "note": 1, **own[kind]}
    start = json.dumps(usual).removesuffix("}")
    odd = [f'{start},"{name}":{value}}}' for name in (*usual, "probs", "op") for value in AWKWARD]
    records = [value.encode() for each in odd for value in (*[start + "}"] * 15, each)]
    # Any map keeps a worker off the shortcut.
    the_long_way = Decoder(read_map(["competition=competition"]))

    quick, slow = (decode(kind, *records, decoder=decoder) for decoder in (Decoder(), the_long_way))

    assert quick.events == slow.events
    assert quick.checked.rejects.drop("detail").equals(slow.checked.rejects.drop("detail"))
    assert len(quick.rejects) > 100


def with_one_part_replaced(node, rng):
    if not isinstance(node, dict | list) or not node or rng.random() < 0.1:
        return rng.choice(
            [None, True, -1, 1.5, 2**70, "", "x", "AET", [], [[]], {}, {"scale": "x", "value": ""}]
        )
    copy, key = node.copy(), rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    copy[key] = with_one_part_replaced(node[key], rng)
    return copy


@pytest.mark.parametrize("kind", KINDS)
def test_no_damaged_feed_envelope_or_forecast_stops_a_batch(kind):
    rng = random.Random(3)
    columns = [{"field": "kickoff", "name": "io.debezium.time.Date"}, {"field": "p_home", "parameters": {}}]
    changed = change(1, model="m", kickoff=20_000, outcome="H", p_home={"scale": 2, "value": "Mg=="})
    shapes = [
        *(shape for wrap, cases in FEEDS.values() for one, *_ in cases for shape in (one, wrap([one]))),
        *[changed, {"schema": {"fields": [{"field": "after", "fields": columns}]}, "payload": changed}] * 5,
        {
            "match_id": 1,
            "model": "m",
            "picks": [{"name": name, "prob": 1 / 3} for name in "HDA"],
            "p": FORECAST,
        },
    ]

    decoded = decode(kind, *(with_one_part_replaced(shape, rng) for shape in shapes * 100))

    assert len(decoded.rejects) > 300
    assert decoded.events
    assert {reject["reason"] for reject in decoded.rejects} <= set(REASONS)
