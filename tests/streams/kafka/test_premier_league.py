"""Seven real seasons, from football-data.co.uk, through Kafka and the worker into Prometheus."""

import json
from urllib.parse import urlencode, urlsplit

from pytest import approx

from tests.support.tools import Process, free_port, require, wait_until
from tests.support.workers import request, run_scorer

# Matches, log loss, Brier and RPS. They agree with the table at github.com/Sp0ozy/market-efficiency.
BOOKMAKERS = {"PSC": (2490, 0.958356, 0.567664, 0.195750), "B365": (2490, 0.963166, 0.570761, 0.197146)}


def test_prometheus_holds_the_known_figures(shared_data, deployment, start_worker, tmp_path):
    program, address = require("prometheus"), f"127.0.0.1:{free_port()}"
    seasons = sorted((shared_data / "football-data" / "premier-league").glob("*.csv"))
    worker = start_worker(env=deployment.env)
    job = {
        "job_name": "scorer",
        "scrape_interval": "3s",
        "static_configs": [{"targets": [urlsplit(worker.url).netloc]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    prometheus = Process(
        [
            program,
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={address}",
        ],
        tmp_path / "log",
        cwd=tmp_path,
    )

    def query(expression):
        reply = request(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        assert reply.status == 200
        return {row["metric"]["model"]: float(row["value"][1]) for row in reply.json()["data"]["result"]}

    def scraped():
        for column, name in enumerate(["settled_predictions", "log_loss", "brier_score"]):
            expected = {model: figures[column] for model, figures in BOOKMAKERS.items()}
            assert query(f'scorer_{name}{{window="all", model=~"PSC|B365"}}') == approx(expected, abs=1e-6)
        return True

    try:
        prometheus.start()
        run_scorer(
            "send", *seasons, "--until", "2026-01-08", "--to", deployment.kafka.address, env=deployment.env
        )
        wait_until(scraped, pause=1)
        alarms = query("scorer_draw_floor_below + scorer_calibration_drift_firing")
    finally:
        prometheus.kill()

    assert len(seasons) == 7
    assert alarms.keys() > BOOKMAKERS.keys()
    assert set(alarms.values()) == {0}
    cards = worker.report()["models"]
    assert [cards[model]["rps"] for model in BOOKMAKERS] == approx(
        [rps for *_, rps in BOOKMAKERS.values()], abs=1e-6
    )
