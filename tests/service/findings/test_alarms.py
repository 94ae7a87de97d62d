"""What the findings say of the alarms: nothing that a figure beside them, or the alerts, would contradict."""

import numpy as np
import pytest

from scorer.service.findings import fails_check, model_findings
from tests.support.histories import book_of, coded, day, faults, forecast, judged, odds, season, swapped_from

BLIND = (0.6, 0.01, 0.39)


def severities(report):
    return {each["severity"] for each in report["findings"]}


def upcoming(model, chances, count, **more):
    made = {"predicted_at": day(200), "kickoff": "2099-01-01"}
    return [forecast(f"new{n}", model, chances, **made, **more) for n in range(count)]


@pytest.mark.parametrize("window", ["all", "7d"])
def test_a_new_breach_is_given_with_the_sample_that_breached_in_any_window(window):
    report = judged(book_of(season("m", 50) + upcoming("m", BLIND, 100)), window=window)

    (found,) = coded(report, "latest_draw_floor")

    assert "draws are 1.0% of the probability in the latest 100 forecasts" in found["text"]
    assert (found["severity"], fails_check(found)) == ("critical", True)
    assert not coded(report, "too_few") + coded(report, "unseen_by_draw_floor")


def test_a_model_that_now_sends_probabilities_is_not_told_to_and_is_not_critical():
    picks = [
        {"match_id": f"old{n}", "model": "m", "label": "home", "outcome": "HDA"[n % 3], "kickoff": day(-9)}
        for n in range(300)
    ]

    report = judged(book_of(picks + season("m", 60)))

    assert coded(report, "draw_floor_breached")[0]["severity"] == "warning"
    assert not any(word in each["advice"] for each in report["findings"] for word in ("Send p", "Store the"))


def test_the_only_model_of_its_form_is_not_reported_again_as_the_pool():
    tips = [{key: row[key] for key in ("match_id", "kickoff", "outcome")} for row in season("tips")]

    report = judged(book_of(season("m") + [row | {"model": "tips", "label": "home"} for row in tips]))

    assert [each["models"] for each in coded(report, "draw_floor_breached")] == [["tips"]]


def test_tied_favourites_are_not_called_compound_labels():
    rows = [
        forecast(n, "book", (0.4, 0.2, 0.4) if n % 2 else (0.5, 0.2, 0.3), "HA"[n % 4 // 2])
        for n in range(200)
    ]

    assert not coded(judged(book_of(rows)), "compound_labels")


def test_a_retired_model_is_no_live_alarm_and_no_all_clear():
    report = judged(book_of(season("new", 150) + season("old", 60, lambda *_: BLIND)))

    (found,) = coded(report, "retired_in_alarm")

    assert (found["models"], fails_check(found)) == (["old"], True)
    assert "critical" not in severities(report)
    assert not faults({"findings": model_findings(report, "new")})


@pytest.mark.parametrize(
    ("fault", "blamed", "advice"),
    [
        ({"forecast_on": swapped_from(100)}, "points to the model", "which team is at home"),
        (
            {"reported_on": lambda day, outcome: "draw" if day >= 100 else outcome},
            "points to the results feed",
            "Leave the model alone",
        ),
    ],
)
def test_a_drift_says_since_when_how_much_and_whose_fault(fault, blamed, advice):
    report = judged(book_of(season("m", 150, **fault)))

    (found,) = coded(report, "drift")

    drift = report["models"]["m"]["drift"]
    assert day(95) <= drift["onset"] <= day(105)
    assert all(said in found["text"] for said in (drift["onset"], f"{drift['size']:.1f} points", blamed))
    assert advice in found["advice"]
    assert found in model_findings(report, "m")


def test_a_fault_in_one_competition_is_placed_there():
    def broken(row):
        return (
            row | {"p_home": row["p_home"] + 0.24, "p_draw": 0.02} if row["competition"] == "North" else row
        )

    report = judged(book_of([*map(broken, season("m", 150))]))

    critical = [each for each in report["findings"] if each["severity"] == "critical"]
    assert len(critical) == 2
    assert all(each["competitions"] == ["North"] and "in North" in each["text"] for each in critical)
    assert all("scorer calibrate" in each["advice"] for each in critical)


def test_a_drift_that_has_cleared_is_still_a_warning():
    report = judged(book_of(season("m", 250, lambda day, truth: truth[::-1] if 50 <= day < 100 else truth)))

    (found,) = coded(report, "drift_episode")

    assert (found["severity"], found["models"], fails_check(found)) == ("warning", ["m"], False)
    assert "home and away look swapped" in found["text"]
    assert "critical" not in severities(report)


def test_scores_spoilt_by_a_past_drift_are_put_down_to_it():
    def forecast_on(day, truth):
        return (0.8, 0.16, 0.04) if 50 <= day < 130 else truth

    report = judged(book_of(season("m", 300, forecast_on)))

    assert faults(report) == {"drift_episode", "no_skill", "steady_bias"}
    assert all("past drift" in coded(report, code)[0]["advice"] for code in ("no_skill", "steady_bias"))


def test_a_pool_that_drifts_with_one_model_points_to_that_model():
    report = judged(book_of(season("good", 150) + season("bad", 150, swapped_from(50))))

    pooled, own = coded(report, "drift")

    assert (pooled["models"], own["models"]) == ([], ["bad"])
    assert pooled["advice"].startswith("Start with the drift of bad,")


def test_the_only_competition_is_listed_but_is_no_second_sighting():
    rows = season("m", 60, lambda *_: BLIND)

    both = coded(judged(book_of(rows)), "drift")[0]
    only = coded(judged(book_of([row | {"competition": "North"} for row in rows])), "drift")[0]

    assert "It also shows in" in both["text"]
    assert (only["competitions"], "It also shows" in only["text"]) == (["North"], False)


def test_a_worker_whose_models_have_all_retired_says_so():
    book = book_of(season("old", 60))
    later = book_of(season("new", 150)).settlement
    book.add("result", later.deliveries("result", np.arange(len(later.results))))

    assert "every model has retired" in coded(judged(book), "too_few")[0]["text"]


def test_a_bad_release_fails_the_check_before_its_matches_are_played():
    release = upcoming("m", (0.2, 0.26, 0.54), 60, **odds((0.54, 0.26, 0.2)))

    (found,) = coded(judged(book_of(season("m") + release)), "early_warning")

    assert (found["severity"], found["models"], fails_check(found)) == ("warning", ["m"], True)
