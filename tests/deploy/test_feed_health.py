"""The feed gauges, on a league that plays ten matches every seventh day."""

import polars as pl
import pytest

from scorer.scoring.alarms import feed_health
from scorer.scoring.alarms.feed_health import FeedHealth
from scorer.scoring.book import Book
from scorer.scoring.events.validate import validate

DAY = 86_400
START = 1_754_751_600  # 15:00 UTC on day 0.


class Season:
    def __init__(self, dated=True):
        self.book, self.health, self.dated, self.offset = Book(), FeedHealth(), dated, 0

    def add(self, kind, day, records):
        places = {"received_at": int(1000 * (START + day * DAY)), "partition": 0}
        raw = pl.DataFrame(
            [record | places | {"offset": self.offset + n} for n, record in enumerate(records)]
        )
        self.offset += len(records)
        events, rejects = validate(kind, raw.cast({"partition": pl.Int32}), places["received_at"])
        assert rejects.is_empty(), rejects["detail"][0]
        self.book.add(kind, events)

    def predict(self, day, models=("elo",), league="north", matches=range(10), ahead=1, prefix=""):
        shared = {"label": "home", "predicted_at": START + (day - ahead) * DAY}
        shared |= {"kickoff": START + day * DAY} if self.dated else {}
        ids = [f"{prefix}{league}-{day}-{match}" for match in matches]
        self.add(
            "prediction", day - ahead, [shared | {"match_id": i, "model": m} for i in ids for m in models]
        )

    def report(self, day, league="north", matches=range(10), **changes):
        shared = {"outcome": "home", "kickoff": START + day * DAY, "competition": league} | changes
        self.add("result", day + 0.1, [shared | {"match_id": f"{league}-{day}-{match}"} for match in matches])

    def play(self, days, models=("elo",), league="north", **options):
        for day in days:
            self.predict(day, models, league, **options)
            self.report(day, league)
        return self

    def read(self, day):
        readings = self.health.read(self.book.settlement, self.book.active(), int(1000 * (START + day * DAY)))
        return {reading.labels.get("model", reading.name): reading.value for reading in readings}

    def symptoms(self, day):
        """What the alert rules would make of one replica's gauges."""
        gauges = self.read(day)
        found = {
            "overdue": gauges["overdue_fixtures"] >= 3,
            "coverage": gauges["due_fixtures"] >= 10
            and gauges["due_predictions_joined"] < gauges["due_predictions"] / 2,
            "no predictions": gauges["silence_start_timestamp_seconds"]
            > gauges["last_forecast_timestamp_seconds"],
        }
        found |= {name: value for name, value in gauges.items() if name not in feed_health._HELP}
        return {name for name, value in found.items() if value}


WEEKS = (0, 7, 14, 21)


@pytest.fixture(params=[True, False], ids=["with-kickoffs", "without-kickoffs"])
def season(request):
    return Season(dated=request.param).play(WEEKS)


def test_an_empty_book_has_every_gauge_at_zero():
    gauges = Season().read(0)

    assert len(gauges) == 6
    assert set(gauges.values()) == {0}


def test_a_healthy_week(season):
    season.predict(28)

    assert season.read(27.5) == {
        "overdue_fixtures": 0,
        "due_fixtures": 10,
        "due_predictions": 10,
        "due_predictions_joined": 10,
        "last_forecast_timestamp_seconds": START + 27 * DAY,
        "silence_start_timestamp_seconds": 0,
        "elo": 0,
    }


def test_a_summer_break_shows_nothing(season):
    season.predict(21, prefix="friendly-", matches=range(4))
    assert season.symptoms(50) == set()
    season.predict(110, ahead=50)
    assert season.symptoms(109) == set()
    season.report(110)
    assert season.symptoms(112) == set()


def test_other_leagues_playing_through_the_break_show_nothing(season):
    season.predict(110, ahead=70)
    for day in range(28, 105, 7):
        season.report(day, "south")
        assert season.symptoms(day + 2) == set()


@pytest.mark.parametrize(("dated", "due"), [(True, 28 + 1), (False, 27 + 7 + 1)])
def test_a_dead_result_feed_is_overdue_until_results_return(dated, due):
    season = Season(dated).play(WEEKS)
    season.predict(28)

    assert season.read(due - 0.01)["overdue_fixtures"] == 0
    assert season.read(due + 0.01)["overdue_fixtures"] == 10
    assert season.symptoms(400) == {"overdue"}
    season.report(28)
    assert season.symptoms(400) == set()


def test_a_feed_that_never_sent_a_result_is_overdue():
    season = Season()
    season.predict(0, models=("elo", "xg"))

    assert season.read(2)["overdue_fixtures"] == 10


def test_a_kickoff_with_no_time_of_day_lasts_until_midnight():
    season = Season()
    season.add("prediction", -1, [{"match_id": "1", "model": "elo", "label": "1", "kickoff": "2025-08-09"}])

    assert [season.read(1 + hours / 24)["overdue_fixtures"] for hours in (8.9, 9.1)] == [0, 1]


@pytest.mark.parametrize(
    ("status", "overdue"), [("postponed", 0), ("cancelled", 0), ("scheduled", 10), ("live", 10)]
)
def test_only_a_match_that_was_to_be_played_is_overdue(season, status, overdue):
    season.predict(28)
    season.report(28, status=status, outcome=None)

    assert season.read(30)["overdue_fixtures"] == overdue


def test_a_season_predicted_in_advance_is_not_missing_its_results():
    season = Season(dated=False)
    for day in range(7, 280, 7):
        season.predict(day, ahead=day)
    for day in range(7, 280, 7):
        season.report(day)
        assert season.symptoms(day + 6) == set()


def test_ids_that_stop_matching_lower_coverage_and_a_break_does_not_mend_it():
    season = Season().play(WEEKS)
    season.predict(28, matches=range(2))
    season.predict(28, matches=range(2, 10), prefix="new:")
    season.report(28)
    season.predict(120, ahead=30)

    gauges = season.read(30)
    assert (gauges["due_predictions_joined"], gauges["due_predictions"]) == (2, 10)
    assert season.symptoms(100) == {"coverage"}
    season.report(120)
    assert season.symptoms(122) == set()


def test_ids_that_stop_matching_are_found_without_kickoffs():
    season = Season(dated=False).play(WEEKS).play((28, 35), prefix="new:")

    assert season.symptoms(37) == {"coverage"}


def test_a_model_is_silent_after_a_round_and_through_a_break_until_it_retires():
    season = Season().play(WEEKS, ("elo", "xg"))
    season.predict(28)
    season.report(28, matches=range(9))
    assert season.symptoms(28.5) == set()
    season.report(28)
    season.predict(35)
    assert season.symptoms(29) == {"xg"}
    season.play((35, 42, 49))
    assert season.symptoms(150) == {"xg"}
    season.play([56])
    assert "xg" not in season.read(57)


def test_a_selective_model_is_silent_only_after_missing_ten_of_its_own():
    season = Season().play(WEEKS, ["tipster"], matches=range(4)).play((28, 35))
    assert season.read(36)["tipster"] == 0  # Four in ten of 20 matches are 8.
    assert season.play([42]).read(43)["tipster"] == 1


def test_a_model_is_not_silent_while_only_other_competitions_play(season):
    season.play((22, 29, 36), ["nordic"], "south")

    assert season.read(37)["elo"] == 0


def test_a_new_version_is_not_a_silence(season):
    gauges = season.play((28, 35), ["elo@2"]).read(36)

    assert (gauges["elo"], gauges["elo@2"]) == (0, 0)


def test_a_dead_prediction_feed_shows_even_after_its_models_retire(season):
    season.report(28)
    assert season.symptoms(29) == {"elo", "no predictions"}
    season.report(300)
    assert season.symptoms(301) == {"no predictions"}
    season.predict(307)
    assert season.symptoms(306) == set()


def test_an_untimed_prediction_for_a_distant_match_hides_no_silence(season):
    final = {"match_id": "final", "model": "elo", "label": "home", "kickoff": START + 200 * DAY}
    season.add("prediction", 20, [final])
    season.report(28)

    assert season.symptoms(29) == {"elo", "no predictions"}


def test_predictions_that_do_not_return_after_the_break_show(season):
    season.report(110)

    assert season.symptoms(111) == {"no predictions"}


def test_results_with_no_model_at_all_show():
    season = Season()
    season.report(0)

    assert season.symptoms(1) == {"no predictions"}


def test_past_the_cap_silent_models_are_exported_first():
    crowd = [f"model-{number}" for number in range(1200)]
    gauges = Season().play([0], [*crowd, "last"]).play([7], crowd).read(8)

    assert len(gauges) == 6 + 1000
    assert gauges["last"] == 1


def test_old_rows_are_not_read_whether_or_not_they_joined():
    season = Season()
    for day in range(0, 700, 7):
        season.play([day]).predict(day, prefix="stray:")

    matches, _ = feed_health._recent_matches(season.book.settlement)

    assert len(matches) == 7 * 20  # Seven rounds fall in 45 days.


def test_another_book_is_read_afresh():
    first, second = Season().play([0]), Season().play([0], ["xg"])
    first.read(1)
    second.health = first.health

    assert "xg" in second.read(1)
