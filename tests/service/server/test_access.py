"""Who may read and write, and what a stalled upload can hold up."""

import base64
import json
import socket
from contextlib import ExitStack

import pytest

from scorer.service.server.access import replica_token
from tests.support.tools import wait_until
from tests.support.workers import Fleet, request

TOKENS = {"SCORER_TOKEN": "sésame", "SCORER_READ_TOKEN": "look-only"}
SECRET = "derby-2031"
FORECAST = {"match_id": SECRET, "model": "m", "label": "H"}
SINGLE_EVENTS = [
    f"/v1/matches/{SECRET}",
    f"/match?id={SECRET}",
    "/v1/rejects",
    "/v1/actions",
    "/v1/export",
    "/internal/status",
    "/internal/answers/pool",
    "/internal/export",
]
TOTALS = ["/", "/model?name=m", "/metrics", "/v1/report", "/v1/models/m", "/openapi.json"]
PROBES = ["/healthz", "/readyz"]


def bearer(token):
    return {"Authorization": f"Bearer {token}".encode()}


def login(password):
    return {"Authorization": b"Basic " + base64.b64encode(f"anyone:{password}".encode())}


WRITER, READER = bearer("sésame"), bearer("look-only")


def statuses(worker, paths, headers=None):
    return {path: worker.get(path, headers).status for path in paths}


@pytest.fixture(scope="module")
def exposed(tmp_path_factory):
    """Its findings have late, unjoined and rejected rows to give as examples."""
    with Fleet(tmp_path_factory.mktemp("workers")) as start:
        worker = start("--host", "0.0.0.0", env=TOKENS)
        played = {"kickoff": "2024-05-01T15:00Z", "home_team": f"{SECRET} FC", "away_team": "Clyde"}
        rows = [
            FORECAST | played | {"match_id": f"{SECRET}-{fate}-{row}"} | fields
            for fate, fields in (
                ("late", {"predicted_at": "2024-05-01T18:00Z"}),
                ("unjoined", {"predicted_at": "2024-05-01T12:00Z"}),
                ("rejected", {"label": SECRET}),
            )
            for row in range(40)
        ]
        results = [
            {"match_id": f"{SECRET}-late-{row}", "outcome": "D", "kickoff": "2024-05-01T15:00Z"}
            for row in range(40)
        ]
        worker.post("/v1/predictions", [FORECAST, *rows], WRITER)
        worker.post(
            "/v1/results", [*results, {"match_id": 1, "outcome": "H", "kickoff": "2024-05-20"}], WRITER
        )
        worker.post("/v1/aliases", [{"match_id": f"{SECRET}-old", "same_as": SECRET}], WRITER)
        yield worker


@pytest.mark.parametrize(
    "sent",
    [
        {},
        bearer("wrong"),
        bearer(""),
        login("wrong"),
        {"Authorization": "Basic ="},
        {"Authorization": "look-only"},
    ],
)
def test_off_loopback_single_events_need_a_token(exposed, sent):
    assert statuses(exposed, SINGLE_EVENTS, sent) == dict.fromkeys(SINGLE_EVENTS, 401)
    assert exposed.get(SINGLE_EVENTS[1], sent).headers["WWW-Authenticate"].startswith("Basic ")


@pytest.mark.parametrize("sent", [WRITER, READER, login("look-only"), login("sésame")])
def test_either_token_reads_them(exposed, sent):
    assert statuses(exposed, SINGLE_EVENTS, sent) == dict.fromkeys(SINGLE_EVENTS, 200)


def test_what_stays_open_names_no_event(exposed):
    assert SECRET in exposed.get("/v1/report", READER).text
    assert SECRET in exposed.get("/", READER).text

    for path in [*TOTALS, *PROBES, "/v1/report?model=m"]:
        reply = exposed.get(path)
        assert (reply.status, SECRET in reply.text) == (200, False), path


@pytest.mark.parametrize("path", ["/v1/predictions", "/v1/retractions", "/v1/models/m/reset", "/v1/replay"])
def test_only_the_write_token_writes_and_never_as_a_login(exposed, path):
    senders = [{}, bearer("wrong"), login("sésame"), READER]

    assert [exposed.post(path, {"model": "m"}, sent).status for sent in senders] == [401, 401, 401, 403]
    assert "sésame" not in exposed.log


def test_off_loopback_with_no_token_only_the_totals_are_open(start_worker):
    worker = start_worker("--host", "0.0.0.0")

    for sent in ({}, bearer(""), bearer(replica_token("", None))):
        assert statuses(worker, SINGLE_EVENTS, sent) == dict.fromkeys(SINGLE_EVENTS, 403)
        assert worker.post("/v1/predictions", FORECAST, sent).status == 403
    assert "SCORER_READ_TOKEN" in worker.get("/v1/rejects").json()["error"]
    assert worker.report()["models"] == {}


def test_private_reads_leave_only_the_probes_open(start_worker):
    worker = start_worker("--private-reads", env=TOKENS)
    worker.post("/v1/predictions", FORECAST, WRITER)
    closed = TOTALS + SINGLE_EVENTS

    assert statuses(worker, closed + PROBES) == dict.fromkeys(closed, 401) | dict.fromkeys(PROBES, 200)
    assert statuses(worker, closed, READER) == dict.fromkeys(closed, 200)


def test_on_loopback_a_write_token_closes_events_only_to_what_a_proxy_forwards(start_worker):
    worker = start_worker(env={"SCORER_TOKEN": "sésame"})

    assert worker.get("/v1/rejects").status == 200
    assert worker.get("/v1/rejects", {"X-Forwarded-For": "192.0.2.1"}).status == 401
    assert worker.get("/v1/export").status == 401


@pytest.mark.parametrize(
    ("env", "says"),
    [
        ({"SCORER_PRIVATE_READS": "true"}, "nobody could read"),
        ({"SCORER_TOKEN": "one", "SCORER_READ_TOKEN": "one"}, "so it could write"),
    ],
)
def test_tokens_that_cannot_work_are_refused_at_start(start_worker, env, says):
    worker = start_worker(env=env, wait=False)

    assert worker.wait_exit() == 2
    assert says in worker.log


def test_replicas_off_loopback_find_each_other_with_no_token(start_worker, deployment):
    events = [json.dumps(FORECAST | {"model": f"m{number}"}).encode() for number in range(20)]
    deployment.kafka.produce(deployment.topics["prediction"], events)
    flags = "--host", "0.0.0.0", "--advertised-host", "127.0.0.1"
    workers = [start_worker(*flags, env=deployment.env, wait=False) for _ in range(2)]

    wait_until(lambda: [len(worker.shards()) for worker in workers] == [2, 2])

    for worker in workers:
        wait_until(lambda worker=worker: len(worker.report()["models"]) == 20)
        assert worker.get("/internal/answers/pool").status == 403
    workers[0].kill()
    assert "replica:" not in workers[1].get("/v1/report").text + workers[1].log


@pytest.mark.parametrize("sent_bytes", [10, 2**20])
def test_stalled_uploads_hold_up_no_other_write(exposed, sent_bytes):
    head = "POST /v1/results HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer sésame\r\nContent-Length: 9000000\r\n\r\n"
    with ExitStack() as stalled:
        for _ in range(6):
            sender = stalled.enter_context(
                socket.create_connection(("127.0.0.1", exposed.env["SCORER_PORT"]))
            )
            sender.sendall(head.encode() + b" " * sent_bytes)

        # Were they to wait for the stalled ones, they would time out.
        for padding in (0, 2**21):
            body = json.dumps(FORECAST).encode() + b"\n" + b" " * padding
            assert request(f"{exposed.url}/v1/predictions", body, WRITER, seconds=30).status == 200
