"""Which ids are one match."""

from collections.abc import Iterable

from scorer.scoring.settlement.actions import Alias


def surviving_ids(aliases: Iterable[Alias]) -> dict[str, str]:
    """Follow each id to the end of its chain. A chain that loops ends at the loop's first id in text order.

    >>> surviving_ids([Alias(id="1", at=0, same_as={"old": "x", "x": "b", "b": "a", "a": "b"})])
    {'old': 'a', 'x': 'a', 'b': 'a', 'a': 'a'}
    """
    same_as: dict[str, str] = {}
    for alias in aliases:
        same_as |= alias.same_as
    survivors: dict[str, str] = {}
    for match_id in same_as:
        chain: dict[str, int] = {}
        while match_id in same_as and match_id not in survivors and match_id not in chain:
            chain[match_id] = len(chain)
            match_id = same_as[match_id]
        if match_id in chain:
            match_id = min(list(chain)[chain[match_id] :])
        survivors |= dict.fromkeys(chain, survivors.get(match_id, match_id))
    return survivors
