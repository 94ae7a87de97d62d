"""One row per prediction, kept in Postgres."""

from scorer.service.ledger.keeper import LedgerStatus, keep_ledger

__all__ = ["LedgerStatus", "keep_ledger"]
