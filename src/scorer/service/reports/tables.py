"""How much room a table needs in a browser. None is ever clipped: one that can't fit a phone is stacked."""

from scorer.service.reports.document import Cell, Table, as_cell

_PHONE, _HALF_A_SCREEN = 42, 60  # In characters.
_LONGEST_WORD = 20  # A longer one may break anywhere.
_SENTENCE = 28
_GAP = 2


def table_style(table: Table) -> str:
    needed = sum(_width(table, index) + _GAP for index in range(len(table.columns)))
    return "wide stacked" if needed > _HALF_A_SCREEN else "stacked" if needed > _PHONE else ""


def cell_style(cell: Cell, numeric: bool) -> str:
    styles = {
        cell.tone: True,
        "words": not numeric,
        "sentence": not numeric and len(cell.text) > _SENTENCE,
        "breaks": not numeric and _longest_word(cell.text) > _LONGEST_WORD,
    }
    return " ".join(style for style, applies in styles.items() if style and applies)


def _width(table: Table, index: int) -> int:
    column = table.columns[index]
    longest = max(len(cell.text + cell.aside) for cell in (as_cell(row[index]) for row in table.rows))
    return max(_longest_word(column.title), longest if column.numeric else min(longest, _SENTENCE))


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)
