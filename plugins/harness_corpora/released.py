"""The expectations that Wang et al. (2026) released, written by GPT-4o after it had seen the target."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from harness import Corpus, Dialogue, Download, Files, Sample, Source
from harness_corpora.reading import csv_rows

_NAME = "DailyDialog_EmoryNLP_MELD_gpt4o_q1.csv"
_FILE = Download(
    f"appraisal_erc/{_NAME}",
    "https://raw.githubusercontent.com/shuiguolanzi397/Appraisal-Theory-ERC-Dataset/"
    f"49246c2340e5cb089138445b6933607afcea35f2/data/{_NAME}",
    "ccecba2f72b73a9ed96493efd4d731be7ffaa174db1f1beea3a6357b038c48fa",
)


def _content(turns: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(re.sub(r"[^a-z0-9]", "", f"{text}{label}".lower()) for text, label in turns)


def released_rows(files: Files, corpus: Corpus) -> Iterator[tuple[Dialogue, list[dict[str, str]]]]:
    """Each dialogue of the corpus that the release covers, with its rows.

    The release renumbers dialogues, so they are matched by content, and exact copies in order.
    """
    grouped = defaultdict(list)
    with files.reading(_FILE) as path:
        for _, row in csv_rows(path, ("dataset", "Dialogue_ID", "Utterance", "Emotion", "expectation")):
            grouped[row["dataset"], row["Dialogue_ID"]].append(row)
    copies = defaultdict(list)
    for rows in grouped.values():
        copies[_content((row["Utterance"], row["Emotion"]) for row in rows)].append(rows)
    for dialogue in corpus.dialogues:
        if waiting := copies.get(_content((turn.text, turn.label or "") for turn in dialogue.turns)):
            yield dialogue, waiting.pop(0)


def _expectations(files: Files, corpus: Corpus) -> dict[str, str]:
    return {
        Sample(dialogue, index).id: row["expectation"].strip()
        for dialogue, rows in released_rows(files, corpus)
        for index, row in enumerate(rows)
        if row["expectation"].strip()
    }


EXPECTATIONS = Source(_expectations, sees_target=True)
