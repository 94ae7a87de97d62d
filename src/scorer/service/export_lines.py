"""Events and actions as JSON records, the same in an export and in what `send` publishes."""

import msgspec
import polars as pl

from scorer.scoring.events.fields import RECEIPT, Kind
from scorer.scoring.events.schema import as_records, time_text
from scorer.scoring.settlement.actions import Action, Retraction


class ActionLine(msgspec.Struct, tag_field="kind", tag="action"):
    scorer_action: Action


def event_records(kind: Kind, events: pl.DataFrame) -> pl.DataFrame:
    """The receipt is there even if it is null: it tells a worker that the names are ours, and need no map."""
    records = as_records(kind, events)
    filled = [column for column in records.iter_columns() if column.null_count() < records.height]
    return pl.DataFrame(filled).hstack(events.select(time_text(pl.col("received_at")).alias(RECEIPT)))


def portable(action: Action) -> Action:
    """Offsets mean nothing in another deployment, or to events that are sent again."""
    return msgspec.structs.replace(action, source_ends={}) if isinstance(action, Retraction) else action


def action_line(action: Action) -> bytes:
    return msgspec.json.encode(ActionLine(portable(action))) + b"\n"
