"""Scores of settled predictions, and their tallies in each window."""
