"""Every format, and every way of saving one, gives the clean file's events."""

import bz2
import gzip
import io
import json
import lzma
import sys
import unicodedata
import zipfile
from datetime import date, datetime
from math import log
from uuid import UUID

import cramjam
import polars as pl
import pytest
import xlsxwriter

from scorer.errors import ScorerError
from scorer.service.sources import SourceRequest, read_history
from scorer.service.sources.readers import files, json_records
from tests.service.sources.reading import NOW_MS, content, read, scored, states

CLEAN = """\
match_id,model,p_home,p_draw,p_away,outcome,kickoff,home_team,odds_home,odds_draw,odds_away
007,élo,0.5,0.3,0.2,home,2024-08-15,Málaga,2.5,3.4,3.1
m2,élo,0.25,0.35,0.4,draw,2024-09-02,Köln,2.5,3.4,3.1
m3,élo,0.2,0.3,0.5,,2024-09-03,Ayr,2.5,3.4,3.1
"""
FRAME = pl.read_csv(CLEAN.encode(), try_parse_dates=True)
RECORDS = json.loads(FRAME.write_json())


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(**members):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in members.items():
                archive.writestr(name, text)

    return written(write)


def workbook(**sheets):
    def write(buffer):
        with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)

    return written(write)


def dated(*spellings):
    text = CLEAN
    for standard, spelling in zip(("2024-08-15", "2024-09-02", "2024-09-03"), spellings, strict=True):
        text = text.replace(standard, spelling)
    return text


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "percentages": CLEAN.replace("0.5,0.3,0.2", "50%,30 %,20.0%"),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "header in words": CLEAN.replace("match_id,model,p_home", "Match ID,MODEL , P-Home"),
    "empty rows": CLEAN.replace("\nm2", "\n\n  \n,,,,,,,,,,\nm2") + "\n\n",
    "title": "Forecasts, week 3\n\nStatus,final\n" + CLEAN,
    "header again": CLEAN.replace("m3,", CLEAN.splitlines()[0] + "\nm3,"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces and quotes": CLEAN.replace(",", ", ").replace("Ayr", '"Ayr"'),
    "trailing separators": CLEAN.replace("3.1\n", "3.1,,\n"),
    "NA": CLEAN.replace("0.5,,", "0.5,NA,"),
    "day first": dated("15/08/2024", "2/9/24", "03.09.2024"),
    "month first": dated("8/15/2024", "9/2/2024", "09-03-2024"),
    "month names": dated("15 Aug 2024", '"September 2, 2024"', "2024/9/3"),
    "weekdays": dated("Thu 15 Aug 2024", '"Monday, September 2, 2024"', "Tue 3/Sep/24"),
    "midnights": dated("2024-08-15 00:00:00", "2024-09-02T00:00", "2024-09-03 00:00:00.000"),
    "day numbers": dated("45519", "45537", "45538.0"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "totals": CLEAN + "Total,,0.95,0.95,1.1,,,,,,\n\n",
    "gzip": gzip.compress(CLEAN.encode()[:50]) + gzip.compress(CLEAN.encode()[50:]),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": bytes(cramjam.zstd.compress(CLEAN.encode())),
    "zip": zipped(**{"elo.csv": CLEAN, "__MACOSX/._elo.csv": "\0"}),
    "json lines": FRAME.write_ndjson(),
    "json array": FRAME.write_json(),
    "indented json": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped json": json.dumps({"count": 3, "predictions": RECORDS}, indent=2),
    "json by column": json.dumps(
        {name: {row: record[name] for row, record in enumerate(RECORDS)} for name in FRAME.columns}
    ),
    "days as datetimes": written(FRAME.cast({pl.Date: pl.Datetime}).write_parquet),
    "parquet": written(FRAME.write_parquet),
    "categorical parquet": written(
        FRAME.cast({pl.String: pl.Categorical, pl.Float64: pl.Float32}).write_parquet
    ),
    "xlsx": workbook(notes=[["Read me"]], data=[["Forecasts"], [], FRAME.columns, *FRAME.rows()]),
}


def test_the_clean_file(save):
    history = read(save(CLEAN))

    assert states(history) == {"scored": 2, "pending": 1, "untimed": 2}
    assert scored(history)["models"]["élo"]["log_loss"] == pytest.approx(-(log(0.5) + log(0.35)) / 2)
    assert history.predictions["match_id"][0] == "007"


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_same_events(save, way):
    history = read(save(SAVED[way], "saved"))

    assert history.rejects.rows() == []
    assert content(history) == content(read(save(CLEAN)))


def test_standard_input(save, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))

    assert content(read("-")) == content(read(save(CLEAN)))


@pytest.mark.parametrize(
    ("name", "encoding", "option"), [("Зенит", "cp1251", None), ("浦和", "cp932", "cp932")]
)
def test_other_encodings(save, name, encoding, option):
    path = save(f"match_id,model,label\n1,{name},home\n".encode(encoding))

    assert read(path, encoding=option).predictions["model"].to_list() == [name]


def test_an_ambiguous_date_needs_its_order(save):
    path = save(dated("2024-08-15", "02/09/2024 3:30 PM", "03/09/2024 12:05 am"))

    with pytest.raises(ScorerError, match=r"line 3: the date '02/09/2024 3:30 PM'.*--date-order dmy"):
        read(path)
    for order, times in {
        "dmy": ["09-02 15:30", "09-03 00:05"],
        "mdy": ["02-09 15:30", "03-09 00:05"],
    }.items():
        kickoffs = pl.from_epoch(read(path, date_order=order).predictions["kickoff"], "ms")
        assert kickoffs.dt.to_string("%m-%d %H:%M").to_list()[1:] == times


def test_every_sheet_with_forecasts_is_read_and_a_time_of_day_is_kept(save):
    header = ["match_id", "label", "kickoff"]
    path = save(
        workbook(a=[header, [17, "H", datetime(2024, 8, 1, 15)]], b=[header, [18, 2, date(2024, 8, 1)]])
    )

    assert read(path).predictions.select("match_id", "model", "label", "kickoff_is_day").rows() == [
        ("17", "elo:a", 1, False),
        ("18", "elo:b", 4, True),
    ]


@pytest.mark.parametrize("form", ["json", "parquet", "cell"])
def test_nested_paths(save, form):
    rows = pl.DataFrame([{"after": {"match id": 2**62 + 1, "p": [0.5, 0.3, 0.2]}}])
    saved = {
        "json": rows.write_ndjson(),
        "parquet": written(rows.write_parquet),
        "cell": rows.select(pl.col("after").struct.json_encode()).write_csv(),
    }
    paths = {
        "match_id": "after.match id",
        "p_home": "after.p.0",
        "p_draw": "after.p.1",
        "p_away": "after.p.2",
    }
    history = read(save(saved[form]), field_map=paths)

    assert history.predictions.select("match_id", "p_draw").rows() == [(str(2**62 + 1), 0.3)]
    assert list(history.columns.values()) == [paths]


def test_rejects_name_their_lines(save):
    text = 'Title\nmatch_id,label,remark\n1,H,"two\nlines"\n\n2,over,\n3,Brighton, Hove,H\n4,A,\n'
    history = read(save(text))

    assert history.rejects.select("line", "reason").rows() == [(6, "bad_label"), (7, "malformed")]
    assert history.predictions["offset"].to_list() == [3, 8]


def test_a_bad_json_line_costs_only_itself(save):
    good = b'{"match_id": 123456789012345678901234567890, "model": "m", "label": "1X"}\n'
    history = read(save(b'{"cut\n\n' + good + b'{"model": "\xe9"}\n[]\n', "events.jsonl"))

    assert history.rejects["line"].to_list() == [1, 4, 5]
    assert history.predictions["match_id"].to_list() == ["123456789012345678901234567890"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><p>Not found", "HTML"),
        ("\0\1\2\3", "is not CSV"),
        (SAVED["gzip"][:40], "damaged or cut short"),
        (SAVED["parquet"][:-20], "as Parquet"),
        (SAVED["xlsx"][:-20], "can't be unpacked"),
        (SAVED["json array"][:-1], "not valid JSON"),
        (CLEAN.replace("Köln", '"Köln'), "line 3: a quotation mark"),
        ("fixture,total\n1,Over\n", "Its columns are 'fixture', 'total'.*--map label=COLUMN"),
        ("match_id,prob_home,prob_draw,prob_away\n1,.6,.4,.3\n", "probabilities that don't sum to 1"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_file_and_the_cause(save, saved, cause):
    with pytest.raises(ScorerError, match=f"elo.csv.*{cause}"):
        read(save(saved))


@pytest.mark.parametrize("way", ["gzip", "bzip2", "xz", "zstd", "zip", "xlsx"])
def test_a_file_that_expands_past_the_limit_is_refused(save, monkeypatch, way):
    monkeypatch.setattr(files, "MAX_EXPANDED_BYTES", 100)

    with pytest.raises(ScorerError, match="expands to over 100 bytes"):
        read(save(SAVED[way]))


def test_a_mapped_column_that_no_source_has_is_refused(save):
    with pytest.raises(ScorerError, match=r"--map model=tipster: .*Its columns are 'match_id', 'model'"):
        read(save(CLEAN), field_map={"model": "tipster"})


def test_json_gives_the_same_events_wherever_its_chunks_end(save, monkeypatch):
    records = [
        {"match_id": 1, "label": 1, "date": "2024-08-01"},
        {"match_id": 2, "label": "X", "kickoff": 1_700_000_000, "confidence": None},
        {"match_id": 3, "label": 2, "kickoff": "2024-08-03", "outcome": 2},
    ]
    path = save("\n\n".join(map(json.dumps, records)) + "\n{")
    whole = read(path)
    monkeypatch.setattr(json_records, "_CHUNK_RECORDS", 1)
    history = read(path)

    assert content(history) == content(whole)
    assert history.predictions.select("label", "offset").rows() == [(1, 1), (2, 3), (4, 5)]
    assert history.rejects["line"].to_list() == [6]


@pytest.mark.parametrize("second", ["2024-08-02 00:00:00Z", "2024-08-02 15:00:00"])
def test_midnight_is_a_time_of_day_beside_an_offset_or_other_times(save, second):
    path = save("match_id,label,kickoff\n" + "1,H,2024-08-01 00:00:00\n" * 200 + f"2,H,{second}\n")

    assert not read(path).predictions["kickoff_is_day"].any()


def test_a_uuid_in_parquet_is_spelled_as_postgres_spells_it(save):
    match_id = UUID("c0ffee00-1234-4abc-8def-0123456789ab")
    path = save(written(pl.DataFrame({"match_id": [match_id.bytes], "label": ["H"]}).write_parquet))

    assert read(path).predictions["match_id"].to_list() == [str(match_id)]


def test_nested_json_is_refused_with_its_paths_and_the_map_to_try(save):
    path = save('{"row": {"id": 1, "mine": "H"}}\n' * 2)

    with pytest.raises(ScorerError, match=r"(?s)'row.id', 'row.mine'.*--map label=row.mine"):
        read(path)


def test_a_lone_event_that_holds_a_list_is_no_table(save):
    path = save('{"match_id": 1, "label": "H", "features": [{"label": "D"}, {"label": "A"}]}')

    assert read(path).predictions["label"].to_list() == [1]


def test_an_ambiguous_date_stops_only_what_depends_on_it(save):
    path = save("match_id,label,date\n1,H,02/09/2024\n")

    assert any("--date-order" in note.text for note in read(path).notes)
    for options in ({"since": date(2024, 9, 1)}, {"results": [save("match_id,outcome\n1,H\n", "r.csv")]}):
        with pytest.raises(ScorerError, match="day first or month first"):
            read(path, **options)
    with pytest.raises(ScorerError, match="day first or month first"):
        read_history(SourceRequest((str(path),)), NOW_MS, needs_forecasts=False)


@pytest.mark.parametrize("cell", ["XFD1048576", "Z1048576"])
def test_a_stray_cell_far_from_the_table_is_named(save, cell):
    def write(buffer):
        with xlsxwriter.Workbook(buffer) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["label", "H"])
            sheet.write(cell, "x")

    with pytest.raises(ScorerError, match=f"reaches {cell} with only 3 cells"):
        read(save(written(write)))


@pytest.mark.parametrize("way", ["tabs", "json lines"])
@pytest.mark.parametrize("empty_line", ["\n", " \r\n"])
def test_millions_of_empty_lines_are_dropped_at_the_end_and_refused_elsewhere(save, way, empty_line):
    padded = SAVED[way] + empty_line * 2_000_000

    assert content(read(save(padded, "saved"))) == content(read(save(CLEAN)))
    with pytest.raises(ScorerError, match="over 1,000,000 empty lines"):
        read(save(padded + SAVED[way]))
