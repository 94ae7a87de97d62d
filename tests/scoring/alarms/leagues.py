"""Seeded seasons in several leagues, as raw records, with faults put in where a test wants them."""

import json
import random
from datetime import date, timedelta

from tests.support.verdicts import DAY, OUTCOMES, Record

FIRST_DAY = date(2021, 1, 1)
START = (FIRST_DAY - date(1970, 1, 1)).days * DAY
NOON = DAY // 2


def day(number):
    return (FIRST_DAY + timedelta(days=number)).isoformat()


def swapped(p):
    return p[::-1]


def draws_times(factor):
    return lambda p: (p[0], p[1] * factor, p[2])


def record(kind, on_day, **fields):
    return Record(kind, json.dumps(fields).encode(), START + int(on_day * DAY))


def reset(model, on_day):
    at = START + on_day * DAY
    return record("action", on_day, action="reset", id=f"reset {model}", at=at, model=model)


class Seasons:
    """Each league plays `a_day` matches a day. The odds are the truth, and a healthy forecast is near it."""

    def __init__(self, days, leagues=("North",), a_day=10, seed=1):
        self.random = random.Random(seed)
        self.matches = []
        for when in range(days):
            for league in leagues:
                for number in range(a_day):
                    home = self.random.uniform(0.12, 0.62)
                    truth = home, 0.27, 0.73 - home
                    outcome = self.random.choices(range(3), truth)[0]
                    self.matches.append((f"{when:04}-{league}-{number}", when, league, truth, outcome))

    def results(self, swapped_from=None):
        for match_id, when, league, _, outcome in self.matches:
            told = 2 - outcome if swapped_from is not None and when >= swapped_from else outcome
            kickoff = START + when * DAY + NOON
            yield record(
                "result",
                when + 0.6,
                match_id=match_id,
                competition=league,
                kickoff=kickoff,
                outcome=OUTCOMES[told],
            )

    def predictions(self, model, fault=None, days=None, leagues=None, priced=True):
        """`days` and `leagues` are those that the model covers."""
        for match_id, when, league, truth, _ in self.matches:
            if (days is None or when in days) and (leagues is None or league in leagues):
                belief = [share * self.random.uniform(0.92, 1.08) for share in truth]
                belief = fault(belief) if fault else belief
                fields = {
                    f"p_{name}": share / sum(belief) for name, share in zip(OUTCOMES, belief, strict=True)
                }
                if priced:
                    fields |= {
                        f"odds_{name}": 0.95 / share for name, share in zip(OUTCOMES, truth, strict=True)
                    }
                made = START + when * DAY
                yield record(
                    "prediction",
                    when,
                    match_id=match_id,
                    model=model,
                    competition=league,
                    predicted_at=made,
                    **fields,
                )

    def faulty(self, model, fault, days, leagues=None, **more):
        """Predict every match: with the fault on these days in these leagues, and else in good health."""
        healthy, broken = list(self.predictions(model, **more)), list(self.predictions(model, fault, **more))
        for (_, when, league, *_), good, bad in zip(self.matches, healthy, broken, strict=True):
            yield bad if when in days and (leagues is None or league in leagues) else good


def placed(*groups):
    """Give each record an offset of its own."""
    every = (each for group in groups for each in group)
    return [each._replace(offset=number) for number, each in enumerate(every)]
