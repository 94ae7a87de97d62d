"""A source that was probably misread says so, with the option to try."""

from datetime import date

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


def test_a_betting_slips_numbers_and_one_stray_zero_are_no_classifiers(save):
    history = read(save("match_id,label,outcome,date\n" + "".join(f"{n},{n},1,2024-08-01\n" for n in "1X20")))

    assert (history.rejects.height, history.notes) == (1, [])


def test_ids_on_the_results_side_only(save):
    picks, results = save(DATED), save("match_id,outcome\n7,H\n", "r.csv")

    assert "--map match_id=COLUMN" in only_note(read(picks, results=[results]), "can't join").advice


def test_a_mistyped_nested_path(save):
    path = save('{"match_id": 1, "label": "H", "after": {"res": "H"}}\n')

    assert only_note(read(path, field_map={"outcome": "after.rez"}), "has a value at after.rez")


def test_a_year_in_place_of_a_kickoff_is_pointed_out(save):
    assert only_note(read(save('{"match_id": 1, "label": "H", "kickoff": 2025}')), "1 January 1970")


def test_an_empty_period_says_when_the_matches_were(save):
    history = read(save(DATED + "2024-09-03,Clyde,Ayr,A\n"), since=date(2025, 1, 1))

    assert only_note(history, "from 2024-08-01 to 2024-09-03")


def test_ids_that_a_spreadsheet_rounded(save):
    history = read(save("match_id,model,label\n1.23457E+11,a,H\n1.23457E+11,a,A\n"))

    assert only_note(history, "such as 1.23457E+11").severity == "critical"
