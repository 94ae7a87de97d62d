"""The report's intervals and calibration error, on examples worked by hand."""

import math

import pytest

from scorer.scoring.documents.report import part, report
from tests.support.histories import book_of, forecast, odds

P, MARKET = (0.5, 0.3, 0.2), (0.4, 0.3, 0.3)
T_39_DEGREES = 2.022691


def report_of(models, fixtures):
    rows = [
        forecast(match, f"copy-{model}", P, ("home", "away")[match % 2], **odds(MARKET))
        for model in range(models)
        for match in range(fixtures)
    ]
    book = book_of(rows)
    return report([part(book)], book.rules)


@pytest.mark.parametrize("models", [1, 25])
def test_copies_of_one_model_do_not_narrow_the_pooled_interval(models):
    # Half of the gaps are each of these, so every gap is half their distance from the mean.
    home, away = math.log(0.4 / 0.5), math.log(0.3 / 0.2)
    mean, margin = (home + away) / 2, T_39_DEGREES * (away - home) / 2 / math.sqrt(39)

    document = report_of(models, fixtures=40)

    for card in (document["overall"], document["models"]["copy-0"]):
        assert card["market"]["interval"] == pytest.approx([mean - margin, mean + margin], abs=1e-6)
        assert card["market"]["fixtures"] == 40


def test_under_30_fixtures_there_is_no_interval_however_many_rows():
    assert report_of(models=25, fixtures=29)["overall"]["market"]["interval"] is None


@pytest.mark.parametrize("models", [1, 25])
def test_calibration_error_and_its_noise(models):
    card = report_of(models, fixtures=40)["overall"]

    assert card["ece"] == pytest.approx((0 + 0.3 + 0.3) / 3)
    assert card["ece_noise"] == pytest.approx(sum(math.sqrt(2 / math.pi * p * (1 - p) / 40) for p in P) / 3)
