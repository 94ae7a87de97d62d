"""The one exception that is shown to people without a traceback."""


class ScorerError(Exception):
    """Bad usage, input or surroundings. The message names the cause, the place and the remedy."""
