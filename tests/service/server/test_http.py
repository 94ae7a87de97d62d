"""The HTTP routes, on an embedded worker."""

import gzip
import json
import math
import re
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.workers import Fleet

P = {"p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("workers")) as start:
        yield start("--map", "match_id=after.id")


def prediction(match_id, model="m", **fields):
    return {"match_id": match_id, "model": model, **P, **fields}


@pytest.mark.parametrize(
    ("spell", "bad_row"),
    [
        pytest.param(json.dumps, 2, id="array"),
        pytest.param(lambda rows: json.dumps(rows, indent=2), 2, id="indented-array"),
        pytest.param(lambda rows: "\n".join(map(json.dumps, rows)), 2, id="lines"),
        pytest.param(
            lambda rows: "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)) + "\r\n", 3, id="windows-lines"
        ),
    ],
)
def test_a_bad_row_is_named_and_the_rest_are_taken(worker, spell, bad_row):
    reply = worker.post(
        "/v1/predictions", spell([prediction("a"), prediction("b", p_draw=0.2), prediction("c")])
    )

    assert (reply.status, reply.json()["accepted"]) == (200, 2)
    [reject] = reply.json()["rejected"]
    assert (reject["row"], reject["code"]) == (bad_row, "bad_probabilities")
    assert "'0.5', '0.2' and '0.2'; expected a sum from 0.98 to 1.02" in reject["reason"]


@pytest.mark.parametrize(
    ("body", "status", "accepted", "rows"),
    [
        pytest.param(json.dumps(prediction("lone"), indent=2), 200, 1, [], id="indented-object"),
        pytest.param(json.dumps([prediction('"],[\\'), 1, prediction("\\\\")]), 200, 2, [2], id="escapes"),
        pytest.param('[{"a": tru}, ' + json.dumps(prediction("q")) + "]", 200, 1, [1], id="bad-element"),
        pytest.param("[]", 200, 0, [], id="empty-array"),
        pytest.param('{"match_id": 1}', 422, 0, [1], id="all-rejected"),
        pytest.param('[{"match_id": 1', 422, 0, [1], id="cut-off"),
        pytest.param("[1]\n" + json.dumps(prediction("after")), 200, 1, [1], id="first-line-is-an-array"),
        pytest.param(json.dumps([prediction("n", p_home=math.nan), prediction("o")]), 200, 1, [1], id="nan"),
        pytest.param(
            b'[{"model": "\xe9"},' + json.dumps(prediction("p")).encode() + b"]", 200, 1, [1], id="latin-1"
        ),
    ],
)
def test_each_shape_of_body(worker, body, status, accepted, rows):
    reply = worker.post("/v1/predictions", body)

    assert (reply.status, reply.json()["accepted"]) == (status, accepted)
    assert [reject["row"] for reject in reply.json()["rejected"]] == rows


def test_long_integers_and_mapped_paths_name_the_same_match(worker):
    long = 2**70 + 1
    worker.post("/v1/predictions", [prediction(long, "long"), prediction(long + 1, "long")])
    worker.post("/v1/results", {"after": {"id": str(long)}, "outcome": "home"})

    card = worker.get("/v1/models/long").json()

    assert (card["n"], card["log_loss"]) == (1, pytest.approx(math.log(2)))
    assert worker.get(f"/v1/matches/{long + 1}").json()["state"] == "pending"


@pytest.mark.parametrize("name", ["<script>", 'a"b\\', "=1+1", "Ünï/v2", "two\nlines", "{x} 100%"])
def test_odd_names_stay_text_in_routes_and_metrics(worker, name):
    worker.post("/v1/predictions", prediction(name, name))
    worker.post("/v1/results", {"match_id": name, "outcome": "draw"})

    assert worker.get(f"/v1/models/{quote(name, safe='')}").json()["n"] == 1
    assert worker.get(f"/v1/matches/{quote(name, safe='')}").json()["outcome"] == "draw"
    assert worker.metrics().value("scorer_settled_predictions", model=name, window="all") == 1


def test_a_match_shows_each_event_and_why_it_has_its_state(worker):
    teams = {"home_team": "Ayr", "away_team": "Clyde"}
    sent = [
        prediction("why", predicted_at="2024-05-01T13:00Z"),
        prediction("why", predicted_at="2024-05-01T14:00Z"),
        prediction("why", predicted_at="2024-05-01T16:55Z"),
        prediction("why", "other", home_team="clyde", away_team="AYR"),
    ]
    worker.post("/v1/predictions", sent)
    first = {"match_id": "why", "outcome": "draw", "revision": 1, "kickoff": "2024-05-01T15:00Z", **teams}
    worker.post("/v1/results", [{"match_id": "why", "outcome": "home", "revision": 2}, first])

    match = worker.get("/v1/matches/why").json()

    assert (match["state"], match["outcome"], match["match_time"]) == (
        "finished",
        "home",
        "2024-05-01T15:00:00Z",
    )
    assert [(result["revision"], result["state"]) for result in match["results"]] == [
        (2, "decides"),
        (1, "outranked"),
    ]
    assert [row["state"] for row in match["predictions"]] == ["superseded", "scored", "late", "mismatched"]
    assert match["predictions"][1]["log_loss"] == pytest.approx(math.log(2))
    assert match["predictions"][2]["why"] == "It was made after kickoff, 2024-05-01T15:00:00Z."


@pytest.mark.parametrize(
    ("path", "status", "says"),
    [
        ("/v1/models/nobody", 404, "No prediction names this model"),
        ("/v1/matches/nothing", 404, "No event names this match"),
        ("/v1/report?window=week", 400, "'week' is not a window"),
        ("/v1/report?league=E0", 400, "no parameter 'league'. It takes window, model, competition"),
        ("/v1/report?window=7d&window=all", 400, "more than once"),
        ("/v1/report?model=nobody", 400, "no model is named 'nobody'"),
        ("/v1/report?competition=nowhere", 400, "no competition is named 'nowhere'"),
        ("/v1/matches/1?window=7d", 400, "It takes none"),
        ("/v1/compare?a=m", 400, "Name the two models"),
        ("/v1/compare?a=nobody&b=m", 400, "no model is named 'nobody'"),
        ("/v1/models/nobody/calibration", 404, "nothing to fit a repair on"),
    ],
)
def test_a_question_without_an_answer_says_why(worker, path, status, says):
    reply = worker.get(path)

    assert reply.status == status
    assert says in reply.json()["error"]


def test_records_past_a_limit_are_rejected_alone(worker):
    deep = '{"match_id": 1, "model": "m", "label": "H", "x": ' + "[" * 1025 + "]" * 1025 + "}"
    within = prediction("x" * 256, note="y" * 250_000)
    lines = [deep, *map(json.dumps, [prediction("x" * 257), prediction(1, note="y" * 262_144), within])]

    reply = worker.post("/v1/predictions", "\n".join(lines)).json()

    assert reply["accepted"] == 1
    assert [reject["code"] for reject in reply["rejected"]] == ["malformed", "bad_name", "too_large"]


def test_requests_past_a_limit_are_refused_whole_and_in_bounded_memory(worker):
    def peak_megabytes():
        return (
            int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())[1])
            / 1024
        )

    before, peak = worker.report()["accounting"], peak_megabytes()
    replies = [
        worker.post("/v1/results", b"x\n" * 16_000_000),
        worker.post("/v1/results", b"[" + b"1," * 16_000_000 + b"1]"),
        worker.post("/v1/results", gzip.compress(b" " * 2**29, 1), {"Content-Encoding": "gzip"}),
        worker.post("/v1/results", b"", {"Content-Length": str(2**40)}),
    ]

    assert [reply.status for reply in replies] == [413] * 4
    assert worker.report()["accounting"] == before
    nested = worker.post("/v1/results", b"[[" + b"[]," * 10_000_000 + b"[]]]")
    assert [reject["code"] for reject in nested.json()["rejected"]] == ["too_large"]
    assert peak_megabytes() - peak < 300


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Host": "example.org"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_a_web_page_or_a_proxy_can_neither_post_to_a_loopback_worker_nor_export_it(worker, headers):
    assert worker.post("/v1/predictions", prediction("forged"), headers).status == 403
    assert worker.get("/v1/export", headers).status == 403
    assert worker.get("/v1/matches/forged").status == 404
