"""Reading the bodies of actions. A key that is not understood is refused: ignoring it would widen a filter."""

import secrets
from collections.abc import Iterator
from typing import Annotated

import msgspec
import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import values
from scorer.scoring.events.fields import DAY_MS, MAX_NAME_LENGTH, MAX_RECORD_BYTES, Kind
from scorer.scoring.events.validate import CLOCK_SKEW_MS
from scorer.scoring.settlement.actions import Action, Alias, Reset, Retraction
from scorer.service.export_lines import ActionLine, portable
from scorer.service.server.bodies import split_records

MAX_REASON_LENGTH = 1000
PART_MARK = "."  # Between the id of a large request of aliases and the number of each of its parts.
_ALIAS_BYTES = MAX_RECORD_BYTES // 2  # So that each part fits a line of an export.
_RESTORE_SKEW_MS = 300_000
_FIRST_MS = -200 * 365 * DAY_MS  # Before any time that can be sent.

type Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME_LENGTH, pattern=r"^(?=\s*\S)[^\x00]*$")] | int
type Reason = Annotated[str, msgspec.Meta(max_length=MAX_REASON_LENGTH)]
type Time = str | int | float


class RetractionRequest(msgspec.Struct, forbid_unknown_fields=True):
    """`since` and `until` bound the time of receipt, and include their ends."""

    model: Name | None = None
    match_id: Name | None = None
    since: Time | None = None
    until: Time | None = None
    kind: Kind | None = None
    reason: Reason | None = None


class AliasRow(msgspec.Struct, forbid_unknown_fields=True):
    match_id: Name
    same_as: Name
    reason: Reason | None = None


class ResetRequest(msgspec.Struct, forbid_unknown_fields=True):
    since: Time | None = None
    reason: Reason | None = None


def new_id() -> str:
    return secrets.token_hex(6)


def read_retraction(body: bytes, at: int, source_ends: dict[Kind, list[int]]) -> Retraction:
    asked = _decoded(body.strip() or b"{}", RetractionRequest, "The retraction")
    if asked.model is not None and asked.kind == "result":
        raise ScorerError("Results have no model. Leave out model, or kind.")
    since, until = _time("since", asked.since), _time("until", asked.until, to_end_of_day=True)
    if since is not None and until is not None and since > until:
        raise ScorerError(f"since is {asked.since!r}, which is after until, {asked.until!r}. Swap them.")
    model, match_id = _names([asked.model, asked.match_id])
    retraction = Retraction(
        id=new_id(),
        at=at,
        reason=asked.reason,
        model=model,
        match_id=match_id,
        kind=asked.kind,
        received_from=since,
        received_until=until,
        source_ends=source_ends,
    )
    _require_filter(retraction)
    return retraction


def read_aliases(body: bytes, at: int, reason: str | None) -> list[Alias]:
    """Return one request's aliases, in parts that each fit a record. Of two rows for an id the later holds."""
    rows = [
        _decoded(record, AliasRow, f"Row {row:,}") for row, record in zip(*split_records(body), strict=True)
    ]
    if not rows:
        raise ScorerError(
            'There are no aliases. Send rows such as {"match_id": "old-17", "same_as": "epl-42"}.'
        )
    ids, others = _names([row.match_id for row in rows]), _names([row.same_as for row in rows])
    reason = reason or next((row.reason for row in rows if row.reason), None)
    name = new_id()
    return [
        Alias(id=f"{name}{PART_MARK}{number}" if number else name, at=at, reason=reason, same_as=pairs)
        for number, pairs in enumerate(_in_parts(dict(zip(ids, others, strict=True))))
    ]


def read_reset(body: bytes, at: int, model: str) -> Reset:
    asked = _decoded(body.strip() or b"{}", ResetRequest, "The reset")
    since = _time("since", asked.since)
    if since is not None and since > at + CLOCK_SKEW_MS:
        raise ScorerError(
            f"since is {asked.since!r}, which would silence the alarms until then. Check its year."
        )
    return Reset(id=new_id(), at=at, reason=asked.reason, model=_names([model])[0] or model, since=since)


def read_exported(body: bytes, now_ms: int) -> list[Action]:
    actions = []
    for row, record in zip(*split_records(body), strict=True):
        if len(record) > MAX_RECORD_BYTES:
            raise ScorerError(f"Row {row:,} has {len(record):,} bytes; the limit is {MAX_RECORD_BYTES:,}.")
        action = portable(_decoded(record, ActionLine, f"Row {row:,}").scorer_action)
        if action.at > now_ms + _RESTORE_SKEW_MS:
            raise ScorerError(f"Row {row:,} has an action from the future. Check the worker's clock.")
        if not _is_sound(action):
            raise ScorerError(
                f"Row {row:,} has a time or an id that no export holds. Send the line as it was written."
            )
        if isinstance(action, Retraction):
            _require_filter(action)
        actions.append(action)
    return actions


def checked_reason(reason: str | None) -> str | None:
    if reason and len(reason) > MAX_REASON_LENGTH:
        raise ScorerError(f"The reason has {len(reason):,} characters; the limit is {MAX_REASON_LENGTH:,}.")
    return reason or None


def _is_sound(action: Action) -> bool:
    """An action is kept for good, so one that the page or the ledger could not show must not get in."""
    times = [getattr(action, name, None) for name in ("at", "since", "received_from", "received_until")]
    if any(time is not None and not _FIRST_MS <= time <= values.LATEST_MS for time in times):
        return False
    if not isinstance(action, Alias):
        return True
    ids = [*action.same_as, *action.same_as.values()]
    return bool(ids) and all(0 < len(each) <= MAX_NAME_LENGTH and "\0" not in each for each in ids)


def _require_filter(retraction: Retraction) -> None:
    filters = (retraction.model, retraction.match_id, retraction.received_from, retraction.received_until)
    if all(each is None for each in filters):
        raise ScorerError("An empty filter would retract everything. Give model, match_id, since or until.")


def _decoded[T: msgspec.Struct](record: bytes, form: type[T], place: str) -> T:
    try:
        return msgspec.json.decode(record, type=form)
    except (ValueError, RecursionError) as error:
        keys = ", ".join(form.__struct_fields__)
        raise ScorerError(
            f"{place} cannot be read: {error}. Send a JSON object whose keys are among {keys}."
        ) from None


def _names(names: list[Name] | list[Name | None] | list[str]) -> list[str]:
    """Spell ids and names as an event's are."""
    texts = pl.Series([name if name is None else str(name) for name in names], dtype=pl.String)
    return values.as_name(texts).to_list()


def _time(key: str, sent: Time | None, to_end_of_day: bool = False) -> int | None:
    if sent is None:
        return None
    text = pl.Series([str(sent).strip()])
    time: int | None = values.as_time(text).item()
    if time is None:
        raise ScorerError(
            f"{key} is {sent!r:.60}; expected ISO 8601 (2026-08-15T14:00:00Z), or epoch seconds or milliseconds."
        )
    return time + DAY_MS - 1 if to_end_of_day and values.names_a_day(text).item() else time


def _in_parts(same_as: dict[str, str]) -> Iterator[dict[str, str]]:
    part, size = dict[str, str](), 0
    for pair in same_as.items():
        if size > _ALIAS_BYTES:
            yield part
            part, size = {}, 0
        part[pair[0]] = pair[1]
        size += len(msgspec.json.encode(pair))
    yield part
