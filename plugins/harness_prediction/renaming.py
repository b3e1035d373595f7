"""Gives a corpus's characters other names, so that a model cannot tell which script it is reading by them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from harness import Corpus, Dialogue, read_yaml, seeded

_WORD = re.compile(r"[^\W\d_]+")
_FILE = Path(__file__).with_name("names.yaml")
_RARELY = 20  # times less often


class Renamer:
    """A name is one that is `given`, or a word of a speaker's that the turns do not mostly use in lower case."""

    def __init__(self, corpus: Corpus, given: Mapping[str, str], keep: Sequence[str]) -> None:
        turns = [turn for dialogue in corpus.dialogues for turn in dialogue.turns]
        words = Counter(_WORD.findall("\n".join(turn.text for turn in turns)))
        cast = {word for speaker in {turn.speaker for turn in turns} for word in _WORD.findall(speaker)}
        known = read_yaml(_FILE).values
        for each in known["casts"].values():
            given = each["names"] | dict(given) if cast.issuperset(each["leads"]) else given
        taken = {word.lower() for word in (*words, *cast, *given.values())}
        names = dict(given)
        for word in sorted(cast - {*given, *keep, *known["roles"]}):
            if len(word) > 1 and word[0].isupper() and not word.isupper() and words[word] >= words[word.lower()]:
                names[word] = next(
                    each for each in _invented(word, known["starts"], known["ends"]) if each.lower() not in taken
                )
                taken.add(names[word].lower())
        self.names = names
        self._forms = {f"{old}s": f"{new}s" for old, new in names.items() if not words[f"{old.lower()}s"]}
        self._forms |= {
            old.upper(): new.upper() for old, new in names.items() if not words[old.lower()] or old in given
        }
        self._forms |= {
            old.lower(): new.lower() for old, new in names.items() if words[old.lower()] * _RARELY < words[old]
        }
        self._forms |= names

    def __call__(self, dialogue: Dialogue) -> Dialogue:
        turns = [replace(each, speaker=self._text(each.speaker), text=self._text(each.text)) for each in dialogue.turns]
        return replace(dialogue, turns=turns)

    def _text(self, text: str) -> str:
        return _WORD.sub(lambda word: self._forms.get(word[0], word[0]), text)


def _invented(word: str, starts: Sequence[str], ends: Sequence[str]) -> Iterator[str]:
    """Without end, and longer as the short ones run out."""
    for attempt in count():
        draws = [seeded(word, attempt, part) for part in range(2 + attempt // 50)]
        yield starts[draws[0] % len(starts)] + "".join(ends[draw % len(ends)] for draw in draws[1:])
