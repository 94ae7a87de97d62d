"""The corners of Debezium's changes. tests/streams/kafka/test_debezium.py runs the real thing."""

import pytest

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.paths import read_map
from tests.support.books import Scorer
from tests.support.decoding import FORECAST, NOW, decode, encoded
from tests.support.verdicts import Record


def change(lsn, op="u", **row):
    return {"before": None, "after": {"match_id": 1, **row}, "source": {"lsn": lsn}, "op": op, "ts_ms": NOW}


def accuracy_of_a_home_tip(*results):
    tip = Record("prediction", encoded({"match_id": 1, "model": "m", "label": "H"}), NOW)
    records = [Record("result", encoded(result), NOW, 0, offset) for offset, result in enumerate(results)]
    return Scorer([tip, *records]).report()["overall"]["accuracy"]


def test_changes_rank_in_the_order_of_the_log_however_they_arrive():
    first, second = change(10, "c", outcome="D"), change(20, outcome="H")

    assert accuracy_of_a_home_tip(second, first) == accuracy_of_a_home_tip(first, second, first) == 1


def test_a_table_with_a_revision_column_is_ranked_by_that():
    assert (
        accuracy_of_a_home_tip(change(10, outcome="D", revision=None), change(20, outcome="H", revision=1))
        == 1
    )
    changed_back = [change(lsn, outcome=outcome, revision=1) for lsn, outcome in enumerate("HDH")]
    assert accuracy_of_a_home_tip(*changed_back) == 1
    mapped = Decoder(read_map(["revision=version"]))
    assert "revision" not in decode("result", change(10, outcome="D", version=None), decoder=mapped).event


def test_the_events_of_an_array_rank_in_its_order():
    home, draw = ({"match_id": 1, "outcome": outcome} for outcome in "HD")

    assert (accuracy_of_a_home_tip([draw, home]), accuracy_of_a_home_tip([home, draw])) == (1, 0)


@pytest.mark.parametrize(
    "delete",
    [
        {"before": {"match_id": 1}, "after": None, "op": "d"},
        {"source": {"table": "results"}, "op": "t"},
        {"match_id": 1, "outcome": "H", "__deleted": "true"},
        {"schema": None, "payload": {"match_id": 1, "__deleted": True}},
    ],
)
def test_a_delete_is_counted_and_is_neither_event_nor_reject(delete):
    decoded = decode("result", delete, {"outcome": "H"})

    assert (decoded.events, decoded.checked.deletes) == ([], 1)
    assert [part.position for part in decoded.checked.dead_letters] == [1]
    assert [reject["reason"] for reject in decoded.rejects] == ["missing_field"]


@pytest.mark.parametrize("path", ["fixture", "after.fixture", "payload.after.fixture"])
def test_a_map_may_start_at_the_row_or_at_the_envelope(path):
    record = {"schema": {"type": "struct"}, "payload": change(1, fixture=7, outcome="H")}

    assert decode("result", record, decoder=Decoder(read_map([f"match_id={path}"]))).event["match_id"] == "7"


def test_decimals_with_no_schema_are_read_only_if_they_carry_their_scale():
    scaled = change(1, model="m", **FORECAST | {"p_home": {"scale": 2, "value": "Mg=="}})
    bare = change(1, model="m", **FORECAST | {"p_home": "E4g="})

    assert decode("prediction", scaled).event["p_home"] == 0.5
    assert "decimal.handling.mode" in decode("prediction", bare).reject["detail"]


def test_a_payload_that_does_not_fit_its_schema_is_rejected():
    decimal = {
        "field": "p_home",
        "name": "org.apache.kafka.connect.data.Decimal",
        "parameters": {"scale": "4"},
    }

    record = {"schema": {"fields": [decimal]}, "payload": {"p_home": "?"}}

    assert decode("prediction", record).reject["reason"] == "malformed"


def test_an_event_with_a_field_named_op_is_no_change():
    assert decode("result", {"match_id": 1, "outcome": "H", "op": "d", "source": "desk"}).event
