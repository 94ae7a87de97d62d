"""Avro, Protobuf and JSON Schema, written by Confluent's serializers and read through a registry."""

import asyncio
import base64
import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from scorer.errors import ScorerError
from scorer.scoring.events.decode import Decoder
from scorer.streams.registry import Registry
from tests.support.decoding import FORECAST, decode
from tests.support.registry import SchemaRegistry
from tests.support.tools import run_async, wait_until

MADE_AT = datetime(2026, 8, 15, 9, 30, tzinfo=UTC)
NAMED = {"match_id": "7", "model": "elo"}
PREDICTION = {**NAMED, **FORECAST, "predicted_at": "2026-08-15T09:30:00Z"}
PROTO_FILES = {
    "shared/chances.proto": """
        syntax = "proto3";
        package shared;
        message Chances { float home = 1; float draw = 2; float away = 3; }
    """,
    "events.proto": """
        syntax = "proto3";
        package club;
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        import "shared/chances.proto";
        enum MatchStatus { MATCH_STATUS_UNSPECIFIED = 0; MATCH_STATUS_FINISHED = 1; MATCH_STATUS_POSTPONED = 2; }
        message Prediction {
            int64 match_id = 1; string model = 2; double p_home = 3; double p_draw = 4; double p_away = 5;
            string label = 6; google.protobuf.Timestamp predicted_at = 7; int64 kickoff = 8;
            shared.Chances probabilities = 9; google.protobuf.DoubleValue confidence = 10;
        }
        message Feed {
            message Result {
                string match_id = 1; MatchStatus status = 2; int32 home_goals = 3; int32 away_goals = 4;
                string outcome = 5; map<string, string> notes = 6; repeated Result earlier = 7;
            }
        }
    """,
}


@pytest.fixture
def registry():
    with SchemaRegistry() as server:
        yield server


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    """Return a message's class, by its name in PROTO_FILES."""
    folder = tmp_path_factory.mktemp("proto")
    (folder / "shared").mkdir()
    for name, text in PROTO_FILES.items():
        (folder / name).write_text(text)
    flags = ["-I.", "--include_imports", "-oset", "events.proto"]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags], cwd=folder, check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"club.{name}"))


def read(registry, kind, *records):
    decoder = Decoder(registry=Registry(registry.url))
    run_async(decoder.learn(records))
    return decode(kind, *records, decoder=decoder)


def avro_record(name, fields, **more):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
        **more,
    }


def avro(registry, **fields):
    schema = avro_record("Event", {"match_id": "string", "model": "string", **fields})
    return registry.writer(AvroSerializer, schema_str=json.dumps(schema))


def test_avro_with_logical_types_and_a_schema_that_evolves(registry):
    exact = {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 4}
    old = avro(registry, label={"type": "enum", "name": "Tip", "symbols": ["HOME", "DRAW", "AWAY"]})
    new = avro(
        registry,
        p_home=exact,
        p_draw="float",
        p_away=["null", "double"],
        predicted_at=["null", {"type": "long", "logicalType": "timestamp-micros"}],
        kickoff={"type": "int", "logicalType": "date"},
    )
    typed = {"p_home": Decimal("0.5000"), "predicted_at": MADE_AT, "kickoff": date(2026, 8, 15)}

    decoded = read(registry, "prediction", old(NAMED | {"label": "DRAW"}), new(PREDICTION | typed), b"{}")

    assert decoded.events == [NAMED | {"label": "draw"}, PREDICTION | {"kickoff": "2026-08-15"}]
    assert [reject["reason"] for reject in decoded.rejects] == ["missing_field"]


def test_avro_with_a_reference_and_an_array(registry):
    event = avro_record("club.Tip", dict.fromkeys(("match_id", "model", "label"), "string"))
    version = registry.register("club/tip", {"schema": json.dumps(event)})
    listed = Schema(
        '{"type": "array", "items": "club.Tip"}', "AVRO", [SchemaReference("club.Tip", "club/tip", version)]
    )

    record = registry.writer(AvroSerializer, schema_str=listed)([NAMED | {"label": tip} for tip in "H?A"])
    decoded = read(registry, "prediction", record)

    assert [event["label"] for event in decoded.events] == ["home", "away"]
    assert [part.element for part in decoded.checked.dead_letters] == [1]


def test_debezium_over_avro(registry):
    scaled = avro_record("Scaled", {"scale": "int", "value": "bytes"})
    scaled["connect.name"] = "io.debezium.data.VariableScaleDecimal"
    columns = {
        "match_id": "long",
        "model": "string",
        "p_home": scaled,
        "p_draw": "Scaled",
        "p_away": "double",
        "predicted_at": ["null", {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}],
        "kickoff": {"type": "int", "connect.name": "io.debezium.time.Date"},
    }
    envelope = {"before": ["null", avro_record("Value", columns)], "after": ["null", "Value"], "op": "string"}
    write = registry.writer(AvroSerializer, schema_str=json.dumps(avro_record("Envelope", envelope)))
    row = {
        "match_id": 7,
        "model": "elo",
        "p_away": 0.2,
        "predicted_at": 1_786_786_200_000_000,
        "kickoff": 365,
    }
    row |= {"p_home": {"scale": 1, "value": b"\x05"}, "p_draw": {"scale": 3, "value": b"\x01\x2c"}}

    decoded = read(
        registry, "prediction", write({"after": row, "op": "c"}), write({"before": row, "op": "d"})
    )

    assert (decoded.event, decoded.checked.deletes) == (PREDICTION | {"kickoff": "1971-01-01"}, 1)


def test_json_schema(registry):
    day = {"oneOf": [{"type": "null"}, {"type": "integer", "title": "io.debezium.time.Date"}]}
    schema = {"title": "Prediction", "type": "object", "properties": {"kickoff": day}}
    write = registry.writer(JSONSerializer, schema_str=json.dumps(schema))

    decoded = read(registry, "prediction", write(PREDICTION | {"kickoff": 365, "match_id": 2**60}))

    assert decoded.event == PREDICTION | {"kickoff": "1971-01-01", "match_id": str(2**60)}


@pytest.mark.parametrize("as_text", [False, True])
def test_protobuf_from_a_descriptor_or_from_text(registry, messages, as_text):
    message = messages("Prediction")
    write = registry.writer(ProtobufSerializer, msg_type=message)
    named = {"match_id": 7, "model": "elo"}
    records = [
        write(message(**named, **FORECAST, predicted_at=MADE_AT)),
        write(message(**named, probabilities={"home": 0.7, "away": 0.3}, confidence={"value": 0})),
        write(message(**named, p_home=1)),
        write(message(**named, label="X")),
    ]
    if as_text:
        registry.sources = PROTO_FILES | {"topic-value": PROTO_FILES["events.proto"]}

    assert read(registry, "prediction", *records).events == [
        PREDICTION,
        NAMED | {"p_home": 0.7, "p_draw": 0, "p_away": 0.3, "confidence": 0},
        NAMED | {"p_home": 1, "p_draw": 0, "p_away": 0},
        NAMED | {"label": "draw"},
    ]


def test_protobuf_results_whose_zeros_are_not_sent(registry, messages):
    message = messages("Feed.Result")
    write = registry.writer(ProtobufSerializer, msg_type=message)
    sent = [
        {"status": "MATCH_STATUS_FINISHED", "notes": {"pitch": "wet"}},
        {"away_goals": 2, "earlier": [{"away_goals": 1}]},
        {"outcome": "home"},
        {"status": "MATCH_STATUS_POSTPONED"},
    ]

    decoded = read(registry, "result", *(write(message(match_id="7", **fields)) for fields in sent))

    assert [event.get("outcome") for event in decoded.events] == ["draw", "away", "home", None]


@pytest.mark.parametrize(
    ("schema", "detail"),
    [
        (None, "does not have"),
        ({"schema": '{"type": "record"}'}, "can't be used"),
        ({"schema": "message {", "schemaType": "PROTOBUF"}, "can't be used"),
        ({"schema": base64.b64encode(b"junk").decode(), "schemaType": "PROTOBUF"}, "can't be used"),
        ({"schema": "<a/>", "schemaType": "XML"}, "expected Avro"),
        ({"schema": '"string"'}, "does not fit"),
    ],
)
def test_a_schema_that_is_missing_or_wrong_costs_only_its_records(registry, schema, detail):
    if schema:
        registry.register("topic-value", schema)
        registry.sources["topic-value"] = schema["schema"]

    decoded = read(registry, "prediction", b"\0\0\0\0\x01\x09", json.dumps(PREDICTION).encode())

    assert decoded.events == [PREDICTION]
    assert detail in decoded.rejects[0]["detail"]


def test_damaged_records_are_each_an_event_or_a_reject(registry, messages):
    message, rng = messages("Prediction"), random.Random(1)
    whole = [
        avro(registry, **dict.fromkeys(FORECAST, "double"))(PREDICTION),
        registry.writer(ProtobufSerializer, msg_type=message)(message(match_id=7, model="elo", **FORECAST)),
    ]
    cuts = [(record, rng.randrange(5, len(record))) for record in whole * 300]
    records = [record[:at] + rng.randbytes(rng.randrange(4)) + record[at + 1 :] for record, at in cuts]

    decoded = read(registry, "prediction", *records)

    assert len(decoded.events) + len(decoded.rejects) == len(records)
    assert len(decoded.rejects) > 300
    apart = [read(registry, "prediction", *records[first::2]) for first in (0, 1)]
    assert sorted(map(str, apart[0].events + apart[1].events)) == sorted(map(str, decoded.events))


def test_junk_that_names_an_impossible_schema_is_not_waited_for(registry):
    registry.outage = 404

    assert read(registry, "result", b"\0\xff\xff\xff\xff").reject["reason"] == "malformed"


def test_without_a_registry_the_reject_names_the_flag(registry):
    record = avro(registry, label="string")(NAMED | {"label": "H"})

    assert "--schema-registry" in decode("prediction", record).reject["detail"]


@pytest.mark.parametrize("status", [503, 401, 404, 200])
def test_a_registry_that_gives_no_answer_is_waited_for(registry, status):
    record = avro(registry, label="string")(NAMED | {"label": "H"})
    client, tries = Registry(registry.url), []
    registry.outage = status

    def waiting():
        tries.append(client.reachable)
        registry.outage = status if len(tries) == 1 else None

    run_async(client.learn([record], waiting))

    assert (tries, client.reachable) == ([True, False], True)
    assert decode("prediction", record, decoder=Decoder(registry=client)).event["label"] == "home"


def test_a_login_in_the_url_or_beside_it_and_one_request_for_each_schema():
    with SchemaRegistry(login="reader:p@ss/word") as registry:
        record = avro(registry, label="string")(NAMED | {"label": "H"})
        in_url = Registry(registry.url.replace("//", "//reader:p%40ss%2Fword@"))
        for client in (in_url, Registry(registry.url, "reader", "p@ss/word")):
            registry.requests.clear()
            for _ in range(2):
                run_async(asyncio.wait_for(client.learn([record] * 3, lambda: None), 30))

            assert registry.requests == ["/schemas/ids/1"]


def test_an_address_that_is_no_url_is_refused():
    with pytest.raises(ScorerError, match="--schema-registry"):
        Registry("registry:8081")


def test_a_worker_waits_for_its_registry_and_rejects_nothing(kafka, deployment, start_worker):
    with SchemaRegistry(login="reader:only-for-tests") as registry:
        record = avro(registry, **dict.fromkeys(FORECAST, "double"))(PREDICTION)
        kafka.produce(deployment.topics["prediction"], [record])
        kafka.produce(deployment.topics["result"], [b'[{"match_id": 7, "outcome": "2-0"}, {}, {}]'])
        registry.outage = 503
        login = {
            "SCORER_SCHEMA_REGISTRY_USERNAME": "reader",
            "SCORER_SCHEMA_REGISTRY_PASSWORD": "only-for-tests",
        }

        worker = start_worker("--schema-registry", registry.url, env=deployment.env | login, wait=False)
        worker.wait_for(lambda: "Waiting for the schema registry" in worker.log)
        registry.outage = None

        wait_until(lambda: worker.report()["overall"]["n"] == 1)
        wait_until(lambda: worker.report()["accounting"]["rejected"] == 2)
        assert "only-for-tests" not in worker.log
