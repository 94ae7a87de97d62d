"""What people touch: commands, HTTP, metrics, reports, sources and the ledger."""
