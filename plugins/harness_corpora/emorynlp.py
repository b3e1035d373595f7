"""EmoryNLP (Zahiri and Choi 2018), from its three JSON files."""

import json
from typing import Any

from harness import Corpus, Dialogue, Download, Files, Turn
from harness_corpora.reading import known_label, valences

_URL = "https://raw.githubusercontent.com/emorynlp/emotion-detection/289b967a34556f0d86b52ea36571c2a0c90740ae/json"
_SPLITS = {
    "train": ("trn", "git:0f40b44b249e199bfd9c75f8383688f9c81a2d67"),
    "dev": ("dev", "177f0b8ae5442045ea60e6f7940e14b1a8c15c704201f01da1ba74943f99086e"),
    "test": ("tst", "2da84b0bffbc9da2f3b9de8016c2d3ae5478e6ccb26d473313368373b427dedc"),
}
VALENCE = valences("joyful peaceful powerful", "mad sad scared")
# The released expectations call the six leads by their first names, as the dialogue itself does.
_LEADS = {"Chandler Bing", "Joey Tribbiani", "Monica Geller", "Phoebe Buffay", "Rachel Green", "Ross Geller"}


def load(files: Files) -> Corpus:
    dialogues = []
    for split, (short, checksum) in _SPLITS.items():
        name = f"emotion-detection-{short}.json"
        with files.reading(Download(f"emorynlp/{name}", f"{_URL}/{name}", checksum)) as path:
            scenes = [scene for episode in json.loads(path.read_bytes())["episodes"] for scene in episode["scenes"]]
            dialogues += [
                Dialogue(f"{split}/{number}", [_turn(each, str(path)) for each in scene["utterances"]], split)
                for number, scene in enumerate(scenes)
            ]
    return Corpus(dialogues, list(VALENCE), VALENCE)


def _turn(utterance: dict[str, Any], path: str) -> Turn:
    speaker = utterance["speakers"][0]
    speaker = speaker.split()[0] if speaker in _LEADS else speaker.replace("#ALL#", "All")
    label = known_label(utterance["emotion"], VALENCE, f"{path}, utterance {utterance['utterance_id']}")
    return Turn(speaker, utterance["transcript"].strip(), label)
