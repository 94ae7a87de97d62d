"""What an operator can do to a history. Like events, actions are a set: order and repeats change nothing."""

import msgspec

from scorer.scoring.events.fields import Kind


class _Action(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="action", tag=str.lower
):
    id: str
    at: int  # Epoch milliseconds, like every time here.
    reason: str | None = None


class Retraction(_Action, frozen=True, kw_only=True):
    """Takes back the events that fit every filter given, and were received up to `at`."""

    model: str | None = None  # Results have none, so with a model it covers only predictions.
    match_id: str | None = None
    kind: Kind | None = None
    received_from: int | None = None
    received_until: int | None = None  # Inclusive.
    # Each source partition's end offset at the time. What follows came afterwards, whatever its clock says.
    source_ends: dict[Kind, list[int]] = {}


class Undo(_Action, frozen=True, kw_only=True):
    retraction: str  # Its id.


class Alias(_Action, frozen=True, kw_only=True):
    """One request's pairs. An id that is the same as itself has no alias any more."""

    same_as: dict[str, str]


class Reset(_Action, frozen=True, kw_only=True):
    """A model's alarms heed only what it has predicted since. Its latest reset is the one that holds."""

    model: str
    since: int | None = None  # Without it, they heed what is received after `at`.


type Action = Retraction | Undo | Alias | Reset
