"""A user's own table or `datasets` source as a corpus."""

from pathlib import Path
from typing import Any

from harness import Corpus, Files, HarnessError, unknown
from harness_corpora.columns import Columns
from harness_corpora.dialogues import corpus_of
from harness_corpora.plain import Wanted, plain_rows
from harness_corpora.tables import Table, numbered, read_table


def load_file(
    files: Files,
    path: Path,
    columns: dict[str, str] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    rows: list[str] | None = None,
) -> Corpus:
    """`columns` maps roles to column names. `label_names` renames labels, or names them by number; null is none.

    With `rows`, the names that a task uses, the file is a plain table.
    """
    names = _names(str(path), rows, columns=columns, label_names=label_names)
    with files.reading(path):
        table = read_table(path, names.recognise, encoding, sheet)
    if isinstance(names, Wanted):
        return Corpus(rows=plain_rows(table, names))
    return corpus_of(table, names, label_names)


def load_dataset(
    files: Files,
    path: str,
    name: str | None = None,
    split: str | None = None,
    data_files: str | list[str] | dict[str, str | list[str]] | None = None,
    revision: str | None = None,
    columns: dict[str, str] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
    rows: list[str] | None = None,
) -> Corpus:
    """The first five options go to `datasets.load_dataset`. Without `split`, all splits are pooled."""
    import datasets

    names = _names(path, rows, columns=columns, label_names=label_names)
    folder = getattr(files, "folder", Path())
    found = _beside(folder, path)
    if (Path(found) / "dataset_dict.json").exists() or (Path(found) / "state.json").exists():
        loaded = datasets.load_from_disk(found)
    else:
        loaded = datasets.load_dataset(found, name, data_files=_beside(folder, data_files), revision=revision)
    parts = dict(loaded) if isinstance(loaded, datasets.DatasetDict) else {"": loaded}
    if split and split not in parts:
        raise HarnessError(f"{path}: {unknown('split', split, parts)}")
    table, classes = Table([]), {}
    for part, data in parts.items():
        if split in (None, part):
            used = names.find(data.column_names)
            for key, column in used.items():
                if known := getattr(getattr(data.features[column], "feature", data.features[column]), "names", None):
                    classes[column if isinstance(names, Wanted) else key] = known
            has_split = "split" in used or "split" in map(str.lower, data.column_names)
            extra = {} if has_split else {"split": part}
            table.lines.extend((f"{part} {place}".strip(), row | extra) for place, row in numbered(data.to_list()))
    if isinstance(names, Wanted):
        return Corpus(rows=plain_rows(table, names), labels=next(iter(classes.values())) if len(classes) == 1 else ())
    return corpus_of(table, names, label_names or classes.get("label"))


def _names(source: str, rows: list[str] | None, **options: Any) -> Columns | Wanted:
    if rows is None:
        return Columns(options["columns"] or {}, source)
    if unused := next((key for key, value in options.items() if value), None):
        raise HarnessError(f"{source}: `{unused}` is for dialogues. With `samples: rows`, the task names its columns")
    return Wanted(rows, source)


def _beside(folder: Path, given: Any) -> Any:
    """Paths and patterns that match something in `folder`, else in the working folder, made absolute."""
    if isinstance(given, dict):
        return {key: _beside(folder, each) for key, each in given.items()}
    if isinstance(given, list):
        return [_beside(folder, each) for each in given]
    if not given or "://" in given:
        return given
    path = Path(given).expanduser()
    if path.is_absolute():
        return str(path)
    roots = (root for root in (folder, Path()) if (root / path).exists() or any(root.glob(str(path))))
    return next((str(root.resolve() / path) for root in roots), given)
