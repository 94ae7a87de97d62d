"""A real Kubernetes control plane on loopback, and a stand-in for the kubelet that runs pods as processes."""

import base64
import json
import os
import secrets
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.deploy.programs import run
from tests.support.tools import Process, free_port, listening, require
from tests.support.workers import request


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.env = os.environ | {"KUBECONFIG": f"{folder}/kubeconfig", "KUBECACHEDIR": f"{folder}/cache"}

    def serve(self, program, **flags):
        words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        process = Process([require(program), *words], self.folder / f"{program}.log", cwd=self.folder).start()
        self.callback(process.kill)
        return process

    def start(self):
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.serve(
            "etcd",
            listen_client_urls=client,
            advertise_client_urls=client,
            listen_peer_urls=peer,
            initial_advertise_peer_urls=peer,
            initial_cluster=f"default={peer}",
        )
        port, token = free_port(), secrets.token_hex()
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        run("openssl", "genrsa", "-out", self.folder / "accounts.key", 2048)
        server = self.serve(
            "kube-apiserver",
            etcd_servers=client,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            cert_dir=".",
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_cluster_ip_range="10.96.0.0/24",
            service_account_issuer="tests",
            service_account_key_file="accounts.key",
            service_account_signing_key_file="accounts.key",
        )
        address = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": address}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "prod"}}
            ],
            "current-context": "test",
        }
        (self.folder / "kubeconfig").touch(0o600)
        (self.folder / "kubeconfig").write_text(json.dumps(config))
        server.wait_for(lambda: listening(port) and self.kubectl("get", "--raw=/readyz"))
        controllers = "deployment-controller,replicaset-controller,serviceaccount-controller"
        self.serve(
            "kube-controller-manager",
            kubeconfig="kubeconfig",
            controllers=controllers,
            leader_elect="false",
            secure_port=0,
        )
        return self

    def kubectl(self, *args, **options):
        return run("kubectl", *args, env=self.env, **options)

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "--output=json").stdout)

    def apply(self, *objects):
        self.kubectl(
            "apply", "--filename=-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        )


class Pod:
    """Runs a pod's one container with its rendered arguments, variables, files and user."""

    def __init__(self, cluster, image, manifest):
        self.cluster, self.name, self.ready = cluster, manifest["metadata"]["name"], False
        spec = manifest["spec"]
        (self.container,) = spec["containers"]
        files = Path(tempfile.mkdtemp(dir=image.root))
        files.chmod(0o755)
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            self.mount(volumes[mount["name"]], files / mount["mountPath"].lstrip("/"))
        values = {variable["name"]: self.resolve(variable) for variable in self.container["env"]}
        env = {name: f"{files}{value}" if value.startswith("/") else value for name, value in values.items()}
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        user = [spec["securityContext"][key] for key in ("runAsUser", "runAsGroup")]
        log_file = cluster.folder / f"{self.name}.log"
        self.process = image.start(
            log_file, port, self.container["args"], env | {"TMPDIR": f"{files}/tmp"}, user
        )

    def secret(self, name, key):
        return base64.b64decode(self.cluster.get("secret", name)["data"][key]).decode()

    def resolve(self, variable):
        if "value" in variable:
            return variable["value"]
        if "secretKeyRef" in variable["valueFrom"]:
            return self.secret(**variable["valueFrom"]["secretKeyRef"])
        return {"status.podIP": "127.0.0.1"}[variable["valueFrom"]["fieldRef"]["fieldPath"]]

    def mount(self, volume, folder):
        folder.mkdir(parents=True)
        folder.chmod(0o777 if "emptyDir" in volume else 0o755)
        for source in volume.get("projected", {}).get("sources", []):
            for item in source["secret"]["items"]:
                (folder / item["path"]).write_text(self.secret(source["secret"]["name"], item["key"]))

    def passes(self, probe):
        try:
            return request(self.url + self.container[probe]["httpGet"]["path"]).status == 200
        except OSError:
            return False

    def probe(self):
        if not self.process.running:
            raise RuntimeError(f"{self.name} exited:\n{self.process.log[-4000:]}")
        if self.ready and not (self.passes("livenessProbe") and self.passes("readinessProbe")):
            raise RuntimeError(f"{self.name} failed a probe after it had started")
        if not self.ready and self.passes("startupProbe"):
            status = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
            self.cluster.kubectl(
                "patch", "pod", self.name, "--subresource=status", "--patch", json.dumps(status)
            )
            self.ready = True


class Kubelet:
    def __init__(self, cluster, image):
        self.cluster, self.image, self.pods, self.exits = cluster, image, {}, []

    def sync(self):
        """Start new pods, stop deleted ones and probe the rest. Return how many are ready."""
        wanted = {pod["metadata"]["name"]: pod for pod in self.cluster.get("pods")["items"]}
        for name in self.pods.keys() - wanted.keys():
            self.exits.append(self.pods.pop(name).process.stop())
        for name in wanted.keys() - self.pods.keys():
            self.pods[name] = Pod(self.cluster, self.image, wanted[name])
            self.cluster.callback(self.pods[name].process.kill)
        for pod in self.pods.values():
            pod.probe()
        return sum(pod.ready for pod in self.pods.values())
