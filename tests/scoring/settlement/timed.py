"""Small histories in which each record has a time of receipt, in hours from one noon."""

import json

from tests.support.messy import HOUR, START
from tests.support.verdicts import Record

NOON = START + 12 * HOUR


def at(hours):
    return NOON + round(hours * HOUR)


def forecast(hours, home=0.5, draw=0.3, away=0.2, **fields):
    return (
        "prediction",
        hours,
        {"match_id": "a", "model": "m", "p_home": home, "p_draw": draw, "p_away": away} | fields,
    )


def result(hours, outcome="home", **fields):
    return "result", hours, {"match_id": "a", "outcome": outcome} | fields


def action(hours, name, **fields):
    return "action", hours, {"action": name, "id": f"{name}-{hours}", "at": at(hours)} | fields


def records(*events):
    return [
        Record(kind, json.dumps(body).encode(), at(hours), 0, n)
        for n, (kind, hours, body) in enumerate(events)
    ]


def states(report):
    return {state: count for state, count in report["accounting"].items() if count and state != "untimed"}
