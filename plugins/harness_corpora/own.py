"""A user's own table or `datasets` source as a corpus."""

from pathlib import Path

from harness import Corpus, Files, HarnessError, unknown
from harness_corpora.columns import Columns
from harness_corpora.dialogues import corpus_of
from harness_corpora.tables import numbered, read_rows


def load_file(
    files: Files,
    path: Path,
    columns: dict[str, str] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Corpus:
    """`columns` maps roles to column names. `label_names` renames labels, or names them by number; null is none."""
    names = Columns(columns or {}, str(path))
    with files.reading(path):
        rows = read_rows(path, lambda cells: len(names.find(cells)), encoding, sheet)
    return corpus_of(rows, names, label_names)


def load_dataset(
    files: Files,
    path: str,
    name: str | None = None,
    split: str | None = None,
    data_files: str | list[str] | dict[str, str] | None = None,
    revision: str | None = None,
    columns: dict[str, str] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
) -> Corpus:
    """The first five options go to `datasets.load_dataset`. Without `split`, all splits are pooled."""
    import datasets

    if (Path(path) / "dataset_dict.json").exists() or (Path(path) / "state.json").exists():
        loaded = datasets.load_from_disk(path)
    else:
        loaded = datasets.load_dataset(path, name, data_files=data_files, revision=revision)
    parts = dict(loaded) if isinstance(loaded, datasets.DatasetDict) else {"": loaded}
    if split and split not in parts:
        raise HarnessError(f"{path}: {unknown('split', split, parts)}")
    names, rows = Columns(columns or {}, path), []
    for part, table in parts.items():
        if split in (None, part):
            feature = table.features.get(names.find(table.column_names).get("label"))
            label_names = label_names or getattr(getattr(feature, "feature", feature), "names", None)
            extra = {} if "split" in names.find(table.column_names) else {"Split": part}
            rows += [(f"{part} {place}".strip(), row | extra) for place, row in numbered(table.to_list())]
    return corpus_of(rows, names, label_names)
