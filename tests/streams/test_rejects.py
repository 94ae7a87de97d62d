import json

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.schema import places
from scorer.scoring.rules import Rules
from scorer.streams import rejects
from scorer.streams.batches import MAX_BATCH_BYTES
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.holdings import LEAD_SHARD, Holdings
from scorer.streams.writes import writes_of


def written(records, first_offset=0):
    values = [json.dumps(record).encode() for record in records]
    checked = Decoder().check("prediction", values, places(len(values), 1000, first_offset), 1000)
    return writes_of("prediction", "topic", checked, shard_count=1)


def holding(batches):
    holdings = Holdings(Rules(), shard_count=1)
    for batch in batches:
        assert len(batch) <= MAX_BATCH_BYTES
        holdings.apply(batch)
    return holdings


def counts(holdings):
    return {each["reason"]: each["n"] for each in holdings.rejects.by_reason()}


def test_a_flood_of_one_reason_hides_no_other_even_after_a_snapshot():
    rare = written([{"match_id": "cup-1", "model": "elo", "label": "over"}])
    flood = written(
        [{"match_id": number, "model": f"{number:x}"} for number in range(20_000)], first_offset=1
    )
    live = holding([*rare.counts, *flood.counts, *flood.counts, *rare.counts])

    for holdings in (live, holding([*live.snapshot(LEAD_SHARD), *flood.counts])):
        assert counts(holdings) == {"missing_field": 20_000, "bad_label": 1}
        (found,) = holdings.rejects.find(match_ids=["cup-1"])
        assert (found["model"], found["reason"], found["offset"]) == ("elo", "bad_label", 0)
        assert holdings.rejects.find(model="elo") == holdings.rejects.by_reason()[1]["examples"] == [found]
        assert holdings.rejects.find()[0]["match_id"] == "19999"
        assert holdings.rejects.summary()["models"]["elo"] == 1
        assert len(holdings.rejects.by_model()) < 10_100


def test_the_rejects_of_one_record_count_each_and_are_mended_each_once():
    writes = written([[{"match_id": 1, "model": "a"}, {"match_id": 2, "model": "b", "label": "over"}]])
    mended = list(rejects.encode_mended(writes.dead_letters[:1]))
    holdings = holding([*writes.counts, *writes.counts])
    assert counts(holdings) == {"missing_field": 1, "bad_label": 1}

    holdings = holding([*holding([*writes.counts, *mended]).snapshot(LEAD_SHARD), *mended, *writes.counts])

    assert counts(holdings) == {"bad_label": 1}
    assert [reject["match_id"] for reject in holdings.rejects.find()] == ["2"]


def test_a_dead_letter_is_the_same_after_its_headers():
    (letter,) = written([{"match_id": "007", "model": "null", "label": "\N{SOCCER BALL}"}]).dead_letters

    assert DeadLetter.from_headers(letter.headers(), letter.record) == letter
