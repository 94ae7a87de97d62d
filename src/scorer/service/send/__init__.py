"""Publishing a history as events."""
