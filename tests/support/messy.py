"""A seeded feed with the faults of real ones: repeats, corrections, voids, odd spellings and bad records."""

import json
import random
from datetime import UTC, datetime, timedelta, timezone

from tests.support.verdicts import DAY, OUTCOMES, Record

START = 1_690_848_000_000  # 2023-08-01
HOUR = DAY // 24
LABELS = {
    (0,): ["home", "H", "1", 1, "Home"],
    (1,): ["draw", "D", "X", "DRAW"],
    (2,): ["away", "A", "2", 2],
    (0, 1): ["home/draw", "draw/home", "1X", "x1"],
    (1, 2): ["away/draw", "X2", "Draw/Away"],
    (0, 2): ["home/away", "12", "21"],
    (0, 1, 2): ["home/draw/away", "1X2"],
}
UNSETTLED = ["scheduled", "live", "postponed", "PST", "canceled", "abandoned", "awarded", "void"]
# What each forecaster makes of the true probabilities.
MODELS = {
    "honest": lambda p: p,
    "draw-blind": lambda p: (p[0], p[1] * 0.1, p[2]),
    "swapped": lambda p: p[::-1],
    "tipster": lambda p: (p[0], 0, p[2]),  # Sends labels only.
    "migrating": lambda p: p,  # Sends labels or probabilities.
    "retired": lambda p: (p[0], 0, p[2]),  # Stops after the first matches.
    'Ünï/v2 <b>"\\': lambda p: [share**2 for share in p],
}
SPOILERS = {
    "prediction": [
        {"match_id": None},
        {"match_id": ["m1"]},
        {"model": ""},
        {"p_home": 0.5, "p_draw": 0.2, "p_away": 0.2},
        {"p_home": 0.5, "p_draw": None, "p_away": 0.5},
        {"p_home": 1.2, "p_draw": -0.2, "p_away": 0},
        {"p_home": "NaN", "p_draw": 0.5, "p_away": 0.5},
        {"p_home": None, "p_draw": None, "p_away": None, "label": None, "prediction_direction": None},
        {"label": "over 2.5"},
        {"predicted_at": "last Tuesday"},
        {"predicted_at": "2062-01-01T00:00:00Z"},
        {"kickoff": "2023-02-30T15:00:00Z"},
    ],
    "result": [
        {"match_id": ""},
        {"status": "rained off"},
        {"status": "penalties", "outcome": None, "actual_result": None},
        {"status": "finished", "outcome": "away", "home_goals": 1, "away_goals": 0},
        {"status": "finished", "outcome": "1X"},
        {"status": "finished", "home_goals": -1, "away_goals": 0},
        {"status": "FT", "home_goals": 1, "away_goals": 0, "kickoff": "2062-01-01T15:00:00Z"},
        {"reported_at": "2062-01-01"},
    ],
}
NOT_OBJECTS = [
    b"",
    b" ",
    b"{",
    b"[]",
    b"null",
    b"17",
    b'"text"',
    b"\xff\xfe",
    b'{"match_id": 1} {"match_id": 2}',
]


class Feed:
    """`take(matches)` gives the next matches' records in order of receipt, each at an offset of its own."""

    def __init__(self, seed, models=tuple(MODELS), per_day=4, mess=0.1):
        self.random = random.Random(seed)
        self.models, self.per_day, self.mess = models, per_day, mess
        self.matches = self.offset = 0
        self.past = []

    def take(self, matches):
        events = [event for _ in range(matches) for event in self.match()]
        records = [self.record(*event) for event in events]
        records += [self.spoil(*event) for event in events if self.sometimes(0.3)]
        # A producer that retries, an hour or weeks later.
        records += [
            self.record(k, f, at + self.pick(0, HOUR, 20 * DAY)) for k, f, at in events if self.sometimes()
        ]
        return sorted(records, key=lambda record: record.place)

    def mistakes(self, records, count):
        """What an operator might do about these records, at any time among them."""
        times, ids = (
            [record.received_at for record in records],
            [str(past[0]["match_id"]) for past in self.past],
        )
        actions = []
        for _ in range(count):
            at, model = self.random.choice(times), self.random.choice(self.models)
            one, other, third = self.random.choices(ids[-12:], k=3)
            retractions = [action["id"] for action in actions if action["action"] == "retraction"]
            action = self.pick(
                {"action": "retraction", "model": model, "received_from": at - 5 * DAY},
                {"action": "retraction", "match_id": one},
                {"action": "retraction", "match_id": one, "kind": "result"},
                {"action": "retraction", "received_from": at - 2 * DAY, "received_until": at - DAY},
                {
                    "action": "retraction",
                    "model": model,
                    "source_ends": {"prediction": [self.offset // 2] * 2},
                },
                {"action": "undo", "retraction": self.random.choice(retractions or ["unknown"])},
                {"action": "alias", "same_as": {one: other, other: third}},
                {"action": "alias", "same_as": {one: self.pick(one, "no-event-has-it")}},
                {"action": "reset", "model": model},
                {"action": "reset", "model": model, "since": at - 9 * DAY},
            )
            if not actions:
                action = {"action": "alias", "same_as": {ids[0]: ids[1]}}
            actions.append(action | {"id": f"{self.random.getrandbits(32):x}", "at": at})
        return [self.placed("action", json.dumps(action).encode(), action["at"]) for action in actions]

    def match(self):
        self.matches += 1
        kickoff = START + self.matches // self.per_day * DAY + self.pick(0, 12, 15, 15, 23) * HOUR
        home, draw = self.random.uniform(0.1, 0.65), self.random.uniform(0.2, 0.32)
        truth = (home, draw, 1 - home - draw)
        fixture = {
            "match_id": self.pick(self.matches, f"m{self.matches}", f"m{self.matches}", 2**70 + self.matches),
            "competition": self.pick("Premier League", "Premier League", "Ligue 2", "Série A"),
            "home_team": f"Team {self.matches % 7}",
            "away_team": f"Club {self.matches % 5}",
        }
        self.past.append((fixture, kickoff, truth))
        for model in self.models:
            if not self.sometimes(0.5) and (model != "retired" or self.matches <= 8 * self.per_day):
                yield self.prediction(model, fixture, kickoff, truth)
        if not self.sometimes():
            yield self.result(fixture, kickoff, truth)
        # Second thoughts, on this match or on any earlier one.
        while self.sometimes(4):
            about = self.pick(self.past[-1], self.random.choice(self.past))
            model = self.random.choice([model for model in self.models if model != "retired"])
            yield self.pick(self.prediction(model, *about), self.result(*about, correction=True))

    def prediction(self, model, fixture, kickoff, truth):
        made = kickoff + (
            self.pick(0, 1000, 2 * HOUR, DAY) if self.sometimes() else -self.pick(1, 2, 30) * HOUR
        )
        fields = self.shared_fields(fixture, kickoff, truth, share=0.4) | {"model": model}
        if not self.sometimes():
            fields["predicted_at"] = made
        if model == "honest" and self.sometimes():
            fields["model_version"] = self.pick(2, "2", "beta")
        if self.sometimes(0.5):
            fields |= {
                "home_team": fixture["away_team"].upper(),
                "away_team": fixture["home_team"].replace(" ", ""),
            }
        if self.sometimes(0.2):
            fields |= {
                "home_team": "Boca",
                "away_team": "River",
                "kickoff": kickoff + self.pick(1, 4, -80) * DAY,
            }
        belief = MODELS.get(model, MODELS["honest"])(truth)
        labels_only = model == "tipster" or (model == "migrating" and self.pick(True, False))
        if labels_only or self.sometimes():
            likely = (self.random.choices(range(3), belief)[0],)
            named = self.random.choice([n for n in LABELS if n != (1,)]) if self.sometimes(2) else likely
            fields[self.pick("label", "prediction_direction")] = self.random.choice(LABELS[named])
            fields["confidence"] = self.pick(None, 7, 0.5)
        if not labels_only:
            scale = self.pick(1, 1, 100, 1.015)
            shares = [round(scale * share / sum(belief), 3) for share in belief]
            if self.sometimes(0.3):
                shares = self.pick(
                    (1, 0, 0), (0.33, 0.33, 0.33), (0.4, 0.2, 0.4), (0.7, 0.1, 0.18), (50, 30, 22)
                )
            fields |= {f"p_{name}": share for name, share in zip(OUTCOMES, shares, strict=True)}
        return "prediction", fields, made + self.pick(0, 1000, 3 * DAY)

    def result(self, fixture, kickoff, truth, correction=False):
        kickoff += self.pick(-9, 1, 3) * DAY if correction and self.sometimes(3) else 0
        reported = kickoff + self.pick(2, 2, 30) * HOUR
        fields = self.shared_fields(fixture, kickoff, truth, share=0.4 if correction else 0.9)
        outcome = self.random.choices(range(3), truth)[0]
        score = dict(zip(("home_goals", "away_goals"), [(2, 0), (1, 1), (0, 1)][outcome], strict=True))
        named = {self.pick("outcome", "actual_result"): self.random.choice(LABELS[outcome,])}
        if self.sometimes(4 if correction else 0.7):
            status = self.random.choice(UNSETTLED)
            shootout = {"status": self.pick("penalties", "PEN", "AET"), "home_goals": 7, "away_goals": 5}
            fields |= self.pick(score | {"status": status}, score | {"status": status}, shootout | named, {})
        else:
            fields |= self.pick(score, named, score | named) | {"status": self.pick(None, "finished", "FT")}
        fields |= {
            "revision": self.pick(None, None, 0, 1, 2, 10),
            "reported_at": self.pick(None, reported, reported),
        }
        return "result", fields, reported + self.pick(0, 1000)

    def shared_fields(self, fixture, kickoff, truth, share):
        prices = [round(1 / (1.05 * p), 2) for p in truth]
        if self.sometimes():
            prices = self.pick(
                (0, 0, 0), ("#", 3, 3), (-110, 240, 300), (2, 3, None), (1.5, 1.5, 1.5), (9, 9, 9)
            )
        optional = [
            {"kickoff": spell(kickoff, UTC)[:10] if self.sometimes() else kickoff},
            {"competition": fixture["competition"] if not self.sometimes() else "Cup"},
            {
                "home_team": fixture["home_team"],
                "away_team": None if self.sometimes() else fixture["away_team"],
            },
            {f"odds_{name}": price for name, price in zip(OUTCOMES, prices, strict=True)},
        ]
        chosen = {
            name: value for part in optional if self.random.random() < share for name, value in part.items()
        }
        return {"match_id": fixture["match_id"], **chosen}

    def record(self, kind, fields, received_at):
        """Spell the same event differently each time."""
        spelled = {}
        for name, value in self.random.sample(list(fields.items()), len(fields)):
            if name in ("kickoff", "predicted_at", "reported_at") and isinstance(value, int):
                zone = timezone(timedelta(hours=self.pick(3, -5.5)))
                utc = spell(value, UTC)
                value = self.pick(value, value // 1000, spell(value, zone), utc[:19], utc[:19] + "Z")
            if self.sometimes() and not isinstance(value, list):
                value = "" if value is None else str(value)
            spelled[name] = value
        if self.sometimes():
            spelled["trace"] = {"id": self.random.random(), "hops": [1, None]}
        text = json.dumps(
            spelled, ensure_ascii=self.pick(True, False), indent=1 if self.sometimes() else None
        )
        return self.placed(kind, text.encode(), received_at)

    def spoil(self, kind, fields, received_at):
        if self.pick(True, False, False):
            return self.placed(kind, self.random.choice(NOT_OBJECTS), received_at)
        return self.record(kind, fields | self.random.choice(SPOILERS[kind]), received_at)

    def placed(self, kind, value, received_at):
        self.offset += 1
        return Record(kind, value, received_at, self.pick(0, 1), self.offset)

    def sometimes(self, weight=1):
        return self.random.random() < self.mess * weight

    def pick(self, *choices):
        return self.random.choice(choices)


def spell(milliseconds, zone):
    return datetime.fromtimestamp(milliseconds / 1000, zone).isoformat()
