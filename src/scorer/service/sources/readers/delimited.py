"""CSV and TSV."""

import csv
import io
import re
from itertools import islice

import polars as pl

from scorer.errors import ScorerError
from scorer.service.sources import samples
from scorer.service.sources.columns import checked_plan, find_header
from scorer.service.sources.request import Source
from scorer.service.sources.table import HEADER_SEARCH_ROWS, UNREADABLE, SourceTable, picked

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 128 * 1024  # The csv module's limit for one cell.
_WELL_QUOTED = r'(?:"(?:[^"]|"")*+"|[^"{0}\n]*+)(?:[{0}\n]|\r\n|\Z)'


def read_delimited(name: str, stem: str, data: bytes, source: Source) -> SourceTable:
    """Read UTF-8 text. Cells stay text, so that ids keep their digits and a bad cell costs one row."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    separator, header, header_lines = _find_header(data, source)
    plan = checked_plan(name, header, _sample(data, separator, header, header_lines), source)
    if b'"' in data and f'{separator} "'.encode() in data[:_HEAD_BYTES]:
        data = re.sub(rb'(%b) +"' % re.escape(separator.encode()), rb'\1"', data)
    overflow = str(len(header))
    rows = pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        skip_lines=header_lines,
        schema={str(position): pl.String for position in range(len(header) + 1)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    )
    try:
        # Empty lines are dropped as they are read, since a small gzip can hold millions.
        wanted = [*map(str, plan.positions), overflow]
        is_filled = pl.any_horizontal(pl.col(wanted).is_not_null())
        numbered = rows.with_row_index("row").filter(is_filled)
        frame = numbered.select("row", *wanted).collect(engine="streaming")
        offsets = frame["row"].cast(pl.Int64) + header_lines + 1
        if b'"' in data and frame.height and data.count(b"\n") > offsets[-1]:  # Some cell may span lines.
            breaks = pl.sum_horizontal(pl.exclude("row").str.count_matches("\n", literal=True)).cast(pl.Int64)
            above = rows.with_row_index("row").select("row", breaks=breaks).filter(pl.col("breaks") > 0)
            spans = above.collect(engine="streaming")
            total = pl.concat([pl.Series([0]), spans["breaks"].cum_sum()])
            offsets += total.gather(spans["row"].search_sorted(frame["row"]))
        cells = picked(plan, frame, 0).with_columns(offset=offsets)
    except pl.exceptions.PolarsError:
        raise ScorerError(
            f"{name}, line {_first_badly_quoted_line(data, separator):,}: a quotation mark is out of place. "
            'Put the whole cell in quotes, and write a quotation mark inside it as "".'
        ) from None
    # Files that were joined end to end repeat their header.
    first = plan.positions[0]
    if (frame[str(first)] == header[first]).any():
        is_row = frame.select(
            pl.any_horizontal(pl.col(str(at)).ne_missing(header[at]) for at in plan.positions)
        ).to_series()
        frame, cells = frame.filter(is_row), cells.filter(is_row)
    # A stray separator shifts the cells after it, so such a row must not be scored.
    too_long = frame[overflow].str.contains(r"\S").fill_null(False)
    if not too_long.any():
        return SourceTable(name, stem, plan, cells)
    unreadable = cells.filter(too_long).select(
        "offset",
        reason=pl.lit("malformed"),
        detail=pl.lit(
            f"The row has more cells than the header. Put a cell that holds {separator!r} in quotes."
        ),
        text=pl.concat_str(*plan.picks, separator=separator, ignore_nulls=True),
    )
    return SourceTable(name, stem, plan, cells.filter(~too_long), unreadable.cast(UNREADABLE))


def _find_header(data: bytes, source: Source) -> tuple[str, list[str], int]:
    """Return the separator, the header, and the number of the header's last line."""
    head = data[: _HEAD_BYTES - 1]
    candidates = []
    for separator in [separator for separator in _SEPARATORS if separator.encode() in head] or ",":
        reader = csv.reader(_lines(head), delimiter=separator, skipinitialspace=True)
        for _, row in zip(range(HEADER_SEARCH_ROWS), reader, strict=False):
            candidates.append((separator, row, reader.line_num))
    return candidates[find_header([row for _, row, _ in candidates], source)]


def _sample(data: bytes, separator: str, header: list[str], header_lines: int) -> samples.Sample:
    """Take the whole lines at each end of the file."""
    head_end = len(data) if len(data) < _HEAD_BYTES else data.rfind(b"\n", 0, _HEAD_BYTES - 1) + 1
    tail_start = data.find(b"\n", max(head_end - 1, len(data) - _HEAD_BYTES)) + 1 or len(data)
    ends = (islice(_lines(data[:head_end]), header_lines, None), _lines(data[max(head_end, tail_start) :]))
    rows = (row for end in ends for row in csv.reader(end, delimiter=separator, skipinitialspace=True))
    return samples.of_lines(header, rows)


def _lines(data: bytes) -> io.StringIO:
    return io.StringIO(data.decode(errors="ignore").replace("\r", ""))


def _first_badly_quoted_line(data: bytes, separator: str) -> int:
    good = re.match(f"(?:{_WELL_QUOTED.format(re.escape(separator))})*+".encode(), data)
    return data.count(b"\n", 0, good.end() if good else 0) + 1
