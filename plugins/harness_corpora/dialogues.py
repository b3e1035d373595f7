"""Turns the rows of a user's table into dialogues, from one row per turn or one per dialogue."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from harness import MAX_TURN_CHARS, Corpus, Dialogue, HarnessError, Turn, listed
from harness_corpora.cells import as_id, as_json, as_label, as_list, as_text, natural_order
from harness_corpora.columns import Columns, how_to_name
from harness_corpora.fields import settle_fields
from harness_corpora.tables import Line, Table

_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-"}


def _turn_rows(table: Table, names: Columns) -> Iterator[Line]:
    """Cells by role, one row per turn."""
    rows, header = table.lines, table.header()
    others = names.others(header)
    columns = names.find(header)
    nested = (
        "text" in columns
        and "turn" not in columns
        and all(as_list(cells.get(columns["text"])) is not None for _, cells in rows)
    )
    if not nested:
        columns = names.require(header)
        if "dialogue" not in columns and columns.keys() & {"turn", "speaker"}:
            raise HarnessError(
                f"{names.source}: no Dialogue_ID column among {listed(header, 20)}. {how_to_name('dialogue')}"
            )
    for number, (place, cells) in enumerate(rows):
        row = {"dialogue": number} | {role: cells.get(column) for role, column in columns.items()}
        fields = {name: table.value(cells.get(column)) for column, name in others.items()}
        if not nested:
            yield place, row | {"fields": fields}
            continue
        lists = {role: found for role in ("text", "speaker", "label") if (found := as_list(row.get(role))) is not None}
        if len({len(each) for each in lists.values()}) > 1:
            raise HarnessError(
                f"{names.source}, {place}: its lists differ in length: "
                f"{listed(f'{len(each)} of {role}' for role, each in lists.items())}"
            )
        for index, item in enumerate(lists["text"]):
            inner = {role: item[key] for role, key in names.find(list(item)).items()} if isinstance(item, dict) else {}
            own = {
                name: value[index] if isinstance(value, list) and len(value) == len(lists["text"]) else value
                for name, value in fields.items()
            }
            if isinstance(item, dict):
                own |= {name: as_json(item[key]) for key, name in names.others(list(item)).items()}
            inner["fields"] = own
            yield (
                place,
                row | {"label": None, "turn": index} | {role: each[index] for role, each in lists.items()} | inner,
            )


def corpus_of(table: Table, names: Columns, label_names: Mapping[str, str | None] | Sequence[str] | None) -> Corpus:
    if not table.lines:
        raise HarnessError(f"{names.source}: holds no rows")
    pairs = label_names.items() if isinstance(label_names, Mapping) else enumerate(label_names or ())
    renamed = {as_label(old): as_label(new) for old, new in pairs}
    grouped: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    faults: dict[str, list[str]] = defaultdict(list)
    for place, row in _turn_rows(table, names):
        for role in ("dialogue", "turn", "speaker"):
            if role in row and not as_text(row[role]):
                faults[f"the {role} is empty"].append(place)
        if len(as_text(row["text"])) > MAX_TURN_CHARS:
            faults[f"the text is over the limit of {MAX_TURN_CHARS:,} characters for a turn"].append(place)
        grouped[as_text(row.get("source")), as_text(row.get("split")).lower(), as_id(row["dialogue"])].append(
            (place, row)
        )
    dialogues = []
    for key in sorted(grouped, key=lambda key: [natural_order(part) for part in key]):
        turns = _turns(grouped[key], renamed, faults)
        dialogues.append(Dialogue("/".join(filter(None, key)), turns, key[1]))
    for fault, places in faults.items():
        raise HarnessError(f"{names.source}, {listed(places)}: {fault}")
    settle_fields([each.turns for each in dialogues], names)
    return Corpus(dialogues, sorted({turn.label for each in dialogues for turn in each.turns if turn.label}))


def _turns(rows: list[Line], renamed: Mapping[str, str], faults: dict[str, list[str]]) -> list[Turn]:
    rows = sorted(rows, key=lambda row: natural_order(as_id(row[1].get("turn"))))
    seen: dict[str, str] = {}
    spelling: dict[str, str] = {}
    turns = []
    for index, (place, row) in enumerate(rows):
        turn_id = as_id(row.get("turn", index))
        if turn_id in seen:
            faults[
                "duplicate ids: the same dialogue and turn. If ids restart in each split, add a Split column"
            ].append(f"{seen[turn_id]} and {place}")
        seen[turn_id] = place
        label = as_label(row.get("label"))
        label = renamed.get(label, "" if label in _NO_LABEL else label)
        speaker = as_id(row.get("speaker", "AB"[index % 2]))
        turns.append(
            Turn(
                spelling.setdefault(speaker.lower(), speaker),
                as_text(row["text"]),
                label or None,
                turn_id,
                meta={"place": place},
                fields=row["fields"],
            )
        )
    return turns
