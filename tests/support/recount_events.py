"""The recount's first step: which events stand, at which places, once the operator's actions are applied.

An action is a record of the kind "action", whose value is its JSON.
"""

import json
import math

from tests.support.verdicts import verdict


class Events:
    def __init__(self, records):
        records = sorted({record for record in records if record.value is not None}, key=lambda r: r.place)
        actions = [json.loads(record.value) for record in records if record.kind == "action"]
        actions.sort(key=lambda action: (action["at"], action["id"]))
        records = [record for record in records if record.kind != "action"]

        def every(name):
            return [action for action in actions if action["action"] == name]

        self.same_as = {id: other for action in every("alias") for id, other in action["same_as"].items()}
        self.resets = {action["model"]: action for action in every("reset")}
        self.rejected = [record for record in records if verdict(record) is None]
        undone = {action["retraction"] for action in every("undo")}
        in_force = [action for action in every("retraction") if action["id"] not in undone]

        receipts = {}
        for record in filter(verdict, records):
            # A record that is read twice has one place, the earlier.
            receipts.setdefault((record.kind, verdict(record)), {}).setdefault(record.place[1:], record.place)

        self.places, self.retracted = {}, []
        for (kind, event), own in receipts.items():
            ends = min(own.values()), max(own.values())
            ends = sorted(redated(place, kind, event, every("retraction")) for place in ends)
            kept = [place for place in ends if not any(self.covers(r, kind, event, place) for r in in_force)]
            if kept:
                self.places[event] = kept
            else:
                self.retracted.append(event)

    def match_of(self, event):
        return self.survivor(event.match_id)

    def survivor(self, match_id):
        chain = []
        while match_id in self.same_as and match_id not in chain:
            chain.append(match_id)
            match_id = self.same_as[match_id]
        return min(chain[chain.index(match_id) :]) if match_id in chain else match_id

    def covers(self, retraction, kind, event, place):
        named = retraction.get("match_id", event.match_id)
        return fits(retraction, kind, event, place) and self.survivor(named) == self.match_of(event)


def fits(retraction, kind, event, place):
    model = getattr(event, "model", None)
    until = min(retraction["at"], retraction.get("received_until", math.inf))
    in_range = retraction.get("received_from", -math.inf) <= place[0] <= until
    return in_range and retraction.get("kind", kind) == kind and retraction.get("model", model) == model


def redated(place, kind, event, retractions):
    """A record past the end that its partition had at a retraction was received after that retraction."""
    for retraction in retractions:
        ends = retraction.get("source_ends", {}).get(kind, [])
        follows = place[1] < len(ends) and place[2] >= ends[place[1]]
        named = retraction.get("match_id", event.match_id) == event.match_id
        if follows and named and fits(retraction, kind, event, place):
            place = retraction["at"] + 1, *place[1:]
    return place
