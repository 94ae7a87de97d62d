"""Tables from tipping pools: letters of other languages, and scores that are tips."""

import pytest

from scorer.errors import ScorerError
from scorer.scoring.events import fields
from tests.service.sources.reading import only_note, read, states
from tests.service.sources.test_refusals import proposed

AS_TIPS = "--map predicted_home_goals={} --map predicted_away_goals={}"


def labels(history):
    return [fields.LABELS[label] for label in history.predictions["label"]]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("LEV", "home draw away"),
        ("vl", "away home"),
        ("WDL", "home draw away"),
        ("DEV", "away draw home"),
        ("BUH", "away draw home"),
        ("AB", "home away"),
        ("AN", "away draw"),
    ],
)
def test_a_columns_letters_are_read_together(save, letters, expected):
    rows = "".join(f"{match},{letter}\n" for match, letter in enumerate(letters))
    assert labels(read(save("match_id,pick\n" + rows))) == expected.split()


@pytest.mark.parametrize("letters", ["SN", "GP", "CE"])
def test_two_letters_that_may_judge_a_bet_are_no_result(save, letters):
    history = read(save("match_id,pick,resultado\n1,X,{}\n2,2,{}\n".format(*letters)))
    assert history.results.is_empty()


def test_statuses_and_placeholders_in_other_words(save):
    picks = save("match_id,pick,actual\n1,H,\n2,H,\n3,A,Not known yet\n4,A,D\n")
    results = save("match_id,gol_local,gol_visita,status\n1,2,0,Finalizado\n2,,,Pendiente\n", "real.csv")
    assert states(read(picks, results=[results])) == {"scored": 2, "pending": 2, "untimed": 2}


def test_low_tipped_scores_are_no_class_numbers(save):
    history = read(save("jogo,palpite_casa,palpite_fora\nAyr x Oban,2,0\nWick x Elgin,1,1\nAyr x Wick,0,2\n"))
    assert labels(history) == ["home", "draw", "away"]


def test_teams_under_tidied_names_join_their_results(save):
    picks = save("date,home_team_clean,away_team_clean,pick\n2025-03-14,ayr,oban,H\n")
    results = save("date,home,away,result\n2025-03-14,Ayr,Oban,0-1\n", "real.csv")
    assert states(read(picks, results=[results])) == {"scored": 1, "untimed": 1}


def test_plain_scores_are_proposed_as_tips_only_with_a_reason(save):
    text = "match_id,home_goals,away_goals\n1,2,0\n2,1,1\n"
    flags = AS_TIPS.format("home_goals", "away_goals")
    assert proposed(save(text, "my_tips.csv")) == flags
    results = save("match_id,outcome\n1,A\n", "real.csv")
    assert proposed(save(text), results=[results]) == f"--results {results} {flags}"
    with pytest.raises(ScorerError, match="label=COLUMN"):
        read(save(text, "season.csv"))


def test_a_pool_with_numbered_matches_and_bare_sides(save):
    tips = save("quien,n_partido,local,visitante\nIda,1,2,0\nIda,2,1,1\nJoe,1,0,3\nJoe,2,1,0\n", "pronos.csv")
    results = save("n_partido,resultado\n1,2-1\n2,0-0\n", "real.csv")
    flags = proposed(tips, results=[results])
    for flag in (AS_TIPS.format("local", "visitante"), "--map match_id=n_partido", "--map model=quien"):
        assert flag in flags


def test_results_under_bare_sides_are_proposed_as_goals(save):
    results = save("partido,local,visitante\nAyr - Oban,2,0\n", "real.csv")
    flags = proposed(save("partido,pick\nAyr - Oban,1\n"), results=[results])
    assert flags.endswith("--results-map home_goals=local --results-map away_goals=visitante")


@pytest.mark.parametrize(
    "text",
    [
        "match_id,pred_home_goals,pred_away_goals,scoreline\n1,2,0,2-0\n2,1,1,1-1\n",
        "match_id,pick,top1_score,top2_score\n1,H,1-1,0-1\n2,D,1-0,1-1\n",
        "match_id,pick,alt_score,alt_prob\n1,H,1-1,.12\n2,D,1-0,.11\n",
        "match_id,pick,potential_score\n1,H,2-0\n2,D,1-1\n",
    ],
)
def test_a_tip_in_one_cell_is_no_result(save, text):
    assert read(save(text)).results.is_empty()


def test_a_few_scores_that_all_follow_the_favourite_are_doubted(save):
    rows = "".join(f"{match},.5,.3,.2,2,1\n" for match in range(4))
    history = read(save("match_id,p_home,p_draw,p_away,home_goals,away_goals\n" + rows))
    assert only_note(history, "No favourite loses").severity == "warning"


def test_a_column_for_each_match_is_refused_with_no_command(save):
    with pytest.raises(ScorerError, match="a column for each match") as refusal:
        read(save("who,Ayr v Oban,Wick v Elgin\nIda,2-0,1-1\nJoe,0-1,3-0\n"))
    assert "scorer audit" not in str(refusal.value)
