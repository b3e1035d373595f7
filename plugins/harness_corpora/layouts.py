"""Unfolds a table into one entry per turn, whether a row is a turn, a dialogue or a nest of dialogues."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness import HarnessError, listed
from harness_corpora.cells import as_json
from harness_corpora.columns import Columns, how_to_name, is_turn_list
from harness_corpora.printed import parsed
from harness_corpora.tables import Table

Record = dict[str, Any]
_SAMPLE = 50  # rows


class Entry(NamedTuple):
    place: str
    roles: Record
    """The cells by role. A turn from a list also has `number`, which tells that list from the others."""
    fields: Record


class Layout:
    def __init__(self, table: Table, names: Columns) -> None:
        self.table, self.names = table, names
        self._known: dict[tuple[tuple[str, ...], bool], tuple[dict[str, str], dict[str, str]]] = {}
        self._lists = 0
        self.columns = self._columns(dict.fromkeys(table.header()), inner=False)[0]
        # Judged on many rows, since one turn's text may happen to spell a list.
        votes = Counter(
            self._holder(place, cells, inner=False)
            for place, cells in table.lines[:_SAMPLE]
            if "text" not in self.columns or cells.get(self.columns["text"], ...) not in (None, "")
        )
        flat = votes.pop(None, 0) if "text" in self.columns else 0
        holders = [column for column, _ in votes.most_common() if column]
        self.holder = holders[0] if holders and votes.total() > flat else None
        """The column that holds each row's turns. None where a row is a turn."""

    def speaker_is_guess(self) -> bool:
        inside = any(inner and "speaker" in roles for (_, inner), (roles, _) in self._known.items())
        return "speaker" in self.columns and not inside and self.names.is_guess(self.columns["speaker"])

    def entries(self) -> list[Entry]:
        return list(self._from_lists(self.holder)) if self.holder else self._from_rows()

    def _from_rows(self) -> list[Entry]:
        header, value = self.table.header(), self.table.value
        self.names.require(header, "text")
        roles, others = self.columns.items(), self.names.others(header, self.columns).items()
        entries = [
            Entry(
                place,
                {role: cells.get(column) for role, column in roles},
                {name: value(cells.get(column)) for column, name in others} if others else {},
            )
            for place, cells in self.table.lines
        ]
        # One text may happen to spell a list or an object. Where most do, they are not texts.
        sample = [parsed(entry.roles["text"]) for entry in entries[:_SAMPLE]]
        if 2 * sum(isinstance(each, list | dict) for each in sample) > len(sample):
            for entry in entries:
                entry.roles["text"] = parsed(entry.roles["text"])
        return entries

    def _from_lists(self, usual: str) -> Iterator[Entry]:
        for index, (place, cells) in enumerate(self.table.lines):
            first, holder = self._lists, self._holder(place, cells, inner=False) or usual
            for entry in list(self._unfold(cells, holder, Entry(place, {}, {}), inner=False)):
                if self.table.keys:
                    part = f"/{entry.roles['number'] - first}" if self._lists > first + 1 else ""
                    entry.roles.setdefault("dialogue", self.table.keys[index] + part)
                yield entry
        self.names.require(key for keys, _ in self._known for key in keys)

    def _columns(self, record: Record, *, inner: bool) -> tuple[dict[str, str], dict[str, str]]:
        """The record's columns by role, and its other columns with their names as fields."""
        if (key := (tuple(record), inner)) not in self._known:
            found = self.names.find(record, inner=inner)
            self._known[key] = found, self.names.others(key[0], found)
        return self._known[key]

    def _holder(self, place: str, record: Record, *, inner: bool) -> str | None:
        """The column that holds this record's turns. None if the record is one turn."""
        roles = self._columns(record, inner=inner)[0]
        if "turns" in roles:
            return roles["turns"]
        if "text" in roles:
            own = roles.get("turn") or (roles.get("speaker") if inner else None)
            if self._is_list(record[roles["text"]]):
                return None if own and not self._is_list(record[own]) else roles["text"]
            beside = (record[roles[role]] for role in ("label", "speaker", "turn") if role in roles)
            if "text" in self.names.given or not all(map(self._is_list, beside)):
                return None
        found = [column for column in record if is_turn_list(column) and self._is_list(record[column])]
        if not found and ("text" not in roles or self.names.is_guess(roles["text"])):
            found = [column for column in record if self._holds_turns(parsed(record[column]))]
        if len(found) > 1:
            raise HarnessError(f"{self.names.source}, {place}: {listed(found)} all hold turns. {how_to_name('turns')}")
        return next(iter(found), None)

    def _is_list(self, cell: Any) -> bool:
        return isinstance(value := parsed(cell), list) or self._holds_turns(value)

    def _is_turn(self, value: Any) -> bool:
        return isinstance(value, dict) and "text" in self._columns(value, inner=True)[0]

    def _holds_turns(self, value: Any) -> bool:
        if isinstance(value, list):
            return any(self._is_turn(each) or self._holds_turns(each) for each in value)
        if not isinstance(value, dict):
            return False
        if self._is_turn(value):
            return isinstance(value[self._columns(value, inner=True)[0]["text"]], list)
        return self._is_keyed(value) or any(map(self._holds_turns, value.values()))

    def _is_keyed(self, value: Record) -> bool:
        return bool(value) and all(map(self._is_turn, value.values()))

    def _read(self, record: Record, outer: Entry, *, inner: bool) -> Entry:
        roles, others = self._columns(record, inner=inner)
        value = as_json if inner else self.table.value
        return Entry(
            outer.place,
            outer.roles | {role: record[column] for role, column in roles.items()},
            outer.fields | {name: value(record[column]) for column, name in others.items()},
        )

    def _unfold(self, record: Record, holder: str, outer: Entry, *, inner: bool) -> Iterator[Entry]:
        items = parsed(record.get(holder))
        place, roles, fields = self._read({key: record[key] for key in record if key != holder}, outer, inner=inner)
        roles.pop("text", None)
        # A second column of turns would show each turn its own label and the later turns.
        fields = {name: value for name, value in fields.items() if not (is_turn_list(name) and self._is_list(value))}
        if isinstance(items, dict) and not self._is_keyed(items):
            yield from self._item(items, Entry(place, roles, fields))
        elif isinstance(items, list | dict):
            yield from self._spread(
                items if isinstance(items, list) else [*items.values()], Entry(place, roles, fields)
            )
        elif items or holder not in record:
            raise HarnessError(
                f"{self.names.source}, {place}: {holder} is not a whole list of turns, as it is in the other rows"
            )

    def _spread(self, items: list[Any], outer: Entry) -> Iterator[Entry]:
        """Give each item its share of the lists that run beside `items`, and all of the rest."""
        lists = {role: found for role, cell in outer.roles.items() if isinstance(found := parsed(cell), list)}
        beside = {role: each for role, each in lists.items() if len(each) == len(items)}
        own = self._columns(items[0], inner=True)[0] if items and isinstance(items[0], dict) else {}
        if wrong := [role for role in ("speaker", "label") if role in lists.keys() - beside.keys() - own.keys()]:
            lengths = listed([f"{len(items)} of text", *(f"{len(lists[role])} of {role}" for role in wrong)])
            raise HarnessError(f"{self.names.source}, {outer.place}: its lists differ in length: {lengths}")
        # A label beside the turns, but not one for each, is the dialogue's and no turn's.
        number = self._lists
        shared = outer.roles | {"label": None, "number": number}
        spread = {
            name: each for name, each in outer.fields.items() if isinstance(each, list) and len(each) == len(items)
        }
        for index, item in enumerate(items):
            roles = shared | {"turn": index} | {role: each[index] for role, each in beside.items()}
            entry = Entry(outer.place, roles, outer.fields | {name: each[index] for name, each in spread.items()})
            yield from self._item(item, entry)
        # A list of dialogues takes no number of its own.
        self._lists = max(self._lists, number + 1)

    def _item(self, item: Any, outer: Entry) -> Iterator[Entry]:
        if isinstance(item, list) and self._holds_turns(item):
            yield from self._spread(item, outer)
        elif not isinstance(item, dict):
            yield Entry(outer.place, outer.roles | {"text": item}, outer.fields)
        elif holder := self._holder(outer.place, item, inner=True):
            yield from self._unfold(item, holder, outer, inner=True)
        elif self._is_turn(item):
            yield self._read(item, outer, inner=True)
        else:
            raise HarnessError(
                f"{self.names.source}, {outer.place}: a turn has no text among its keys {listed(item, 20)}. "
                f"{how_to_name('text')}"
            )
