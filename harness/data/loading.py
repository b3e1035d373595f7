"""Loads a corpus by name or path through its plugin, and checks what the plugin returned."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.base.errors import HarnessError, describe, listed, unknown
from harness.base.options import KeyPath, keywords_for, offers
from harness.base.spec import parse_nested
from harness.data.files import Files
from harness.plugin.registry import Registry
from harness.sample import Corpus

MAX_TURN_CHARS = 20_000
MAX_TURNS = 10_000


def corpus_loader(
    registry: Registry,
    name: str,
    options: Mapping[str, Any],
    where: str | Callable[[KeyPath], str],
    folder: Path = Path(),
    rows: Sequence[str] | None = None,
) -> Callable[[Files], Corpus]:
    """Check the name and options now, and read the files later.

    A plugin registered as `*.ext` reads files with that ending, which are looked for relative to `folder`, and
    one registered as `*/*` takes any other name with a slash. `rows` asks for a plain table with these columns.
    """
    plugins = registry.entries("corpus")
    plugin, suffix = name, Path(name).suffix.lower()
    path = folder / Path(name).expanduser()
    if name not in plugins and f"*{suffix}" not in plugins and not path.is_file() and ("/" in name or path.is_dir()):
        plugin, options = "*/*", {**options, "path": str(path) if path.is_dir() else name}
    elif name not in plugins and suffix:
        plugin, options = f"*{suffix}", {**options, "path": path}
    if plugin not in plugins:
        known = [each for each in plugins if each.startswith("*") == bool(suffix) and "/" not in each]
        place = where if isinstance(where, str) else where(())
        raise HarnessError(f"{place}: {registry.unknown('file type' if suffix else 'corpus', plugin, known)}")
    function = registry.get("corpus", plugin)
    if rows is not None and offers(function, "rows"):
        options = {**options, "rows": list(rows)}
    keywords = keywords_for(function, options, where)

    def load(files: Files) -> Corpus:
        try:
            files.folder = folder
            corpus: Corpus = function(files, **keywords)
            check_corpus(name, corpus)
        except HarnessError:
            raise
        except Exception as error:
            raise HarnessError(f"the corpus '{name}' failed to load: {describe(error)}") from error
        return corpus

    return load


def load_corpus(name: str, options: str, files: Files, include_path: Iterable[str | Path] = ()) -> Corpus:
    """A corpus as a command names it, with its options as `key=value,key=value`."""
    return corpus_loader(Registry(include_path).warn(), name, parse_nested(options), name)(files)


def check_corpus(name: str, corpus: Corpus) -> None:
    if not corpus.dialogues and not corpus.rows:
        raise HarnessError(f"{name}: holds no dialogues")
    if twice := [each for each, count in Counter(each.id for each in corpus.dialogues).items() if count > 1]:
        raise HarnessError(f"{name}: dialogue ids appear more than once: {listed(twice)}")
    labels = {*corpus.labels, None}
    for dialogue in corpus.dialogues:
        if len(dialogue.turns) > MAX_TURNS:
            size = f"{len(dialogue.turns):,} turns, over the limit of {MAX_TURNS:,}"
            raise HarnessError(f"{name}: dialogue {dialogue.id} has {size}. Is the dialogue's id in another column?")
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
