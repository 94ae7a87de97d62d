import pytest

from scorer.service.reports.names import short_names


@pytest.mark.parametrize(
    "names",
    [
        {"data/E0.csv": "E0.csv", "data/D1.csv": "D1.csv"},
        {"/a/2023/E0.csv": "2023/E0.csv", "/a/2024/E0.csv": "2024/E0.csv", "/a/2024/D1.csv": "D1.csv"},
        {"old/2023/E0.csv": "old/2023/E0.csv", "new/2023/E0.csv": "new/2023/E0.csv"},
        {"E0.csv": "E0.csv", "2023/E0.csv": "2023/E0.csv"},
        {"a/b/E0.csv": "a/b/E0.csv", "b/E0.csv": "b/E0.csv"},
    ],
)
def test_a_source_keeps_as_many_folders_as_tell_it_apart(names):
    assert short_names(names) == names
    assert list(short_names(names)) == list(names)
