"""An action's reply holds for every replica, and one that a crash cut short is completed."""

import json
import time
from collections import Counter

from scorer.scoring.settlement.actions import Retraction
from scorer.streams.batches import encode_actions, shard_of
from tests.support.deployment import wait_serving
from tests.support.tools import wait_until

MODELS = [f"model-{number}" for number in range(12)]


def test_two_replicas_count_each_event_once_and_show_an_action_when_it_is_answered(deployment, start_worker):
    one, other = replicas = [start_worker(env=deployment.env, wait=False) for _ in range(2)]
    wait_until(lambda: all(wait_serving(replicas).values()), 120)

    def retracted():
        return [replica.report()["accounting"]["retracted"] for replica in replicas]

    one.post("/v1/predictions", [{"match_id": 1, "model": model, "label": "home"} for model in MODELS])
    one.post("/v1/results", [{"match_id": 1, "outcome": "home"}, {"outcome": "home"}])
    reply = other.post("/v1/retractions", {"match_id": 1}).json()
    assert (reply["predictions"], reply["results"], retracted()) == (12, 1, [13, 13])
    assert one.delete(f"/v1/retractions/{reply['id']}").json()["events"] == 13
    assert retracted() == [0, 0]
    assert [replica.post("/v1/replay", b"").json()["rejected"] for replica in replicas] == [1, 1]

    # As if its taker had died after the first shard, which is not the model's.
    model = next(model for model in MODELS if shard_of(model, 4) in other.shards())
    (batch,) = encode_actions([Retraction(id="stranded", at=time.time_ns() // 10**6, model=model)])
    deployment.kafka.produce(deployment.internal("journal"), [{"value": batch, "partition": one.shards()[0]}])
    wait_until(lambda: retracted() == [1, 1])

    for replica in replicas:
        lines = map(json.loads, replica.get("/v1/export").body.splitlines())
        assert Counter(line["kind"] for line in lines) == {"action": 3, "prediction": 12, "result": 1}
