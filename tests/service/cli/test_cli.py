"""The command line as a newcomer meets it."""

import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.tools import free_port


def scorer(*arguments, python=(), **env):
    command = [sys.executable, *python, "-m", "scorer", *arguments]
    env = os.environ | {"SCORER_PORT": str(free_port()), "COLUMNS": "120"} | env
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)


def test_the_demo_catches_two_models_that_accuracy_does_not():
    demo = scorer("demo", "--once")

    assert (demo.returncode, demo.stderr) == (0, "")
    assert re.findall(r"PAGE  (.*)", demo.stdout) == [
        "draw-blind: draw floor breached",
        "drifting: calibration drift (overconfident)",
    ]
    accuracies = [float(share) for share in re.findall(r"^  [\w-]+ +([\d.]+)%", demo.stdout, re.MULTILINE)]
    assert len(accuracies) == 3
    assert max(accuracies) - min(accuracies) < 1


def test_help_imports_nothing_heavy():
    shown = scorer("--help", python=["-X", "importtime"])

    assert "Start with `scorer demo`" in shown.stdout
    assert "click" in shown.stderr
    assert not re.findall(r"\b(polars|numpy|aiohttp|faust|aiokafka|asyncpg|rich|jinja2)\b", shown.stderr)


def test_the_embedded_worker_imports_no_kafka_client(start_worker):
    worker = start_worker(env={"PYTHONPROFILEIMPORTTIME": 1})

    assert "sqlite3" in worker.log
    assert not re.findall(r"faust|aiokafka", worker.log)


@pytest.mark.parametrize(
    ("arguments", "env", "says"),
    [
        (["--windows", "7d,week"], {}, "'week' is not a window"),
        ([], {"SCORER_DRAW_FLOOR": "10"}, "not in the range"),
        ([], {"SCORER_DRAW_FLOOR": "nan"}, "nan is not a number"),
        (["--session-timeout", "NaN"], {}, "NaN is not a number"),
        ([], {"SCORER_TOKEN": " \n"}, "The token is blank"),
        (["--broker", ""], {}, "expected HOST:PORT"),
        (["--map", "match=id"], {}, "where FIELD is one of match_id"),
        (["--broker", "kafka"], {}, "expected HOST:PORT"),
        (["--broker", "127.0.0.1:1", "--results-topic", "predictions"], {}, "is given two jobs"),
        (["--kafka-username", "me"], {"SCORER_KAFKA_PASSWORD": "hunter2"}, "--kafka-protocol SASL_SSL"),
        (["--ledger", "mysql://me:hunter2@127.0.0.1:1/db"], {}, "postgres"),
    ],
)
def test_bad_settings_are_refused_at_start(tmp_path, arguments, env, says):
    refused = scorer("worker", "--data-dir", tmp_path, *arguments, **env)

    assert refused.returncode == 2
    assert says in refused.stderr
    assert "hunter2" not in refused.stderr
    assert "Traceback" not in refused.stderr


def test_a_port_in_use_is_named(start_worker, tmp_path):
    port = start_worker().env["SCORER_PORT"]

    refused = scorer("worker", "--data-dir", tmp_path, "--port", port)

    assert refused.returncode == 2
    assert f"Cannot listen on http://127.0.0.1:{port}" in refused.stderr


def test_a_failed_export_keeps_the_last_good_one(tmp_path):
    backup = tmp_path / "events.jsonl"
    backup.write_text("last good")

    failed = scorer("export", "--from", f"http://127.0.0.1:{free_port()}", "-o", backup)

    assert failed.returncode == 2
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(backup, "last good")]


@pytest.mark.parametrize(
    ("headers", "says"),
    [
        pytest.param(b"", "gave no export", id="a-login-page"),
        pytest.param(b"Scorer-Events: 2\r\n", "has 1 of 2 lines", id="cut-off-cleanly"),
    ],
)
def test_what_a_proxy_sends_with_200_does_not_replace_a_backup(tmp_path, headers, says):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + headers + b"\r\n{}\n")

    backup = tmp_path / "events.jsonl"
    backup.write_text("last good")
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        failed = scorer("export", "--from", f"http://me:hunter2@127.0.0.1:{proxy.server_port}", "-o", backup)

    assert (failed.returncode, backup.read_text()) == (2, "last good")
    assert says in failed.stderr
    assert "hunter2" not in failed.stderr


def test_a_token_that_was_read_from_a_file_works(start_worker):
    worker = start_worker(env={"SCORER_TOKEN": "secret\n"})
    worker.post("/v1/results", {"match_id": 1, "outcome": "H"}, {"Authorization": "Bearer secret"})

    exported = scorer("export", "--from", worker.url, SCORER_TOKEN="secret\n")

    assert (exported.returncode, exported.stdout.count("\n")) == (0, 1)
