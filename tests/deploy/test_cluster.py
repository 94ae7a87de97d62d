"""The chart on a real API server, with real workers for its pods."""

import json

import pytest

from tests.deploy.cluster import Cluster, Kubelet
from tests.deploy.programs import helm
from tests.support.deployment import Deployment
from tests.support.postgres import fetch
from tests.support.secure import PASSWORD, secure_kafka
from tests.support.tools import wait_until
from tests.support.workers import request

OPERATORS_KINDS = {
    "monitoring.coreos.com/v1": ("ServiceMonitor", "PrometheusRule"),
    "keda.sh/v1alpha1": ("ScaledObject", "TriggerAuthentication"),
}


def definition(api_version, kind):
    """Registers an operator's kind, without the operator's schema."""
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    name = f"{kind.lower()}s.{group}"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name},
        "spec": spec,
    }


def core(kind, name, **fields):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}} | fields


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    restricted = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start().apply(
            *(
                core("Namespace", name, metadata={"name": name, "labels": restricted})
                for name in ("prod", "full", "lax")
            ),
            *(definition(version, kind) for version, kinds in OPERATORS_KINDS.items() for kind in kinds),
        )
        cluster.kubectl("wait", "crd", "--all", "--for=condition=Established")
        yield cluster


def install(cluster, namespace, **values):
    return helm("upgrade", "--install", f"--namespace={namespace}", "scorer", values=values, env=cluster.env)


def test_every_option_is_accepted_without_a_warning_in_a_restricted_namespace(cluster):
    on = {"enabled": True}
    confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    values = dict.fromkeys(("serviceMonitor", "dashboards", "keda"), on) | {
        "prometheusRule": on | {"market": True},
        "networkPolicy": on | {"from": [{"namespaceSelector": {}}], "egress": [{"ports": [{"port": 9092}]}]},
        "kafka": {
            "sasl": {"existingSecret": "login"},
            "tls": on | {"caSecret": "ca", "clientSecret": "client"},
        },
        "ledger": {"existingSecret": "postgres"},
        "writeToken": {"existingSecret": "token"},
        "image": {"pullSecrets": ["registry"], "digest": "sha256:" + "0" * 64},
        "readToken": {"existingSecret": "reader"},
        "privateReads": True,
        "schemaRegistry": {"url": "https://registry", "existingSecret": "login", "caSecret": "ca"},
        "resultsMap": {"match_id": ["fixture.id", "id"]},
        "ingress": on
        | {"className": "web", "hosts": [{"host": "scorer.example"}], "tls": [{"secretName": "web"}]},
        "serviceAccount": {"annotations": {"team": "models"}},
        "extraVolumes": [{"name": "notes", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "notes", "mountPath": "/notes"}],
        "extraContainers": [{"name": "proxy", "image": "proxy", "securityContext": confined}],
        "extraInitContainers": [{"name": "setup", "image": "setup", "securityContext": confined}],
        "podAnnotations": {"team": "models"},
        "podLabels": {"team": "models"},
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"operator": "Exists"}],
    }

    manifest = helm("template", "--namespace=full", "scorer", values=values).stdout
    checked = cluster.kubectl(
        "apply", "-n=full", "--server-side", "--dry-run=server", "--validate=strict", "-f=-", input=manifest
    )
    assert checked.stderr == ""
    assert len(checked.stdout.splitlines()) == 13

    assert install(cluster, "full", **values).stderr == ""
    wait_until(lambda: cluster.get("pods", "--namespace=full")["items"], 60)


def test_the_namespace_does_warn_of_a_pod_that_may_run_as_root(cluster):
    done = install(cluster, "lax", podSecurityContext={"runAsNonRoot": False})

    assert "would violate PodSecurity" in done.stderr


def test_two_replicas_start_from_their_secrets_and_complete_a_rolling_update(
    cluster, image, postgres, tmp_path
):
    ledger = postgres.new_database()
    with secure_kafka(tmp_path) as kafka:
        deployment = Deployment(kafka).create_topics()
        files = {"ca.crt": "ca.pem", "tls.crt": "scorer.pem", "tls.key": "scorer.key"}
        contents = {key: (tmp_path / name).read_text() for key, name in files.items()}
        contents |= {
            "password": PASSWORD,
            "url": ledger,
            "token": "let-me-write-0123456789",
        }
        cluster.apply(core("Secret", "all", stringData=contents))
        values = {
            "kafka": {
                "broker": kafka.addresses["SASLTLS"][0],
                "predictionsTopic": deployment.topics["prediction"],
                "resultsTopic": deployment.topics["result"],
                "sasl": {"existingSecret": "all", "username": "scorer"},
                "tls": {"enabled": True, "caSecret": "all", "clientSecret": "all"},
            },
            "ledger": {"existingSecret": "all"},
            "writeToken": {"existingSecret": "all"},
        }
        kubelet = Kubelet(cluster, image)

        def post(path, events, token=contents["token"]):
            url = f"{next(iter(kubelet.pods.values())).url}/v1/{path}"
            headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
            return request(url, json.dumps(events).encode(), headers).status

        def every_replica_has_scored(count):
            replies = [request(f"{pod.url}/v1/report") for pod in kubelet.pods.values()]
            return all(
                reply.status == 200 and reply.json()["accounting"]["scored"] == count for reply in replies
            )

        def rolled_out():
            assert kubelet.sync() >= 2 or pytest.fail("fewer than two replicas were ready")
            status = cluster.kubectl("rollout", "status", "deployment/scorer", "--watch=false").stdout
            return "successfully rolled out" in status and not old & kubelet.pods.keys()

        install(cluster, "prod", **values)
        wait_until(lambda: kubelet.sync() == 2, pause=0.5)
        old = set(kubelet.pods)
        predictions = [{"match_id": 1, "model": f"model-{number}", "label": "home"} for number in range(12)]
        assert post("predictions", predictions, token="wrong") == 401
        assert post("predictions", predictions) == 200

        install(cluster, "prod", **values, settings={"SCORER_MAX_MODELS": 2_000_000})
        wait_until(rolled_out, 180, pause=0.5)

        assert kubelet.exits == [0, 0]
        assert post("results", {"match_id": 1, "outcome": "draw"}) == 200
        wait_until(lambda: every_replica_has_scored(12))
        wait_until(lambda: fetch(ledger, "SELECT count(*) FROM scorer_scored")[0][0] == 12)
        for pod in kubelet.pods.values():
            assert pod.process.stop() == 0
            assert PASSWORD not in pod.process.log
