"""How much room a table needs in a browser. None is ever clipped: one that can't fit a phone is stacked."""

from scorer.service.reports.document import Cell, Table, as_cell

_PHONE, _HALF_A_SCREEN = 42, 58  # In characters.
_LONGEST_WORD = 20  # A longer one may break anywhere.
_SENTENCE = 28
_GAP, _DRAWING = 2, 8


def table_style(table: Table) -> str:
    needed = sum(_width(table, index) + _GAP for index in range(len(table.columns)))
    drawn = sum(_DRAWING for cell in map(as_cell, table.rows[0]) if cell.mark or cell.bar is not None)
    return _classes(wide=table.wide or needed + drawn > _HALF_A_SCREEN, stacked=needed > _PHONE)


def cell_style(cell: Cell, numeric: bool) -> str:
    if numeric:
        return cell.tone
    sentence, breaks = len(cell.text) > _SENTENCE, _longest_word(cell.text) > _LONGEST_WORD
    return f"{cell.tone} {_classes(words=True, sentence=sentence, breaks=breaks)}".strip()


def _classes(**applies: bool) -> str:
    return " ".join(name for name, wanted in applies.items() if wanted)


def _width(table: Table, index: int) -> int:
    column = table.columns[index]
    longest = max(len(cell.text + cell.aside) for cell in (as_cell(row[index]) for row in table.rows))
    return max(_longest_word(column.title), longest if column.numeric else min(longest, _SENTENCE))


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)
