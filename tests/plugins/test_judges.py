import csv
import difflib
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from string import ascii_lowercase

import pytest

import harness
from harness import Corpus, Dialogue, HarnessError, Turn, Utterance
from harness.testing import check_evaluator
from harness_judges import examples, fitting
from harness_judges.encoder import Encoder
from harness_judges.examples import examples_for, is_english
from harness_judges.fitted import Fitted, FittedOptions
from helpers import one


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return [(row["text"], row["label"]) for row in csv.DictReader(stream)]


def plain_replies():
    return [
        (text, label.partition("|")[0])
        for text, label in rows(Path(__file__).parents[2] / "tasks/prediction/plain_replies.csv")
    ]


def words(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(ascii_lowercase, k=chance.randint(6, 14))) for _ in range(count)]


def marked(labels=("x", "y"), form="{}"):
    """Each dialogue's label is random and marked by a word of its own, which only a leak could learn."""
    chance = random.Random(1)
    dialogues = [Dialogue(word, [Turn("A", form.format(word), chance.choice(labels))] * 6) for word in words(200)]
    return Corpus(dialogues, labels)


def fitted(corpus, **options):
    judge = Fitted("", FittedOptions(**{key: str(value) for key, value in options.items()}))
    judge.corpus, judge.labels = corpus, dict.fromkeys(corpus.labels, "")
    judge.load()
    return judge


def labels_of(judge, texts):
    return judge.classify([Utterance(text) for text in texts])


@pytest.fixture
def embedded(monkeypatch):
    """Every text that an encoder is given."""
    texts, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, given, **how: texts.extend(given) or embed(self, given, **how))
    return texts


@pytest.mark.parametrize("with_encoder", [False, True])
def test_the_fitted_judge_never_sees_the_dialogue_that_it_judges(tiny, with_encoder):
    corpus = marked()
    judge = fitted(corpus, encoder=tiny("mpnet") if with_encoder else "none")

    def accuracy(cluster=None, ending=""):
        turns = [(each.turns[0], cluster or each.id) for each in corpus.dialogues]
        found = judge.classify([Utterance(turn.text + ending, cluster=place) for turn, place in turns])
        return sum(ours == turn.label for ours, (turn, _) in zip(found, turns, strict=True)) / len(turns)

    assert accuracy() < 0.6 and accuracy(ending=" ") < 0.6
    assert accuracy("elsewhere") > 0.68


def test_the_fitted_judge_learns_plain_replies_under_a_corpus_s_own_label_names():
    judge = fitted(marked(("Happy", "ANGRY", "afraid"), "the {}"), encoder="none")
    texts = ["I love it, this is wonderful!", "Stop lying to me, you idiot!", "I'm scared, what if he finds us?"]
    assert labels_of(judge, texts) == ["Happy", "ANGRY", "afraid"]


@pytest.mark.parametrize(
    ("labels", "taught"),
    [
        (["No-Emotion", "happiness", "excited", "mad"], {"No-Emotion", "happiness", "mad"}),
        (["positive", "negative"], {"positive", "negative"}),
        (["neutral", "sad", "apologetic", "abusive", "satisfied"], set()),
        (["neutral", "other"], set()),
    ],
)
def test_examples_are_used_only_where_most_labels_can_be_matched(labels, taught):
    assert {label for _, label in examples_for(labels)} == taught


def test_no_held_out_reply_resembles_an_example():
    taught = [text.lower() for text, _ in rows(examples.FILE)]
    assert not [text for text, _ in plain_replies() if difflib.get_close_matches(text.lower(), taught, 1, 0.8)]


def test_english_is_told_from_other_languages():
    assert is_english([text for text, _ in plain_replies()])
    for text in (
        "No me lo puedo creer.",
        "Was ist denn so lustig?",
        "I was het niet, dat is zo.",
        "我不知道你在说什么",
    ):
        assert not is_english([text] * 9 + ["What?"])


def test_a_corpus_in_another_language_gets_neither_english_examples_nor_the_english_encoder(embedded, capsys):
    fitted(marked(("joy", "anger"), "Qué {} más grande"))
    assert "and 0 plain examples" in capsys.readouterr().err and not embedded


def test_the_fitted_judge_labels_any_text(tiny):
    judge = fitted(marked(form="{} \ud83d"), encoder=tiny("mpnet"))
    assert set(labels_of(judge, ["", " \n", "\udc80", "ok \ud83d", "\0", "long " * 5000])) <= {"x", "y"}
    assert labels_of(judge, []) == []


def test_a_label_depends_on_neither_the_batch_nor_the_number_type(tiny):
    texts = words(3000, seed=2)
    exact = labels_of(fitted(marked(), encoder=tiny("mpnet"), dtype="float32"), texts)
    rough = fitted(marked(), encoder=tiny("mpnet"), dtype="bfloat16")
    assert [labels_of(rough, [text])[0] for text in texts[:50]] + labels_of(rough, texts[50:]) == exact


def test_no_text_is_embedded_twice(tiny, embedded):
    corpus = marked()
    fitted(corpus, encoder=tiny("mpnet"))
    embedded.clear()
    judge = fitted(corpus, encoder=tiny("mpnet"), dtype="float32")
    judge.classify([Utterance(each.turns[0].text, cluster=each.id) for each in corpus.dialogues])
    assert labels_of(judge, ["new", "new"]) == labels_of(judge, ["new"]) * 2
    assert embedded == ["new"]


def test_fitting_embeds_a_bounded_number_of_tokens(tiny, embedded, monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_TOKENS", 500)
    fitted(marked(), encoder=tiny("mpnet"))
    assert 480 < sum(1 + len(text) for text in set(embedded)) <= 500


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:9000] + bytes(64) + data[9064:]],
    ids=["empty", "truncated", "overwritten"],
)
def test_a_damaged_fit_is_rebuilt(damage, capsys):
    expected = labels_of(fitted(marked()), words(50))
    (path,) = Path(os.environ["AFFECT_EVAL_CACHE"]).rglob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    for _ in range(2):
        assert labels_of(fitted(marked()), words(50)) == expected
    assert capsys.readouterr().err.count("fitting it") == 2


def test_a_changed_encoder_or_example_makes_another_judge(tiny, monkeypatch, write, capsys):
    folder = shutil.copytree(tiny("mpnet"), Path("encoder"))
    identities = [fitted(marked(), encoder=folder).identity()]
    write(folder / "config.json", (folder / "config.json").read_text() + " ")
    identities.append(fitted(marked(), encoder=folder).identity())
    monkeypatch.setattr(examples, "FILE", write("examples.csv", "text,label\n"))
    identities.append(fitted(marked(), encoder=folder).identity())
    assert len(set(map(str, identities))) == capsys.readouterr().err.count("fitting it") == 3


def test_planning_with_the_fitted_judge_needs_neither_torch_nor_the_hub():
    script = """
import sys
from harness import Corpus
from harness_judges.fitted import Fitted
judge = Fitted("", Fitted.Options())
judge.corpus, judge.labels = Corpus([], []), {}
judge.identity(), judge.unsuitable()
print(*{"torch", "transformers", "huggingface_hub", "sklearn"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_an_encoder_that_cannot_be_loaded_names_the_remedy(tiny, write):
    write("encoder/config.json", (tiny("mpnet") / "config.json").read_text())
    for path in tiny("mpnet").glob("tokenizer*"):
        shutil.copy(path, "encoder")
    with pytest.raises(OSError, match="fitted:encoder=none"):
        fitted(marked(), encoder="encoder")


def test_built_in_evaluators_conform(tiny):
    for spec in (
        "fitted",
        f"fitted:encoder={tiny('mpnet')}",
        f"zeroshot:{tiny('entailment')}",
        f"classifier:{tiny('classifier')},label_map=positive:up/negative:down",
    ):
        check_evaluator(spec)


def test_a_classifier_needs_a_whole_label_map(run, tiny):
    spec = f"classifier:{tiny('classifier')}"
    with pytest.raises(HarnessError, match="no label negative, positive"):
        run(judge=spec)
    results = run(judge=f"{spec},label_map=POSITIVE:joy/negative:anger", limit=3)
    assert {call["label"] for call in results.samples() if call["stage"] == "q6"} <= {"joy", "anger"}
    assert one(results, condition="q2", metric="accuracy")["coverage"] == 1


def test_the_fitted_judge_refuses_a_small_corpus(run):
    with pytest.raises(HarnessError, match="fitting needs 1,000"):
        run(judge="fitted")


@pytest.mark.slow
def test_the_default_judge_reaches_its_figures_on_meld(run, data_dir, write, monkeypatch):
    judges, load = [], Fitted.load
    monkeypatch.setattr(Fitted, "load", lambda self: judges.append(self) or load(self))
    write("one.yaml", "task: one\ninclude: meld.yaml\nstages: {q6: {judges: [q2]}}")
    row = one(run(tasks="one", judge=None, data_dir=data_dir), model="reference", metric="kappa")
    assert (row["judge"], row["n"]) == ("fitted", 3148) and row["value"] >= 0.42
    texts, gold = zip(*plain_replies(), strict=True)
    judges[0].load()
    # Every label has as many replies, so accuracy is balanced accuracy.
    assert sum(map(str.__eq__, labels_of(judges[0], texts), gold)) / len(gold) >= 0.96


@pytest.mark.slow
def test_the_bare_run_uses_a_real_model_and_a_judge_that_means_something():
    results = harness.evaluate(limit=8)
    row = one(results, model="reference", metric="kappa")
    assert row["judge"].startswith("zeroshot:") and row["value"] > 0.4
    assert one(results, condition="q2", metric="accuracy")["n"] >= 6
