"""Workers as subprocesses, seen only through HTTP, their log and their exit status."""

import http.client
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families

from tests.support.tools import CHECKOUT, Process, free_port


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


def request(url, body=None, headers=None, seconds=60, method=None):
    """By default GET, or POST if there is a body. Any status is a Reply, and no proxy is used."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=seconds)
    try:
        connection.request(
            method or ("GET" if body is None else "POST"), f"{parts.path}?{parts.query}", body, headers or {}
        )
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
    except http.client.HTTPException as error:
        raise ConnectionError(f"{url}: {error!r}") from error
    finally:
        connection.close()


def run_scorer(*args, env=None):
    """Run a command that should succeed, and return what it printed."""
    command = [sys.executable, "-m", "scorer", *map(str, args)]
    done = subprocess.run(command, env=environment(env or {}), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def environment(settings):
    """The developer's own SCORER_* variables must not reach a test."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SCORER_")}
    return inherited | {name: str(value) for name, value in settings.items()}


class Metrics(list):
    """The samples of one or more scrapes."""

    def select(self, name, /, **labels):
        return [s for s in self if s.name == name and labels.items() <= s.labels.items()]

    def value(self, name, /, **labels):
        """The value of the one series that matches, or None if there is none."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"more than one series matches: {found}"
        return found[0].value if found else None

    def total(self, name, /, **labels):
        return sum(sample.value for sample in self.select(name, **labels))


class Worker(Process):
    """`scorer worker ARGS` on a free port. `start()` after `kill()` or `stop()` runs it again."""

    def __init__(self, folder, *args, env=None, module="scorer"):
        folder.mkdir(parents=True)
        self.env = environment(
            {"SCORER_PORT": free_port(), "SCORER_DATA_DIR": folder / "data", **(env or {})}
        )
        self.url = f"http://127.0.0.1:{self.env['SCORER_PORT']}"
        command = [sys.executable, "-m", module, "worker", *args]
        super().__init__(command, folder / "worker.log", env=self.env, cwd=CHECKOUT)

    def wait_alive(self):
        self.wait_for(lambda: self.get("/healthz").status == 200)

    def wait_ready(self):
        self.wait_for(lambda: self.get("/readyz").status == 200)
        return self

    def get(self, path, headers=None):
        return request(self.url + path, headers=headers)

    def post(self, path, body, headers=None):
        """Bytes and text go as they are; anything else as JSON."""
        text = body if isinstance(body, bytes | str) else json.dumps(body)
        content = text.encode() if isinstance(text, str) else text
        return request(self.url + path, content, {"Content-Type": "application/json", **(headers or {})})

    def delete(self, path, headers=None):
        return request(self.url + path, headers=headers, method="DELETE")

    def report(self, window="all"):
        """Fails an assertion on a 503, so wait_until rides out a handover."""
        reply = self.get(f"/v1/report?window={window}")
        assert reply.status == 200, f"{reply.status}: {reply.text}"
        return reply.json()

    def metrics(self):
        reply = self.get("/metrics")
        assert reply.status == 200, f"{reply.status}: {reply.text}"
        return Metrics(s for family in text_string_to_metric_families(reply.text) for s in family.samples)

    def shards(self):
        lines = self.get("/metrics").text.splitlines()
        return [int(line.split('"')[1]) for line in lines if line.startswith("scorer_shard_serving{")]


class Fleet:
    """Starts workers when called, and kills them all on leaving."""

    def __init__(self, folder):
        self.folder = folder
        self.workers = []

    def __call__(self, *args, wait=True, **options):
        worker = Worker(self.folder / f"worker-{len(self.workers)}", *args, **options)
        self.workers.append(worker.start())
        return worker.wait_ready() if wait else worker

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
