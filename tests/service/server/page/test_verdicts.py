"""No figure on the page contradicts the verdict beside it, and the all-clear is given only when true."""

import html
import re

import pytest

from scorer.service.server.page.health import worker_findings
from scorer.streams.vitals import Vitals
from tests.support.histories import day, forecast, season
from tests.support.workers import Fleet

P = (0.5, 0.26, 0.24)
ALL_CLEAR = "nothing needs attention"


def read(worker, path):
    """The words of a view, with a space for each tag."""
    body = worker.get(path).text.partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split())


def halved_in_the_north(row):
    home, draw, away = row["p_home"], row["p_draw"], row["p_away"]
    moved = {"p_home": home + 0.35 * draw, "p_draw": 0.3 * draw, "p_away": away + 0.35 * draw}
    return row | moved if row["competition"] == "North" else row


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("verdicts")) as start_worker:
        worker, steady = start_worker(), season("steady")
        worker.post("/v1/predictions", [*steady, *map(halved_in_the_north, season("northern"))])
        worker.post("/v1/predictions", [row | {"predicted_at": day(101)} for row in season("tardy")])
        worker.post("/v1/results", steady)
        released = [forecast(f"r{n}", "released", P, predicted_at=day(98)) for n in range(500)]
        released += [
            forecast(f"s{n}", "released", (0.6, 0.01, 0.39), predicted_at=day(99)) for n in range(100)
        ]
        worker.post("/v1/predictions", released)
        yield worker


def test_the_floors_tile_gives_the_sample_that_breached(worker):
    text = read(worker, "/model?name=released&window=7d")

    assert re.search(
        r"Draw floor breached 1\.0% given, floor \d+\.\d%, in the latest 100 rows, whatever the window", text
    )


def test_a_fault_in_one_competition_is_placed(worker):
    text = read(worker, "/model?name=northern")

    assert re.search(r"Competitions under the draw floor .* North breached \d+ 7\.8%", text)
    assert re.search(
        r"Drift now .* North 2024-01-\d\d draws come more often than forecast .* 7\.8% .* no ", text
    )
    assert "South breached" not in text


def test_a_model_whose_rows_go_unscored_gets_no_all_clear(worker):
    assert ALL_CLEAR in read(worker, "/model?name=steady")
    for path in ("/", "/model?name=tardy"):
        text = read(worker, path)
        assert ALL_CLEAR not in text
        assert re.search(r"(warning|critical) [^.]*1,000 [^.]*after kickoff", text)


def test_the_overview_shows_the_reports_own_findings_and_says_what_is_pooled(worker):
    text = read(worker, "/").replace(" ", "")

    assert all(each["text"].replace(" ", "") in text for each in worker.report()["findings"])
    assert re.search(r"Drift,pooled\w+1modelfailsalone", text)
    assert "steadyleads" in text


def test_a_replaced_result_that_came_back_is_told_on_its_match(worker):
    for outcome in ("home", "draw", "home"):
        worker.post("/v1/results", {"match_id": "twice", "outcome": outcome})

    text = read(worker, "/match?id=twice")

    assert "Outcome draw" in text
    assert re.search("warning A replaced result came back.*higher revision", text)


def test_rejects_are_traced_and_a_flood_hides_none(start_worker):
    worker = start_worker()
    assert "too few" not in read(worker, "/")
    worker.post("/v1/results", {"match_id": "final", "outcome": "walkover"})
    worker.post("/v1/predictions", [forecast(f"m{n}", "typo", (7, 0.3, 0.2)) for n in range(500)])

    overview, match = read(worker, "/"), read(worker, "/match?id=final")

    assert "No prediction has arrived" not in overview and ALL_CLEAR not in overview
    assert re.search(
        r"bad_probabilities 500 \w+ 1 .* m499 typo prediction .* final . result .*walkover", overview
    )
    assert "walkover" in match and "No result has arrived" not in match
    assert "its predictions were rejected" in read(worker, "/model?name=typo")

    worker.post("/v1/predictions", forecast("final", "trial", P))
    worker.post("/v1/retractions", {"model": "trial", "reason": "A <b>test</b> run"})

    assert re.search(r"\d\d:\d\d:\d\d UTC retraction .*trial.* A <b>test</b> run", read(worker, "/"))
    assert "retracted An operator took it back" in read(worker, "/match?id=final")


@pytest.mark.parametrize(
    ("vitals", "words"),
    [
        (Vitals(broker_reachable=False), "can't reach Kafka"),
        (Vitals(disk_writable=False), "can't write to its disk"),
        (Vitals(caught_up=False), "still reading its history"),
    ],
)
def test_a_worker_that_answers_but_takes_nothing_in_says_so(vitals, words):
    (found,) = worker_findings(vitals)

    assert words in found["text"] and found["severity"] != "info"
    assert not list(worker_findings(Vitals(broker_reachable=True, disk_writable=True)))
