"""Spreadsheets. Every sheet that has the right columns is read."""

from collections.abc import Iterator

import fastexcel
import polars as pl

from scorer.errors import ScorerError
from scorer.service.sources.columns import checked_plan, find_header
from scorer.service.sources.request import Source
from scorer.service.sources.table import HEADER_SEARCH_ROWS, SourceTable, picked


def read_workbook(name: str, stem: str, data: bytes, source: Source) -> list[SourceTable]:
    found, refusals = [], []
    for sheet, frame in _sheets(name, data):
        rows = frame.head(HEADER_SEARCH_ROWS).fill_null("").rows()
        index = find_header(rows, source)
        try:
            plan = checked_plan(f"{name}, sheet {sheet!r},", rows[index], source)
        except ScorerError as refusal:
            refusals.append((frame.height, refusal))
            continue
        found.append((sheet, plan, picked(plan, frame.slice(index + 1), index + 2)))
    if not found:
        raise (
            max(refusals, key=lambda refusal: refusal[0])[1] if refusals else ScorerError(f"{name} is empty.")
        )
    if len(found) == 1:
        return [SourceTable(name, stem, *found[0][1:])]
    return [SourceTable(f"{name}:{sheet}", f"{stem}:{sheet}", plan, cells) for sheet, plan, cells in found]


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
