"""Short names for sources."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath


def short_names(sources: Iterable[str]) -> dict[str, str]:
    """Name each source by its file, with as many folders as tell it from the others."""
    unnamed = {source: PurePath(source).parts for source in sources}
    names, depth = dict.fromkeys(unnamed, ""), 0
    while unnamed:
        depth += 1
        endings = Counter(parts[-depth:] for parts in unnamed.values())
        for source, parts in list(unnamed.items()):
            if endings[parts[-depth:]] == 1 or depth >= len(parts):
                names[source] = str(PurePath(*parts[-depth:]))
                del unnamed[source]
    return names
