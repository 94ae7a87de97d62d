from pytest import approx

from scorer.scoring.alarms import floor
from tests.scoring.alarms.leagues import START, Seasons, draws_times, placed, record, reset
from tests.support.books import Scorer

LEAGUES = ("A", "B", "C", "D", "E", "F")


def giving_the_draw(shares):
    return placed(
        record(
            "prediction",
            1,
            match_id=n,
            model="m",
            p_home=0.7 - p,
            p_draw=p,
            p_away=0.3,
            predicted_at=START + n,
        )
        for n, p in enumerate(shares)
    )


def test_a_breach_of_the_latest_100_gives_their_figures():
    scorer = Scorer(giving_the_draw([0.26] * 500 + [0.01] * 100))

    latest, gauges = scorer.report()["models"]["m"]["draw_floor"]["latest"], scorer.book.refresh().draw_floor

    assert (latest["state"], latest["n"], latest["emission"], latest["floor"]) == (
        "breached",
        100,
        0.01,
        0.15,
    )
    assert (gauges.state[0], gauges.n[0], gauges.emission[0]) == (floor.BREACHED, 100, approx(0.01))
    assert scorer.report()["overall"]["draw_floor"]["latest"] == latest


def test_fixtures_that_are_sent_again_are_the_latest():
    def upcoming(numbers, on_day, p):
        fields = {"model": "m", "p_home": 0.7 - p, "p_draw": p, "p_away": 0.3}
        return [
            record("prediction", on_day, match_id=n, kickoff=START + (n + 100) * 3_600_000, **fields)
            for n in numbers
        ]

    report = Scorer(placed(upcoming(range(600), 0, 0.26), upcoming(range(100), 1, 0.01))).report()

    assert report["models"]["m"]["draw_floor"]["latest"]["state"] == "breached"


def test_a_model_that_is_judged_on_its_latest_rows_is_not_unseen_in_a_short_window():
    report = Scorer(giving_the_draw([0.01] * 200)).report("7d")

    draw_floor = report["models"]["m"]["draw_floor"]
    assert (draw_floor["state"], draw_floor["latest"]["state"]) == ("too_few", "breached")
    assert report["unseen"]["draw_floor"] == 0


def test_one_blind_league_breaches_the_model_before_any_result():
    records = placed(Seasons(15, LEAGUES).faulty("m", draws_times(0.02), range(15), {"C"}))

    draw_floor = Scorer(records).report()["models"]["m"]["draw_floor"]

    for verdict in (draw_floor, draw_floor["latest"]):
        assert (verdict["state"], verdict["competition"], verdict["n"]) == ("breached", "C", 150)
        assert list(verdict["competitions"]) == ["C"]
        assert verdict["emission"] == verdict["competitions"]["C"]["emission"] < 0.01


def test_a_league_stops_counting_only_long_after_the_model_has_left_it():
    def state_after(days):
        seasons = Seasons(days, ("A", "B"), a_day=4)
        blind = seasons.predictions("m", draws_times(0.02), days=range(30), leagues={"A"})
        scorer = Scorer(placed(seasons.results(), blind, seasons.predictions("m", leagues={"B"})))
        return scorer.report()["models"]["m"]["draw_floor"]["latest"]["state"]

    assert [state_after(days) for days in (130, 220)] == ["breached", "ok"]


def test_a_reset_clears_the_floor_and_keeps_the_scores():
    seasons = Seasons(40)
    records = placed(seasons.results(), seasons.faulty("m", draws_times(0.02), range(28)))
    before, after = (Scorer([*records, *actions]).report() for actions in ([], [reset("m", 27)]))

    for cards in (
        [report["models"]["m"] for report in (before, after)],
        [before["overall"], after["overall"]],
    ):
        assert [card["draw_floor"]["state"] for card in cards] == ["breached", "ok"]
        assert [card["draw_floor"]["latest"]["n"] for card in cards] == [400, 120]
        assert cards[0]["log_loss"] == cards[1]["log_loss"]
