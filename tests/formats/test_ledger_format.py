from pathlib import Path

import pytest

from tests.service.ledger.writing import write_ledger
from tests.service.sources.tables import execute
from tests.support.histories import book_of, forecast
from tests.support.postgres import fetch


@pytest.mark.parametrize("name", ["ledger-1.sql", "ledger-2.sql"])
def test_a_ledger_takes_newer_rows_and_keeps_its_own_against_older_ones(postgres, name):
    url = execute(postgres.new_database(), Path(__file__).with_name(name).read_text())

    write_ledger(
        url, book_of([forecast(match, "elo", (0.5, 0.3, 0.2), "home") for match in ("m1", "m2", "m3")])
    )

    held = fetch(url, "SELECT match_id, state FROM scorer_ledger ORDER BY 1")
    assert dict(map(tuple, held)) == {"m1": "scored", "m2": "void", "m3": "scored"}


def test_a_decomposed_id_of_version_1_leaves_no_row_behind(postgres):
    url = execute(postgres.new_database(), Path(__file__).with_name("ledger-1.sql").read_text())
    fetch(url, "UPDATE scorer_ledger SET match_id = $1 WHERE match_id = 'm1'", "Atle\u0301tico")

    write_ledger(url, book_of([forecast("Atl\xe9tico", "elo", (0.5, 0.3, 0.2), "home")]))

    held = fetch(url, "SELECT match_id, state FROM scorer_ledger")
    assert dict(map(tuple, held)) == {"Atl\xe9tico": "scored", "m2": "void"}
