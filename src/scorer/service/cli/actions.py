"""The commands by which an operator takes a mistake back."""

from typing import Any
from urllib.parse import quote
lazy import asyncio

import click
lazy import orjson

from scorer.errors import ScorerError
from scorer.scoring.events.fields import KINDS
from scorer.service.cli.options import option, stacked, token_option
lazy from scorer.service.send.delivery import alias_rows
lazy from scorer.service.send.to_worker import WorkerTarget
lazy from scorer.service.sources.matching.aliases import read_aliases
lazy from scorer.service.wording import counted, printable

# No filter is read from the environment, where one that was set for another command would go unseen.
_common_options = stacked(
    click.option("--reason", help="Why. It is listed with the action."),
    click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing."),
    option("--to", default="http://127.0.0.1:6066", metavar="URL", help="Any replica of the deployment."),
    token_option,
)


@click.command()
@click.option("--model", help="Only this model's predictions, by its whole name, such as elo@2.")
@click.option("--match-id", help="Only this match's events.")
@click.option("--since", metavar="TIME", help="Only events received at or after this time, in ISO 8601.")
@click.option(
    "--until", metavar="TIME", help="Only events received up to this time, or to the end of this day."
)
@click.option("--kind", type=click.Choice(KINDS), help="Only events of this kind.")
@_common_options
def retract(to: str, token: str | None, dry_run: bool, **fields: str | None) -> None:
    """Take back the events received so far that fit every filter. Those sent afterwards count."""
    if all(fields[name] is None for name in ("model", "match_id", "since", "until")):
        raise ScorerError(
            "An empty filter would retract everything. Give --model, --match-id, --since or --until."
        )
    reply = _act(WorkerTarget(to, token), "POST", "v1/retractions", dry_run, orjson.dumps(fields))
    if dry_run:
        _say(f"Would retract {_events(reply)}.")
    else:
        _say(f"Retracted {_events(reply)}. To take that back: scorer undo {reply['id']}")


@click.command()
@click.argument("retraction")
@_common_options
def undo(retraction: str, to: str, token: str | None, dry_run: bool, reason: str | None) -> None:
    """Let the events of a RETRACTION count again. Its id is on the page, and in /v1/actions."""
    path = f"v1/retractions/{quote(retraction, safe='')}"
    reply = _act(WorkerTarget(to, token), "DELETE", path, dry_run, reason=reason)
    _say(f"{'Would bring' if dry_run else 'Brought'} back {_events(reply)}.")


@click.command()
@click.argument("ids", nargs=-1, metavar="FILE | MATCH_ID SAME_AS")
@_common_options
def alias(ids: tuple[str, ...], to: str, token: str | None, dry_run: bool, reason: str | None) -> None:
    """Say that two ids are one match: one pair, or a FILE with the columns match_id and same_as.

    A later alias for an id replaces the earlier. To remove one, make the id the same as itself.
    """
    if len(ids) not in (1, 2):
        raise click.UsageError("Give a file of aliases, or two match ids.")
    same_as = read_aliases(ids[0], pipes={}) if len(ids) == 1 else {ids[0]: ids[1]}
    if not same_as:
        raise ScorerError(f"{ids[0]} has no aliases. Give rows of match_id and same_as.")
    target = WorkerTarget(to, token)
    replies = [_act(target, "POST", "v1/aliases", dry_run, rows, reason) for rows in alias_rows(same_as)]
    count, joined = (sum(reply[key] for reply in replies) for key in ("aliases", "joined"))
    _say(
        f"{'Would set' if dry_run else 'Set'} {counted(count, 'alias', 'aliases')}. "
        f"The worker has events under both ids of {joined:,}."
    )


@click.command()
@click.argument("model")
@click.option(
    "--since", metavar="TIME", help="Heed what it predicted from this time on, in place of from now."
)
@_common_options
def reset(model: str, to: str, token: str | None, dry_run: bool, **fields: str | None) -> None:
    """Start the alarms of a MODEL afresh, once it has been mended. Its scores keep their history."""
    path = f"v1/models/{quote(model, safe='')}/reset"
    reply = _act(WorkerTarget(to, token), "POST", path, dry_run, orjson.dumps(fields))
    _say(f"{'Would start' if dry_run else 'Started'} the alarms of {model} afresh from {reply['since']}.")


@click.command()
@_common_options
def replay(to: str, token: str | None, dry_run: bool, reason: str | None) -> None:
    """Pass the dead letters through the worker's present maps, at their original places.

    Restart the worker with the mended --map first. Those that pass stop counting as rejects.
    """
    reply = _act(WorkerTarget(to, token), "POST", "v1/replay", dry_run, reason=reason)
    _say(
        f"{'Would let' if dry_run else 'Let'} in {counted(reply['passed'], 'dead letter')}, "
        f"and {'leave' if dry_run else 'left'} {reply['rejected']:,} rejected."
    )


COMMANDS: list[click.Command] = [retract, undo, alias, reset, replay]


def _act(
    target: WorkerTarget, method: str, path: str, dry_run: bool, body: bytes = b"", reason: str | None = None
) -> dict[str, Any]:
    query = {"dry_run": str(dry_run).lower(), **({"reason": reason} if reason else {})}
    reply, is_visible = asyncio.run(target.act(method, path, body, query))
    if not is_visible:
        click.echo("The action is stored, but not every replica shows it yet. Do not repeat it.", err=True)
    return reply


def _events(reply: dict[str, Any]) -> str:
    kinds = " and ".join(counted(reply[f"{kind}s"], kind) for kind in KINDS)
    return f"{counted(reply['events'], 'event')}: {kinds}"


def _say(text: str) -> None:
    click.echo(printable(text))
