"""A user's own table or `datasets` source as a corpus."""

from pathlib import Path
from typing import Any

from harness import Corpus, Files, HarnessError, unknown
from harness_corpora.columns import Columns
from harness_corpora.delimited import read_delimited
from harness_corpora.dialogues import corpus_of
from harness_corpora.grouping import GroupBy
from harness_corpora.plain import Wanted, plain_rows
from harness_corpora.records import read_records
from harness_corpora.sheets import read_sheet
from harness_corpora.tables import Table, numbered

# To `datasets` these are readers, even where a folder has the same name.
_FORMATS = ("arrow", "csv", "json", "parquet", "text")


def load_file(
    files: Files,
    path: Path,
    columns: dict[str, str | list[str] | None] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    rows: list[str] | None = None,
    group_by: GroupBy | None = None,
    quoting: bool | None = None,
) -> Corpus:
    """`columns` maps roles to column names. `label_names` renames labels, or names them by number; null is none.

    With `rows`, the names that a task uses, the file is a plain table.
    """
    names = _names(str(path), rows, columns=columns, label_names=label_names, group_by=group_by)
    with files.reading(path):
        table = _read(path, names, encoding, sheet, quoting)
    if isinstance(names, Wanted):
        return Corpus(rows=plain_rows(table, names))
    return corpus_of(table, names, label_names, group_by)


def load_dataset(
    files: Files,
    path: str,
    name: str | None = None,
    split: str | None = None,
    data_files: str | list[str] | dict[str, str | list[str]] | None = None,
    revision: str | None = None,
    columns: dict[str, str | list[str] | None] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
    rows: list[str] | None = None,
    group_by: GroupBy | None = None,
) -> Corpus:
    """The first five options go to `datasets.load_dataset`. Without `split`, all splits are pooled."""
    import datasets

    names = _names(path, rows, columns=columns, label_names=label_names, group_by=group_by)
    folder = getattr(files, "folder", Path())
    found = path if data_files and path in _FORMATS else _beside(folder, path)
    on_hub = path not in _FORMATS and not Path(found).exists()
    if (Path(found) / "dataset_dict.json").exists() or (Path(found) / "state.json").exists():
        loaded = datasets.load_from_disk(found)
    else:
        chosen = data_files if on_hub else _beside(folder, data_files)
        loaded = datasets.load_dataset(found, name, data_files=chosen, revision=revision)
    parts = dict(loaded) if isinstance(loaded, datasets.DatasetDict) else {"": loaded}
    if split and split not in parts:
        raise HarnessError(f"{path}: {unknown('split', split, parts)}")
    table = Table([])
    features: dict[str, Any] = {}
    for part, data in parts.items():
        if split in (None, part):
            features |= data.features
            has_split = "split" in names.find(data.column_names) or "split" in map(str.lower, data.column_names)
            extra = {} if has_split else {"split": part}
            table.lines.extend((f"{part} {place}".strip(), row | extra) for place, row in numbered(data.to_list()))
    if isinstance(names, Wanted):
        used = set(names.find(list(features)).values())
        classes = [found for column in used if (found := getattr(_item(features[column]), "names", None))]
        return Corpus(rows=plain_rows(table, names), labels=classes[0] if len(classes) == 1 else ())
    return corpus_of(table, names, label_names or _class_names(features, names), group_by)


def _read(path: Path, names: Columns | Wanted, encoding: str, sheet: str | None, quoting: bool | None) -> Table:
    ending = path.suffix.lower()
    if ending == ".parquet":
        import pyarrow.parquet

        return Table(numbered(pyarrow.parquet.read_table(path).to_pylist()))
    if ending == ".xlsx":
        return read_sheet(path, names.recognise, sheet)
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise HarnessError(
            f"{path}: not {encoding} text. Save it as UTF-8, or set the `encoding` option, such as cp1252 or utf-16 "
            "(under `corpus_kwargs` in a task, or with -a encoding=...)"
        ) from None
    except LookupError:
        raise HarnessError(f"{path}: there is no encoding called '{encoding}'") from None
    if ending in (".json", ".jsonl"):
        return read_records(text, path, names.recognise, plain=isinstance(names, Wanted))
    return read_delimited(text, path, names.recognise, quoting)


def _item(feature: Any) -> Any:
    return _item(feature.feature) if hasattr(feature, "feature") else feature


def _class_names(features: dict[str, Any], names: Columns) -> dict[str, str | None]:
    """The names of the label's numbers, wherever it is nested. `datasets` gives an unlabelled row -1."""
    if classes := getattr(_item(features.get(names.find(features).get("label", ""))), "names", None):
        return {"-1": None} | {str(number): name for number, name in enumerate(classes)}
    inner = (_class_names(each, names) for each in map(_item, features.values()) if isinstance(each, dict))
    return next(filter(None, inner), {})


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
