"""What each release stored must open in every later one. Never edit a sample: add one for a new version.

Each sample holds one history. elo@2 gave match m1 0.5, 0.3 and 0.2, with the label home/draw and odds of
2, 4 and 4. It ended 1-1, by a correction. A prediction for m2 is pending, and one record was rejected.

In version 2 the prediction for m1 has an id that is an alias, and the one for m2 was let in by a replay. A test
model was retracted, the results were retracted and that was undone, and elo@2 was reset.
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
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.embedded.local_store import LocalStore
from scorer.streams.holdings import Holdings
from scorer.streams.kafka.published import encode_scorecards
from scorer.streams.kafka.snapshots import newest_complete
from scorer.streams.rejects import encode_mended
from tests.support.compare import assert_same
from tests.support.histories import audit_json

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
HISTORY_2 = HISTORY | {"accounting": HISTORY["accounting"] | {"retracted": 1}}


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def batches(name):
    return [base64.b64decode(batch) for batch in sample(name)]


def journal():
    return batches("journal-1.json")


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


@pytest.mark.parametrize("names", [["journal-2"], ["snapshot-parts-2"], ["snapshot-parts-2", "journal-2"]])
def test_journal_batches_and_snapshot_2(names):
    holdings = holding(batch for name in names for batch in batches(f"{name}.json"))

    assert_same(report_of(holdings), HISTORY_2)
    assert list(holdings.book.settlement.resets) == ["elo@2"]
    assert [replay.passed for replay in holdings.rejects.replays.values()] == [1]
    assert holdings.rejects.by_model() == [{"model": "elo", "reason": "bad_label", "n": 1}]


def test_a_snapshot_of_version_1_batches_keeps_their_rejects():
    holdings = holding(holding(journal()).snapshot(0) + journal())

    assert_same(report_of(holdings), HISTORY)
    assert [(each["reason"], each["n"]) for each in holdings.rejects.by_reason()] == [("unrecorded", 1)]
    assert len(holdings.rejects.find()) == 1


def test_dead_letters_1_and_2():
    def read(headers, record):
        return DeadLetter.from_headers(
            [(name, text.encode()) for name, text in headers.items()], record.encode()
        )

    old, new = read(**sample("dead-letter-1.json")), read(**sample("dead-letter-2.json"))

    assert (old.version, old.key, old.received_at, old.model) == (1, b"predictions/2/17", 1714600000000, None)
    assert (new.version, new.key, new.model) == (2, b"(http)/0/1", "elo@2")
    # A snapshot names the mended by their digests, so a digest may never change.
    assert holding(batches("snapshot-parts-2.json")).rejects.mended == {new.digest()}


def test_export_2():
    assert_same(audit_json(SAMPLES / "export-2.jsonl"), HISTORY_2 | {"accounting": {"retracted": 1}})


def test_scorecards_still_say_all_that_version_1_did():
    scorecards = holding(journal()).book.refresh()

    assert_same(json.loads(encode_scorecards(scorecards, slice(None))[b"elo@2"]), sample("scorecard-1.json"))


@pytest.mark.parametrize(("name", "history"), [("store-1.sqlite", HISTORY), ("store-2.sqlite", HISTORY_2)])
def test_a_sqlite_store_opens_and_takes_a_correction(start_worker, tmp_path, name, history):
    shutil.copy(SAMPLES / name, tmp_path / "scorer.sqlite")

    worker = start_worker("--data-dir", tmp_path)

    assert_same(worker.report(), history)
    assert worker.post("/v1/replay", b"").json()["rejected"] == 1
    worker.post("/v1/results", {"match_id": "m1", "outcome": "home", "revision": 3})
    assert worker.report()["overall"]["log_loss"] == pytest.approx(math.log(2))


def test_a_dead_letter_of_store_1_gets_its_offset_back(tmp_path):
    shutil.copy(SAMPLES / "store-1.sqlite", tmp_path / "scorer.sqlite")
    store = LocalStore(tmp_path)

    (letter,) = store.dead_letters(after=0).values()
    holdings = holding([*(batch for _, batch in store.batches()), *encode_mended([letter])])
    store.close()

    assert (letter.version, letter.offset) == (1, 2)
    assert (holdings.rejects.total, holdings.rejects.find()) == (0, [])


def test_a_model_keeps_its_shard():
    assert shard_of("123456789", 1000) == 0xCBF43926 % 1000  # The check value of CRC-32.


def test_a_newer_batch_is_refused():
    newer = journal()[1].replace(b"SCOR\x01", b"SCOR\x03", 1)

    with pytest.raises(ScorerError, match=r"has format 3.*Upgrade"):
        holding([newer])
