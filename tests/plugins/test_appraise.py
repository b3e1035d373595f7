import csv
import json
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch

from harness import Answer, Corpus, Dialogue, Files, HarnessError, Turn
from harness.cli.scaffold import scaffold
from harness.testing import check_appraiser
from harness_appraise import storage, train
from harness_appraise.annotate import Annotations, annotate
from harness_appraise.averaging import MovingAverage
from harness_appraise.flow import analyse, conversation_emotion
from harness_appraise.recipe import Recipe, read_recipe
from harness_corpora.crowd_envent import DIMENSIONS
from helpers import one


@pytest.fixture(scope="module")
def invented(tmp_path_factory):
    """A data folder in crowd-enVENT's format, in which the text gives the emotion and every rating away."""
    root, chance = tmp_path_factory.mktemp("data"), random.Random(0)
    (root / "crowd_envent").mkdir()
    kinds = [chance.choice([("joy", "yay", 5), ("fear", "eek", 1)]) for _ in range(180)]
    rows = [
        [at, label, f"{word} {label} {at}", f"{word} ... {at}", *[rating] * 21]
        for at, (label, word, rating) in enumerate(kinds)
    ]
    for name, chosen in (("generation", rows), ("validation", rows[:20] * 5)):
        with (root / f"crowd_envent/crowd-enVent_{name}.tsv").open("w", newline="") as stream:
            csv.writer(stream, delimiter="\t").writerows(
                [["text_id", "emotion", "generated_text", "hidden_emo_text", *DIMENSIONS], *chosen]
            )
    return root


def recipe(encoder, **more):
    return Recipe(
        **{
            "encoder": str(encoder),
            "learning_rate": 5e-3,
            "head_learning_rate": 2e-2,
            "epochs": 3,
            "mixed_precision": "no",
            **more,
        }
    )


@pytest.fixture(scope="module")
def trained(invented, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train.train(recipe(tiny("mpnet"), epochs=5), folder, Files(invented), "cpu")
    return f"appraiseplm:{folder},dtype=float32"


@pytest.mark.parametrize("encoder", ["roberta", "deberta", "mpnet", "t5"])
def test_the_loss_falls_and_the_saved_model_gives_the_same_outputs(invented, tiny, encoder, monkeypatch):
    seen, save = [], storage.save

    def outputs(network):
        return network(network.encode(["yay", "eek, a mouse"]), ["full", "text", "linear"])

    monkeypatch.setattr(storage, "save", lambda network, *rest: (seen.append(outputs(network)), save(network, *rest)))
    history = train.train(recipe(tiny(encoder), trained_layers=1), Path("model"), Files(invented), "cpu")
    assert history[-1]["loss"] < 0.8 * history[0]["loss"]
    torch.testing.assert_close(outputs(storage.load(Path("model"))), seen[-1])
    assert {"README.md", "appraiseplm.json", "heads.safetensors"} <= {path.name for path in Path("model").iterdir()}
    with pytest.raises(HarnessError, match="already holds a trained appraiser"):
        train.train(recipe(tiny(encoder)), Path("model"), Files(invented), "cpu")


def test_an_interrupted_training_resumes_to_the_same_scores(invented, tiny, monkeypatch):
    settings, run_epoch = recipe(tiny("mpnet"), averaging=0.5), train._Trainer.run_epoch
    whole = train.train(settings, Path("whole"), Files(invented), "cpu")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(train._Trainer, "run_epoch", lambda self, epoch: run_epoch(self, epoch) if epoch == 1 else 1 / 0)
        train.train(settings, Path("parts"), Files(invented), "cpu")
    resumed = train.train(settings, Path("parts"), Files(invented), "cpu")
    assert [(each["loss"], each["mse"]) for each in resumed] == [(each["loss"], each["mse"]) for each in whole]


def test_the_saved_weights_are_the_moving_average_of_those_that_were_trained(invented, tiny, monkeypatch):
    steps, update = [], MovingAverage.update

    def noting(average):
        steps.append(next(each.detach().clone() for each in average._parameters if each.shape == (21,)))
        update(average)

    monkeypatch.setattr(MovingAverage, "update", noting)
    train.train(recipe(tiny("mpnet"), epochs=1, averaging=0.5), Path("model"), Files(invented), "cpu")
    shares = (1 - 2 / len(steps)) ** torch.arange(len(steps)).flip(0)
    saved = storage.load(Path("model")).heads.rating_bias.detach()
    torch.testing.assert_close(saved, shares @ torch.stack(steps) / shares.sum())
    assert not torch.allclose(saved, steps[-1])


def test_training_stops_early_when_nothing_improves(invented, tiny):
    stuck = recipe(
        tiny("mpnet"), learning_rate=1e-12, head_learning_rate=1e-12, epochs=9, patience=2, heads=["text"], limit=16
    )
    assert len(train.train(stuck, Path("model"), Files(invented), "cpu")) == 3
    assert read_recipe("paper", {}).learning_rate == 2e-5


@pytest.mark.slow
def test_two_processes_train_one_model(invented, tiny, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--master-addr",
        "127.0.0.1",
        "-m",
        "harness",
    ]
    arguments = [
        "appraise",
        "train",
        "--encoder",
        tiny("mpnet"),
        "--device",
        "cpu",
        "--epochs",
        "2",
        "--data_dir",
        invented,
        "-o",
        "model",
    ]
    subprocess.run([*launch, *arguments], check=True)
    check_appraiser("appraiseplm:model")


def test_an_appraiser_and_a_language_model_share_a_board(run, server, trained, invented, cli):
    check_appraiser(trained)
    server.respond = lambda asked: "joy" if "label only" in asked.prompt else "5" if "yay" in asked.prompt else "2"
    rows = run([trained, server.spec()], "crowd_envent", data_dir=invented).rows
    mse = {row["model"]: row["value"] for row in rows if row["metric"] == "mse"}
    assert mse["baseline:readers"] == 0 < mse[server.spec()] < 1 and mse[trained] < mse["baseline:train_mean"] / 2
    run(trained, "crowd_envent_visible", data_dir=invented)
    board = json.loads(cli("leaderboard", "out", "--json").stdout)
    assert [row["model"] for row in board if row["rank"] and "visible" in row["board"]] == [trained]
    board = [row for row in board if "visible" not in row["board"]]
    assert len(board) == 4
    assert [row["model"] for row in board if row["rank"]] == [trained, server.spec()]


def test_an_appraiser_judges_through_the_label_map_and_adds_alignment(run, trained):
    results = run(judge=trained)
    assert one(results, condition="q2", metric="accuracy")["coverage"] == 1
    assert one(results, condition="q2", metric="alignment")["ci_low"] is not None


def test_an_agent_that_gives_the_human_reply_aligns_fully(run, server, write):
    scaffold("appraiser", "words", Path(), package=False)
    replies = [f"{'good' if at % 2 else 'dull'} {at}" for at in range(60)]
    write(
        "chat.csv",
        "Dialogue_ID,Speaker,Utterance\n"
        + "".join(f"{at},A,post {at}.\n{at},B,{reply}\n" for at, reply in enumerate(replies)),
    )
    write(
        "chat.yaml", "task: chat\ninclude: _agent.yaml\ncorpus: chat.csv\nsamples_kwargs: {speaker: B, labelled: false}"
    )
    server.respond = lambda asked: replies[int(asked.prompt.split("post ")[1].partition(".")[0])]
    rows = run(tasks="chat", judge="words").rows
    found = {row["model"]: row["value"] for row in rows if row["metric"] == "alignment/pleasantness"}
    assert (
        found[server.spec()] == pytest.approx(1)
        and found["baseline:constant_reply"] == 0
        and abs(found["baseline:shuffled_reply"]) < 0.4
    )
    assert one(rows, model="reference", metric="appraisal_shift/pleasantness")["value"] == 1.5
    with pytest.raises(HarnessError, match="affect-eval appraise train"):
        run(tasks="chat", judge=None)


def test_annotating_marks_empty_and_long_texts_and_is_stored(trained, capsys):
    texts = ["yay", " ", "eek " * 200]
    rows = annotate(texts, trained).rows()
    assert [(row["status"], row["cut"], row["effort"] is None) for row in rows] == [
        ("ok", False, False),
        ("empty", False, True),
        ("ok", True, False),
    ]
    assert "1 empty, 1 cut" in capsys.readouterr().err
    assert annotate(texts, trained).rows() == rows
    assert "Loading" not in capsys.readouterr().err


def test_the_commands_write_tables_figures_and_a_report(cli):
    scaffold("appraiser", "words", Path(), package=False)
    cli("appraise", "annotate", "demo", "-M", "words", "--include_path", ".", "-o", "turns.parquet")
    assert pd.read_parquet("turns.parquet").shape == (50, 8 + 21)
    assert (
        "Mean appraisals" in cli("appraise", "flow", "demo", "-M", "words", "--include_path", ".", "-o", "out").stdout
    )
    assert {"profiles.svg", "gradients.csv", "convergence.csv"} <= {
        path.name for path in Path("out/flow/demo").iterdir()
    }
    assert "Affect flow in demo" in Path("out/report.html").read_text()


def test_flow_on_a_case_worked_on_paper():
    turns = [Turn("A", "a", "fear"), Turn("B", "b", "joy", meta={"levels": {"reaction": 2}}), Turn("A", "c", "neutral")]
    dialogue = Dialogue("d", turns)
    outcomes = {f"d:{at}": Answer("ok", None, "joy", [value]) for at, value in enumerate([1.0, 3.0, 2.5])}
    found = analyse(Annotations("", "", Corpus([dialogue], []), ["x"], outcomes))
    assert conversation_emotion(dialogue) == "joy"
    assert {name: each.value for name, each in found["gradients"].groups["joy", "B", 2].items()} == {
        "x": 2,
        "cubed/x": 26,
    }
    assert found["convergence"].groups["all",]["change"].value == -1.5
    assert found["levels"].groups["reaction", 2]["distance"].value == 2
    assert found["profiles"].groups["neutral",]["x"].value == 2.5
