import pytest

from scorer.service.findings import finding
from scorer.service.reports.document import Document, Facts, Section, Table, columns
from scorer.service.reports.text import render_text


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("\x1b[2Jx", r"\x1b[2Jx"),
        ("a\rb\nc", r"a\rb\nc"),
        ("a\u202eb\x9b", r"a\u202eb\x9b"),
        ("[red]x[/] :smile:", "[red]x[/] :smile:"),
    ],
)
def test_a_name_cannot_command_the_terminal(name, shown):
    section = Section(
        "id", "Title", [Facts({"Fact": name}), Table("Table", columns("Model"), [[name]]), name]
    )

    text = render_text(
        Document(name, "", [finding("warning", "code", name, "Advice.")], [section]), to_stdout=False
    )

    assert text.count(shown) == 5


def test_a_long_table_keeps_both_ends_and_says_what_it_left_out():
    table = Table("Table", columns("Model"), [[f"m{number}."] for number in range(300)])

    text = render_text(Document("", "", [], [Section("id", "Title", [table])]), to_stdout=False)

    assert [name in text for name in ("m0.", "m150.", "m299.", "260 rows in the middle")] == [
        True,
        False,
        True,
        True,
    ]
