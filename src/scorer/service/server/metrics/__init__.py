"""The /metrics page."""

from scorer.service.server.metrics.scrape import CONTENT_TYPE, Metrics

__all__ = ["CONTENT_TYPE", "Metrics"]
