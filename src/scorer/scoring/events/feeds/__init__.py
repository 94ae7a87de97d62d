"""The common feeds of results, recognised by their shape. Each gives the score as it stood after 90 minutes."""

from typing import Any

from scorer.scoring.events.feeds import api_football, football_data_org, openfootball
from scorer.scoring.events.paths import Row, Translated

_FEEDS = (api_football.FEED, football_data_org.FEED, openfootball.FEED)
FIXTURE_KEYS = frozenset(feed.fixture_key for feed in _FEEDS)
DOCUMENT_KEYS = frozenset(key for feed in _FEEDS for key in feed.document_keys)
# With no fixture to know it by, a document must have nothing else, or it could be someone's event.
_KEYS_OF_EMPTY_DOCUMENTS = DOCUMENT_KEYS | {
    *("get", "parameters", "errors", "results", "paging"),
    *("filters", "resultSet", "count", "competition", "name"),
}


def translated(row: Row) -> Translated | None:
    """Return a feed's fixture with our fields beside its own, or None for any other record."""
    if row.keys() & {"outcome", "actual_result", "home_goals"}:  # Someone has translated it already.
        return None
    for feed in _FEEDS:
        if feed.fixture_key in row and feed.is_fixture(row):
            ours = {name: value for name, value in feed.translate(row).items() if value is not None}
            own_id = {"match_id": row["match_id"]} if "match_id" in row else {}
            return Translated(row | ours | own_id, feed.name)
    return None


def fixtures(document: Any) -> list[Row] | None:
    """Return the fixtures of a feed's whole document, or None for anything else."""
    if not isinstance(document, dict) or "match_id" in document:
        return None
    for feed in _FEEDS:
        listed = feed.list_fixtures(document)
        is_empty = listed == [] and document.keys() <= _KEYS_OF_EMPTY_DOCUMENTS
        if is_empty or any(map(feed.is_fixture, listed or ())):
            return listed
    return None
