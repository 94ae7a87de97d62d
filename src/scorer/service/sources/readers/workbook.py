"""Spreadsheets. Every sheet that has the right columns is read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import fastexcel
import polars as pl

from scorer.errors import ScorerError
from scorer.service.sources import samples
from scorer.service.sources.columns import checked_plan, find_header
from scorer.service.sources.doubts import DoubtError
from scorer.service.sources.notes import Note
from scorer.service.sources.request import Source
from scorer.service.sources.table import HEADER_SEARCH_ROWS, SourceTable, picked

# A sheet is held as one rectangle, however few of its cells are filled.
_MOST_EMPTY_CELLS = 2_000_000
_FILLED_CELL = rb'<(?:\w+:)?c\s(?:[^>]*\s)?r="([A-Z]{1,3})([0-9]{1,7})"(?:[^>]*[^/])?>'


def read_workbook(name: str, stem: str, data: bytes, source: Source) -> list[SourceTable]:
    found, refusals = [], []
    for sheet, frame in _sheets(name, data):
        rows = frame.head(HEADER_SEARCH_ROWS).fill_null("").rows()
        index = find_header(rows, source)
        header, body = rows[index], frame.slice(index + 1)
        try:
            plan = checked_plan(f"{name}, sheet {sheet!r},", header, samples.of_frame(header, body), source)
        except ScorerError as refusal:
            refusals.append((frame.height, refusal))
            continue
        found.append((sheet, plan, picked(plan, body, index + 2)))
    doubts = [refusal for _, refusal in refusals if isinstance(refusal, DoubtError)]
    if not found:
        largest = max(refusals, key=lambda refusal: refusal[0], default=(0, ScorerError(f"{name} is empty.")))
        raise doubts[0] if doubts else largest[1]
    # A sheet that may hold a forecast is not passed over in silence.
    skipped = [
        Note("warning", f"A sheet was left out. {doubt}", "Name its columns with --map.") for doubt in doubts
    ]
    sheet, plan, cells = found[0]
    found[0] = sheet, replace(plan, notes=[*plan.notes, *skipped]), cells
    if len(found) == 1:
        return [SourceTable(name, stem, *found[0][1:])]
    return [SourceTable(f"{name}:{sheet}", f"{stem}:{sheet}", plan, cells) for sheet, plan, cells in found]


def check_extent(name: str, sheet_xml: bytes) -> None:
    """Refuse a sheet of an .xlsx file that a stray cell makes too large to hold."""
    count, last_row, last_column = 0, (0, b""), (0, b"", b"")
    for cell in re.finditer(_FILLED_CELL, sheet_xml):
        letters, digits = cell.groups()
        count += 1
        last_row = max(last_row, (int(digits), letters))
        last_column = max(last_column, (len(letters), letters, digits))
    width = reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, last_column[1], 0)
    if last_row[0] * width > _MOST_EMPTY_CELLS + 10 * count:
        lowest, rightmost = f"{last_row[1].decode()}{last_row[0]}", b"".join(last_column[1:]).decode()
        raise ScorerError(
            f"{name} has a sheet that reaches {' and '.join(dict.fromkeys((lowest, rightmost)))} with only "
            f"{count:,} cells filled. Delete any stray cell far from the table, or save the table as CSV."
        )


def _sheets(name: str, data: bytes) -> Iterator[tuple[str, pl.DataFrame]]:
    try:
        workbook = fastexcel.read_excel(data)
        for sheet_name in workbook.sheet_names:
            sheet = workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.height and sheet.width:
                frame = sheet.to_polars().select(pl.all().str.normalize("NFC").str.replace_all("\xa0", " "))
                yield (
                    sheet_name,
                    frame.rename({column: str(index) for index, column in enumerate(frame.columns)}),
                )
    except fastexcel.FastExcelError as error:
        raise ScorerError(f"{name} can't be read as a spreadsheet: {str(error).splitlines()[0]}") from None
