"""Gives evaluators and appraisers the interface of a local model, so that one runner serves them all."""

from collections.abc import Mapping, Sequence

from harness.interfaces import Appraiser, Evaluator, Plugin
from harness.model import LocalModel, Reply, Request, TooLong


class TextReader(LocalModel):
    """Runs an evaluator or an appraiser as a local model, on batches of texts of like length."""

    _POOL, _BATCH = 2048, 64

    def __init__(self, plugin: Plugin) -> None:
        super().__init__(plugin.name, plugin.options)
        self._plugin = plugin
        self._waiting: list[Request] = []

    def load(self) -> None:
        self._plugin.load()

    def unload(self) -> None:
        self._plugin.unload()

    def room(self) -> int:
        return 0 if self._waiting else self._POOL

    def step(self, requests: Sequence[Request]) -> Mapping[str, Reply | str | TooLong]:
        self._waiting += sorted(requests, key=lambda request: len(request.utterance.text if request.utterance else ""))
        size = getattr(self.options, "batch_size", None) or self._BATCH
        batch, self._waiting = self._waiting[:size], self._waiting[size:]
        return super().step(batch)

    def generate_batch(self, requests: Sequence[Request]) -> list[Reply]:
        utterances = [request.utterance for request in requests if request.utterance]
        if isinstance(self._plugin, Evaluator):
            replies = [Reply(str(label or "")) for label in self._plugin.classify(utterances)]
        else:
            assert isinstance(self._plugin, Appraiser)
            replies = [
                Reply(
                    label=each.emotion, ratings={key: float(value) for key, value in each.ratings.items()}, cut=each.cut
                )
                for each in self._plugin.appraise([utterance.text for utterance in utterances])
            ]
        return replies
