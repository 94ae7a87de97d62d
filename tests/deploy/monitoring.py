"""Real Prometheus and Alertmanager on loopback, with the shipped configuration on a faster clock."""

import json
import re
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlencode

import yaml

from tests.deploy.programs import CHART, DEPLOY
from tests.support.tools import Process, free_port, require
from tests.support.workers import request


class Server(ExitStack):
    def serve(self, folder, name, command, config):
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        (folder / f"{name}.yml").write_text(yaml.safe_dump(config))
        command += [f"--config.file={folder}/{name}.yml", f"--web.listen-address={self.address}"]
        process = Process(command, folder / f"{name}.log", cwd=folder).start()
        self.callback(process.kill)
        try:
            process.wait_for(lambda: request(f"{self.url}/-/ready").status == 200)
        except BaseException:
            self.close()
            raise


class Alertmanager(Server):
    """Both receivers post to a local webhook, whose messages gather in `notifications`."""

    def __init__(self, folder):
        super().__init__()
        program = require("alertmanager", "prometheus-alertmanager")
        self.notifications = notifications = []

        class Webhook(BaseHTTPRequestHandler):
            def do_POST(self):
                notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        webhook = self.enter_context(HTTPServer(("127.0.0.1", 0), Webhook))
        threading.Thread(target=webhook.serve_forever, daemon=True).start()
        self.callback(webhook.shutdown)

        config = yaml.safe_load((DEPLOY / "prometheus" / "alertmanager.yml").read_text())
        config["route"] |= {"group_wait": "1s", "group_interval": "1s"}
        for receiver in config["receivers"]:
            receiver["webhook_configs"] = [{"url": f"http://127.0.0.1:{webhook.server_port}/"}]
        flags = [f"--storage.path={folder}/alertmanager", "--cluster.listen-address="]
        self.serve(folder, "alertmanager", [program, *flags], config)

    def firing(self, receiver):
        """The firing alerts of each notification that a receiver got."""
        return [
            [alert for alert in message["alerts"] if alert["status"] == "firing"]
            for message in self.notifications
            if message["receiver"] == receiver
        ]


class Prometheus(Server):
    """Scrapes the workers every second. A minute of a rule's `for` takes a second."""

    def __init__(self, folder, workers, alertmanager):
        super().__init__()
        config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
        rules = (CHART / "rules" / "alerts.yaml").read_text()
        (folder / "alerts.yaml").write_text(re.sub(r"(?m)^( +for: \d+)m$", r"\1s", rules))
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = ["alerts.yaml"]
        config["alerting"]["alertmanagers"] = [{"static_configs": [{"targets": [alertmanager.address]}]}]
        (job,) = config["scrape_configs"]
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": [worker.url.removeprefix("http://") for worker in workers]}]
        command = [require("prometheus"), f"--storage.tsdb.path={folder}/prometheus"]
        self.serve(folder, "prometheus", command, config)

    def get(self, path, **arguments):
        reply = request(f"{self.url}/api/v1/{path}?{urlencode(arguments)}")
        assert reply.status == 200, f"{arguments}: {reply.text}"
        return reply.json()["data"]

    def query(self, expr):
        """Pairs of labels and value."""
        return [(one["metric"], float(one["value"][1])) for one in self.get("query", query=expr)["result"]]
