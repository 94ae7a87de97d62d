"""The worker's page: all models at `/`, one at `/model?name=`, and a match at `/match?id=`."""

from scorer.service.server.page.routes import add_routes

__all__ = ["add_routes"]
