"""The actions that have been taken, as the API and the page list them."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, TypedDict

from scorer.scoring.settlement.actions import Action, Alias, Reset, Retraction, Undo
from scorer.service.server.actions.bodies import PART_MARK
from scorer.service.wording import counted, moment
from scorer.streams.rejects import Replay

type Details = dict[str, str | int | None]


class ListedAction(TypedDict):
    id: str
    action: Literal["retraction", "undo", "alias", "reset", "replay"]
    at: str
    reason: str | None
    summary: str
    undone: bool
    details: Details


def list_actions(actions: Collection[Action], replays: Iterable[Replay]) -> list[ListedAction]:
    """List the newest first. The parts of a large request of aliases are one entry."""
    undone = {action.retraction for action in actions if isinstance(action, Undo)}
    pairs = Counter[str]()
    shown: dict[str, Action | Replay] = {replay.id: replay for replay in replays}
    for action in actions:
        name = action.id.partition(PART_MARK)[0] if isinstance(action, Alias) else action.id
        shown[name] = action
        pairs[name] += len(action.same_as) if isinstance(action, Alias) else 0
    latest_first = sorted(shown.items(), key=lambda entry: (entry[1].at, entry[0]), reverse=True)
    return [_listed(name, action, name in undone, pairs[name]) for name, action in latest_first]


def _listed(name: str, action: Action | Replay, undone: bool, pairs: int) -> ListedAction:
    kind: Literal["retraction", "undo", "alias", "reset", "replay"]
    details: Details
    match action:
        case Retraction():
            kind, summary = "retraction", f"Retracted {_retracted(action)}."
            details = {"model": action.model, "match_id": action.match_id, "kind": action.kind}
            details |= {"since": _iso(action.received_from), "until": _iso(action.received_until)}
        case Undo():
            kind, summary = "undo", f"Undid retraction {action.retraction}."
            details = {"retraction": action.retraction}
        case Alias():
            kind, summary = "alias", f"Set {counted(pairs, 'alias', 'aliases')}."
            details = {"aliases": pairs}
            if pairs == 1:
                ((match_id, same_as),) = action.same_as.items()
                summary = f"Made {match_id} the same match as {same_as}."
                if match_id == same_as:
                    summary = f"Removed the alias of {match_id}."
                details |= {"match_id": match_id, "same_as": same_as}
        case Reset():
            since = action.at if action.since is None else action.since
            kind, summary = "reset", f"Started the alarms of {action.model} afresh from {moment(since)}."
            details = {"model": action.model, "since": _iso(since)}
        case Replay():
            kind, summary = "replay", f"Replayed the dead letters, and let {action.passed:,} in."
            details = {"passed": action.passed}
    return ListedAction(
        id=name,
        action=kind,
        at=iso_time(action.at),
        reason=action.reason,
        summary=summary,
        undone=undone,
        details=details,
    )


def _retracted(retraction: Retraction) -> str:
    noun = "prediction" if retraction.model is not None else retraction.kind or "event"
    words = [f"the {noun}s"]
    if retraction.model is not None:
        words.append(f"of {retraction.model}")
    if retraction.match_id is not None:
        words.append(f"for match {retraction.match_id}")
    ends = {"from": retraction.received_from, "until": retraction.received_until}
    if bounds := [f"{word} {moment(time)}" for word, time in ends.items() if time is not None]:
        words += ["received", *bounds]
    return " ".join(words)


def iso_time(epoch_ms: int) -> str:
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=epoch_ms)
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _iso(epoch_ms: int | None) -> str | None:
    return None if epoch_ms is None else iso_time(epoch_ms)
