"""TLS, passwords and permissions, on a broker that enforces them."""

import json
import re

import pytest

from tests.support.deployment import Deployment
from tests.support.histories import write_csv
from tests.support.messy import Feed
from tests.support.secure import PASSWORD, permit, secure_kafka
from tests.support.tools import wait_until
from tests.support.workers import run_scorer

USER = {"USERNAME": "scorer", "PASSWORD": PASSWORD}
TLS = {"PROTOCOL": "SSL", "CA_FILE": "ca.pem"}
SASL_TLS = TLS | USER | {"PROTOCOL": "SASL_SSL"}
WAYS_IN = {
    "tls": ("TLS", TLS),
    "mutual-tls": ("MUTUAL", TLS | {"CERT_FILE": "scorer.pem", "KEY_FILE": "scorer.key"}),
    "plain": ("SASL", USER | {"PROTOCOL": "SASL_PLAINTEXT"}),
    "scram-256-over-tls": ("SASLTLS", SASL_TLS | {"MECHANISM": "SCRAM-SHA-256"}),
    "scram-512-over-tls": ("SASLTLS", SASL_TLS | {"MECHANISM": "SCRAM-SHA-512"}),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("secure")


@pytest.fixture(scope="module")
def kafka(folder):
    with secure_kafka(folder) as cluster:
        yield cluster


@pytest.fixture
def deployment(kafka):
    return Deployment(kafka).create_topics()


@pytest.fixture
def connect(deployment, folder, start_worker):
    def connect(listener, settings, **options):
        env = {f"SCORER_KAFKA_{k}": folder / v if k.endswith("FILE") else v for k, v in settings.items()}
        env["SCORER_BROKER"] = deployment.kafka.addresses[listener][0]
        return start_worker(env=deployment.env | env, **options)

    return connect


@pytest.mark.parametrize("way", WAYS_IN)
def test_each_way_in(deployment, connect, way):
    deployment.send(Feed(9).take(20))

    worker = connect(*WAYS_IN[way])

    deployment.wait_exact(worker)
    assert PASSWORD not in worker.log


@pytest.mark.parametrize(
    ("listener", "settings", "cause"),
    [
        pytest.param("TLS", {"PROTOCOL": "SSL"}, "certificate verify failed", id="unknown-authority"),
        pytest.param("MUTUAL", TLS, "--kafka-", id="no-client-certificate"),
        pytest.param(
            "SASLTLS", SASL_TLS | {"PASSWORD": f"not-{PASSWORD}"}, "Authentication", id="wrong-password"
        ),
    ],
)
def test_a_worker_that_is_not_let_in_says_why(deployment, connect, listener, settings, cause):
    worker = connect(listener, settings, wait=False)

    wait_until(lambda: "Kafka at" in worker.log)

    assert cause in worker.log
    assert deployment.internal("journal") not in deployment.kafka.topics()
    assert PASSWORD not in worker.log


def test_topics_made_in_advance_where_the_worker_may_not_create_or_trim_them(kafka, deployment, connect):
    permit(kafka, deployment.app_id)
    feed = Feed(10)
    settings = {"PROTOCOL": "SASL_PLAINTEXT", "USERNAME": "tenant", "PASSWORD": PASSWORD}
    worker = connect("SASL", settings, wait=False, module="tests.faults.shim")
    worker.wait_for(lambda: worker.log.count("may not be created") == 4)

    # An administrator needs nothing but the log.
    for entry in map(json.loads, worker.log.splitlines()):
        if "config" in entry:
            kafka.create_topic(
                re.search(rf"{deployment.app_id}\S+", entry["message"])[0],
                entry["partitions"],
                **entry["config"],
            )

    worker.wait_ready().wait_for(lambda: deployment.send(feed.take(2)) or "may not trim" in worker.log)
    deployment.wait_exact(worker)
    worker.stop()
    deployment.wait_exact(worker.start().wait_ready())


def test_send_trusts_the_same_authority(kafka, deployment, folder, tmp_path):
    results = write_csv(tmp_path / "results.csv", [{"match_id": 1, "outcome": "draw"}])
    security = ["--kafka-protocol", "SSL", "--kafka-ca-file", folder / "ca.pem"]

    run_scorer("send", results, "--to", kafka.addresses["TLS"][0], *security, env=deployment.env)

    assert len(deployment.read_back()) == 1
