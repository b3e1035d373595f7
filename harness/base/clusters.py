"""Groups near-duplicate dialogues, so that none is treated as independent of its copy."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

_NOT_A_LETTER = re.compile(r"\W+")
_LONG_TURN = 20  # letters and digits
_STOCK_PHRASE = 50  # a turn found in more dialogues than this says nothing about any pair of them


def join(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each name with the lowest of all that it is linked to, directly or through others."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while parent.setdefault(name, name) != name:
            parent[name] = parent[parent[name]]
            name = parent[name]
        return name

    for one, other in links:
        low, high = sorted((root(one), root(other)))
        parent[high] = low
    return {name: root(name) for name in parent}


def find_clusters(texts: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Link dialogues that are identical, or of which one shares half or more of its longer turns with the other."""
    links = []
    first_copy: dict[str, str] = {}
    long_turns: dict[str, set[str]] = {}
    holders: dict[str, list[str]] = defaultdict(list)
    for name, turns in texts.items():
        plain = [_NOT_A_LETTER.sub("", text.lower()) for text in turns]
        links.append((name, first_copy.setdefault("\n".join(plain), name)))
        long_turns[name] = {text for text in plain if len(text) >= _LONG_TURN}
        for text in long_turns[name]:
            holders[text].append(name)
    for name, mine in long_turns.items():
        shared = Counter(other for text in mine if 1 < len(holders[text]) <= _STOCK_PHRASE for other in holders[text])
        links += [(name, other) for other, count in shared.items() if 2 * count >= len(mine)]
    return join(links)
