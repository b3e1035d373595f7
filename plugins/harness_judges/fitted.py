"""The default judge: a linear classifier fit on the corpus's own turns, never on the dialogue that it judges."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock
from pydantic import Field

from harness import Evaluator, Utterance, cache_folder, digest
from harness_hf.checkpoint import CheckpointOptions, find_revision
from harness_judges import examples
from harness_judges.fitting import NGRAM_WEIGHT, Fit, Labelled, fit, fold_of, key_of

if TYPE_CHECKING:
    from harness_judges.encoder import Encoder

_VERSION = 2  # raise it when a change to the code that fits or classifies can change a label
_FEWEST_TURNS, _FEWEST_DIALOGUES = 1000, 25
# Pinned, so that everyone has the same judge, and a dry run needs no network.
_ENCODER, _REVISION = "sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130"
_CLOSE = 0.02  # a gap between two scores; bfloat16 moves one by under 0.01 with the default encoder


class FittedOptions(CheckpointOptions):
    encoder: str | None = Field(None, min_length=1)
    """A model on the Hub or in a folder, or `none`. The default one is used only on a corpus in English."""
    batch_size: int = Field(1024, gt=0)


class Fitted(Evaluator):
    Options = FittedOptions
    # The fit and every close call are computed in float32, whatever `dtype` is.
    tuning = frozenset({"device", "dtype", "batch_size"})

    def identity(self) -> dict[str, Any]:
        return {"version": _VERSION, "revision": self._revision, "examples": digest(examples.FILE.read_text("utf-8"))}

    def unsuitable(self) -> str | None:
        turns = self._turns
        dialogues = len({turn.cluster for turn in turns})
        if len(turns) >= _FEWEST_TURNS and dialogues >= _FEWEST_DIALOGUES and len({turn.label for turn in turns}) > 1:
            return None
        return (
            f"fitting needs {_FEWEST_TURNS:,} labelled turns from {_FEWEST_DIALOGUES} dialogues, "
            f"and the corpus has {len(turns):,} from {dialogues}"
        )

    def load(self) -> None:
        labels, english = list(self.labels), examples.is_english([turn.text for turn in self._turns])
        name = self.options.encoder or (_ENCODER if english else "none")
        self._encoder = None if name == "none" else self._load_encoder(name)
        path = cache_folder() / "judges" / f"{digest([self.identity(), name, self.corpus.fingerprint, labels])}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if (found := Fit.read(path, embedded=bool(self._encoder))) is None:
                found = fit(self._turns, labels, self._encoder, english)
                found.write(path)
        self._fit = found

    def unload(self) -> None:
        self._encoder = None
        vars(self).pop("_fit", None)

    def classify(self, utterances: Sequence[Utterance]) -> list[str]:
        labels, known = list(self.labels), self._fit.known
        asked = [(each.text, fold_of(each.cluster)) for each in utterances]
        keys = [key_of(*pair) for pair in asked]
        if new := {key: pair for key, pair in zip(keys, asked, strict=True) if key not in known}:
            texts, folds = zip(*new.values(), strict=True)
            known.update(zip(new, self._scores(list(texts), np.array(folds)).argmax(1).tolist(), strict=True))
        return [labels[known[key]] for key in keys]

    def _scores(self, texts: list[str], folds: Any) -> Any:
        encoder, model = self._encoder, self._fit.embeddings
        surface = NGRAM_WEIGHT * self._fit.ngrams.scores(texts, folds)
        if encoder is None or model is None:
            return surface
        scores = surface + model.scores(encoder.embed(texts, rough=encoder.can_be_rough), folds)
        # Rough rounding varies with the batch and the hardware, so it must not settle a close call.
        second, best = np.sort(scores)[:, -2:].T
        if encoder.can_be_rough and len(close := np.flatnonzero(best - second < _CLOSE)):
            scores[close] = surface[close] + model.scores(encoder.embed([texts[at] for at in close]), folds[close])
        return scores

    @cached_property
    def _turns(self) -> list[Labelled]:
        clusters = self.corpus.clusters
        return [
            Labelled(turn.text, turn.label, clusters[dialogue.id])
            for dialogue in self.corpus.dialogues
            for turn in dialogue.turns
            if turn.label and turn.label in self.labels
        ]

    @cached_property
    def _revision(self) -> str | None:
        name, revision = self.options.encoder, self.options.revision
        if name is None and revision is None:
            return _REVISION
        return None if name == "none" else find_revision(name or _ENCODER, revision)

    def _load_encoder(self, name: str) -> "Encoder":
        from harness_judges.encoder import Encoder

        folder = Path(name).expanduser()
        source = {"pretrained_model_name_or_path": str(folder) if folder.is_dir() else name, "revision": self._revision}
        try:
            return Encoder(source, self.options.device, self.options.dtype)
        except OSError as error:
            raise OSError(
                f"could not load the encoder {name}. Check the connection, or use fitted:encoder=FOLDER, or "
                f"fitted:encoder=none, which needs no download and is much weaker. ({str(error)[:160]})"
            ) from None
