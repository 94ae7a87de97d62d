"""Checking a few records as a worker would, and spelling the outcome as a producer would."""

import json
from typing import NamedTuple

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.schema import as_records, places
from scorer.scoring.events.validate import Checked

NOW = 1_798_761_600_000  # 2027-01-01
FORECAST = {"p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}


class Decoded(NamedTuple):
    events: list[dict]  # Without their absent fields.
    rejects: list[dict]
    checked: Checked

    @property
    def event(self):
        assert (len(self.events), self.rejects) == (1, [])
        return self.events[0]

    @property
    def reject(self):
        assert (self.events, len(self.rejects)) == ([], 1)
        return self.rejects[0]


def encoded(record):
    return record if isinstance(record, bytes) else json.dumps(record).encode()


def decode(kind, *records, decoder=None):
    checked = (decoder or Decoder()).check(kind, list(map(encoded, records)), places(len(records), NOW), NOW)
    events = as_records(kind, checked.events).to_dicts()
    filled = [{name: value for name, value in event.items() if value is not None} for event in events]
    return Decoded(filled, checked.rejects.to_dicts(), checked)


def prediction(**fields):
    return decode("prediction", {"match_id": "m", "model": "elo", **fields})


def result(**fields):
    return decode("result", {"match_id": "m", **fields})
