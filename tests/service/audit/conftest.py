import pytest

from tests.support.histories import write_csv


@pytest.fixture
def saved(tmp_path):
    return lambda rows, name="history.csv": write_csv(tmp_path / name, rows)
