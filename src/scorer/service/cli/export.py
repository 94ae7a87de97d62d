import os
import sys
from pathlib import Path
from typing import BinaryIO
lazy import asyncio

import click
lazy import aiohttp

from scorer.errors import ScorerError
from scorer.service.cli.options import option, token_option
from scorer.service.server.settings import EVENT_COUNT_HEADER
lazy from scorer.service.send.to_worker import WorkerTarget


@click.command()
@option(
    "--from", "url", default="http://127.0.0.1:6066", metavar="URL", help="Any replica of the deployment."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, in place of standard output.",
)
@token_option
def export(url: str, output: Path | None, token: str | None) -> None:
    """Write all that a deployment holds, actions too, as JSON Lines, which `send` and `audit` read."""

    if output is None:
        asyncio.run(_download(url, token, sys.stdout.buffer))
        return
    # A failed export must not replace the last good one.
    partial = output.with_name(output.name + ".partial")
    try:
        with partial.open("wb") as file:
            asyncio.run(_download(url, token, file))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(output)
    except OSError as error:
        raise ScorerError(f"Cannot write {output}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


async def _download(url: str, token: str | None, file: BinaryIO) -> None:
    worker, lines = WorkerTarget(url, token), 0
    async with worker.session() as session, session.get(worker.route("v1/export")) as reply:
        if reply.status != 200 or EVENT_COUNT_HEADER not in reply.headers:
            text = (await reply.text(errors="replace"))[:500]
            raise ScorerError(f"{worker} gave no export. It answered {reply.status}: {text!r}")
        try:
            async for chunk in reply.content.iter_any():
                file.write(chunk)
                lines += chunk.count(b"\n")
        except aiohttp.ClientError as error:
            raise ScorerError(f"The export from {worker} failed and is not whole: {error}") from error
    # Through a proxy, a stream that was cut off can still end cleanly.
    if lines != (promised := int(reply.headers[EVENT_COUNT_HEADER])):
        raise ScorerError(f"The export from {worker} is not whole: it has {lines:,} of {promised:,} lines.")
