"""Files, frames and Postgres tables, read as validated events."""

from scorer.service.sources.counts import RowCounts
from scorer.service.sources.doubts import UnclearSourceError
from scorer.service.sources.history import History, read_history
from scorer.service.sources.notes import Note
from scorer.service.sources.request import Frame, SourceRequest

__all__ = ["Frame", "History", "Note", "RowCounts", "SourceRequest", "UnclearSourceError", "read_history"]
