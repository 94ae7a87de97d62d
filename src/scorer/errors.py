"""The exceptions that are shown to people without a traceback."""


class ScorerError(Exception):
    """Bad usage, input or surroundings. The message names the cause, the place and the remedy."""


class UnavailableError(ScorerError):
    """The worker cannot give a whole answer, or make a write durable, just now. Trying again is right."""
