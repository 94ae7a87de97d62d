import sys
from pathlib import Path
from typing import BinaryIO

import click

from scorer.errors import ScorerError
from scorer.service.commands.options import option, token_option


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
    """Write all that a deployment holds as JSON Lines, which `send` and `audit` read."""
    import asyncio

    if output is None:
        asyncio.run(_download(url, token, sys.stdout.buffer))
        return
    # A failed export must not replace the last good one.
    partial = output.with_name(output.name + ".partial")
    try:
        with partial.open("wb") as file:
            asyncio.run(_download(url, token, file))
        partial.replace(output)
    except OSError as error:
        raise ScorerError(f"Cannot write {output}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


async def _download(url: str, token: str | None, file: BinaryIO) -> None:
    import aiohttp

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        async with (
            aiohttp.ClientSession(
                headers=headers, timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=300)
            ) as session,
            session.get(f"{url.rstrip('/')}/v1/export") as reply,
        ):
            if reply.status != 200:
                raise ScorerError(f"{url} answered {reply.status}: {(await reply.text())[:500]}")
            async for chunk in reply.content.iter_any():
                file.write(chunk)
    except aiohttp.ClientError as error:
        raise ScorerError(f"The export from {url} failed and is not whole: {error}") from error
