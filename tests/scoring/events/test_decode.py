"""Maps, arrays, and what is kept of a reject."""

import json

import pytest

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.paths import read_map
from scorer.scoring.events.splitting import TooManyRecordsError, split_records
from tests.support.decoding import FORECAST, decode, prediction


def ids(decoded):
    return [event["match_id"] for event in decoded.events]


def test_each_topic_has_its_own_map_over_the_shared_one_with_paths_to_fall_back_on():
    decoder = Decoder(
        read_map(["match_id=ref", "model=by"]), results=read_map(["match_id=game.id", "match_id=gameId"])
    )
    results = [{"game": {"id": 1}, "gameId": 9}, {"gameId": 2, "ref": 9}, {"match_id": 3}]

    assert ids(decode("result", *results, decoder=decoder)) == ["1", "2", "3"]
    assert ids(decode("prediction", {"ref": 4, "gameId": 9, "by": "m", "label": "H"}, decoder=decoder)) == [
        "4"
    ]


def test_a_shared_map_to_id_leaves_a_prediction_its_own_match_id():
    own_id = {"id": 900, "match_id": 1, "model": "m", "label": "H"}
    only_id = {"id": 2, "model": "m", "label": "H"}
    to_id = read_map(["match_id=id"])

    assert ids(decode("prediction", own_id, only_id, decoder=Decoder(to_id))) == ["1", "2"]
    assert ids(decode("prediction", own_id, decoder=Decoder(predictions=to_id))) == ["900"]


@pytest.mark.parametrize("receipt", ["2026-08-01T00:00:00Z", None])
def test_a_line_of_an_export_is_not_mapped_again(receipt):
    decoder = Decoder(read_map(["p_home=p_away", "p_away=p_home", "competition=", "model=source"]))
    fresh = {"match_id": 1, "model": "m", "competition": "Cup", **FORECAST}

    mapped, exported = decode(
        "prediction", fresh, fresh | {"scorer_received_at": receipt}, decoder=decoder
    ).events

    assert (mapped["p_home"], mapped.get("competition")) == (0.2, None)
    assert (exported["p_home"], exported["competition"]) == (0.5, "Cup")


def test_a_reject_names_its_match_and_model_where_they_can_be_read():
    def named(**fields):
        reject = prediction(**fields).reject
        return reject["match_id"], reject["model"]

    assert named(label="?", model_version=2) == ("m", "elo@2")
    assert named(label="H", model=["elo"]) == ("m", None)
    assert named(label="H", match_id="x" * 300) == (None, "elo")


def test_a_record_may_hold_an_array_whose_bad_events_are_rejected_alone():
    array = b'[{"match_id": 2, "outcome": "H"}, {"match_id": NaN}, {"match_id": 3, "outcome": "?"}, {"match_id": 4}]'

    decoded = decode("result", {"match_id": 1}, array, b"{", {"match_id": 5})

    assert ids(decoded) == ["1", "2", "4", "5"]
    assert decoded.checked.events["offset"].to_list() == [1, 2, 2, 4]
    assert [reject["offset"] for reject in decoded.rejects] == [2, 2, 3]
    assert decoded.checked.dead_letters == [
        (1, 1, b'{"match_id": NaN}'),
        (1, 2, b'{"match_id": 3, "outcome": "?"}'),
        (2, None, b"{"),
    ]


def test_the_size_limit_is_for_each_event_of_an_array():
    array = [{"match_id": number, "note": "x" * 100} for number in range(5000)] + [{"note": "x" * 300_000}]

    decoded = decode("result", array)

    assert ids(decoded) == list(map(str, range(5000)))
    assert [reject["reason"] for reject in decoded.rejects] == ["too_large"]
    assert decoded.checked.dead_letters[0].element == 5000


@pytest.mark.parametrize("scraps", [[], [1, 2, 3], [{}] * 1000])
def test_an_array_of_scraps_is_one_reject(scraps):
    assert decode("result", scraps).reject["reason"] == "malformed"


def test_no_records_give_nothing():
    assert decode("result")[:2] == ([], [])


ROWS = [{"match_id": 'a "}, {" b', "nested": {"x": [1, 2]}}, {"match_id": 2}]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (json.dumps(ROWS), [1, 2]),
        ("\ufeff" + json.dumps(ROWS, indent=2), [1, 2]),
        ("\r\n\n".join(map(json.dumps, ROWS)), [1, 3]),
        ("\n".join(json.dumps(row, indent=2) for row in ROWS), [1, 2]),
        ("\n".join(json.dumps([row]) for row in ROWS), [1, 2]),
    ],
)
def test_every_layout_of_json_gives_the_same_records(text, numbers):
    found, records = split_records(text.encode())

    assert (list(found), list(map(json.loads, records))) == (numbers, ROWS)
    with pytest.raises(TooManyRecordsError):
        split_records(text.encode(), most=1)
