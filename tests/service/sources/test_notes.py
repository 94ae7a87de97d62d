"""A source that was probably misread says so, with the option to try."""

from datetime import date

import pytest

from tests.service.sources.reading import only_note, read

DATED = "date,home,away,label\n2024-08-01,Ayr,Clyde,H\n"


def test_files_of_one_name_in_two_folders_do_not_pass_for_one_model_unnoticed(save, tmp_path):
    (tmp_path / "new").mkdir()
    old = save("match_id,label\n1,H\n")

    assert (
        only_note(read(old, save("match_id,label\n1,A\n", "new/elo.csv")), "in 1 row").severity == "critical"
    )
    assert "critical" not in [
        note.severity for note in read(old, save("match_id,label\n2,A\n", "new/elo.csv")).notes
    ]


@pytest.mark.parametrize("column", ["label", "outcome"])
def test_a_classifiers_numbers_are_pointed_out(save, column):
    other = "outcome" if column == "label" else "label"
    history = read(save(f"match_id,{column},{other}\n1,0,H\n2,1,H\n3,2,H\n"))

    assert only_note(history, f"'{column}' of").severity == "critical"


def test_a_betting_slips_numbers_and_one_stray_zero_are_no_classifiers(save):
    history = read(save("match_id,label,outcome,date\n" + "".join(f"{n},{n},1,2024-08-01\n" for n in "1X20")))

    assert (history.rejects.height, history.notes) == (1, [])


def test_unread_columns_that_look_like_fields_are_named_unless_they_were_waved_off(save):
    path = save("id,fixture_id,label,prob_home,prob_draw,prob_away,outcome\n1,7,H,.5,.3,.2,H\n")
    note = only_note(read(path), "were not read")

    assert note.severity == "warning"
    assert note.advice == (
        "If they are, add --map match_id=fixture_id "
        "--map p_home=prob_home --map p_draw=prob_draw --map p_away=prob_away."
    )
    assert all(
        "were not read" not in note.text
        for note in read(path, field_map={"match_id": "", "p_home": ""}).notes
    )


def test_goals_under_other_names_are_suggested(save):
    history = read(save("match_id,label,home_score,away_score\n1,H,1,0\n"))

    assert "--map home_goals=home_score --map away_goals=away_score" in only_note(history, "No source").advice


def test_ids_on_the_results_side_only(save):
    picks, results = save(DATED), save("match_id,date,home,away,outcome\n7,2024-08-01,Ayr,Clyde,H\n", "r.csv")

    assert "--map match_id= to key both" in only_note(read(picks, results=[results]), "can't join").advice
    assert read(picks, results=[results], field_map={"match_id": ""}).notes == []


def test_a_mistyped_nested_path(save):
    path = save('{"match_id": 1, "label": "H", "after": {"res": "H"}}\n')

    assert only_note(read(path, field_map={"outcome": "after.rez"}), "has a value at after.rez")


def test_days_since_1970_are_pointed_out(save):
    assert only_note(read(save('{"match_id": 1, "label": "H", "kickoff": 20315}')), "1 January 1970")


def test_an_empty_period_says_when_the_matches_were(save):
    history = read(save(DATED + "2024-09-03,Clyde,Ayr,A\n"), since=date(2025, 1, 1))

    assert only_note(history, "from 2024-08-01 to 2024-09-03")


def test_ids_that_a_spreadsheet_rounded(save):
    history = read(save("match_id,model,label\n1.23457E+11,a,H\n1.23457E+11,a,A\n"))

    assert only_note(history, "such as 1.23457E+11").severity == "critical"
