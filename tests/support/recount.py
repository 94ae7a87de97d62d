"""An independent recount: raw records in, every score and alarm out.

Plain Python, written from the rules and sharing no code with the product. It starts from nothing each
time and sorts whatever it needs to, so that it can be checked by reading.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from tests.support.recount_alarms import Alarms, grouped, mean
from tests.support.recount_events import Events
from tests.support.verdicts import DAY, OUTCOMES, VOID, Prediction

STATES = ("scored", "pending", "void", "late", "superseded", "mismatched", "retracted")


@dataclass
class Match:
    void: bool = False
    outcome: int | None = None
    time: int | None = None
    reported_at: int | None = None
    known_at: int | None = None
    returned: bool = False
    kickoff: tuple | None = None
    competition: str | None = None
    teams: tuple | None = None
    odds: tuple | None = None


class Row:
    """A distinct prediction beside its match."""

    def __init__(self, event: Prediction, match_id, places, match, reset):
        self.model, self.match_id, self.predicted_at = event.model, match_id, event.predicted_at
        self.event, self.received, self.replaces = event, places[0][0], False
        self.y, self.time = match.outcome, match.time
        self.competition = match.competition or event.competition or "unknown"
        self.kind = "probability" if event.probabilities else "label"
        self.p = event.probabilities or tuple((o in event.label) / len(event.label) for o in range(3))
        self.label = event.label or frozenset(o for o in range(3) if self.p[o] == max(self.p))
        self.names = self.label if len(self.label) < 3 else frozenset()
        odds = event.odds or match.odds
        self.market = odds and [1 / price / sum(1 / other for other in odds) for price in odds]
        kickoff = match.kickoff or event.kickoff
        self.starts = first(None if self.y is None else self.time, kickoff and kickoff[0])
        self.made = first(event.predicted_at, min(self.received, first(self.starts, math.inf)))
        self.was_reset = bool(reset)
        self.watched = not reset or (
            self.made >= reset["since"] if "since" in reset else self.received > reset["at"]
        )
        deadline = first(kickoff and kickoff[1], match.reported_at, match.known_at)
        closes = math.inf if self.y is None else min(deadline, match.known_at)
        self.in_time = self.received <= closes
        place = places[0] if self.in_time and places[-1][0] > closes else places[-1]
        self.order = (lowest_if_absent(event.predicted_at), place)
        if match.void:
            self.state = "void"
        elif match.outcome is None:
            self.state = "pending"
        elif is_another_match(event, match):
            self.state = "mismatched"
        elif event.predicted_at is not None and event.predicted_at > deadline:
            self.state = "late"
        elif match.teams and all(event.teams) and squeezed(event.teams) == squeezed(match.teams)[::-1]:
            self.state = "mismatched"
        else:
            self.state = "superseded"  # Until it proves to be its model's latest.

    @property
    def recency(self):
        if self.predicted_at is not None or self.starts == self.made:
            return self.made, False, 0
        hours_ahead = 0 if self.starts is None else self.starts // 3_600_000 - self.made // 3_600_000
        return self.made, self.replaces, hours_ahead

    def edits(self, stood):
        if self.in_time or (self.event.probabilities, self.event.label) == (
            stood.event.probabilities,
            stood.event.label,
        ):
            return False
        if self.predicted_at is None:
            return True
        return (
            self.predicted_at <= stood.received
            if stood.predicted_at is None
            else self.predicted_at == stood.predicted_at
        )


class Recount:
    def __init__(self, records, draw_floor=None, label_ratio=0.4, probability_ratio=0.6):
        self.report = cache(self.report)  # Tests ask again and again while they wait for a worker.
        self.fixed_floor, self.ratios = draw_floor, {"label": label_ratio, "probability": probability_ratio}
        events = Events(records)
        self.rejected, self.retracted, places = events.rejected, events.retracted, events.places
        results = grouped((e for e in places if not isinstance(e, Prediction)), events.match_of)
        self.matches = matches = {match_id: settle(own, places) for match_id, own in results.items()}
        self.rows = [
            Row(
                e,
                events.match_of(e),
                at,
                matches.get(events.match_of(e), Match()),
                events.resets.get(e.model),
            )
            for e, at in places.items()
            if isinstance(e, Prediction)
        ]
        eligible = grouped(
            (r for r in self.rows if r.state in ("pending", "superseded")), lambda r: (r.model, r.match_id)
        )
        self.current = [latest(rows) for rows in eligible.values()]
        self.scored = [row for row in self.current if row.state != "pending"]
        for row in self.scored:
            row.state = "scored"
        self.models = sorted({row.model for row in self.rows})
        finished = [match for match in matches.values() if match.outcome is not None]
        self.newest = max((match.time for match in finished), default=None)
        self.played = Counter(match.competition or "unknown" for match in finished)
        self.drawn = Counter(match.competition or "unknown" for match in finished if match.outcome == 1)
        self.draw_rate = (self.drawn.total() + 200 * 0.25) / (self.played.total() + 200)
        self.alarms = Alarms(self)

    def window(self, name):
        if name == "all":
            return self.scored
        if name.endswith("d"):
            return [row for row in self.scored if self.newest // DAY - row.time // DAY < int(name[:-1])]
        by_time = sorted(self.scored, key=lambda row: (row.time, row.match_id), reverse=True)
        return [row for rows in grouped(by_time, lambda r: r.model).values() for row in rows[: int(name[4:])]]

    def report(self, window="all"):
        rows = self.window(window)

        def card(model):
            own = [row for row in rows if model in (None, row.model)]
            return scores(own) | self.alarms.card(model, self.current if window == "all" else rows)

        states = Counter(row.state for row in self.rows) + Counter(retracted=len(self.retracted))
        untimed = sum(row.predicted_at is None for row in self.scored)
        return {
            "accounting": {s: states[s] for s in STATES}
            | {"untimed": untimed, "rejected": len(self.rejected)},
            "overall": card(None),
            "models": {model: card(model) for model in self.models},
            "competitions": {
                c: {"matches": n, "draw_rate": self.drawn[c] / n} for c, n in self.played.items()
            },
        }

    def active(self):
        """The models that the worker alarms for."""
        return self.alarms.active


def latest(rows):
    """Choose among a model's predictions for one match, and call its edits late."""
    if stood := max((row for row in rows if row.in_time), key=lambda row: row.order, default=None):
        for row in rows:
            row.state = "late" if row.edits(stood) else row.state
    winner = max((row for row in rows if row.state != "late"), key=lambda row: row.order)
    winner.replaces = len(rows) > 1
    return winner


def is_another_match(event, match):
    if not (event.kickoff and match.kickoff and match.teams and all(event.teams)):
        return False
    alike = any(a in b or b in a for a in squeezed(event.teams) for b in squeezed(match.teams))
    return not alike and abs(event.kickoff[0] // DAY - match.kickoff[0] // DAY) > 3


def settle(results, places):
    def rank(result, receipt=0):
        order = map(lowest_if_absent, (result.revision, result.reported_at))
        return result.status not in ("scheduled", "live"), *order, places[result][receipt]

    ranked = sorted(results, key=rank, reverse=True)
    top = ranked[0]
    kickoff = first(*(result.kickoff for result in ranked))
    finished = takewhile(lambda result: result.outcome is not None, ranked)
    return Match(
        void=top.status in VOID,
        outcome=top.outcome,
        time=first(kickoff and kickoff[0], top.reported_at, places[top][0][0]),
        reported_at=top.reported_at,
        known_at=min((places[result][0][0] for result in finished), default=None),
        returned=max(results, key=lambda result: rank(result, -1)).outcome != top.outcome,
        kickoff=kickoff,
        competition=first(*(result.competition for result in ranked)),
        teams=first(*(result.teams for result in ranked if all(result.teams))),
        odds=first(*(result.odds for result in ranked)),
    )


def scores(rows):
    priced = [row for row in rows if row.market]
    labels = grouped(rows, lambda row: "/".join(OUTCOMES[o] for o in sorted(row.label)))
    return {
        "n": len(rows),
        "fixtures": len({row.match_id for row in rows}),
        "accuracy": mean(row.y in row.names for row in rows),
        "accuracy_sole": mean(row.y in row.names for row in rows if len(row.label) == 1),
        "log_loss": mean(loss(row.p[row.y]) for row in rows),
        "floored": sum(row.p[row.y] < 1e-12 for row in rows),
        "brier": mean(sum((row.p[o] - (row.y == o)) ** 2 for o in range(3)) for row in rows),
        "rps": mean(sum((sum(row.p[: o + 1]) - (row.y <= o)) ** 2 for o in range(2)) / 2 for row in rows),
        "confusion": {
            label: {name: sum(row.y == o for row in own) for o, name in enumerate(OUTCOMES)}
            for label, own in labels.items()
        },
        "classes": {name: class_scores(rows, o) for o, name in enumerate(OUTCOMES)},
        "market": {
            "n": len(priced),
            "log_loss": mean(loss(row.market[row.y]) for row in priced),
            "gap": mean(loss(row.p[row.y]) - loss(row.market[row.y]) for row in priced),
        },
    }


def class_scores(rows, o):
    actual = [row for row in rows if row.y == o]
    named = [row for row in rows if o in row.names]
    sole = [row for row in rows if row.label == {o}]
    bins = grouped((r for r in rows if r.kind == "probability"), lambda r: min(9, int(10 * r.p[o] + 1e-6)))
    return {
        "actual": len(actual),
        "named": len(named),
        "sole": len(sole),
        "precision": mean(row.y == o for row in named),
        "recall": mean(o in row.names for row in actual),
        "sole_precision": mean(row.y == o for row in sole),
        "sole_recall": mean(row.label == {o} for row in actual),
        "brier": mean((row.p[o] - (row.y == o)) ** 2 for row in rows),
        "bins": [
            {
                "n": len(bins[b]),
                "mean_p": mean(r.p[o] for r in bins[b]),
                "hits": sum(r.y == o for r in bins[b]),
            }
            for b in range(10)
        ],
    }


def loss(probability):
    return -math.log(max(probability, 1e-12))


def first(*values):
    return next((value for value in values if value is not None), None)


def lowest_if_absent(value):
    return -math.inf if value is None else value


def squeezed(teams):
    return ["".join(team.lower().split()) for team in teams]
