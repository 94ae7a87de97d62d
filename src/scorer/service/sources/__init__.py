"""Files and Postgres tables, read as validated events."""

from scorer.service.sources.history import History, read_history
from scorer.service.sources.notes import Note
from scorer.service.sources.request import SourceRequest

__all__ = ["History", "Note", "SourceRequest", "read_history"]
