"""The image's worker, and the compose file."""

import json
import re

import yaml

from tests.deploy.programs import DEPLOY, run
from tests.support.tools import CHECKOUT, free_port
from tests.support.workers import request


def test_the_installed_worker_scores_and_serves_its_page_as_the_images_user(image, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    worker = image.start(tmp_path / "worker.log", port)
    try:
        worker.wait_for(lambda: request(f"{url}/readyz").status == 200)
        events = {"predictions": {"model": "elo", "label": "home"}, "results": {"outcome": "home"}}
        for path, event in events.items():
            body = json.dumps(event | {"match_id": "1"}).encode()
            assert request(f"{url}/v1/{path}", body, {"Content-Type": "application/json"}).status == 200

        assert request(f"{url}/v1/report").json()["models"]["elo"]["accuracy"] == 1
        assert "elo" in request(f"{url}/model?name=elo").text
        owners = {file.stat().st_uid for file in (image.root / "data").iterdir()}
        assert owners
        assert 0 not in owners
        assert worker.stop() == 0
    finally:
        worker.kill()


def test_everything_in_the_image_is_pinned(image):
    def pins(text):
        return {pin.lower().replace("_", "-") for pin in re.findall(r"^[\w.-]+==[^\s;]+", text, re.MULTILINE)}

    installed = pins(run("uv", "pip", "freeze", "--python", image.root / "opt/scorer/bin/python").stdout)

    assert "aiokafka==0.15.0" in installed
    assert installed <= pins((CHECKOUT / "constraints.txt").read_text())


def test_the_compose_file_is_valid_and_its_parts_find_each_other():
    config = run("docker-compose", "--file", DEPLOY / "compose.yaml", "config", "--format=json")
    services = json.loads(config.stdout)["services"]
    prometheus = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    (scrape,) = prometheus["scrape_configs"][0]["dns_sd_configs"]
    (grafana,) = yaml.safe_load((DEPLOY / "grafana" / "datasource.yaml").read_text())["datasources"]
    ports = {
        f"{name}:{port['target']}": port for name in services for port in services[name].get("ports", [])
    }
    broker = services["scorer"]["environment"]["SCORER_BROKER"]

    assert config.stderr == ""
    assert {port["host_ip"] for port in ports.values()} == {"127.0.0.1"}
    assert f"{scrape['names'][0]}:{scrape['port']}" in ports
    assert prometheus["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"][0] in ports
    assert grafana["url"].removeprefix("http://") in ports
    assert f"://{broker}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert services["demo"]["command"] == ["demo", "--to", broker]
    for service in services.values():
        assert all((DEPLOY / volume["source"]).exists() for volume in service.get("volumes", []))
    run("promtool", "check", "config", DEPLOY / "prometheus" / "prometheus.yml")
