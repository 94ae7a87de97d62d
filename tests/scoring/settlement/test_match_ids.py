import random

import numpy as np
import polars as pl

from scorer.scoring.settlement.match_ids import MatchIds


def test_ids_are_numbered_in_order_of_arrival_as_a_dictionary_would():
    chance, ids, expected = random.Random(1), MatchIds(), {}
    for _ in range(60):
        texts = [f"match {chance.randrange(3000)}" for _ in range(chance.choice([0, 1, 5, 400]))]

        encoded = ids.encode(pl.Series(texts, dtype=pl.String))

        assert encoded.tolist() == [expected.setdefault(text, len(expected)) for text in texts]
    assert ids.find(["unknown", *expected]).tolist() == list(expected.values())


def test_two_ids_with_one_hash_stay_two(monkeypatch):
    ids, real = MatchIds(), MatchIds._hashes
    unlucky = ids._seed
    monkeypatch.setattr(
        MatchIds, "_hashes", lambda self, texts: real(self, texts) * np.uint64(self._seed != unlucky)
    )

    assert ids.encode(pl.Series(["a"])).tolist() == [0]
    assert ids.find(["b"]).tolist() == []
    assert ids.encode(pl.Series(["b", "a", "c"])).tolist() == [1, 0, 2]
