"""The audit's filters, market, comparison, aliases and calibration."""

import json
import re
from math import log

import pytest
from pytest import approx

from scorer.errors import ScorerError
from scorer.scoring.recalibration import fit
from tests.support.histories import (
    audit_json,
    book_of,
    coded,
    day,
    forecast,
    odds,
    run_audit,
    season,
    swapped_from,
    write_csv,
)

P = (0.5, 0.3, 0.2)


def vague(_, truth):
    return [0.3 * p + 0.7 * q for p, q in zip(truth, (0.4, 0.26, 0.34), strict=True)]


def few_draws(_, truth):
    return truth[0] + 0.1, truth[1] - 0.2, truth[2] + 0.1


def test_filters_give_the_scores_of_a_file_with_only_those_rows(saved):
    rows = season("a", 30) + season("b", 30, swapped_from(0))
    alone = audit_json(saved([row for row in rows[:300] if row["competition"] == "North"], "alone.csv"))

    document = audit_json(saved(rows), "--model", "a", "--competition", "North")

    for key in ("accounting", "models", "competitions", "findings"):
        assert document[key] == alone[key]
    assert (document["audit"]["filtered_rows"], document["audit"]["repeated_rows"]) == (450, 0)


@pytest.mark.parametrize(
    "options",
    [["--model", "elo3"], ["--market", "elo3"], ["--compare", "elo3", "elo-3"], ["--competition", "elo3"]],
)
def test_an_unknown_name_is_refused_with_the_nearest(saved, options):
    with pytest.raises(ScorerError, match=rf"{options[0]}: no \w+ is named 'elo3'.*'elo-3'"):
        run_audit(saved([forecast(1, "elo-3", P, "home", competition="elo-3")]), *options)


def test_a_new_version_audited_alone_is_still_held_against_the_one_before(saved):
    release = [
        forecast(f"new{n}", "m@2", (0.2, 0.26, 0.54), predicted_at=day(100), **odds((0.54, 0.26, 0.2)))
        for n in range(60)
    ]

    document = audit_json(saved(season("m@1") + release), "--model", "m@2")

    assert list(document["models"]) == ["m@2"]
    assert "against m@1" in coded(document, "early_warning")[0]["text"]


def test_check_fails_when_the_first_model_is_the_worse(saved):
    path = saved(season("good") + season("vague", forecast_on=vague))

    worse, better = (
        run_audit(path, "--check", "--compare", *pair) for pair in (("vague", "good"), ("good", "vague"))
    )

    assert "Check failed: vague is worse than good" in worse.stderr
    assert "worse than" not in better.stderr


def test_a_model_in_alarm_is_not_recommended_though_it_wins(saved):
    path = saved(
        season("blind", forecast_on=few_draws) + season("wild", forecast_on=lambda *_: (0.02, 0.9, 0.08))
    )

    audit = audit_json(path, "--compare", "blind", "wild")["audit"]

    assert (audit["comparison"]["verdict"], audit["comparison"]["prefer"]) == ("better", None)
    assert "blind is in alarm, for the draw floor" in audit["comparison"]["advice"]
    assert not audit["leader"]["real"]


@pytest.mark.parametrize(
    ("rival", "said", "real"),
    [
        (swapped_from(0), "a leads, and its lead over b is real", True),
        (lambda _, p: p, "it ties with b", False),
    ],
)
def test_a_sentence_says_who_leads_and_whether_that_is_real(saved, rival, said, real):
    leader = audit_json(saved(season("a") + season("b", forecast_on=rival)))["audit"]["leader"]

    assert (leader["model"], leader["real"]) == ("a", real)
    assert said in leader["sentence"]


def test_aliases_join_old_ids_to_their_results_and_to_the_market(saved):
    rows = [forecast(f"old-{n}", "m", P, kickoff=day(0)) for n in range(10)]
    rows += [forecast(n, "book", (0.4, 0.3, 0.3), kickoff=day(0)) for n in range(10)]
    results = saved([{"match_id": n, "outcome": "home"} for n in range(10)], "results.csv")
    aliases = saved([{"match_id": f"old-{n}", "same_as": n} for n in range(10)], "aliases.csv")

    document = audit_json(saved(rows), "--results", results, "--aliases", aliases, "--market", "book")

    assert (document["models"]["m"]["n"], document["audit"]["join"]["share"]) == (10, 1)
    assert document["models"]["m"]["market"]["gap"] == approx(log(0.4 / 0.5))


def test_a_bookmaker_in_the_results_file_can_be_the_market(saved):
    match = {"Div": "E0", "Date": "17/08/2024", "HomeTeam": "Avon", "AwayTeam": "Bree", "FTHG": 1, "FTAG": 0}
    results = saved([match | {"FTR": "H", "PSCH": 2.5, "PSCD": 5, "PSCA": 2.5}], "E0.csv")
    ours = {"kickoff": "2024-08-17", "home_team": "Avon", "away_team": "Bree", "model": "m"}
    path = saved([ours | {"p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}])

    models = audit_json(path, "--results", results, "--market", "PSC")["models"]

    assert {name: card["market"]["gap"] for name, card in models.items()} == {"m": approx(log(0.4 / 0.5))}


@pytest.mark.filterwarnings("error")
def test_a_market_that_rules_an_outcome_out_gives_no_nan(saved):
    rows = season("m", 20) + season("book", 20, lambda day, p: p if day else (1, 0, 0))

    output = run_audit(saved(rows), "--market", "book").stdout

    assert "to the market" in output
    assert not re.search(r"\b(nan|inf)\b", output)


def test_results_that_are_all_rejected_fail_the_check(saved):
    predictions = saved([forecast(n, "m", P, kickoff=day(0)) for n in range(100)])
    results = saved([{"match_id": n, "outcome": "maybe"} for n in range(100)], "results.csv")

    result = run_audit(predictions, "--results", results, "--check")

    assert (result.exit_code, "Only 0% of predictions joined" in result.stderr) == (1, True)


def test_a_calibration_scores_the_history_as_if_repaired(tmp_path):
    rows = season("m", forecast_on=few_draws)
    path, repair = write_csv(tmp_path / "rows.csv", rows), tmp_path / "fix.json"
    repair.write_text(json.dumps(fit(book_of(rows), "m").to_dict()))

    broken, repaired = audit_json(path), audit_json(path, "--calibration", repair)

    assert (broken["audit"]["check"]["passed"], repaired["audit"]["check"]["passed"]) == (False, True)
    assert repaired["overall"]["log_loss"] == approx(broken["overall"]["market"]["log_loss"], abs=0.01)
    assert coded(repaired, "calibrated")
