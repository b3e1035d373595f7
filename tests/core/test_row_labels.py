"""Where a table's labels come from, and how its gold is put in the task's terms."""

import re

import quiz
from helpers import one
from quiz import FEELINGS, LABELLED, gold, prompts, rows, run, write_task


def value(results):
    return one(results)["value"]


def test_a_datasets_folder_gives_splits_and_the_names_of_numbered_labels():
    import datasets

    def part(numbers):
        table = datasets.Dataset.from_list([{"story": f"Item {n}", "label": n % 3} for n in numbers])
        return table.cast_column("label", datasets.ClassLabel(names=FEELINGS))

    datasets.DatasetDict(train=part(range(100, 106)), test=part(range(6))).save_to_disk("folder")
    keys = {"corpus": "folder", "doc_to_text": "story", "doc_to_choice": None, "doc_to_target": "label"}
    keys |= {"samples_kwargs": {"split": "test"}, "fewshot_split": "train", "num_fewshot": 1}
    write_task(labels=FEELINGS[::-1], skip_labels=["calm"], **keys)
    row = one(run())
    assert (row["value"], row["n"], set(prompts())) == (1, 4, {0, 1, 3, 4})
    number, answer = re.fullmatch(r"Item (10\d)\n(\w+)\nItem 0", prompts()[0]).groups()
    assert answer == gold(int(number))


def test_numbered_gold_is_a_position_among_the_tasks_labels_also_for_skipping():
    write_task(rows(6, correct=lambda n: n % 3), skip_labels=["Glad"], **LABELLED)
    assert (value(run()), set(prompts())) == (1, {1, 2, 4, 5})


def test_labels_that_are_numbers_stay_themselves():
    write_task(rows(6, correct=lambda n: n % 2 + 1), doc_to_choice=None, labels=["1", "2"])
    assert value(run({"m": lambda request: str(quiz.number_in(request) % 2 + 1)})) == 1


def test_a_task_that_lists_no_labels_takes_those_of_its_rows_and_its_examples():
    table = rows(6, split=lambda n: "train" if n % 3 == 2 else "test")
    write_task(table, doc_to_choice=None, output="label", fewshot_split="train", num_fewshot=1)
    assert value(run()) == 1 and set(prompts()) == {0, 1, 3, 4}
    assert quiz.asked[0][1].choices == ("calm", "glad", "sad")


def test_gold_map_folds_each_of_several_labels():
    folds = {"glad": "good", "calm": "good", "sad": "bad"}
    table = rows(2, correct=lambda n: [[*FEELINGS], ["calm", "odd"]][n])
    write_task(table, doc_to_choice=None, output="labels", gold_map=folds)
    assert one(run({"m": lambda request: ["bad, good", "good"][quiz.number_in(request)]}))["value"] == 1


def test_gold_map_folds_numbers_as_they_stand_and_sorts_what_they_become():
    write_task(rows(3, correct=lambda n: n), doc_to_choice=None, output="label", gold_map={"0": "low", "2": "high"})
    results = run({"m": lambda request: "high" if quiz.number_in(request) else "low"})
    assert (value(results), set(prompts()), quiz.asked[0][1].choices) == (1, {0, 2}, ("high", "low"))


def test_a_valence_may_be_given_for_a_label_that_the_table_lacks():
    write_task(rows(3), valence={"glad": 1, "sad": -1, "calm": 0, "proud": 1}, **LABELLED)
    assert run().tasks[0].valence == {"glad": 1, "sad": -1, "calm": 0}


def test_the_same_reply_is_read_against_each_rows_own_options():
    write_task(rows(3, options=lambda n: FEELINGS[n:] + FEELINGS[:n], correct=lambda _: "sad"))
    assert value(run({"m": lambda _: "sad"})) == 1
