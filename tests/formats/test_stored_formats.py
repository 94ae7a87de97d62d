"""What each release stored must open in every later one. Never edit a sample: add one for a new version.

Each sample holds one history. elo@2 gave match m1 0.5, 0.3 and 0.2, with the label home/draw and odds of
2, 4 and 4. It ended 1-1, by a correction. A prediction for m2 is pending, and one record was rejected.
"""

import base64
import json
import math
import shutil
import zlib
from pathlib import Path

import pytest

from scorer.errors import ScorerError
from scorer.scoring.documents.report import part, report
from scorer.scoring.rules import Rules
from scorer.streams.batches import shard_of
from scorer.streams.holdings import Holdings
from scorer.streams.kafka.published import encode_scorecards
from scorer.streams.kafka.snapshots import newest_complete
from tests.support.compare import assert_same

SAMPLES = Path(__file__).parent
HISTORY = {
    "accounting": {"scored": 1, "pending": 1, "rejected": 1},
    "competitions": {"League": {"matches": 1, "draw_rate": 1.0}},
    "models": {
        "elo@2": {
            "log_loss": -math.log(0.3),
            "confusion": {"home/draw": {"home": 0, "draw": 1, "away": 0}},
            "market": {"log_loss": -math.log(0.25)},
        }
    },
}


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def journal():
    return [base64.b64decode(batch) for batch in sample("journal-1.json")]


def holding(batches):
    holdings = Holdings(Rules(windows=("all",)), shard_count=1)
    for batch in batches:
        holdings.apply(batch)
    return holdings


def report_of(holdings):
    return report([part(holdings.book)], Rules(), holdings.rejects.total)


def test_journal_batches_1():
    assert_same(report_of(holding(journal())), HISTORY)


def test_snapshot_1_and_a_replay_of_the_journal_over_it():
    facts = {key.encode(): base64.b64decode(value) for key, value in sample("snapshot-1.json").items()}

    snapshot = newest_complete(facts, shard=0)

    assert (snapshot.position, snapshot.last_checksum) == (4, zlib.crc32(journal()[-1]))
    assert_same(report_of(holding(snapshot.parts)), HISTORY)
    assert_same(report_of(holding(snapshot.parts + journal())), HISTORY)


def test_scorecards_still_say_all_that_version_1_did():
    scorecards = holding(journal()).book.refresh()

    assert_same(json.loads(encode_scorecards(scorecards, slice(None))[b"elo@2"]), sample("scorecard-1.json"))


def test_sqlite_store_1_opens_and_takes_a_correction(start_worker, tmp_path):
    shutil.copy(SAMPLES / "store-1.sqlite", tmp_path / "scorer.sqlite")

    worker = start_worker("--data-dir", tmp_path)

    assert_same(worker.report(), HISTORY)
    worker.post("/v1/results", {"match_id": "m1", "outcome": "home", "revision": 3})
    assert worker.report()["overall"]["log_loss"] == pytest.approx(math.log(2))


def test_a_model_keeps_its_shard():
    assert shard_of("123456789", 1000) == 0xCBF43926 % 1000  # The check value of CRC-32.


def test_a_newer_batch_is_refused():
    newer = journal()[1].replace(b"SCOR\x01", b"SCOR\x02", 1)

    with pytest.raises(ScorerError, match=r"has format 2.*Upgrade"):
        holding([newer])
