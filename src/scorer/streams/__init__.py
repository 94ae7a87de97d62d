"""The two workers, and what they share: the journal's batches and the scoring thread."""
