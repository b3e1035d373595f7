"""Turns a user's table into a corpus of dialogues."""

from collections.abc import Callable
from typing import Any

from harness import Corpus, Dialogue, HarnessError, Turn
from harness_corpora.cells import natural_order, turn_order
from harness_corpora.columns import Columns
from harness_corpora.fields import settle_fields
from harness_corpora.grouping import GroupBy, grouped
from harness_corpora.layouts import Layout
from harness_corpora.roles import LabelNames, Roles, Said
from harness_corpora.tables import Table


def corpus_of(table: Table, names: Columns, label_names: LabelNames, group_by: GroupBy | None) -> Corpus:
    if not table.lines:
        raise HarnessError(f"{names.source}: holds no rows")
    layout, roles = Layout(table, names), Roles(names, label_names, written=table.written)
    said = [roles.read(entry) for entry in layout.entries()]
    if not said:
        raise HarnessError(f"{names.source}: all its dialogues are empty")
    if layout.speaker_is_guess() and not _takes_turns(said, group_by):
        return corpus_of(table, names.without("speaker"), label_names, group_by)
    roles.check()
    groups = grouped(said, layout, group_by)
    order = turn_order({each.turn for each in said if each.turn})
    dialogues = [
        Dialogue("/".join(filter(None, key)), _turns(groups[key], order), key[1])
        for key in sorted(groups, key=lambda key: [natural_order(part) if part else [] for part in key])
    ]
    settle_fields([each.turns for each in dialogues], names)
    return Corpus(dialogues, sorted({each.label for each in said if each.label}))


def _takes_turns(said: list[Said], group_by: GroupBy | None) -> bool:
    """Whether the speaker ever changes within a dialogue. An `author` who never does wrote all of it."""
    first: dict[object, str] = {}
    return group_by != "rows" and any(
        first.setdefault((each.part, each.dialogue), each.speaker) != each.speaker
        for each in said
        if each.speaker and (each.dialogue or group_by)
    )


def _turns(said: list[Said], order: Callable[[str], Any]) -> list[Turn]:
    spelling: dict[str, str] = {}
    turns = []
    for index, each in enumerate(sorted(said, key=lambda each: order(each.turn or ""))):
        speaker = each.speaker or "AB"[index % 2]
        speaker = spelling.setdefault(speaker.lower(), speaker)
        turn_id = each.turn or str(index)
        turns.append(
            Turn(speaker, each.text, each.label or None, turn_id, meta={"place": each.place}, fields=each.fields)
        )
    return turns
