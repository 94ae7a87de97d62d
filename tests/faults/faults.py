"""The faults. Each makes sure that it struck, so that none is counted that missed.

A blow is over when its function returns, though the replicas may still be recovering. A condition
stays in force while blows are struck.
"""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from aiokafka import TopicPartition

from tests.support.tools import wait_until


def linger(arena):
    time.sleep(arena.random.uniform(0.5, 3))


def stop(*replicas):
    for replica in replicas:
        assert replica.stop() == 0, replica.log[-4000:]


def restart(arena):
    for replica in arena.replicas:
        if replica.ended:
            replica.start()


def spring(arena, trap, provoke=lambda: None):
    """Set a trap that kills, and wait for its victim."""
    (arena.traps / trap).touch()
    provoke()
    running = [replica for replica in arena.replicas if not replica.ended]
    victim = wait_until(lambda: next((replica for replica in running if not replica.running), None), 180)
    assert victim.process.returncode == -signal.SIGKILL, victim.log[-4000:]
    assert not (arena.traps / trap).exists()
    victim.kill()  # Marks the death as meant. A replica that ends by itself fails the run.


def kill(arena):
    arena.owner().kill()
    time.sleep(arena.random.choice([0, 1, 8]))  # It may be back before or after the others take over.
    restart(arena)


def kill_between_ack_and_commit(arena):
    arena.wait_serving()
    spring(arena, "die-before-commit")
    restart(arena)


def kill_during_a_snapshot(arena):
    arena.wait_serving()
    spring(arena, arena.random.choice(["die-before-manifest", "die-after-manifest"]))
    restart(arena)


def kill_during_recovery(arena):
    owner = arena.owner()
    spring(arena, "die-in-recovery", provoke=lambda: stop(owner))
    restart(arena)


def rolling_restart(arena):
    arena.wait_serving()
    for replica in arena.replicas:
        stop(replica)
        replica.start().wait_ready()


def scale_1_3_1(arena):
    for _ in range(2):
        restart(arena)
        arena.wait_serving()
        stop(*arena.random.sample(arena.replicas, 2))
        arena.wait_serving()
    restart(arena)


def pause_past_the_session(arena):
    owner = arena.owner()
    owner.process.send_signal(signal.SIGSTOP)
    arena.wait_serving(without=owner)
    linger(arena)
    owner.process.send_signal(signal.SIGCONT)


def join_during_recovery(arena):
    owner, held = arena.owner(), arena.traps / "hold-recovery.sprung"
    (arena.traps / "hold-recovery").touch()
    stop(owner)
    wait_until(held.exists)
    owner.start().wait_ready()
    held.unlink()


def broker_crash(arena):
    for broker in arena.kafka.brokers:
        broker.kill()
    linger(arena)
    arena.kafka.start()


def leave_just_after_a_join(arena):
    """The last handover must end unaided: a restart would bring a rebalance that hides a stall."""
    arena.wait_serving()
    joiner, leaver, absent = arena.random.sample(arena.replicas, 3)
    stop(joiner, absent)
    joiner.start()
    arena.wait_serving()
    stop(leaver)
    arena.wait_serving()
    restart(arena)


def broker_crash_during_a_join(arena):
    joiner = arena.owner()
    stop(joiner)
    joiner.start().wait_alive()
    time.sleep(arena.random.uniform(0, 1.5))
    broker_crash(arena)
    arena.wait_serving()


def recover_from_a_compacted_changelog(arena):
    def compacted():
        topic = arena.deployment.internal("facts-changelog")
        written = sum(end for _, end in arena.kafka.spans(topic).values())
        return len(arena.kafka.consume(topic)) < written

    arena.wait_serving()
    wait_until(compacted, pause=1)
    for replica in arena.replicas:
        replica.kill()
    restart(arena)


def spring_on_request(arena, trap, ask):
    arena.wait_serving()
    spring(arena, trap, provoke=lambda: wait_until(lambda: ask() or not (arena.traps / trap).exists()))
    restart(arena)


def kill_in_mid_action(arena):
    spring_on_request(arena, "die-in-mid-action", arena.operator.retract)


def kill_in_mid_replay(arena):
    """Send records that name the match in a new field, map that field, and replay them twice."""
    field, taken_in = f"fixture_{len(arena.operator.mapped_fields)}", []
    records = arena.renamed_feed.take(10)
    for kind, topic in arena.deployment.topics.items():
        own = [record for record in records if record.kind == kind]
        renamed = [record.value.replace(b'"match_id"', f'"{field}"'.encode()) for record in own]
        sends = [{"value": value, "timestamp_ms": own[0].received_at} for value in renamed]
        taken_in += wait_until(lambda topic=topic, sends=sends: arena.kafka.produce(topic, sends))

    def all_rejected():
        committed = arena.deployment.committed()
        return all(
            ack.offset < committed.get(TopicPartition(ack.topic, ack.partition), 0) for ack in taken_in
        )

    wait_until(all_rejected)
    arena.operator.mapped_fields.append(field)
    for replica in arena.replicas:
        replica.command += ["--map", f"match_id={field}"]
    rolling_restart(arena)
    spring_on_request(arena, "die-in-mid-replay", arena.operator.replay)
    arena.wait_serving()
    wait_until(arena.operator.replay, pause=1)


@contextmanager
def operator_at_work(arena):
    """Go round the four actions until the blows are over, trying each until it is acknowledged."""
    operator, over = arena.operator, threading.Event()

    def work():
        while True:
            for act in (operator.retract, operator.alias, operator.retract, operator.undo, operator.reset):
                wait_until(act, 600, pause=0.5)
            if over.wait(5):
                return

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        try:
            yield
        finally:
            over.set()
        working.result()


@contextmanager
def leader_loss(arena):
    journal = arena.deployment.internal("journal")
    leader = arena.random.choice(sorted(wait_until(lambda: arena.kafka.leaders(journal)).values()))
    arena.kafka.brokers[leader].kill()
    yield
    wait_until(lambda: leader not in arena.kafka.leaders(journal).values())
    linger(arena)
    arena.kafka.start()
    wait_until(arena.kafka.in_sync)


@contextmanager
def slow_link(arena):
    arena.link.round_trip = 0.12
    yield
    linger(arena)
    arena.wait_serving()
    arena.link.round_trip = 0


@contextmanager
def postgres_down(arena):
    arena.postgres.stop()
    yield
    linger(arena)
    arena.postgres.start()


BLOWS = [
    kill,
    kill_between_ack_and_commit,
    kill_during_a_snapshot,
    kill_during_recovery,
    rolling_restart,
    scale_1_3_1,
    pause_past_the_session,
    join_during_recovery,
    leave_just_after_a_join,
    broker_crash,
    broker_crash_during_a_join,
    recover_from_a_compacted_changelog,
    kill_in_mid_action,
    kill_in_mid_replay,
]
CONDITIONS = [leader_loss, slow_link, postgres_down, operator_at_work]
