"""What platform teams add to the chart."""

import json

import pytest
import yaml

from tests.deploy.programs import render, run

ON = {"enabled": True}


def pod_of(objects):
    return objects["Deployment"][0]["spec"]["template"]["spec"]


def variables(objects):
    """Each variable's value, or the name and key of its Secret."""
    return {
        each["name"]: each.get("value") or tuple(each["valueFrom"].get("secretKeyRef", {}).values())
        for each in pod_of(objects)["containers"][0]["env"]
    }


def test_an_ingress_leads_to_the_service():
    hosts = [{"host": "a.example"}, {"host": "b.example", "paths": [{"path": "/v1", "pathType": "Exact"}]}]
    objects = render(ingress=ON | {"hosts": hosts, "annotations": {"issuer": "ours"}})
    (ingress,) = objects["Ingress"]
    backend = {"service": {"name": objects["Service"][0]["metadata"]["name"], "port": {"name": "http"}}}

    assert ingress["metadata"]["annotations"] == {"issuer": "ours"}
    assert {rule["host"]: rule["http"]["paths"] for rule in ingress["spec"]["rules"]} == {
        "a.example": [{"path": "/", "pathType": "Prefix", "backend": backend}],
        "b.example": [{"path": "/v1", "pathType": "Exact", "backend": backend}],
    }


@pytest.mark.parametrize(
    ("account", "made", "used"),
    [
        ({}, [], None),
        ({"annotations": {"role": "reader"}}, [("scorer", {"role": "reader"})], "scorer"),
        ({"create": True, "name": "ours"}, [("ours", None)], "ours"),
        ({"name": "theirs"}, [], "theirs"),
    ],
)
def test_a_service_account_is_made_or_named(account, made, used):
    objects = render(serviceAccount=account)
    accounts = [each["metadata"] for each in objects.get("ServiceAccount", [])]

    assert [(each["name"], each.get("annotations")) for each in accounts] == made
    assert pod_of(objects).get("serviceAccountName") == used


def test_extras_reach_the_pod_and_a_digest_pins_its_image():
    volume, mount = {"name": "ca", "configMap": {"name": "ca"}}, {"name": "ca", "mountPath": "/ca"}
    proxy, digest = {"name": "proxy", "image": "proxy"}, "sha256:" + "ab" * 32
    extras = {"extraVolumes": [volume], "extraVolumeMounts": [mount], "extraContainers": [proxy]}
    pod = pod_of(render(image={"digest": digest, "tag": "1"}, **extras))
    worker, sidecar = pod["containers"]

    assert (pod["volumes"][-1], worker["volumeMounts"][-1], sidecar) == (volume, mount, proxy)
    assert worker["image"] == f"settlement-scorer@{digest}"


def test_a_strimzi_secret_needs_to_hold_only_the_password():
    objects = render(keda=ON, kafka={"sasl": {"existingSecret": "ann", "username": "ann"}})
    authentication = objects["TriggerAuthentication"][0]["spec"]

    assert variables(objects)["SCORER_KAFKA_USERNAME"] == "ann"
    assert variables(objects)["SCORER_KAFKA_PASSWORD"] == ("ann", "password")
    assert [each["parameter"] for each in authentication["secretTargetRef"]] == ["password"]
    assert [(each["parameter"], each["name"]) for each in authentication["env"]] == [
        ("username", "SCORER_KAFKA_USERNAME")
    ]


def test_the_registry_and_the_maps_reach_the_worker():
    registry = {"url": "https://registry:8081", "existingSecret": "login"}
    objects = render(
        schemaRegistry=registry, resultsMap={"match_id": ["game.id", "id"], "outcome": "Full time"}
    )

    assert {name: value for name, value in variables(objects).items() if "REGISTRY" in name} == {
        "SCORER_SCHEMA_REGISTRY": "https://registry:8081",
        "SCORER_SCHEMA_REGISTRY_USERNAME": ("login", "username"),
        "SCORER_SCHEMA_REGISTRY_PASSWORD": ("login", "password"),
    }
    assert pod_of(objects)["containers"][0]["args"] == [
        "worker",
        "--results-map=match_id=game.id",
        "--results-map=match_id=id",
        "--results-map=outcome=Full time",
    ]


def test_with_private_reads_prometheus_sends_the_read_token():
    drop = [{"sourceLabels": ["__name__"], "regex": "scorer_confusion", "action": "drop"}]
    objects = render(
        privateReads=True,
        readToken={"existingSecret": "reader"},
        serviceMonitor=ON | {"metricRelabelings": drop},
    )
    (endpoint,) = objects["ServiceMonitor"][0]["spec"]["endpoints"]

    assert variables(objects)["SCORER_PRIVATE_READS"] == "true"
    assert variables(objects)["SCORER_READ_TOKEN"] == ("reader", "token")
    assert endpoint["authorization"] == {"credentials": {"name": "reader", "key": "token"}}
    assert endpoint["metricRelabelings"] == drop


def test_each_team_gets_its_own_models_alerts(tmp_path):
    teams = [
        {"match": r"elo(@\d+)?", "labels": {"team": "ratings"}},
        {"match": "el.*|xg", "labels": {"team": "lab", "severity": "warning"}},
    ]
    objects = render(prometheusRule=ON | {"alertLabels": {"team": "platform"}, "modelLabels": teams})
    expected = {
        "elo@2": ("ratings", "warning"),
        "elo-next": ("lab", "warning"),
        "not-xg": ("platform", "critical"),
        "": ("platform", "critical"),
    }
    series = [
        f'scorer_{"" if model else "pooled_"}draw_floor_breached{{job="scorer",namespace="prod",model="{model}"}}'
        for model in expected
    ]
    alerts = [
        f'{{team="{team}",severity="{severity}"{f',model="{model}"' if model else ""}}}'
        for model, (team, severity) in expected.items()
    ]
    check = {
        "expr": 'max by (team, severity, model) (ALERTS{alertname="ScorerDrawFloorBreached"})',
        "eval_time": "5m",
        "exp_samples": [{"labels": labels, "value": 1} for labels in alerts],
    }
    inputs = [{"series": each, "values": "1x6"} for each in series]
    story = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(objects["PrometheusRule"][0]["spec"]))
    (tmp_path / "story.yaml").write_text(json.dumps({"rule_files": ["rules.yaml"], "tests": [story]}))

    run("promtool", "test", "rules", tmp_path / "story.yaml")
