"""A table that can be read in several ways is refused, with a command that reads it."""

import json
import shlex
from math import log

import pytest
from click.testing import CliRunner

from scorer.errors import ScorerError
from scorer.service.cli.main import scorer
from scorer.service.sources import SourceRequest, UnclearSourceError
from tests.service.sources.reading import read

TWO_MODELS = "match_id,elo H,elo D,elo A,final H,final D,final A,outcome\n1,.2,.3,.5,.6,.25,.15,H\n"


def proposed(*sources, **options):
    with pytest.raises(UnclearSourceError) as refusal:
        read(*sources, **options)
    command = shlex.split(str(refusal.value).splitlines()[-1])
    assert command[:2] == ["scorer", "audit"]
    return " ".join(command[2 + len(sources) :])


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (TWO_MODELS, "--map p_home=final H --map p_draw=final D --map p_away=final A"),
        ("match_id,u,v,w\n1,.2,.3,.5\n2,.1,.28,.62\n", "--map p_home=w --map p_draw=v --map p_away=u"),
        ("match_id,pred_rf,pred_svm\n1,H,A\n", "--map label=pred_rf"),
        ("match_id,label,pred\n1,H,A\n", "--map label=pred --map outcome=label"),
        ("match_id,label,x\n1,H,H\n2,H,D\n", "--map outcome=x"),
        ("match_id,who,label\n1,Ida,H\n1,Joe,A\n", "--map model=who"),
        ("match_id,outcome,true_result\n1,H,D\n", "--map label=outcome --map outcome=true_result"),
        ("match_id,label,outcome\n1,2,2\n2,0,2\n3,1,0\n", "--class-order away,draw,home"),
        (
            "match_id,label,outcome,home_goals,away_goals\n1,0,0,1,1\n2,1,1,2,0\n",
            "--class-order draw,home,away",
        ),
        ("match_id,proba_0,proba_1,proba_2\n1,.2,.3,.5\n2,.1,.28,.62\n", "--class-order away,draw,home"),
        ("match_id,label,outcome,date\n1,H,H,03/01/2025\n2,H,H,03/08/2025\n", "--date-order mdy"),
        (
            "match_id,mine,outcome,date\n1,H,H,01/03/2025\n2,D,H,08/03/2025\n",
            "--date-order dmy --map label=mine",
        ),
    ],
)
def test_the_command_answers_every_doubt(save, text, flags):
    assert proposed(save(text)) == flags


def test_the_pasted_command_keeps_the_other_flags_and_works(save):
    path = save(TWO_MODELS, "Ida's picks.csv")
    refusal = CliRunner().invoke(scorer, ["audit", str(path), "--format", "json", "--encoding", "utf-8"])
    command = shlex.split(str(refusal.exception).splitlines()[-1])
    report = json.loads(CliRunner().invoke(scorer, command[1:]).stdout)

    assert report["overall"]["log_loss"] == pytest.approx(-log(0.6))
    assert any("'elo H'" in finding["text"] for finding in report["findings"])


def test_standard_input_is_kept_so_that_the_command_can_be_tried():
    refusal = CliRunner().invoke(scorer, ["audit", "-"], input=TWO_MODELS)

    assert str(refusal.exception).splitlines()[-1].startswith("scorer audit - --map")


@pytest.mark.parametrize(
    "text",
    [
        "match_id,pred_rf,pred_svm,kickoff\n1,H,A,never\n",
        "home,away,predicted_result,result\nAyr,Oban,Under,win\nWick,Elgin,Over,lose\n",
        "match_id,predicted,actual\n" + "".join(f"{n},{n % 2},{n // 2 % 2}\n" for n in range(40)),
    ],
    ids=["every row is bad", "another market", "two classes"],
)
def test_no_command_is_offered_that_would_not_read_the_file(save, text):
    with pytest.raises(ScorerError) as refusal:
        read(save(text))

    assert "scorer audit" not in str(refusal.value)


def test_ids_that_only_look_shared_give_way_to_teams(save):
    picks = save("game_id,home,away,label\n1,Ayr,Oban,H\n2,Wick,Elgin,H\n")
    results = save("game_id,home,away,outcome\n2,Ayr,Oban,H\n1,Wick,Elgin,A\n", "r.csv")

    assert proposed(picks, results=[results]).endswith("--map match_id=")


def test_bare_ids_are_proposed_only_when_nothing_else_joins(save):
    picks, results = save("id,label\n7,H\n"), save("id,outcome\n7,D\n", "r.csv")

    assert proposed(picks, results=[results]).endswith("--map match_id=id --results-map match_id=id")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ida:s3cret@db:5432/games", "postgresql://ida@db:5432/games"),
        ("postgresql://db/games?password=s3cret&sslmode=require", "postgresql://db/games?sslmode=require"),
        ("postgresql://db:5432/games?user=ida@x&password=s3@cret", "postgresql://db:5432/games?user=ida@x"),
    ],
)
def test_the_command_shows_no_password(url, shown):
    message = str(UnclearSourceError("Unclear.", SourceRequest((url,), table="picks")))

    assert shlex.split(message.splitlines()[-1]) == ["scorer", "audit", shown, "--table", "picks"]
    assert "PGPASSWORD" in message


def test_the_command_stays_on_one_line():
    request = SourceRequest(("postgresql://db/games",), query="SELECT *\nFROM picks WHERE model = 'elo'")

    assert str(UnclearSourceError("Unclear.", request)).splitlines()[-1] == (
        r"scorer audit postgresql://db/games --query $'SELECT *\x0aFROM picks WHERE model = \x27elo\x27'"
    )
