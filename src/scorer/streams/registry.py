"""The client of a schema registry."""

from collections.abc import Callable, Sequence


class Registry:
    def __init__(
        self, url: str, username: str | None = None, password: str | None = None, ca_file: object = None
    ) -> None:
        self.reachable = True

    async def learn(self, values: Sequence[bytes], waiting: Callable[[], None]) -> None:
        raise NotImplementedError
