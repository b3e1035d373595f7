"""crowd-enVENT (Troiano, Oberländer and Klinger 2023): event descriptions rated by their writers."""

from collections import defaultdict

from harness import Corpus, Dialogue, Download, Files, Turn
from harness_corpora.reading import csv_rows, known_label, whole_number

_URL = "https://www.romanklinger.de/data-sets/crowd-enVent2023.zip"
_SPLIT_SEED = 3141592654
LABELS = (
    "anger", "boredom", "disgust", "fear", "guilt", "joy", "no-emotion", "pride", "relief", "sadness", "shame",
    "surprise", "trust",
)  # fmt: skip
DIMENSIONS = (
    "suddenness", "familiarity", "predict_event", "pleasantness", "unpleasantness", "goal_relevance",
    "chance_responsblt", "self_responsblt", "other_responsblt", "predict_conseq", "goal_support", "urgency",
    "self_control", "other_control", "chance_control", "accept_conseq", "standards", "social_norms", "attention",
    "not_consider", "effort",
)  # fmt: skip


def load(files: Files, masked: bool = True) -> Corpus:
    """The splits are `train`, `val`, `test`, and `validated`: the texts that readers also rated."""
    readers = defaultdict(list)
    for text_id, label, ratings, _ in _read(files, "validation"):
        readers[text_id].append((label, ratings))
    texts = _read(files, "generation", "hidden_emo_text" if masked else "generated_text")
    splits = _official_split([text_id for text_id, *_ in texts if text_id not in readers])
    dialogues = [
        Dialogue(
            text_id,
            [Turn("Writer", text, label, ratings=ratings, meta={"readers": readers.get(text_id, [])})],
            splits.get(text_id, "validated"),
        )
        for text_id, label, ratings, text in texts
    ]
    return Corpus(dialogues, LABELS, dimensions=DIMENSIONS)


def _read(files: Files, part: str, text: str = "text_id") -> list[tuple[str, str, list[int], str]]:
    name = f"crowd-enVent_{part}.tsv"
    with files.reading(Download(f"crowd_envent/{name}", _URL, None, f"corpus/{name}")) as path:
        return [
            (
                row["text_id"],
                known_label(row["emotion"], LABELS, where),
                [whole_number(row[dimension], where) for dimension in DIMENSIONS],
                row[text].strip(),
            )
            for where, row in csv_rows(path, ("text_id", "emotion", text, *DIMENSIONS), delimiter="\t")
        ]


def _official_split(ids: list[str]) -> dict[str, str]:
    from sklearn.model_selection import train_test_split

    train, held_out = train_test_split(ids, test_size=0.2, random_state=_SPLIT_SEED)
    test, val = train_test_split(held_out, test_size=0.5, random_state=_SPLIT_SEED)
    return dict.fromkeys(train, "train") | dict.fromkeys(val, "val") | dict.fromkeys(test, "test")
