"""Judges that are sequence classifiers from the Hub."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from harness import Evaluator, Utterance, listed, read_yaml, unknown
from harness_hf.checkpoint import Checkpoint, CheckpointOptions, quiet_transformers
from harness_hf.hardware import pick_device

if TYPE_CHECKING:
    from torch import Tensor

_MAX_TOKENS = 512


class HubOptions(CheckpointOptions):
    batch_size: int = Field(16, gt=0)


class _SequenceClassifier(Checkpoint, Evaluator):
    def own_labels(self) -> list[str]:
        """Read without loading the model, so that a wrong map is refused at once."""
        from huggingface_hub import hf_hub_download

        folder = Path(self.name).expanduser()
        revision = self.revision
        path = (
            folder / "config.json"
            if folder.is_dir()
            else Path(hf_hub_download(self.name, "config.json", revision=revision))
        )
        names = json.loads(path.read_bytes()).get("id2label", {})
        return [str(names[index]).lower() for index in sorted(names, key=int)]

    def load(self) -> None:
        import transformers

        quiet_transformers()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(**self.source)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(**self.source, dtype=self.dtype)
        self._model = model.to(pick_device(self.options.device)).eval()

    def unload(self) -> None:
        self._model = None

    def logits(self, texts: list[str], pairs: list[str] | None = None) -> "Tensor":
        import torch

        limit = min(self._tokenizer.model_max_length, _MAX_TOKENS)
        inputs = self._tokenizer(texts, pairs, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        with torch.inference_mode():
            logits: Tensor = self._model(**inputs.to(self._model.device)).logits.float().cpu()
        return logits


class ZeroShotOptions(HubOptions):
    hypothesis: str = Field("This text expresses {}.", pattern=r"\{\}")
    batch_size: int = Field(4, gt=0)


class ZeroShot(_SequenceClassifier):
    Options = ZeroShotOptions

    def unsuitable(self) -> str | None:
        if any(label.startswith("entail") for label in self.own_labels()):
            return None
        return "it is not an entailment model; for an emotion classifier, use classifier:NAME"

    def classify(self, utterances: Sequence[Utterance]) -> list[str]:
        labels = list(self.labels)
        entails = next(
            index for index, name in self._model.config.id2label.items() if name.lower().startswith("entail")
        )
        claims = [self.options.hypothesis.replace("{}", label) for label in labels]
        logits = self.logits([each.text for each in utterances for _ in labels], claims * len(utterances))
        return [labels[index] for index in logits[:, entails].view(len(utterances), -1).argmax(-1).tolist()]


class ClassifierOptions(HubOptions):
    label_map: dict[str, str] = Field(default_factory=dict)
    """`theirs:ours/theirs:ours`, or a YAML file. A label that the task also has needs no entry; `none` drops one."""

    @field_validator("label_map", mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if isinstance(given, str) and given.endswith((".yaml", ".yml")):
            given = read_yaml(Path(given)).values
        elif isinstance(given, str):
            given = dict(pair.partition(":")[::2] for pair in given.split("/"))
        return {str(key).strip().lower(): str(value).strip().lower() for key, value in dict(given).items()}


class Classifier(_SequenceClassifier):
    Options = ClassifierOptions

    def unsuitable(self) -> str | None:
        own, given = self.own_labels(), self.options.label_map
        for theirs, ours in given.items():
            if theirs not in own:
                return f"label_map: {unknown('label of the classifier', theirs, own)}"
            if ours not in (*self.labels, "none"):
                return f"label_map: {unknown('label of the task', ours, self.labels)}"
        if unmapped := [label for label in own if label not in given and label not in self.labels]:
            return (
                f"the task has no label {listed(unmapped, 30)}. Add label_map=theirs:ours/theirs:ours to the SPEC, "
                f"where ours is one of {listed(self.labels, 30)} or none"
            )
        return None

    def classify(self, utterances: Sequence[Utterance]) -> list[str]:
        """The task's label whose own labels have the most probability between them."""
        names = self._model.config.id2label
        folded = [self.options.label_map.get(name := names[index].lower(), name) for index in range(len(names))]
        found = []
        for row in self.logits([each.text for each in utterances]).softmax(-1).tolist():
            totals = {
                label: sum(p for p, ours in zip(row, folded, strict=True) if ours == label) for label in self.labels
            }
            found.append(max(totals, key=totals.__getitem__))
        return found
