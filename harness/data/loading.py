"""Loads a corpus by name or path through its plugin, and checks what the plugin returned."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError, describe, listed, unknown
from harness.base.options import KeyPath, keywords_for
from harness.data.files import Files
from harness.plugin.registry import Registry
from harness.sample import Corpus

MAX_TURN_CHARS = 20_000


def corpus_loader(
    registry: Registry,
    name: str,
    options: Mapping[str, Any],
    where: str | Callable[[KeyPath], str],
    folder: Path = Path(),
) -> Callable[[Files], Corpus]:
    """Check the name and options now, and read the files later.

    A plugin registered as `*.ext` reads files with that ending, which are looked for relative to `folder`.
    """
    plugins = registry.entries("corpus")
    plugin, suffix = name, Path(name).suffix.lower()
    if name not in plugins and suffix:
        plugin, options = f"*{suffix}", {**options, "path": folder / Path(name).expanduser()}
    if plugin not in plugins:
        known = [each for each in plugins if each.startswith("*") == bool(suffix)]
        place = where if isinstance(where, str) else where(())
        raise HarnessError(f"{place}: {registry.unknown('file type' if suffix else 'corpus', plugin, known)}")
    function = registry.get("corpus", plugin)
    keywords = keywords_for(function, options, where)

    def load(files: Files) -> Corpus:
        try:
            corpus: Corpus = function(files, **keywords)
            check_corpus(name, corpus)
        except HarnessError:
            raise
        except Exception as error:
            raise HarnessError(f"the corpus '{name}' failed to load: {describe(error)}") from error
        return corpus

    return load


def check_corpus(name: str, corpus: Corpus) -> None:
    if not corpus.dialogues:
        raise HarnessError(f"{name}: holds no dialogues")
    if twice := [each for each, count in Counter(each.id for each in corpus.dialogues).items() if count > 1]:
        raise HarnessError(f"{name}: dialogue ids appear more than once: {listed(twice)}")
    labels = {*corpus.labels, None}
    for dialogue in corpus.dialogues:
        seen = set()
        for index, turn in enumerate(dialogue.turns):
            turn_id, problem = turn.id or str(index), None
            if turn_id in seen:
                problem = "the id appears twice"
            elif turn.label not in labels:
                problem = unknown("label", str(turn.label), corpus.labels)
            elif len(turn.text) > MAX_TURN_CHARS:
                problem = f"{len(turn.text):,} characters, over the limit of {MAX_TURN_CHARS:,} for a turn"
            if problem:
                raise HarnessError(f"{name}: dialogue {dialogue.id}, turn {turn_id}: {problem}")
            seen.add(turn_id)
