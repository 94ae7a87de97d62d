"""Whatever a file holds, reading it gives a history or a ScorerError."""

import os
import random

import polars as pl
import pytest

from scorer.errors import ScorerError
from tests.service.sources.reading import read, scored
from tests.service.sources.test_files import CLEAN, SAVED, written
from tests.service.sources.test_layouts import FOOTBALL_DATA

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "25"))
PIECES = [
    *(bytes([byte]) for byte in b'",;\t\r\n\0\xff\xe9{}[]\\%-. '),
    *(
        b"1e999",
        b"NaN",
        b"9" * 40,
        b"31/02/2024",
        b"99/99/99 99:99",
        b"null",
        b"true",
        b"\\ud800",
        b"[" * 2000,
    ),
    *(b"match_id", b"settled", b"hit", b"status", b"date", b"home", b"x" * 200_000),
]
SEEDS = {"football-data": FOOTBALL_DATA, "clean": CLEAN, **SAVED}
CELLS = [
    None,
    "",
    "H",
    "0.5",
    "2024-08-01",
    "01/13/24",
    1,
    -1,
    0.5,
    float("nan"),
    2**63 - 1,
    True,
    [1],
    {"a": 1},
]
TYPES = [
    pl.Date,
    pl.Datetime("ns", "Asia/Tokyo"),
    pl.Duration,
    pl.Time,
    pl.Binary,
    pl.Decimal(9, 2),
    pl.UInt8,
]


def read_or_refuse(path, **options):
    try:
        history = read(path, **options)
    except ScorerError as error:
        assert path.name in str(error)
    else:
        assert scored(history)["join"]["predictions"] <= history.predictions.height


@pytest.mark.parametrize(
    "way", ["football-data", "clean", "day first", "json lines", "json array", "parquet", "xlsx", "zip", "xz"]
)
def test_damaged_files(save, way):
    chance = random.Random(way)
    for _ in range(ROUNDS):
        data = bytearray(SEEDS[way].encode() if isinstance(SEEDS[way], str) else SEEDS[way])
        for _ in range(chance.randint(1, 4)):
            start, piece = chance.randrange(len(data) + 1), chance.choice(PIECES)
            data[start : start + chance.choice([0, len(piece), 5, 60])] = piece
        read_or_refuse(save(bytes(data)))


@pytest.mark.parametrize("form", ["parquet", "json"])
def test_any_column_may_have_any_type(save, form):
    chance = random.Random(form)
    others = "match_id model outcome home_goals away_goals status settled hit kickoff predicted_at revision"
    others += " home_team away_team p_home p_draw p_away odds_home confidence Div Time B365H B365D B365A"
    for _ in range(2 * ROUNDS):
        names = [
            *chance.choice([["label"], ["Date", "HomeTeam", "AwayTeam", "FTR"]]),
            *chance.sample(others.split(), 9),
        ]
        columns = [pl.Series(name, [chance.choice(CELLS), None]) for name in names]
        if form == "parquet":
            columns = [
                pl.Series(c.name, [1, 2]).cast(chance.choice(TYPES)) if chance.random() < 0.2 else c
                for c in columns
            ]
        frame = pl.DataFrame(columns).head(chance.choice([0, 1, 2, 2]))
        read_or_refuse(save(written(frame.write_parquet if form == "parquet" else frame.write_ndjson)))
