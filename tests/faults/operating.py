"""An operator who retracts, undoes, aliases and resets, and what the recount must know of it."""

import json
import random
from contextlib import suppress
from urllib.parse import quote

from tests.support.verdicts import Record
from tests.support.workers import request


class Operator:
    """The shim notes each action before it is stored, since only the worker knows its time and its offsets."""

    def __init__(self, seed, feed, replicas, notes):
        self.random, self.feed, self.replicas, self.notes = random.Random(seed), feed, replicas, notes
        self.acknowledged, self.retractions = set(), []
        self.mapped_fields = []
        notes.touch()

    def retract(self):
        wrong = [
            {"match_id": self.match()},
            {"match_id": self.match(), "kind": "result"},
            {"model": self.random.choice(self.feed.models)},
        ]
        if taken := self.ask("/v1/retractions", self.random.choice(wrong)):
            self.retractions.append(taken)
        return taken

    def undo(self):
        return self.retractions and self.ask(f"/v1/retractions/{self.random.choice(self.retractions)}")

    def alias(self):
        return self.ask(
            "/v1/aliases", [{"match_id": self.match(), "same_as": self.match()} for _ in range(2)]
        )

    def reset(self):
        return self.ask(f"/v1/models/{quote(self.random.choice(self.feed.models), safe='')}/reset", {})

    def replay(self):
        return self.ask("/v1/replay", {})

    def match(self):
        return str(self.random.choice(self.feed.past)[0]["match_id"])

    def ask(self, path, body=None):
        """Ask any replica, and return the action's id if it was acknowledged. With no body, it is a DELETE."""
        url = self.random.choice(self.replicas).url + path
        content = None if body is None else json.dumps(body).encode()
        with suppress(OSError):
            reply = request(
                url, content, {"Content-Type": "application/json"}, method="POST" if content else "DELETE"
            )
            assert reply.status in (200, 202, 404, 503), reply.text
            if reply.status in (200, 202) and (taken := reply.json()["id"]):
                self.acknowledged.add(taken)
                return taken
        return None

    def actions(self):
        """Every action that was acknowledged must stand. Another may or may not."""
        reply = self.replicas[0].get("/v1/actions")
        assert reply.status == 200, reply.text
        standing = {action["id"] for action in reply.json()}
        assert self.acknowledged <= standing
        noted = [json.loads(line) for line in self.notes.read_text().splitlines()]
        return [Record("action", json.dumps(a).encode(), a["at"]) for a in noted if a["id"] in standing]

    def as_mapped(self, record):
        """A record that has been replayed counts as if it had been right from the start."""
        for field in self.mapped_fields:
            record = record._replace(value=record.value.replace(f'"{field}"'.encode(), b'"match_id"'))
        return record
