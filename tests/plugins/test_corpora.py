import csv
import io
import json
import zipfile
from collections import Counter

import pandas as pd
import pytest

from harness import Files, HarnessError, Registry, Sample
from harness.data.loading import corpus_loader
from harness.testing import check_corpus, check_source
from harness_corpora.released import released_rows
from harness_prediction.shifts import shifts
from harness_prediction.summary import corpus_stats
from helpers import one

HEADER = ["Dialogue_ID", "Utterance_ID", "Speaker", "Emotion", "Utterance"]
ROWS = [
    [3, 0, "NA", "neutral", "None"],
    [3, 1, "Bo", "joy", "42"],
    [3, 2, "NA", "anger", 'Two\nlines, with "quotes"; too'],
    [3, 10, "Bo", "fear", "=1+1"],
    [12, 0, "Bo", "joy", "Où ça?"],
]


def load(name, data_dir=None, **options):
    return corpus_loader(Registry(), str(name), options, "here")(Files(data_dir))


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def content(corpus):
    return [[(turn.speaker, turn.label, turn.text) for turn in each.turns] for each in corpus.dialogues]


EXPECTED = [[tuple(row[2:]) for row in ROWS[:4]], [tuple(ROWS[4][2:])]]


@pytest.mark.parametrize(
    "text",
    [
        as_csv([HEADER, *ROWS]),
        "\ufeff" + as_csv([HEADER, *ROWS], delimiter=";"),
        as_csv([HEADER, *ROWS], delimiter="\t"),
        as_csv([["My study, 2027"], [], HEADER, ROWS[0], [""] * 5, *ROWS[1:], []]),
        as_csv(
            [
                [f" {name.upper().replace('_', ' ')} " for name in HEADER],
                *([*row[:3], f" {row[3].title()}.", row[4]] for row in ROWS),
            ]
        ),
        as_csv([HEADER, *ROWS[::-1]]),
        as_csv([HEADER, *([float(row[0]), float(row[1]), *row[2:]] for row in ROWS)]),
    ],
    ids=["clean", "bom-semicolons", "tabs", "title-and-empty-rows", "case-and-spaces", "out-of-order", "float-ids"],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(write, text):
    assert content(load(write("mine.csv", text))) == EXPECTED


def test_other_formats_and_one_row_per_dialogue_read_alike(write):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet("mine.parquet")
    frame.to_json("mine.jsonl", orient="records", lines=True)
    with pd.ExcelWriter("mine.xlsx") as book:
        frame.to_excel(book, startrow=2, index=False)
        book.sheets["Sheet1"]["E7"].data_type = "s"
    lists = frame.groupby("Dialogue_ID")[["Speaker", "Emotion", "Utterance"]].agg(list)
    lists.to_csv("lists.csv")
    write(
        "turns.json",
        json.dumps(
            [
                {"turns": [dict(zip(("speaker", "label", "text"), turn, strict=True)) for turn in each]}
                for each in EXPECTED
            ]
        ),
    )
    for name in ("mine.parquet", "mine.jsonl", "mine.xlsx", "lists.csv", "turns.json"):
        assert content(load(name)) == EXPECTED
    frame.rename(columns={"Utterance": "said"}).to_parquet("renamed.parquet")
    assert content(load("renamed.parquet", columns={"text": "said"})) == EXPECTED


def test_a_datasets_source_with_numbered_labels():
    import datasets

    table = datasets.Dataset.from_pandas(pd.DataFrame(ROWS, columns=HEADER)).class_encode_column("Emotion")
    datasets.DatasetDict(test=table).save_to_disk("saved")
    assert content(load("datasets", path="saved")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (as_csv([HEADER, *ROWS]).encode("cp1252"), "`encoding` option"),
        (as_csv([HEADER, *ROWS, ROWS[1]]), "line 3 and line 8: duplicate ids"),
        (as_csv([[*HEADER[:4], "Utterence"], *ROWS]), "Did you mean 'Utterence'"),
        (as_csv([HEADER]) + '1,0,A,joy,"Never closed\n1,1,B,joy,Hi', "line 2: a quotation mark"),
        (as_csv([HEADER]) + "1,0,A,joy,Well, hello", "line 2: more cells"),
        (as_csv([HEADER, [1, 0, "A", "joy", "x" * 20_001]]), "line 2: the text is over the limit"),
        ("", "holds no rows"),
    ],
    ids=["encoding", "duplicate", "column", "quote", "comma", "long", "empty"],
)
def test_a_bad_table_gets_a_message_naming_the_cause(write, text, message):
    with pytest.raises(HarnessError, match=message):
        load(write("mine.csv", text))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("labels: [neutral, joy, anger, fears]", "line 6: unknown label 'fear'. Did you mean 'fears'"),
        ("valence: {neutral: 0, Joy: 1}", "needs a valence for anger, fear"),
        (
            "metric_list: [accuracy]\nsamples_kwargs: {min_emotions: 5}",
            "none of the 2 dialogues has at least 5 distinct",
        ),
    ],
)
def test_a_task_on_a_table_names_the_rows_or_the_rule(run, write, keys, message):
    write("mine.csv", as_csv([HEADER, *ROWS]))
    write("mine.yaml", f"task: mine\ninclude: _appraisal.yaml\ncorpus: mine.csv\n{keys}")
    with pytest.raises(HarnessError, match=message):
        run(tasks="mine")


def test_an_export_has_the_papers_fields_runs_no_formula_and_reads_back(cli, write):
    write("mine.csv", as_csv([HEADER, *ROWS]))
    cli("data", "export", "mine.csv", "-o", "out.csv")
    frame = pd.read_csv("out.csv", keep_default_na=False)
    assert frame["Is_Appraisal_Driven"].tolist() == [0, 0, 1, 1]
    assert frame.loc[3, ["Utterance", "Compare_With_Emotion"]].tolist() == ["'=1+1", "joy"]
    assert content(load("out.csv")) == EXPECTED[:1]


def test_iemocap_from_the_releases_layout(write):
    for name in ("Ses01F_impro01", "Ses01F_script01_1", "Ses01M_impro01", "Ses01M_impro02"):
        turns = [("F000", "neu"), ("M000", "xxx"), ("F001", "ang"), ("M001", "sad"), ("F002", "fru")]
        lines = [f"{name}_{turn} [001.0000-002.0000]: Line {turn}." for turn, _ in turns] + [
            "M: Go on.",
            f"{name}_FXX0 [3.0-4.0]: Hm.",
        ]
        folder = "data/iemocap/IEMOCAP_full_release/Session1/dialog"
        write(f"{folder}/transcriptions/{name}.txt", "\r\n".join(lines))
        write(f"{folder}/transcriptions/._{name}.txt", b"\x00\xff")
        write(
            f"{folder}/EmoEvaluation/{name}.txt",
            "".join(f"[1.0 - 2.0]\t{name}_{turn}\t{code}\t[2.5]\nC-E2:\tNeutral;\t()\n" for turn, code in turns[::-1]),
        )
    corpus = load("iemocap", "data")
    assert [each.id for each in corpus.dialogues] == ["Ses01F_impro01", "Ses01F_script01_1"]
    assert [turn.speaker for turn in corpus.dialogues[0].turns] == list("ABABABA")
    assert [each.is_appraisal_driven for each in shifts(corpus.dialogues[0])] == [False] * 4 + [True, False, False]
    assert corpus_stats(corpus)["kept_dialogues"] == 2
    assert len(load("iemocap", "data", subset="improvised").dialogues) == 3


def test_dailydialogs_line_with_a_stray_separator_is_joined(write):
    for split in ("train", "validation", "test"):
        with zipfile.ZipFile(write(f"data/dailydialog/{split}.zip", ""), "w") as archive:
            archive.writestr(f"{split}/dialogues_{split}.txt", "".join(f"t{at} __eou__ " for at in range(1, 13)) + "\n")
            archive.writestr(f"{split}/dialogues_emotion_{split}.txt", "0 " * 11 + "\n")
    assert [turn.text for turn in load("dailydialog", "data").dialogues[0].turns][3:6] == ["t4", "t5 t6", "t7"]


@pytest.mark.parametrize(
    ("name", "file", "text", "message"),
    [
        ("meld", "train_sent_emo.csv", as_csv([HEADER]) + "1,0,A", "train_sent_emo.csv:2: the row has fewer fields"),
        (
            "meld",
            "train_sent_emo.csv",
            as_csv([HEADER]) + "1,0,A,jo,Hi",
            "csv:2: unknown label 'jo'. Did you mean 'joy'",
        ),
        ("emorynlp", "emotion-detection-trn.json", '{\n"episodes": [', "trn.json:2: damaged"),
        ("dailydialog", "train.zip", "not a zip", "train.zip: damaged"),
    ],
)
def test_a_damaged_corpus_file_is_named(write, name, file, text, message):
    write(f"data/{name}/{file}", text)
    with pytest.raises(HarnessError, match=message):
        load(name, "data")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "counts", "adjacent", "neutral"),
    [
        ("dailydialog", (13118, 102979, 110, 1380, 539, 539), (58, 74, 67), 0.373),
        ("emorynlp", (897, 12606, 700, 10772, 5571, 5452), (833, 1329, 885), 0.221),
        ("meld", (1432, 13708, 617, 8433, 4023, 3148), (463, 555, 423), 0.311),
    ],
)
def test_the_real_corpora_give_the_published_counts_and_the_authors_flags(
    data_dir, run, server, name, counts, adjacent, neutral
):
    corpus = load(name, data_dir)
    stats = corpus_stats(corpus)
    assert (
        tuple(
            stats[key]
            for key in (
                "dialogues",
                "utterances",
                "kept_dialogues",
                "kept_utterances",
                "transitions",
                "appraisal_driven",
            )
        )
        == counts
    )
    agreeing = [
        (str(int(ours.is_transition)), str(int(ours.is_appraisal_driven)))
        == (theirs["Is_Transition"], theirs["Is_Appraisal_Driven"])
        for dialogue, rows in released_rows(Files(data_dir), corpus)
        for ours, theirs in zip(shifts(dialogue), rows, strict=True)
    ]
    assert agreeing == [True] * counts[3]
    server.respond = lambda _: "neutral"
    rows = run(tasks=f"{name}_direct", data_dir=data_dir).rows
    assert (
        tuple(
            one(rows, condition="direct", pairing="adjacent", metric=f"direction_recall/{way}")["n"]
            for way in ("down", "stable", "up")
        )
        == adjacent
    )
    assert one(rows, model="baseline:majority", metric="accuracy")["value"] == pytest.approx(neutral, abs=5e-4)
    assert one(rows, model="baseline:random", metric="macro_f1")["value"] == pytest.approx(1 / 7, abs=0.03)
    check_source("gpt4o_expectations", name, data_dir=data_dir)
    server.asked.clear()
    results = run(tasks=name, data_dir=data_dir, limit=5, stage_from={"q1": "gpt4o_expectations"})
    assert sum(asked.model == "m" for asked in server.asked) == 20
    assert one(results, condition="q3", metric="accuracy")["coverage"] == 1


@pytest.mark.slow
def test_the_second_papers_corpora_give_their_counts(data_dir):
    for name, counts in {
        "empatheticdialogues": (2547, 10973),
        "epitome": (3084, 6168),
        "emowoz": (1000, 14744),
    }.items():
        check_corpus(name, data_dir=data_dir)
        stats = corpus_stats(load(name, data_dir))
        assert (stats["dialogues"], stats["utterances"]) == counts
    corpus = load("crowd_envent", data_dir)
    official = pd.read_csv(data_dir / "crowd_envent/split-ids.csv", dtype=str).set_index("text_id")["split"]
    assert Counter(each.split for each in corpus.dialogues) == {
        "train": 4320,
        "val": 540,
        "test": 540,
        "validated": 1200,
    }
    assert all(official[each.id].startswith(each.split) for each in corpus.dialogues if each.split != "validated")
    assert len(Sample(corpus.dialogues[0], 0).turn.ratings) == 21
