"""The five actions, over HTTP and from the command line, on the embedded worker."""

import json
from math import log

import pytest
from click.testing import CliRunner

from scorer.errors import ScorerError
from scorer.service.cli.main import scorer
from tests.support.compare import assert_exact, assert_same
from tests.support.messy import Feed
from tests.support.recount import Recount
from tests.support.verdicts import verdict
from tests.support.workers import Fleet

FORECAST = {"p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    """Each test keeps to models and matches of its own."""
    with Fleet(tmp_path_factory.mktemp("actions")) as start_worker:
        yield start_worker()


def command(*arguments):
    ran = CliRunner().invoke(scorer, list(map(str, arguments)), catch_exceptions=False)
    assert ran.exit_code == 0, ran.output
    return ran.stdout


def predict(worker, model, *matches, **fields):
    rows = [{"match_id": match, "model": model, **FORECAST, **fields} for match in matches]
    assert worker.post("/v1/predictions", rows).json()["accepted"] == len(rows)


def settle(worker, match, outcome, **fields):
    assert worker.post("/v1/results", {"match_id": match, "outcome": outcome, **fields}).json()["accepted"]


def line(action, **fields):
    return {"scorer_action": {"action": action, "id": "x", **fields}}


def done(reply):
    assert reply.status == 200, reply.text
    return reply.json()


def states(worker, match):
    return [row["state"] for row in worker.get(f"/v1/matches/{match}").json()["predictions"]]


def loss_of(worker, model):
    return worker.report()["models"][model]["log_loss"]


def listed(worker, action_id):
    return next(each for each in worker.get("/v1/actions").json() if each["id"] == action_id)


def test_a_model_is_retracted_and_comes_back(worker):
    predict(worker, "test/model", "a1", "a2")
    settle(worker, "a1", "home")
    before = worker.report()

    dry = done(worker.post("/v1/retractions?dry_run=true", {"model": "test/model"}))
    assert (dry["id"], dry["events"], worker.report()) == (None, 2, before)

    reply = done(worker.post("/v1/retractions", {"model": "test/model", "reason": "A test."}))
    assert (reply["events"], states(worker, "a1")) == (2, ["retracted"])
    assert worker.report()["accounting"]["retracted"] == before["accounting"]["retracted"] + 2
    assert "test/model" not in worker.report()["models"]
    assert "test/model" not in worker.get("/metrics").text
    assert listed(worker, reply["id"]).items() >= {"reason": "A test.", "undone": False}.items()

    assert command("undo", reply["id"], "--dry-run", "--to", worker.url).startswith(
        "Would bring back 2 events"
    )
    assert states(worker, "a1") == ["retracted"]
    assert command("undo", reply["id"], "--to", worker.url).startswith("Brought back 2 events")
    assert (worker.report(), listed(worker, reply["id"])["undone"]) == (before, True)
    assert "Brought back 0 events" in command("undo", reply["id"], "--to", worker.url)


def test_an_event_that_is_sent_straight_after_a_retraction_counts(worker):
    for _ in range(10):
        predict(worker, "again", "b1")
        assert states(worker, "b1") == ["pending"]
        assert done(worker.post("/v1/retractions", {"match_id": "b1"}))["events"] == 1


def test_retracting_a_wrong_result_by_its_receipt_lets_the_right_one_decide(worker):
    predict(worker, "ranged", "c1")
    settle(worker, "c1", "home", scorer_received_at="2021-03-01T12:00:00Z")
    settle(worker, "c1", "away", scorer_received_at="2021-03-02T23:59:59Z")
    said = command("retract", "--since", "2021-03-02", "--until", "2021-03-02", "--to", worker.url)

    assert said.startswith("Retracted 1 event: 0 predictions and 1 result. To take that back: scorer undo ")
    assert loss_of(worker, "ranged") == pytest.approx(-log(0.5))


def test_aliases_join_chain_are_replaced_and_may_loop(worker):
    predict(worker, "old ids", 17)
    settle(worker, "d1", "home")
    settle(worker, "d2", "draw")

    assert done(worker.post("/v1/aliases?dry_run=true", {"match_id": 17, "same_as": "d1"}))["joined"] == 1
    assert states(worker, 17) == ["pending"]
    chain = '{"match_id": 17, "same_as": "between"}\n{"match_id": "between", "same_as": " d1 "}'
    assert done(worker.post("/v1/aliases", chain))["aliases"] == 2
    assert loss_of(worker, "old ids") == pytest.approx(-log(0.5))
    done(worker.post("/v1/aliases", [{"match_id": "17", "same_as": "d2"}, {"match_id": "d2", "same_as": 17}]))
    assert loss_of(worker, "old ids") == pytest.approx(-log(0.3))


@pytest.mark.slow
def test_more_aliases_than_fit_one_record_are_one_action(worker, tmp_path):
    predict(worker, "many", "old-29999")
    settle(worker, "new-29999", "away")
    file = tmp_path / "aliases.csv"
    file.write_text("match_id,same_as\n" + "".join(f"old-{n},new-{n}\n" for n in range(30_000)))

    said = command("alias", file, "--reason", "Old system", "--to", worker.url)

    assert said == "Set 30,000 aliases. The worker has events under both ids of 1.\n"
    assert loss_of(worker, "many") == pytest.approx(-log(0.2))
    entries = [each for each in worker.get("/v1/actions").json() if each["reason"] == "Old system"]
    assert [each["details"] for each in entries] == [{"aliases": 30_000}]
    assert max(map(len, worker.get("/v1/export").body.splitlines())) < 256 * 1024


def test_a_reset_clears_the_alarm_and_keeps_the_scores(worker):
    matches = [f"e{number}" for number in range(400)]
    predict(worker, "blind@2", *matches, p_home=0.6, p_draw=0.01, p_away=0.39)
    worker.post("/v1/results", [{"match_id": match, "outcome": "draw"} for match in matches])

    def alarm():
        return worker.metrics().value("scorer_draw_floor_breached", model="blind@2")

    command("reset", "blind@2", "--dry-run", "--to", worker.url)
    assert alarm() == 1
    done(worker.post("/v1/models/blind@2/reset", b""))
    assert (alarm(), loss_of(worker, "blind@2")) == (0, pytest.approx(-log(0.01)))


@pytest.mark.parametrize(
    ("path", "body", "status", "says"),
    [
        ("retractions", "", 400, "empty filter"),
        ("retractions", {"kind": "result", "reason": "All of them"}, 400, "empty filter"),
        ("retractions", {"model": " "}, 400, "$.model"),
        ("retractions", {"model": "m", "match": "x"}, 400, "unknown field `match`"),
        ("retractions", {"match_id": "x", "kind": "results"}, 400, "$.kind"),
        ("retractions", {"model": "m", "kind": "result"}, 400, "Results have no model"),
        ("retractions", {"since": "yesterday"}, 400, "since is 'yesterday'"),
        ("retractions", {"since": "2024-02-01", "until": "2024-01-01"}, 400, "after until"),
        ("retractions", [{"model": "m"}], 400, "Expected `object`"),
        ("retractions", b'{"model": "\xff"}', 400, "cannot be read"),
        ("retractions", {"model": "nobody's"}, 404, "No prediction names"),
        ("retractions?dry_run=maybe", {"match_id": "x"}, 400, "expected true or false"),
        ("retractions?dryrun=true", {"match_id": "x"}, 400, "no parameter"),
        ("aliases", "[]", 400, "no aliases"),
        ("aliases", '{"match_id": 1, "same_as": 2}\n{"match_id": 3}', 400, "Row 2"),
        ("aliases", {"match_id": "x" * 257, "same_as": 2}, 400, "Row 1"),
        ("models/nobody/reset", "", 404, "No prediction names"),
        ("models/nobody/reset", {"since": "2999-01-01"}, 400, "silence the alarms"),
        ("actions", line("retraction", at=2**60), 400, "future"),
        (
            "actions",
            {"scorer_action": {"action": "undo", "id": "x", "at": -(2**47), "retraction": "y"}},
            400,
            "no export",
        ),
        (
            "actions",
            {"scorer_action": {"action": "alias", "id": "x", "at": 1, "same_as": {"a": "\0"}}},
            400,
            "no export",
        ),
        ("actions", line("retraction", at=1), 400, "empty filter"),
    ],
)
def test_a_bad_request_is_refused_and_stores_nothing(worker, path, body, status, says):
    before = worker.get("/v1/actions").json()

    reply = worker.post(f"/v1/{path}", body)

    assert (reply.status, worker.get("/v1/actions").json()) == (status, before)
    assert says in reply.json()["error"]


def test_undoing_an_unknown_retraction_fails(worker):
    with pytest.raises(ScorerError, match="404, No retraction has this id"):
        command("undo", "no/such", "--to", worker.url)


@pytest.mark.slow
def test_a_replay_mends_each_reject_once_and_undoes_no_correction(start_worker):
    worker = start_worker()
    predict(worker, "elo", 1, 2)
    misnamed = [{"fixture": 1, "outcome": "home"}, {"fixture": 2, "outcome": "home"}]
    worker.post(
        "/v1/results", [*misnamed, {"match_id": 2, "outcome": "draw"}, {"fixture": 3, "outcome": "won"}]
    )
    assert done(worker.post("/v1/replay", b""))["passed"] == 0
    worker.kill()
    worker = start_worker("--map", "match_id=fixture", env={"SCORER_DATA_DIR": worker.env["SCORER_DATA_DIR"]})

    def figures():
        report = worker.report()
        return report["accounting"]["rejected"], report["overall"]["n"], report["overall"]["log_loss"]

    said = command("replay", "--dry-run", "--to", worker.url)
    assert (said, figures()[:2]) == ("Would let in 2 dead letters, and leave 1 rejected.\n", (3, 1))
    first = done(worker.post("/v1/replay?reason=New+map", b""))
    assert (first["passed"], listed(worker, first["id"])["reason"]) == (2, "New map")
    worker.kill()
    again = done(worker.start().wait_ready().post("/v1/replay", b""))
    assert (again["passed"], again["rejected"]) == (0, 1)
    assert figures() == (1, 2, pytest.approx(-(log(0.5) + log(0.3)) / 2))
    assert [reject["offset"] for reject in worker.get("/v1/rejects").json()] == [5]


@pytest.mark.slow
def test_a_messy_history_with_actions_survives_an_export_a_map_and_a_restart(start_worker, tmp_path):
    feed, sent = Feed(3, mess=0.15), []
    for offset, record in enumerate(
        sorted(filter(verdict, feed.take(60)), key=lambda each: each.received_at)
    ):
        value = json.dumps(json.loads(record.value) | {"scorer_received_at": record.received_at}).encode()
        sent.append(record._replace(value=value, partition=0, offset=offset))
    actions = [record for record in feed.mistakes(sent, 20) if b"source_ends" not in record.value]
    worker, file = start_worker(), tmp_path / "export.jsonl"
    for kind in ("result", "prediction"):
        worker.post(f"/v1/{kind}s", b"\n".join(record.value for record in sent if record.kind == kind))
    done(worker.post("/v1/actions", [{"scorer_action": json.loads(record.value)} for record in actions]))
    recount = Recount(sent + actions)
    assert recount.report("all")["accounting"]["retracted"] > 0
    assert_exact([worker], recount)

    command("export", "--from", worker.url, "-o", file)
    assert_same(json.loads(command("audit", file, "--format", "json")), recount.report("all"))
    restored = start_worker("--map", "p_home=p_away", "--map", "p_away=p_home")
    command("send", file, "--to", restored.url)
    restored.kill()

    assert_exact([restored.start().wait_ready()], recount)
    assert restored.get("/v1/actions").json() == worker.get("/v1/actions").json()
