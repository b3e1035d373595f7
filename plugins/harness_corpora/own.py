"""A user's own table or `datasets` source as a corpus: one row per turn, or one per dialogue."""

import ast
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import Corpus, Dialogue, Files, HarnessError, Turn
from harness.data.loading import MAX_TURN_CHARS
from harness.errors import listed, unknown
from harness_corpora.tables import Row, numbered, read_rows

# Each role, and the column names that need no map. The first is the paper's.
_ROLES = {
    "text": ("Utterance", "text", "utterances", "turns", "dialog"),
    "speaker": ("Speaker", "speakers"),
    "label": ("Emotion", "label", "emotions", "labels"),
    "dialogue": ("Dialogue_ID", "conversation_id", "dialog_id"),
    "turn": ("Utterance_ID", "turn_id", "turn"),
    "split": ("Split", "Set"),
    "source": ("dataset",),
}
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+)?")
_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-"}


def load_file(
    files: Files,
    path: Path,
    columns: dict[str, str] | None = None,
    label_names: dict[str, str | None] | list[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Corpus:
    """`columns` maps roles to column names. `label_names` renames labels, or names them by number; null is none."""
    names = _Names(columns or {}, str(path))
    with files.reading(path):
        rows = read_rows(path, lambda cells: len(names.find(cells)), encoding, sheet)
    return _corpus(rows, names, label_names)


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
    names, rows = _Names(columns or {}, path), []
    for part, table in parts.items():
        if split in (None, part):
            feature = table.features.get(names.find(table.column_names).get("label"))
            label_names = label_names or getattr(getattr(feature, "feature", feature), "names", None)
            extra = {} if "split" in names.find(table.column_names) else {"Split": part}
            rows += [(f"{part} {place}".strip(), row | extra) for place, row in numbered(table.to_list())]
    return _corpus(rows, names, label_names)


class _Names:
    """Finds the column for each role, whatever its letter case, spaces or underscores."""

    def __init__(self, given: Mapping[str, str], source: str) -> None:
        if wrong := [role for role in given if role not in _ROLES]:
            raise HarnessError(f"{source}: columns: {unknown('role', wrong[0], _ROLES)}")
        self.given, self.source = given, source
        taken = set(map(_squeezed, given.values()))
        self._wanted = {
            role: [_squeezed(given[role])]
            if role in given
            else [each for each in map(_squeezed, names) if each not in taken]
            for role, names in _ROLES.items()
        }

    def find(self, header: Sequence[Any]) -> dict[str, str]:
        present = {_squeezed(str(cell)): cell for cell in header}
        found = {
            role: next((present[each] for each in names if each in present), None)
            for role, names in self._wanted.items()
        }
        return {role: column for role, column in found.items() if column is not None}

    def require(self, header: Sequence[str]) -> dict[str, str]:
        found = self.find(header)
        for role in ("text", *self.given):
            if role not in found:
                problem = unknown("column", self.given.get(role, _ROLES[role][0]), {*header} - {"", *found.values()})
                raise HarnessError(
                    f"{self.source}: {problem} Say which column holds the {role} with `columns: {{{role}: NAME}}`"
                )
        return found


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _text(cell: Any) -> str:
    if cell is None or cell != cell:  # an empty cell is NaN in a file written from pandas
        return ""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n")).strip()


def _id(cell: Any) -> str:
    return str(int(found[1])) if (found := _WHOLE_NUMBER.fullmatch(text := _text(cell))) else text


def _label(cell: Any) -> str:
    return unicodedata.normalize("NFKC", _id(cell)).lower().removesuffix(".")


def _natural(name: str) -> list[tuple[float, str]]:
    """Sorts d2 before d10."""
    return [(float(part), "") if part[0].isdecimal() else (-1, part) for part in re.findall(r"\d+|\D+", name)]


def _as_list(cell: Any) -> list[Any] | None:
    """A list, or the text of one as JSON or Python writes it."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            try:
                cell = parse(cell.strip())
                break
            except (ValueError, SyntaxError):
                continue
    return cell if isinstance(cell, list) else None


def _turn_rows(rows: Sequence[Row], names: _Names) -> Iterator[Row]:
    """Cells by role, one row per turn."""
    header = list(dict.fromkeys(key for _, cells in rows for key in cells))
    columns = names.find(header)
    nested = (
        "text" in columns
        and "turn" not in columns
        and all(_as_list(cells.get(columns["text"])) is not None for _, cells in rows)
    )
    if not nested:
        columns = names.require(header)
        if "dialogue" not in columns and columns.keys() & {"turn", "speaker"}:
            raise HarnessError(
                f"{names.source}: no Dialogue_ID column among {listed(header, 20)}; name it with `columns: "
                f"{{dialogue: NAME}}`"
            )
    for number, (place, cells) in enumerate(rows):
        row = {"dialogue": number} | {role: cells.get(column) for role, column in columns.items()}
        if not nested:
            yield place, row
            continue
        lists = {role: found for role in ("text", "speaker", "label") if (found := _as_list(row.get(role))) is not None}
        if len({len(each) for each in lists.values()}) > 1:
            raise HarnessError(
                f"{names.source}, {place}: its lists differ in length: "
                f"{listed(f'{len(each)} of {role}' for role, each in lists.items())}"
            )
        for index, item in enumerate(lists["text"]):
            inner = {role: item[key] for role, key in names.find(list(item)).items()} if isinstance(item, dict) else {}
            yield (
                place,
                row | {"label": None, "turn": index} | {role: each[index] for role, each in lists.items()} | inner,
            )


def _corpus(rows: Sequence[Row], names: _Names, label_names: Mapping[str, str | None] | Sequence[str] | None) -> Corpus:
    if not rows:
        raise HarnessError(f"{names.source}: holds no rows")
    pairs = label_names.items() if isinstance(label_names, Mapping) else enumerate(label_names or ())
    renamed = {_label(old): _label(new) for old, new in pairs}
    grouped: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    faults: dict[str, list[str]] = defaultdict(list)
    for place, row in _turn_rows(rows, names):
        for role in ("dialogue", "turn", "speaker"):
            if role in row and not _text(row[role]):
                faults[f"the {role} is empty"].append(place)
        if len(_text(row["text"])) > MAX_TURN_CHARS:
            faults[f"the text is over the limit of {MAX_TURN_CHARS:,} characters for a turn"].append(place)
        grouped[_text(row.get("source")), _text(row.get("split")).lower(), _id(row["dialogue"])].append((place, row))
    dialogues = []
    for key in sorted(grouped, key=lambda key: [_natural(part) for part in key]):
        turns = _turns(grouped[key], renamed, faults)
        dialogues.append(Dialogue("/".join(filter(None, key)), turns, key[1]))
    for fault, places in faults.items():
        raise HarnessError(f"{names.source}, {listed(places)}: {fault}")
    return Corpus(dialogues, sorted({turn.label for each in dialogues for turn in each.turns if turn.label}))


def _turns(rows: list[Row], renamed: Mapping[str, str], faults: dict[str, list[str]]) -> list[Turn]:
    rows = sorted(rows, key=lambda row: _natural(_id(row[1].get("turn"))))
    seen: dict[str, str] = {}
    spelling: dict[str, str] = {}
    turns = []
    for index, (place, row) in enumerate(rows):
        turn_id = _id(row.get("turn", index))
        if turn_id in seen:
            faults[
                "duplicate ids: the same dialogue and turn. If ids restart in each split, add a Split column"
            ].append(f"{seen[turn_id]} and {place}")
        seen[turn_id] = place
        label = _label(row.get("label"))
        label = renamed.get(label, "" if label in _NO_LABEL else label)
        speaker = _id(row.get("speaker", "AB"[index % 2]))
        turns.append(
            Turn(
                spelling.setdefault(speaker.lower(), speaker),
                _text(row["text"]),
                label or None,
                turn_id,
                meta={"place": place},
            )
        )
    return turns
