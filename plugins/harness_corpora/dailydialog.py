"""DailyDialog (Li et al. 2017), from its three zip files."""

import zipfile

from harness import Corpus, Dialogue, Download, Files, HarnessError, Turn
from harness_corpora.reading import valences

_URL = (
    "https://raw.githubusercontent.com/Ls-Dai/Deep-Reinforcement-Learning-for-Dialogue-Generation-in-PyTorch/"
    "bae51b16e3e8c0ce4ffd70b75ecfc40fbeb8e7ee/data"
)
_SHA256 = {
    "train": "6191257f8250da0e045bfd1d017645e15b2358df975ec4c5c431a5a1f99662a4",
    "validation": "f068cf7526a56ab5f26e99b74ce9edbc2766f7b060a3c6cef035920b0dd28153",
    "test": "5f9526a5ce4b8af4ca237aa3ff38cbf03becbc596c70b0974d7f5f9af2ea0615",
}
_LABELS = dict(zip("0123456", ("neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise"), strict=True))
VALENCE = valences("happiness surprise", "anger disgust fear sadness")


def load(files: Files) -> Corpus:
    dialogues = []
    for split, checksum in _SHA256.items():
        with files.reading(Download(f"dailydialog/{split}.zip", f"{_URL}/{split}.zip", checksum)) as path:
            with zipfile.ZipFile(path) as archive:
                texts, labels = (
                    archive.read(f"{split}/dialogues_{kind}{split}.txt").decode().strip().split("\n")
                    for kind in ("", "emotion_")
                )
            if len(texts) != len(labels):
                raise HarnessError(f"{path}: {len(texts)} lines of dialogue but {len(labels)} lines of labels")
            dialogues += [
                Dialogue(f"{split}/{number}", _turns(text, codes.split(), f"{path}, line {number + 1}"), split)
                for number, (text, codes) in enumerate(zip(texts, labels, strict=True))
            ]
    return Corpus(dialogues, list(VALENCE), VALENCE)


def _turns(line: str, codes: list[str], where: str) -> list[Turn]:
    texts = [text.strip() for text in line.strip().removesuffix("__eou__").split("__eou__")]
    if len(texts) == 12 and codes == ["0"] * 11:
        # The release has one line with a stray separator; other copies join these two utterances.
        texts[4:6] = [" ".join(texts[4:6])]
    if len(texts) != len(codes) or not _LABELS.keys() >= set(codes):
        raise HarnessError(f"{where}: {len(texts)} utterances need as many labels from 0 to 6, not '{' '.join(codes)}'")
    return [Turn("AB"[index % 2], text, _LABELS[codes[index]]) for index, text in enumerate(texts)]
