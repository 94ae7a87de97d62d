from pytest import approx

from scorer.scoring.measures import scores
from tests.scoring.alarms.leagues import placed, record
from tests.support.books import Scorer


def test_a_score_may_be_negative(monkeypatch):
    monkeypatch.setitem(scores.SCORES, "rps", lambda *rows: -scores.chance_given(*rows))
    prediction = record("prediction", 0, match_id=1, model="m", p_home=0.5, p_draw=0.3, p_away=0.2)

    report = Scorer(placed([prediction, record("result", 1, match_id=1, outcome="draw")])).report()

    assert report["models"]["m"]["rps"] == approx(-0.3)
