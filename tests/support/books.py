"""The product's scoring core, driven with the same raw records as the recount."""

import msgspec
import polars as pl

from scorer.scoring.book import Book
from scorer.scoring.documents.report import part, report
from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.schema import PLACE
from scorer.scoring.rules import Rules
from scorer.scoring.settlement.actions import Action


def check(kind, records):
    places = pl.DataFrame([record.place for record in records], schema=PLACE, orient="row")
    return Decoder().check(kind, [record.value for record in records], places, now_ms=0)


class Scorer:
    def __init__(self, records=(), **rules):
        self.rules = Rules(**rules)
        self.book = Book(self.rules)
        self.rejected = set()
        self.add(records)

    def add(self, records):
        for kind in dict.fromkeys(record.kind for record in records):
            own = [record for record in records if record.kind == kind]
            if kind == "action":
                self.book.act(msgspec.json.decode(record.value, type=Action) for record in own)
                continue
            checked = check(kind, own)
            self.book.add(kind, checked.events)
            self.rejected.update((kind, *place) for place in checked.rejects.select(*PLACE).rows())

    def report(self, window="all", alone=True):
        return report([part(self.book, window, alone)], self.rules, rejected=len(self.rejected))
