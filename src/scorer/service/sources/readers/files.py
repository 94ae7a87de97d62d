"""Opening a file or standard input, and telling its format from its content."""

import codecs
import io
import re
import sys
from pathlib import Path, PurePath
lazy import lzma
lazy import zipfile
lazy import zlib

import polars as pl
lazy import cramjam

from scorer.errors import ScorerError
from scorer.service.postgres import without_password
from scorer.service.sources import samples
from scorer.service.sources.columns import checked_plan
from scorer.service.sources.readers.delimited import read_delimited
from scorer.service.sources.readers.json_records import read_json
from scorer.service.sources.readers.text import as_utf8, without_empty_end
from scorer.service.sources.request import Frame, Source
from scorer.service.sources.table import SourceTable, picked
lazy from scorer.service.sources.readers.workbook import check_extent, read_workbook

MAX_EXPANDED_BYTES = 2 * 1024**3
_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*(\{|\[\s*[{\]])")


type Pipes = dict[str, bytes]  # What can be read only once, kept so that a proposed command can be tried.


def read_file(source: Source, pipes: Pipes) -> list[SourceTable]:
    if isinstance(source.location, Frame):
        return [_read_frame(source.location.name, source.location.name, source.location.frame.lazy(), source)]
    # A name that is not UTF-8 could be neither shown nor used for a model.
    name = "stdin" if source.location == "-" else source.location.encode(errors="replace").decode()
    if re.match(r"[\w+]+://", name):
        raise ScorerError(f"{name.partition('//')[0]}// is no source. Give a file or a postgresql:// URL.")
    try:
        data = _content(source.location, pipes)
    except OSError as error:
        raise ScorerError(f"{without_password(name)} can't be read: {error.strerror}.") from None
    return _read(name, data, source)


def _content(location: str, pipes: Pipes) -> bytes:
    if location != "-" and Path(location).is_file():
        return Path(location).read_bytes()
    if location not in pipes:
        pipes[location] = sys.stdin.buffer.read() if location == "-" else Path(location).read_bytes()
    return pipes[location]


def _read(name: str, data: bytes, source: Source) -> list[SourceTable]:
    data = _decompressed(name, data)
    if not data.startswith(_ZIP):
        return _read_format(name, data, source)
    members = _unzipped(name, data)
    return [table for member, content in members.items() for table in _read_format(member, content, source)]


def _read_format(name: str, data: bytes, source: Source) -> list[SourceTable]:
    path = PurePath(re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name, flags=re.IGNORECASE))
    if data.startswith((_ZIP, _OLD_EXCEL)):
        return read_workbook(name, path.stem, data, source)
    if data.startswith(_PARQUET):
        return [_read_parquet(name, path.stem, data, source)]
    named_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # JSON is UTF-8, so a bad byte costs one record, as it does in a topic.
    if source.encoding or is_utf16 or not (named_json or _JSON.match(data)):
        data = as_utf8(name, data, source.encoding)
    data = without_empty_end(name, data.removeprefix(codecs.BOM_UTF8))
    if not data or data.isspace():
        raise ScorerError(f"{name} is empty.")
    if re.match(rb"\s*<(!doctype|html|\?xml)", data, flags=re.IGNORECASE):
        raise ScorerError(
            f"{name} is an HTML or XML page, not a table. A failed download leaves such a file."
        )
    if b"\0" in data[:16]:
        raise ScorerError(
            f"{name} is not CSV, JSON, Parquet or a spreadsheet. If it is text, give its --encoding."
        )
    read = read_json if named_json or _JSON.match(data) else read_delimited
    return [read(name, path.stem, data, source)]


def _read_parquet(name: str, stem: str, data: bytes, source: Source) -> SourceTable:
    try:
        return _read_frame(name, stem, pl.scan_parquet(data), source)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ScorerError(f"{name} can't be read as Parquet: {str(error).splitlines()[0]}") from None


def _read_frame(name: str, stem: str, rows: pl.LazyFrame, source: Source) -> SourceTable:
    header = rows.collect_schema().names()
    height = rows.select(pl.len()).collect().item()
    ends = pl.concat(
        [rows.head(samples.END_ROWS), rows.slice(max(samples.END_ROWS, height - samples.END_ROWS))]
    )
    plan = checked_plan(name, header, samples.of_frame(header, ends.collect()), source)
    frame = rows.select(pl.nth(position).alias(str(position)) for position in plan.positions).collect()
    return SourceTable(name, stem, plan, picked(plan, frame, 1))


def _decompressed(name: str, data: bytes) -> bytes:
    codec = next((codec for magic, codec in _CODECS.items() if data.startswith(magic)), None)
    if codec is None:
        return data

    try:
        return bytes(getattr(cramjam, codec).decompress(data, max_output_size=MAX_EXPANDED_BYTES))
    except cramjam.OutputLimitExceededError:
        raise _too_large(name) from None
    except cramjam.DecompressionError as error:
        raise ScorerError(f"{name} is damaged or cut short ({codec}: {error}).") from None


def _unzipped(name: str, data: bytes) -> dict[str, bytes]:
    """Return the files of an archive. A spreadsheet, which is an archive too, stays whole."""

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > MAX_EXPANDED_BYTES:
            raise _too_large(name)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            for member in filter(re.compile(r"(?i)worksheets/[^/]*\.xml$").search, archive.namelist()):
                check_extent(name, archive.read(member))
            return {name: data}
        wanted = [member for member in archive.namelist() if not re.search(r"/$|(^|/)\.", member)]
        if not wanted:
            raise ScorerError(f"{name} is empty.")
        return {f"{name}/{member}": archive.read(member) for member in wanted}
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        RuntimeError,
        ValueError,
        EOFError,
        OSError,
    ) as error:
        raise ScorerError(f"{name} can't be unpacked: {error}.") from None


def _too_large(name: str) -> ScorerError:
    return ScorerError(f"{name} expands to over {MAX_EXPANDED_BYTES:,} bytes. Unpack it first, or split it.")
