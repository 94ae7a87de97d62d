"""Posting records to a worker."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, field

import aiohttp

from scorer.errors import ScorerError
from scorer.service.postgres import without_password
from scorer.service.send.records import Batch

_TIMEOUT = aiohttp.ClientTimeout(total=120, sock_connect=10)
_ADVICE = {
    **dict.fromkeys((401, 403), " Give its token in SCORER_TOKEN."),
    404: " Give the worker's address alone, without /v1/predictions.",
}


@dataclass(frozen=True)
class WorkerTarget:
    url: str
    token: str | None = field(repr=False)

    def __str__(self) -> str:
        return without_password(self.url)

    async def deliver(self, batches: Iterable[Batch]) -> None:
        """Post one batch at a time, as the order of receipt ranks corrections."""
        headers = {"Content-Type": "application/x-ndjson"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        try:
            async with aiohttp.ClientSession(headers=headers, timeout=_TIMEOUT) as session:
                for kind, records in batches:
                    body = records["record"].str.join("\n").item().encode()
                    url = f"{self.url.rstrip('/')}/v1/{kind}s"
                    async with session.post(url, data=io.BytesIO(body), allow_redirects=False) as reply:
                        self._check(reply.status, await reply.text(errors="replace"))
        except ValueError:  # Its message may quote a secret.
            raise ScorerError(f"{self} is not a worker's URL, or the token can't go in a header.") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = str(error) or "no answer in time"
            raise ScorerError(f"The worker at {self} can't be reached: {cause}. Is it running?") from None

    def _check(self, status: int, text: str) -> None:
        # A worker answers 422 when every row was invalid, which is a delivery too.
        if status in (200, 422) and '"accepted"' in text:
            return
        advice = _ADVICE.get(status, "")
        raise ScorerError(f"{self} did not take the events: it answered {status}, {text[:200]!r}.{advice}")
