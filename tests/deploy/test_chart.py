"""What the chart renders, and what it refuses."""

import json
import re

import pytest
import yaml

from tests.deploy.programs import CHART, helm, render, run
from tests.deploy.stories import ALERTS
from tests.support.tools import CHECKOUT

ON = {"enabled": True}


def test_by_default_it_needs_no_operator_and_follows_the_checklist():
    objects = render()
    pod = objects["Deployment"][0]["spec"]["template"]["spec"]
    (worker,) = pod["containers"]

    assert set(objects) == {"Deployment", "Service", "PodDisruptionBudget"}
    assert (pod["enableServiceLinks"], pod["automountServiceAccountToken"]) == (False, False)
    assert worker["securityContext"]["readOnlyRootFilesystem"]
    assert worker["livenessProbe"]["httpGet"] != worker["readinessProbe"]["httpGet"]
    assert "minAvailable" not in objects["PodDisruptionBudget"][0]["spec"]
    helm("lint", "--strict", values={})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kafka": {"broker": ""}}, "Set kafka.broker"),
        ({"image": {"repository": ""}}, "Set image.repository"),
        ({"replicaCount": 3}, "replicaCount"),
        ({"kafka": {"sasl": {"password": "secret"}}}, "password"),
        ({"settings": {"SCORER_TOKEN": "secret"}}, "SCORER_TOKEN"),
        ({"settings": {"SCORER_READ_TOKEN": "secret"}}, "SCORER_READ_TOKEN"),
        ({"privateReads": True}, "Set readToken.existingSecret"),
        ({"image": {"digest": "latest"}}, "digest"),
        ({"ingress": ON}, "Set ingress.hosts"),
        ({"kafka": {"sasl": {"username": "ann"}}}, '"ann" has no password'),
        ({"schemaRegistry": {"url": "https://ann:secret@registry"}}, "url"),
        ({"schemaRegistry": {"existingSecret": "login"}}, "Set schemaRegistry.url"),
        ({"prometheusRule": ON | {"modelLabels": [{"match": "elo(", "labels": {}}]}}, "missing closing )"),
        ({"kafka": {"tls": {"caSecret": "ca", "enabled": False}}}, "kafka.tls.enabled is false"),
        ({"keda": ON | {"minReplicas": 0}}, "minReplicas"),
        ({"keda": ON | {"minReplicas": 5}}, "above kafka.shards"),
    ],
)
def test_a_mistake_in_the_values_is_refused_by_name(values, message):
    done = helm("template", "scorer", values=values, check=False)

    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.parametrize(
    ("kafka", "protocol", "scaler_tls"),
    [
        ({}, "PLAINTEXT", "disable"),
        ({"tls": ON}, "SSL", "enable"),
        ({"tls": {"caSecret": "ca"}}, "SSL", "enable"),
        ({"sasl": {"existingSecret": "login"}}, "SASL_SSL", "enable"),
        ({"sasl": {"existingSecret": "login"}, "tls": {"enabled": False}}, "SASL_PLAINTEXT", "disable"),
    ],
)
def test_a_password_travels_without_tls_only_on_request(kafka, protocol, scaler_tls):
    objects = render(kafka=kafka, keda=ON)
    (worker,) = objects["Deployment"][0]["spec"]["template"]["spec"]["containers"]

    assert {"name": "SCORER_KAFKA_PROTOCOL", "value": protocol} in worker["env"]
    assert objects["ScaledObject"][0]["spec"]["triggers"][0]["metadata"]["tls"] == scaler_tls


@pytest.mark.parametrize(("version", "pauses"), [("1.29.0", False), ("1.30.0", True)])
def test_a_pod_outlives_its_endpoint_where_kubernetes_can_sleep(version, pauses):
    assert ("preStop" in helm("template", f"--kube-version={version}", "scorer", values={}).stdout) == pauses


def test_it_can_be_a_subchart():
    assert render(**{"global": {"region": "eu"}}) == render()


def test_the_rules_are_the_plain_ones_narrowed_to_the_release(tmp_path):
    links = {"pageUrl": "https://scorer.example/", "runbookUrl": "https://wiki.example/runbook"}
    objects = render(serviceMonitor=ON, prometheusRule=ON | links | {"market": True})
    spec = objects["PrometheusRule"][0]["spec"]
    rules = [rule for group in spec["groups"] for rule in group["rules"]]
    alerts = {rule["alert"]: rule for rule in rules if "alert" in rule}
    service, monitor = objects["Service"][0], objects["ServiceMonitor"][0]["spec"]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(spec))

    run("promtool", "check", "rules", tmp_path / "rules.yaml")
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert set(alerts) == set(ALERTS)
    for rule in rules:
        selectors = re.findall(r"(?:scorer_[\w:]+|\bup\b)(\{[^}]*)?", rule["expr"])
        assert selectors
        assert all(
            text.startswith(f'{{job="{service["metadata"]["name"]}", namespace="prod"') for text in selectors
        )
    for name, rule in alerts.items():
        assert rule["annotations"]["runbook_url"] == f"https://wiki.example/runbook#{name.lower()}"
        assert rule["annotations"]["description"] == ALERTS[name]["annotations"]["description"]
    assert alerts["ScorerModelSilent"]["annotations"]["model_url"].startswith(
        "https://scorer.example/{{ with"
    )


def test_the_market_alert_is_opt_in():
    assert "ScorerWorseThanMarket" not in json.dumps(render(prometheusRule=ON))


def test_dashboards_reach_the_sidecar_unchanged():
    maps = render(dashboards=ON)["ConfigMap"]
    files = {f"scorer-{file.name}": file.read_text().strip() for file in (CHART / "dashboards").iterdir()}

    assert {name: text.strip() for one in maps for name, text in one["data"].items()} == files
    assert [one["metadata"]["labels"]["grafana_dashboard"] for one in maps] == ["1"] * 3


def test_keda_takes_over_the_replica_count_and_shares_the_secrets():
    objects = render(keda=ON, kafka={"shards": 6, "sasl": {"existingSecret": "login", "mechanism": "PLAIN"}})
    scaled = objects["ScaledObject"][0]["spec"]
    (trigger,) = scaled["triggers"]
    (authentication,) = objects["TriggerAuthentication"]

    assert "replicas" not in objects["Deployment"][0]["spec"]
    assert (scaled["minReplicaCount"], scaled["maxReplicaCount"]) == (2, 6)
    assert trigger["metadata"]["consumerGroup"] == "settlement-scorer-intake"
    assert trigger["metadata"]["sasl"] == "plaintext"
    assert all(isinstance(value, str) for value in trigger["metadata"].values())
    assert trigger["authenticationRef"]["name"] == authentication["metadata"]["name"]
    assert authentication["spec"]["secretTargetRef"] == [
        {"parameter": key, "name": "login", "key": key} for key in ("username", "password")
    ]


def test_the_network_policy_lets_replicas_reach_each_other():
    objects = render(networkPolicy=ON | {"egress": [{"ports": [{"port": 9092}]}]})
    policy = objects["NetworkPolicy"][0]["spec"]
    replicas = [{"podSelector": objects["Deployment"][0]["spec"]["selector"]}]

    assert policy["ingress"] == [{"from": replicas, "ports": [{"port": "http"}]}]
    assert {"to": replicas, "ports": [{"port": "http"}]} in policy["egress"]


def test_the_manuals_example_renders():
    example = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs" / "deploying.md").read_text(), re.DOTALL)

    assert {"ServiceMonitor", "PrometheusRule", "ConfigMap", "NetworkPolicy"} < set(
        render(**yaml.safe_load(example[1]))
    )
