"""Three replicas, three brokers and a ledger, under a feed that does not stop for faults."""

import random
from collections import Counter
from contextlib import ExitStack, contextmanager

from tests.faults.link import Link
from tests.faults.operating import Operator
from tests.support.compare import assert_same
from tests.support.deployment import Deployment, wait_serving
from tests.support.kafka import Kafka, Listener
from tests.support.messy import Feed
from tests.support.postgres import Postgres, fetch
from tests.support.recount import loss
from tests.support.tools import wait_until
from tests.support.verdicts import OUTCOMES, Prediction
from tests.support.workers import Fleet

SESSION_SECONDS = 6  # Shorter than the default, so that more faults fit in a run.


class Arena:
    def __init__(self, seed, kafka, link, postgres, fleet):
        self.random = random.Random(seed)
        self.feed = Feed(seed, per_day=10)
        self.renamed_feed = Feed(seed + 1, per_day=10)  # Its events correct those of old matches.
        self.kafka, self.link, self.postgres = kafka, link, postgres
        self.deployment = Deployment(kafka).create_topics()
        self.traps = fleet.folder / "traps"
        self.traps.mkdir()
        self.ledger = postgres.new_database()
        env = self.deployment.env | {
            "SCORER_BROKER": ",".join(kafka.addresses["LINK"]),
            "SCORER_LEDGER": self.ledger,
            "SCORER_SESSION_TIMEOUT": SESSION_SECONDS,
            "TRAPS": self.traps,
        }
        self.replicas = [fleet(env=env, module="tests.faults.shim", wait=False) for _ in range(3)]
        self.operator = Operator(seed, self.feed, self.replicas, self.traps / "actions.jsonl")

    def feeding(self):
        """Send a few matches, with corrections to old ones, about twice a second."""
        options = {"enable_idempotence": False, "acks": "all", "request_timeout_ms": 3000}
        return self.deployment.feeding(lambda: self.feed.take(2), pause=0.5, **options)

    def wait_serving(self, without=None):
        return wait_serving(
            [replica for replica in self.replicas if replica is not without and not replica.ended]
        )

    def owner(self):
        """A replica that serves a shard."""
        return self.random.choice([replica for replica, shards in self.wait_serving().items() if shards])

    def check(self, seconds=180):
        """Every replica's reports, their metrics and the ledger must equal a recount of the sources and actions."""
        self.deployment.sent = list(map(self.operator.as_mapped, wait_until(self.deployment.read_back)))
        (actions,) = wait_until(lambda: [self.operator.actions()])
        recount = self.deployment.wait_exact(*self.replicas, actions=actions, seconds=seconds)
        wait_until(lambda: assert_ledger(self.ledger, recount), seconds, pause=1)
        return recount


def assert_ledger(url, recount):
    rows = fetch(url, "SELECT model, match_id, state, outcome, log_loss FROM scorer_ledger")
    held = Counter((row["model"], row["match_id"], row["state"]) for row in rows)
    due = Counter((row.model, row.event.match_id, row.state) for row in recount.rows)
    due.update((e.model, e.match_id, "retracted") for e in recount.retracted if isinstance(e, Prediction))
    assert held == due, f"the ledger lacks {list(due - held)[:5]} and should not have {list(held - due)[:5]}"
    scored = {
        (r["model"], r["match_id"]): [r["outcome"], r["log_loss"]] for r in rows if r["state"] == "scored"
    }
    return assert_same(
        scored, {(r.model, r.event.match_id): [OUTCOMES[r.y], loss(r.p[r.y])] for r in recount.scored}
    )


@contextmanager
def open_arena(folder, seed):
    with ExitStack() as stack:
        link = Link()
        stack.callback(link.close)
        listeners = {"LINK": Listener(advertise=link.relay_to)}
        # A dead broker is noticed in 4 s instead of 9.
        settings = {"broker.session.timeout.ms": 4000, "broker.heartbeat.interval.ms": 500}
        kafka = stack.enter_context(Kafka(folder, 3, listeners, settings))
        arena = Arena(seed, kafka, link, stack.enter_context(Postgres()), stack.enter_context(Fleet(folder)))
        arena.wait_serving()
        yield arena
