"""What a real Alertmanager sends under the shipped routing."""

import json
import re
import shlex

import pytest

from tests.deploy.monitoring import Alertmanager
from tests.deploy.programs import run
from tests.deploy.stories import ALERTS, DEPLOYMENT
from tests.support.tools import CHECKOUT, wait_until
from tests.support.workers import request

BREACH, DRIFT, BELOW = "ScorerDrawFloorBreached", "ScorerCalibrationDrift", "ScorerDrawFloorBelow"


@pytest.fixture
def alertmanager(tmp_path):
    with Alertmanager(tmp_path) as server:
        yield server


def fire(alertmanager, *alerts):
    """Each alert is a name and a model, which is "" for the pool and the pipeline."""
    labels = [
        DEPLOYMENT | ALERTS[name]["labels"] | {"alertname": name, "model": model} for name, model in alerts
    ]
    body = json.dumps([{"labels": one} for one in labels]).encode()
    assert (
        request(f"{alertmanager.url}/api/v2/alerts", body, {"Content-Type": "application/json"}).status == 200
    )


def sent(alertmanager, receiver, count):
    """Wait for `count` notifications, and return all of them as sets of names and models."""
    wait_until(lambda: len(alertmanager.firing(receiver)) >= count, 30)
    return [
        {(alert["labels"]["alertname"], alert["labels"].get("model", "")) for alert in alerts}
        for alerts in alertmanager.firing(receiver)
    ]


def last_ticket(alertmanager):
    """Send a ticket after the others and wait for it, which shows that those have had their turn."""
    marker = ("ScorerLedgerBehind", "")
    fire(alertmanager, marker)
    wait_until(lambda: {marker} in sent(alertmanager, "ticket", 1), 30)
    return [alerts for alerts in sent(alertmanager, "ticket", 1) if alerts != {marker}]


def test_one_fault_in_300_models_is_one_notification(alertmanager):
    models = ["", *(f"model-{number}" for number in range(300))]
    pages = {(name, model) for name in (BREACH, DRIFT) for model in models}
    fire(alertmanager, *pages, *((BELOW, model) for model in models))

    assert sent(alertmanager, "page", 1) == [pages]
    assert last_ticket(alertmanager) == []
    assert sent(alertmanager, "page", 1) == [pages]


def test_a_new_breach_pages_while_an_old_one_is_open(alertmanager):
    fire(alertmanager, (BREACH, "old"))
    sent(alertmanager, "page", 1)
    fire(alertmanager, (BREACH, "new"), (BELOW, "new"), (BELOW, "marginal"))

    assert sent(alertmanager, "page", 2) == [{(BREACH, "old")}, {(BREACH, "old"), (BREACH, "new")}]
    assert sent(alertmanager, "ticket", 1) == [{(BELOW, "marginal")}]


def test_the_runbooks_acknowledgement_mutes_one_breach_until_it_expires(alertmanager):
    runbook = (CHECKOUT / "docs" / "runbook.md").read_text().replace("\\\n", "")
    command = shlex.split(re.search(r"^amtool silence add .*", runbook, re.MULTILINE)[0])
    url = f"--alertmanager.url={alertmanager.url}"
    silence = run(
        *(url if word.startswith("--alertmanager.url") else word for word in command)
    ).stdout.strip()
    fire(alertmanager, (BREACH, "elo-v3"), (BELOW, "elo-v3"), (BREACH, "new"))
    assert sent(alertmanager, "page", 1) == [{(BREACH, "new")}]
    assert last_ticket(alertmanager) == []

    run("amtool", "silence", "expire", silence, url)

    assert sent(alertmanager, "page", 2)[1] == {(BREACH, "new"), (BREACH, "elo-v3")}


@pytest.mark.parametrize(
    ("fault", "symptoms"),
    [
        ("ScorerNoPredictions", [("ScorerModelSilent", "elo")]),
        ("ScorerBrokerUnreachable", [("ScorerShardsUnserved", ""), ("ScorerResultsOverdue", "")]),
    ],
)
def test_a_pipeline_fault_is_one_ticket_and_no_page(alertmanager, fault, symptoms):
    fire(alertmanager, (fault, ""), *symptoms)
    sent(alertmanager, "ticket", 1)

    assert last_ticket(alertmanager) == [{(fault, "")}]
    assert alertmanager.firing("page") == []
