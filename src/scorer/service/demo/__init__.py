"""A simulated season, played through a worker."""
