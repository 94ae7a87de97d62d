"""Scores three-way football forecasts against results."""
