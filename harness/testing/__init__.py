"""A conformance check for each kind of plugin. Each takes the name or SPEC, and raises if the contract is broken."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from harness.base.spec import Spec
from harness.data.files import Files, Source
from harness.data.loading import corpus_loader
from harness.interfaces import Appraiser, Evaluator, Prediction, Utterance
from harness.model import LocalModel, Model, Reply, Request, Settings
from harness.output import spoken
from harness.plugin.registry import Registry
from harness.run.backends import Backends
from harness.sample import Corpus, Sample
from harness.scoring.metric import get_metric
from harness.tasks.catalog import Catalog
from harness.tasks.dataset import Dataset
from harness.tasks.task import Task
from harness.tasks.validation import validate_task
from harness.testing.calling import answers_of, require
from harness.testing.specimens import LABELS, TEXTS, invented_corpus, random_records
from harness.testing.stages import check_output as check_output
from harness.testing.stages import check_procedure as check_procedure

Paths = Iterable[str | Path]


def check_model(spec: str, include_path: Paths = ()) -> None:
    """Makes two real calls: one for a text, one for a choice."""
    model = Backends(Registry(include_path), {}).construct(Spec.parse(spec))
    assert isinstance(model, Model | LocalModel), f"{spec} is not a model"
    require(model.identity() == model.identity(), "identity() must be stable, or nothing is ever found in the store")
    requests = [
        Request([{"role": "user", "content": f"A: {TEXTS[2]}\nWhat does B say?"}], Settings(0.7, 24), 1, key="text"),
        Request(
            [{"role": "user", "content": "Is the sky up or down? Answer with one label only."}],
            choices=LABELS,
            key="choice",
        ),
    ]
    answers = answers_of(model, requests)
    for request in requests:
        answer = answers[request.key]
        require(isinstance(answer, Reply | str), f"an answer must be a str or a Reply, not {type(answer).__name__}")
        reply = Reply(answer) if isinstance(answer, str) else answer
        require(reply.status == "ok", f"the {request.key} request ended as {reply.status}")
        require(bool(spoken(reply) or reply.scores), f"the {request.key} request got no answer")
        require(not reply.scores or len(reply.scores) == len(request.choices), "there must be one score per choice")


def check_evaluator(spec: str, include_path: Paths = (), corpus: Corpus | None = None) -> None:
    evaluator = Backends(Registry(include_path), {}).construct(Spec.parse(spec))
    assert isinstance(evaluator, Evaluator), f"{spec} is not an evaluator"
    evaluator.corpus = corpus or invented_corpus()
    evaluator.labels = dict.fromkeys(evaluator.corpus.labels, "")
    require(not evaluator.unsuitable(), f"pass a corpus that suits it: {evaluator.unsuitable()}")
    utterances = [Utterance(text, "A", [("B", "Well?")], "0") for text in TEXTS]
    evaluator.load()
    labels = list(evaluator.classify(utterances))
    require(len(labels) == len(utterances), "there must be one label per utterance")
    require(set(labels) <= {*evaluator.labels, None}, f"{labels} are not all labels of the task")
    require(labels == [evaluator.classify([each])[0] for each in utterances], "a label must not depend on its batch")
    evaluator.unload()


def check_appraiser(spec: str, include_path: Paths = ()) -> None:
    """Its ratings must cover the dimensions of an installed task."""
    registry = Registry(include_path)
    appraiser = Backends(registry, {}).construct(Spec.parse(spec))
    assert isinstance(appraiser, Appraiser), f"{spec} is not an appraiser"
    wanted = [set(rated) for task in Catalog(registry).tasks.values() if (rated := task.values.get("ratings"))]
    appraiser.load()
    found = appraiser.appraise(TEXTS)
    require(len(found) == len(TEXTS), "there must be one appraisal per text")
    for text, each in zip(TEXTS, found, strict=True):
        require(any(names <= each.ratings.keys() for names in wanted), "its ratings cover the dimensions of no task")
        alone = appraiser.appraise([text])[0].ratings
        same = all(math.isclose(value, alone[name], abs_tol=0.05) for name, value in each.ratings.items())
        require(same, "ratings must be finite, and must not depend on the batch")
    appraiser.unload()


def check_corpus(name: str, include_path: Paths = (), data_dir: str | Path | None = None, **options: Any) -> None:
    load = corpus_loader(Registry(include_path), name, options, name)
    corpus = load(Files(data_dir))
    require(corpus.fingerprint == load(Files(data_dir)).fingerprint, "two loads must give the same corpus")
    require(not corpus.valence or corpus.valence.keys() >= set(corpus.labels), "give every label a valence, or none")
    require(set(corpus.valence.values()) <= {-1, 0, 1}, "a valence is -1, 0 or 1")
    turns = (turn for dialogue in corpus.dialogues for turn in dialogue.turns)
    require(
        all(not turn.ratings or len(turn.ratings) == len(corpus.dimensions) for turn in turns),
        "give one rating per dimension",
    )


def check_selector(name: str, include_path: Paths = ()) -> None:
    selector, corpus = Registry(include_path).get("selector", name), invented_corpus()
    ids = [sample.id for sample in selector(corpus)]
    known = _sample_ids(corpus)
    require(
        bool(ids) and set(ids) <= known and len(set(ids)) == len(ids), "it must give turns of the corpus, each once"
    )
    require(ids == [sample.id for sample in selector(corpus)], "two calls must give the same samples")


def check_metric(name: str, include_path: Paths = (), numbers: bool = False) -> None:
    """With `numbers`, gold and the answers are numbers from 0 to 1, in place of labels."""
    metric = get_metric(registry := Registry(include_path), name)
    records = next(iter(metric.pairings.values()), lambda each: each)(random_records(registry, numbers))
    weights = np.ones((2, records.cluster_count))
    weights[1, 0] = 0
    parts = metric.replicates(records, weights)
    require(any(np.isfinite(values).all() for values in parts.values()), "it gives no finite value on ordinary records")
    without = metric.replicates(records.where(records.cluster > 0), weights[:1])
    same = all(np.allclose(parts[part][1], without[part][0], equal_nan=True) for part in parts.keys() & without.keys())
    require(same, "it must be a function of its records alone, and its counts must add up over dialogues")


def check_baseline(name: str, task: str, include_path: Paths = (), data_dir: str | Path | None = None) -> None:
    registry = Registry(include_path)
    built = _task(registry, task)
    corpus, baseline = built.load_corpus(Files(data_dir)), registry.get("baseline", name)
    few, more = (list(baseline(Dataset(built, corpus, limit, 0))) for limit in (2, 8))
    is_whole = few and len(few) % 2 == 0 and all(isinstance(each, Prediction) for each in few)
    require(bool(is_whole), "it must give one Prediction per sample, or several such lists one after another")
    require(few[:2] == more[:2], "a prediction must not depend on the limit")


def check_source(name: str, task: str, include_path: Paths = (), data_dir: str | Path | None = None) -> None:
    registry = Registry(include_path)
    source, corpus = registry.get("source", name), _task(registry, task).load_corpus(Files(data_dir))
    require(isinstance(source, Source), "it must be a harness.Source")
    texts = source.load(Files(data_dir), corpus)
    require(bool(texts) and texts.keys() <= _sample_ids(corpus), "its keys must be ids of the corpus's samples")
    require(all(isinstance(text, str) for text in texts.values()), "it must give texts")
    require(texts == source.load(Files(data_dir), corpus), "two loads must give the same texts")


def check_task(name: str, include_path: Paths = ()) -> None:
    registry = Registry(include_path)
    catalog = Catalog(registry)
    for each in catalog.select([name]):
        validate_task(catalog.tasks[each], registry)


def _task(registry: Registry, name: str) -> Task:
    return Task(Catalog(registry).tasks[name], registry)


def _sample_ids(corpus: Corpus) -> set[str]:
    return {Sample(each, index).id for each in corpus.dialogues for index in range(len(each.turns))}
