"""A report for the terminal."""

import io
import re
from collections.abc import Iterator, Sequence

from rich import box, table
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from scorer.service.findings import Finding
from scorer.service.reports.document import Block, Cell, Document, Facts, Table, Tiles, as_cell
from scorer.service.wording import ALL_CLEAR, printable

_MOST_ROWS = 40
_WIDEST = 110
_STYLES = {
    "": "",
    "good": "green",
    "warning": "yellow",
    "critical": "bold red",
    "quiet": "dim",
    "info": "cyan",
}


def print_findings(findings: Sequence[Finding], stderr: bool = False) -> None:
    console = Console(stderr=stderr)
    console.print(_findings(findings), width=min(console.width, _WIDEST))


def render_text(document: Document, to_stdout: bool) -> str:
    """Colour and the terminal's width are used only when the text goes to a terminal."""
    screen = Console()
    live = to_stdout and screen.is_terminal
    page = io.StringIO()
    console = Console(file=page, force_terminal=live, width=min(screen.width, _WIDEST) if live else 100)
    console.print(_text(document.title, "bold"), _text(document.subtitle, "dim"), "", sep="\n")
    if document.findings is not None:
        console.print(_heading("Findings"), _findings(document.findings), "")
    for section in document.filled:
        console.print(_heading(section.title))
        for block in section.blocks:
            console.print(Group(*_block(block, console.width)))
    return re.sub(r" +$", "", page.getvalue(), flags=re.MULTILINE).rstrip() + "\n"


def _text(text: str, style: str = "") -> Text:
    # Rich reads markup and emoji codes in a plain string, but not in a Text.
    return Text(printable(text), style=style)


def _heading(title: str) -> RenderableType:
    return Padding(Rule(_text(title, "bold"), align="left", style="dim"), (0, 0, 1, 0))


def _grid() -> table.Table:
    return table.Table.grid(table.Column(no_wrap=True), table.Column(overflow="fold"), padding=(0, 2))


def _findings(findings: Sequence[Finding]) -> RenderableType:
    grid = _grid()
    if all(each["severity"] == "info" for each in findings):
        grid.add_row(_text("OK", "green"), _text(ALL_CLEAR))
    for each in findings:
        if grid.row_count:
            grid.add_row()
        grid.add_row(_text(each["severity"].upper(), _STYLES[each["severity"]]), _text(each["text"]))
        grid.add_row("", _text(f"What to do: {each['advice']}", "dim"))
    return grid


def _block(block: Block, width: int) -> Iterator[RenderableType]:
    grid = _grid()
    match block:
        case str():
            yield _text(block)
        case Facts():
            for name, value in block.facts.items():
                grid.add_row(_text(name, "dim"), _text(value))
            yield grid
        case Tiles():
            for name, value, note, tone in block.tiles:
                grid.add_row(_text(name, "dim"), _text(value, _STYLES[tone]) + _text(f"  {note}", "dim"))
            yield grid
        case Table() if block.rows:
            yield from _table(block, width)
        case _:
            return  # A chart's figures stand in a table beside it.
    yield ""


def _table(block: Table, width: int) -> Iterator[RenderableType]:
    left_out = max(0, len(block.rows) - _MOST_ROWS)
    half = _MOST_ROWS // 2
    rows = [[*map(_cell, row)] for row in (*block.rows[:half], *block.rows[half + left_out :])]
    drawn = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    shown = _columns_that_fit(block, rows, width)
    for index, widest in shown.items():
        title, numeric = block.columns[index][:2]
        # Names and sentences give way first: a number folded over two lines can't be read.
        drawn.add_column(
            _text(title),
            justify="right" if numeric else "left",
            overflow="fold",
            width=widest if numeric else None,
        )
    for number, row in enumerate(rows):
        if left_out and number == half:
            drawn.add_row("...")
        drawn.add_row(*(row[index] for index in shown))
    yield _text(block.title, "bold")
    yield drawn
    if left_out:
        yield _text(
            f"{left_out:,} rows in the middle are left out. --format html or json has them all.", "dim"
        )
    if block.note:
        yield _text(block.note, "dim")


def _cell(value: Cell | str) -> Text:
    cell = as_cell(value)
    return _text(cell.text, _STYLES[cell.tone]) + _text(cell.aside, "dim")


def _columns_that_fit(block: Table, rows: list[list[Text]], width: int) -> dict[int, int]:
    """Give the width of each column. To make them fit, wrap the titles, then drop minor columns."""
    for wrapped in (0, -1):
        widths = {
            index: max(
                *map(len, column.title.split(maxsplit=wrapped)), *(row[index].cell_len for row in rows)
            )
            for index, column in enumerate(block.columns)
        }
        if sum(widths.values()) + 2 * len(widths) <= width:
            break
    for index in reversed(range(len(widths))):
        if block.columns[index].minor and sum(widths.values()) + 2 * len(widths) > width:
            del widths[index]
    return widths
