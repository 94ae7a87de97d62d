"""Bringing several sources' events together: their ids, their times, and whose result decides."""
