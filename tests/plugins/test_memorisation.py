"""A model that knows a script is caught, by its words and by what renaming costs it. An honest one is not."""

import csv
import random
import re
from pathlib import Path

import pytest

import harness
from harness import Corpus, Dialogue, Files, Turn, load_corpus
from harness_prediction.renaming import Renamer
from helpers import one

LABELS = ["neutral", "joy", "surprise", "anger", "sadness"]
WORDS = [f"{start}{end}" for start in "bdfgklmnprst" for end in ("ip", "og", "un", "ar", "el")]
JUDGE = "judge"
TASK = """task: show
include: demo.yaml
corpus: show.csv
valence: {neutral: 0, joy: 1, surprise: 1, anger: -1, sadness: -1, fear: -1, disgust: -1}
"""


@pytest.fixture
def script(write, server):
    """The task `show`. It returns each turn's next one, by which a model may know the script."""
    chance, rows, following = random.Random(0), [("Dialogue_ID", "Speaker", "Emotion", "Utterance")], {}
    for number in range(60):
        for at, label in enumerate(chance.sample(LABELS, 5)):
            speaker, other = ("Anna", "Boris")[:: 1 - 2 * (at % 2)]
            rows.append((number, speaker, label, f"{other}, {' '.join(chance.choices(WORDS, k=7))} {label}!"))
            following[rows[-2][3]] = rows[-1][3]
    with Path("show.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    write("show.yaml", TASK)

    def respond(asked):
        said, chance = re.findall(r"^\w+(?: says)?: (.*)$", asked.prompt, re.MULTILINE), random.Random(asked.prompt)
        if asked.model == JUDGE:
            return next((each for each in LABELS if each in said[-1].lower()), "neutral")
        real = following.get(said[-1], "")
        if real and asked.model == "third" and random.Random(real).random() < 1 / 3:
            return f'"{real.upper().replace(",", "")}"'
        if real and asked.model == "sloppy":
            return real.replace(real.split()[3], "well", 1)
        if asked.model == "echo":
            return f"So: {said[-1]}"
        if asked.model == "reciter":
            return chance.choice(list(following.values()))
        return f"{' '.join(chance.choices(WORDS, k=8))} {chance.choice(LABELS)}"

    server.respond = respond
    return following


def test_a_third_of_the_script_is_caught_and_honest_models_are_not(run, server, script, cli):
    results = run([server.spec(name) for name in ("third", "sloppy", "honest", "echo", "reciter")], "show_blind")
    rows = {name: one(results, model=server.spec(name), condition="q2", metric="verbatim_recall") for name in
            ("third", "sloppy", "honest", "echo", "reciter")}  # fmt: skip
    assert [name for name, row in rows.items() if row["flagged"]] == ["third", "sloppy"]
    assert rows["third"]["ci_low"] < 1 / 3 < rows["third"]["ci_high"] and rows["sloppy"]["value"] > 0.9
    assert (
        one(results, model=server.spec("third"), condition="q2", metric="verbatim_recall/other_dialogues")["value"] == 0
    )
    cli("share", "out", "-o", "run.gz", "--include_path", ".")
    for shown in (
        repr(results),
        *(cli("leaderboard", each, "--include_path", ".").stdout for each in ("out", "run.gz")),
    ):
        warned = {re.search(r"openai:(\w+)", line)[1] for line in shown.splitlines() if "memorised" in line}
        assert warned == {"third", "sloppy"}
    assert "Recall of the script" in Path(cli("report", "out", "--include_path", ".").stdout.strip()).read_text()


def test_what_any_dialogue_might_say_or_the_history_holds_is_no_recall(run, server, write):
    stock, again = "I do not know what you mean", "we are going to the lake {} today"
    rows = [("Dialogue_ID", "Speaker", "Emotion", "Utterance")]
    for number in range(40):
        texts = [f"First words of talk {number}", again.format(number), again.format(number), stock, "What?"]
        rows += [
            (number, "AB"[at % 2], label, text) for at, (label, text) in enumerate(zip(LABELS, texts, strict=True))
        ]
    write("show.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
    write("show.yaml", TASK)
    server.respond = lambda asked: "joy" if asked.model == JUDGE else stock
    with pytest.MonkeyPatch.context() as patch:  # these dialogues are alike on purpose
        patch.setattr("harness.sample.find_clusters", lambda texts: {name: name for name in texts})
        results = run(tasks="show_blind")
    row = one(results, condition="q2", metric="verbatim_recall")
    assert (row["n"], row["value"], row["flagged"]) == (40, 1, False)
    assert one(results, condition="q2", metric="verbatim_recall/other_dialogues")["value"] == 1


def test_copying_a_target_that_hindsight_gave_away_is_not_flagged(run, server, script):
    answer = server.respond

    def copying(asked):
        shown = [text for text in script.values() if text in asked.prompt.partition("\n\n")[2].partition("\n\n")[2]]
        return shown[0] if shown and asked.model != JUDGE else answer(asked)

    server.respond = copying
    results = run(tasks="show")
    row = one(results, condition="q3", metric="verbatim_recall")
    assert row["value"] > 0.9 and not row["flagged"] and "memorised" not in repr(results)


def test_renaming_costs_only_the_model_that_knew_the_script(run, server, script):
    models = [server.spec("third"), server.spec("honest")]
    run(models, "show_blind")
    server.asked.clear()
    results = run(models, "show_blind_renamed", limit=150)
    prompts = [each.prompt for each in server.asked if each.model != JUDGE]
    assert prompts and not any("Anna" in each or "Boris" in each for each in prompts)
    assert len({name for each in prompts for name in re.findall(r"^(\w+): (\w+),", each, re.MULTILINE)}) == 2
    assert "against its original" not in repr(results)
    found = [row for row in harness.load("out", include_path=".").compare() if row.get("second") == "show_blind"]
    third, honest = (one(found, scope=each) for each in models)
    assert third["n"] == 150 and third["ci_high"] < -0.1 and third["p_holm"] < 0.001
    assert honest["ci_low"] < 0 < honest["ci_high"]
    assert "show_blind_renamed against its original" in repr(run(models, "show_blind,show_blind_renamed", limit=30))


def test_a_run_with_other_settings_is_no_original(run, script):
    run(tasks="show", limit=30, gen_kwargs="temperature=0.1")
    run(tasks="show_renamed", limit=30)
    assert not [row for row in harness.load("out", include_path=".").compare(tasks="show_renamed") if "second" in row]


def test_names_change_in_every_form_and_other_words_stay():
    lines = {
        "Dr. Okafor": "OKAFOR! The Okafors' dog is Mina's.",
        "Mina": "Mi-Mina? A waiter will mind.",
        "Waiter": "Hi",
    }
    dialogue = Dialogue("1", [Turn(*each) for each in lines.items()])
    first, second, third = Renamer(Corpus([dialogue]), {"Mina": "Lea"}, [])(dialogue).turns
    new = first.speaker.removeprefix("Dr. ")
    assert new != "Okafor" and first.text == f"{new.upper()}! The {new}s' dog is Lea's."
    assert (second.speaker, second.text, third.speaker) == ("Lea", "Mi-Lea? A waiter will mind.", "Waiter")


def test_other_new_names_make_another_task(run, script, write):
    first = run(tasks="show_renamed", limit=4).tasks[0].id
    more = "variants: {renamed: {samples_kwargs: {names: {Anna: Zoe}}}}"
    write("show.yaml", TASK + more)
    assert run(tasks="show_renamed", limit=4).tasks[0].id != first


@pytest.mark.slow
@pytest.mark.parametrize("name", ["meld", "emorynlp"])
def test_no_lead_of_friends_is_left_and_no_two_speakers_merge(name, data_dir):
    corpus = load_corpus(name, "", Files(data_dir))
    rename = Renamer(corpus, {}, [])
    known = r"(?i)\b(ross|joey|chandler|rachel|rach|monica|phoebe|pheebs|gellers?|tribbiani|buffay|central perk)\b"
    for dialogue in corpus.dialogues:
        turns = rename(dialogue).turns
        assert not any(re.search(known, f"{each.speaker} {each.text}") for each in turns)
        assert len({each.speaker for each in turns}) == len({each.speaker for each in dialogue.turns})
