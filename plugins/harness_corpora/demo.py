"""The bundled corpus: twelve short dialogues, model-written and model-labelled, for trying the harness out."""

from pathlib import Path

from harness import Corpus, Files
from harness_corpora.meld import VALENCE
from harness_corpora.own import load_file


def load(files: Files) -> Corpus:
    return Corpus(load_file(files, Path(__file__).with_name("demo.csv")).dialogues, list(VALENCE), VALENCE)
