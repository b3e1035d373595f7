"""Trains AppraisePLM on crowd-enVENT's train split, stopping early on its validation split."""

import json
import random
import shutil
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from sklearn.metrics import f1_score
from torch import Tensor, nn
from transformers import get_linear_schedule_with_warmup

from harness import Corpus, Files, HarnessError, Progress, say
from harness_appraise import storage
from harness_appraise.averaging import MovingAverage
from harness_appraise.network import Network
from harness_appraise.recipe import CONFIG_FILE, FORMAT, Recipe, SavedConfig
from harness_corpora import crowd_envent
from harness_hf.checkpoint import find_revision
from harness_hf.hardware import pick_dtype, tune_memory

_SORTED_BATCHES = 20  # texts are sorted by length within this many batches: little padding, yet a fresh mix each epoch


@dataclass(frozen=True)
class _Example:
    masked: list[int]
    visible: list[int]
    ratings: list[float]
    label: int


def train(recipe: Recipe, folder: Path, files: Files, device: str | None = None) -> list[dict[str, Any]]:
    """Keep the best epoch in `folder`, and return each epoch's scores. An interrupted training resumes."""
    history = _history_so_far(recipe, folder)
    tune_memory()
    masked, visible = crowd_envent.load(files), crowd_envent.load(files, masked=False)
    revision = find_revision(recipe.encoder, None)
    precision = recipe.mixed_precision
    if precision == "auto":
        precision = "bf16" if pick_dtype("auto", device) == "bfloat16" else "no"
    accelerator = Accelerator(mixed_precision=precision, cpu=device == "cpu")
    set_seed(recipe.seed)
    say(f"Loading {recipe.encoder}")
    config = SavedConfig(format=FORMAT, labels=list(masked.labels), dimensions=list(masked.dimensions), recipe=recipe)
    network = Network(*storage.load_encoder(recipe.encoder), config)
    training, validation = (_examples(network, masked, visible, split) for split in ("train", "val"))
    trainer = _Trainer(network, training, accelerator)
    if history:
        say(f"Resuming after epoch {len(history)}")
        accelerator.load_state(str(folder / "checkpoint" / str(len(history))))
    while len(history) < recipe.epochs and len(history) - _best_epoch(history) < recipe.patience:
        started, epoch = time.monotonic(), len(history) + 1
        loss = trainer.run_epoch(epoch)
        accelerator.save_state(str(folder / "checkpoint" / str(epoch)))
        with trainer.average.in_place():
            scores = _validate(network, validation)
            history.append({"epoch": epoch, "loss": loss, **scores, "seconds": round(time.monotonic() - started)})
            if accelerator.is_main_process and _best_epoch(history) == epoch:
                facts = {"encoder_revision": revision, "data": files.hashes, "epochs": history}
                storage.save(network, config.model_copy(update={"training": facts}), folder)
        if accelerator.is_main_process:
            say(", ".join(f"{name} {value:g}" for name, value in history[-1].items()))
            state = {"recipe": recipe.model_dump(), "history": history}
            (folder / "checkpoint" / "progress.txt").write_text(json.dumps(state))
            shutil.rmtree(folder / "checkpoint" / str(epoch - 1), ignore_errors=True)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        shutil.rmtree(folder / "checkpoint")
    return history


def _history_so_far(recipe: Recipe, folder: Path) -> list[dict[str, Any]]:
    progress = folder / "checkpoint" / "progress.txt"
    if not progress.exists():
        if folder.exists() and any(path.name != "checkpoint" for path in folder.iterdir()):
            holds = "a trained appraiser" if (folder / CONFIG_FILE).exists() else "other files"
            raise HarnessError(f"{folder} already holds {holds}; give a new or empty folder with -o")
        return []
    state = json.loads(progress.read_text())
    if changed := [name for name, value in recipe.model_dump().items() if state["recipe"].get(name) != value]:
        raise HarnessError(f"{folder} holds an unfinished training with another {changed[0]}; repeat it or change -o")
    return list(state["history"])


def _best_epoch(history: list[dict[str, Any]]) -> int:
    return int(min(history, key=lambda each: each["mse"])["epoch"]) if history else 0


def _examples(network: Network, masked: Corpus, visible: Corpus, split: str) -> list[_Example]:
    recipe = network.config.recipe
    pairs = [
        (one.turns[0], other.turns[0])
        for one, other in zip(masked.dialogues, visible.dialogues, strict=True)
        if one.split == split
    ]
    random.Random(recipe.seed).shuffle(pairs)
    return [
        _Example(hidden, shown, list(one.ratings or ()), masked.labels.index(one.label))
        for one, other in pairs[: recipe.limit]
        for hidden, shown in [network.encode([one.text, other.text])]
    ]


def _targets(examples: list[_Example], device: torch.device) -> tuple[Tensor, Tensor]:
    ratings = torch.tensor([each.ratings for each in examples], dtype=torch.float32, device=device)
    return ratings, torch.tensor([each.label for each in examples], device=device)


class _Trainer:
    def __init__(self, network: Network, examples: list[_Example], accelerator: Accelerator) -> None:
        self._recipe = recipe = network.config.recipe
        self._examples, self._accelerator = examples, accelerator
        self._frozen = _freeze(network.encoder, recipe.trained_layers)
        slow: list[nn.Parameter] = []
        fast: list[nn.Parameter] = []
        for name, parameter in network.named_parameters():
            if parameter.requires_grad:
                (slow if name.startswith(("encoder.", "heads.shared.")) else fast).append(parameter)
        network.to(accelerator.device)
        groups = [{"params": slow, "lr": recipe.learning_rate}, {"params": fast, "lr": recipe.head_learning_rate}]
        optimizer = torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)
        steps = recipe.epochs * len(self._batches(0))
        self._schedule = get_linear_schedule_with_warmup(optimizer, round(recipe.warmup * steps), steps)
        self._model, self._optimizer = accelerator.prepare(network, optimizer)
        self.average = MovingAverage(slow + fast, recipe.averaging * steps)
        accelerator.register_for_checkpointing(self._schedule, self.average)
        counts = Counter(each.label for each in examples)
        balance = [len(examples) / len(counts) / max(counts[label], 1) for label in range(len(network.config.labels))]
        self._balance = torch.tensor(balance, device=accelerator.device)

    def run_epoch(self, epoch: int) -> float:
        """The mean loss."""
        recipe, batches, total = self._recipe, self._batches(epoch), 0.0
        progress = Progress(f"epoch {epoch}", len(batches), "batches")
        self._model.train()
        for layer in self._frozen:
            layer.eval()
        for done, batch in enumerate(batches, 1):
            ratings, labels = _targets([example for _, example in batch], self._accelerator.device)
            losses = [
                recipe.appraisal_weight * nn.functional.mse_loss(predicted, ratings)
                + nn.functional.cross_entropy(logits, labels, self._balance, label_smoothing=recipe.label_smoothing)
                for predicted, logits in self._model([ids for ids, _ in batch], recipe.heads).values()
            ]
            loss = torch.stack(losses).mean()
            self._accelerator.backward(loss)
            self._accelerator.clip_grad_norm_(self._model.parameters(), recipe.clip)
            self._optimizer.step()
            self._schedule.step()
            self._optimizer.zero_grad()
            self.average.update()
            total += loss.item()
            if self._accelerator.is_main_process:
                progress.update(done)
        return round(total / len(batches), 4)

    def _batches(self, epoch: int) -> list[list[tuple[list[int], _Example]]]:
        """This process's share. Every process gets the same number of batches."""
        recipe, chance = self._recipe, random.Random(f"{self._recipe.seed}/{epoch}")
        shown = [
            (each.masked if chance.random() < recipe.masked_share else each.visible, each) for each in self._examples
        ]
        chance.shuffle(shown)
        window = recipe.batch_size * _SORTED_BATCHES
        for start in range(0, len(shown), window):
            shown[start : start + window] = sorted(shown[start : start + window], key=lambda pair: len(pair[0]))
        batches = [shown[start : start + recipe.batch_size] for start in range(0, len(shown), recipe.batch_size)]
        chance.shuffle(batches)
        processes = self._accelerator.num_processes
        return (batches + batches[: -len(batches) % processes])[self._accelerator.process_index :: processes]


def _freeze(encoder: Any, trained_layers: int | None) -> list[nn.Module]:
    """Stop all but the top layers from learning, and return the layers that were stopped."""
    if getattr(encoder, "pooler", None):
        encoder.pooler.requires_grad_(False)  # its output is never read, which distributed training would reject
    depth = encoder.config.num_hidden_layers
    if trained_layers is None or trained_layers >= depth:
        return []
    layers = next(each for each in encoder.modules() if isinstance(each, nn.ModuleList) and len(each) == depth)
    encoder.requires_grad_(False)
    layers[depth - trained_layers :].requires_grad_(True)
    return list(layers[: depth - trained_layers])


@torch.no_grad()
def _validate(network: Network, examples: list[_Example]) -> dict[str, float]:
    """MSE and macro-F1 of the model's own head, on the texts in each form that training shows."""
    recipe = network.config.recipe
    shown = [(each.masked, each) for each in examples if recipe.masked_share > 0]
    shown += [(each.visible, each) for each in examples if recipe.masked_share < 1]
    distinct = sorted({tuple(ids) for ids, _ in shown}, key=lambda ids: (len(ids), ids))
    outputs: dict[tuple[int, ...], tuple[Tensor, int]] = {}
    network.eval()
    for start in range(0, len(distinct), 32):
        rows = distinct[start : start + 32]
        (predicted, logits), *_ = network([list(ids) for ids in rows], recipe.heads[:1]).values()
        outputs |= dict(
            zip(rows, zip(predicted.cpu().clamp(1, 5), logits.argmax(-1).tolist(), strict=True), strict=True)
        )
    predicted_ratings, predicted_labels = zip(*(outputs[tuple(ids)] for ids, _ in shown), strict=True)
    ratings, labels = _targets([each for _, each in shown], torch.device("cpu"))
    return {
        "mse": round(nn.functional.mse_loss(torch.stack(predicted_ratings), ratings).item(), 4),
        "macro_f1": round(f1_score(labels, predicted_labels, average="macro"), 4),
    }
