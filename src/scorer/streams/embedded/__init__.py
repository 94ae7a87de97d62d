"""The worker that keeps its events in a local folder."""
