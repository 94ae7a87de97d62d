"""Installed away from the checkout, the demo and both workers run."""

import os
import subprocess

import pytest

from tests.support.tools import CHECKOUT, Process, free_port, lacking, require, wait_until
from tests.support.workers import request


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    uv, folder = require("uv"), tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
        [source] = folder.glob("*.whl")
    else:
        require("git")
        source = f"git+{CHECKOUT.as_uri()}" if (CHECKOUT / ".git").exists() else lacking("a git checkout")
    subprocess.run([uv, "venv", "--quiet", folder / "venv"], check=True, cwd=folder)
    pins = ["--constraints", CHECKOUT / "constraints.txt"]
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--python", folder / "venv", *pins, source], check=True, cwd=folder
    )
    return folder / "venv" / "bin" / "scorer"


def assert_scores_a_match(scorer, folder, settings):
    port = str(free_port())
    url, env = f"http://127.0.0.1:{port}", os.environ | settings
    worker = Process([scorer, "worker", "--port", port], folder / "worker.log", cwd=folder, env=env).start()
    try:
        worker.wait_for(lambda: request(f"{url}/readyz").status == 200)
        request(f"{url}/v1/predictions", b'{"match_id": 1, "model": "installed", "label": "X"}')
        request(f"{url}/v1/results", b'{"match_id": 1, "home_goals": 0, "away_goals": 0}')
        wait_until(lambda: request(f"{url}/v1/models/installed").json().get("accuracy") == 1)
        assert "installed" in request(f"{url}/").text
        assert worker.stop() == 0
    finally:
        worker.kill()


def test_the_demo(installed, tmp_path):
    command = [installed, "demo", "--once", "--port", str(free_port())]

    demo = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert "draw-blind: draw floor breached" in demo.stdout
    assert not list(tmp_path.iterdir())


def test_the_embedded_worker(installed, tmp_path):
    assert_scores_a_match(installed, tmp_path, {})


def test_the_kafka_worker(installed, tmp_path, deployment):
    assert_scores_a_match(installed, tmp_path, deployment.env)
