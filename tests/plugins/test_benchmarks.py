"""Each benchmark's own rules for asking, reading and scoring, on invented files."""

import json
import math
import random
import re
from itertools import cycle
from statistics import fmean

import pytest
from scipy.stats import spearmanr

import benchmark_files as files
import harness
import quiz
from benchmark_files import EMOTIONS
from harness import HarnessError, Reply
from harness_benchmarks import sources
from helpers import one
from quiz import number_in


def scores(task, script, **settings):
    """The model's rows by metric. The script is a function of the request, or the one reply to all."""
    results = quiz.run({"m": script if callable(script) else lambda _: script}, task, data_dir="data", **settings)
    assert not results.problems
    return {row["metric"]: row for row in results.rows if row["model"] == "s:m"}


def values(task, script, **settings):
    return {name: row["value"] for name, row in scores(task, script, **settings).items()}


def requests():
    return [request for _, request in quiz.asked]


def intensities(*numbers, form="{}: {}"):
    return "\n".join(map(form.format, EMOTIONS, numbers))


def right(request):
    return intensities(0, 6, number_in(request) % 2, 8)


def test_every_file_is_pinned_to_a_commit_and_a_checksum(monkeypatch):
    wanted = []

    def locate(_, download):
        wanted.append(download)
        raise HarnessError("not here")

    monkeypatch.setattr(harness.Files, "locate", locate)
    for name in (name for folder in ("tombench", "brighter", "eq_bench") for name in sources.names(folder)):
        with pytest.raises(HarnessError, match="not here"):
            sources.text_of(harness.Files(), name)
    assert len(wanted) == 24
    for each in wanted:
        assert re.fullmatch(r"https://[\w.]+/[\w-]+/[\w-]+/[0-9a-f]{40}/\S+", each.url)
        assert re.fullmatch("[0-9a-f]{64}", each.checksum)


def test_a_file_that_is_not_the_pinned_one_is_pointed_out_and_a_damaged_one_named(capsys):
    files.ecf()
    scores("ecf", "[]")
    assert "Subtask_1_test.json differs from the pinned release" in capsys.readouterr().err
    files.save("ecf/Subtask_1_test.json", [{"conversation_ID": 1}])
    with pytest.raises(HarnessError, match=r"Subtask_1_test\.json: damaged"):
        scores("ecf", "[]")


def test_validate_checks_a_benchmark_without_downloading_it(cli):
    assert "ecf: ok, but for its columns" in cli("validate", "-t", "affect_quick,ecf").stdout


def test_eq_bench_cuts_the_revision_from_the_prompt_and_keeps_its_white_space():
    files.eq_bench(2)
    scores("eq_bench,eq_bench_de", right)
    assert {
        "\nRead:\n\nAl: Item 2\n\nGive each of them a score.\n\n[End of answer]\n\nYour answer:\n",
        "\nRead:\n\nAl: Item 2\n\nGeben Sie jeder 1 Punkte.\n\n[Ende der Antwort]\n\nIhre Antwort:\n",
    } < {each.messages[0]["content"] for each in requests()}


@pytest.mark.parametrize(
    ("task", "reply", "cost"),
    [
        ("eq_bench", intensities(0, 6, 1, 8), 0),
        ("eq_bench", intensities(4, 6, 1, 1), 3.25 + 7),
        ("eq_bench", intensities(5, 6, 1, 8), 6.5 / (1 + math.exp(-1.2))),
        ("eq_bench", f"{intensities(9, 9, 9, 9)}\n{intensities(0, 6, 1, 8)}", 0),
        ("eq_bench", intensities(0, 0, 0, 0), None),
        ("eq_bench", intensities(0, 6, 1, 8).lower(), None),
        ("eq_bench", intensities(0, 6, 1, 8) + "\nSure: 9", None),
        ("eq_bench", intensities(0, 6, 1, 8, form="{}: **{}**"), None),
        ("eq_bench_de", intensities(0, 6, 1, 8, form="{}: **{}**"), 0),
    ],
)
def test_eq_bench_reads_and_scores_an_item_as_its_authors_do(task, reply, cost):
    files.eq_bench(1)
    assert values(task, reply)["eq_bench"] == (None if cost is None else pytest.approx(100 - 7.477 * cost))


def test_eq_bench_tries_three_times_and_warmer():
    files.eq_bench(1)
    found = values("eq_bench", lambda request: right(request) if request.settings.temperature > 0.3 else "Hm.")
    assert found["eq_bench"] == 100
    assert [each.settings.temperature for each in requests()] == pytest.approx([0.01, 0.16, 0.31])


def test_not_answering_raises_eq_benchs_own_score_but_never_a_rank():
    files.eq_bench()

    def fails(reply, count):
        return lambda request: reply if number_in(request) <= count else right(request)

    models = {"wild": fails(intensities(99, 0, 99, 0), 2), "tries": fails(intensities(5, 5, 5, 5), 2)}
    results = quiz.run(models | {"shy": fails("No.", 2), "mute": fails("No.", 3)}, "eq_bench", data_dir="data")
    own = {name: one(results.rows, model=f"s:{name}", metric="eq_bench") for name in ("shy", "tries", "mute")}
    assert (own["shy"]["value"], own["shy"]["coverage"], own["mute"]["value"]) == (100, 10 / 12, None)
    assert own["tries"]["value"] < 100
    ranks = {row["model"]: row["rank"] for row in results.leaderboard()}
    assert [ranks[f"s:{name}"] for name in ("tries", "shy", "wild", "mute")] == [1, 2, 2, 4]
    assert one(results.rows, model="baseline:best_intensities", metric="eq_bench_all")["value"] > 99


@pytest.mark.parametrize(
    ("gap", "unrevised", "wins"), [(-1, 0, "revised"), (1, 0, "first_pass"), (-1, 1, "first_pass")]
)
def test_eq_benchs_revision_counts_if_it_is_no_worse_and_as_often_readable(gap, unrevised, wins):
    files.eq_bench()

    def reply(request):
        revised = intensities(3 + gap, 6, 0, 8) if number_in(request) > unrevised else "The same."
        return f"First pass scores:\n{intensities(3, 6, 0, 8)}\nRevised scores:\n{revised}"

    found = values("eq_bench_revise", reply)
    assert found["eq_bench"] == found[f"eq_bench/{wins}"]
    assert found["eq_bench/revised"] != found["eq_bench/first_pass"]


@pytest.mark.parametrize(
    ("reply", "accuracy", "coverage"),
    [
        ('{"answer_q1": "B", "answer_q2": "C"}', 1, 1),
        ('Here:\n```json\n{"answer_q1": "B", "answer_q2": "C"}\n```', 1, 1),
        ('{"answer_q1": "B", "answer_q2": "A"}', 0, 1),
        ('{"answer_q1": "b", "answer_q2": "C"}', 0, 0),
        ('{"answer_q1": "B) Tense", "answer_q2": "C"}', 0, 0),
        ('["B", "C"]', 0, 0),
    ],
)
def test_emobench_needs_both_letters_exactly(reply, accuracy, coverage):
    files.emobench()
    row = scores("emobench_understanding", reply)["accuracy"]
    assert (row["value"], row["coverage"]) == (accuracy, coverage)


def test_a_hosted_model_gets_the_authors_request_with_no_schema_forced_on_it(server):
    files.emobench()
    server.respond = lambda _: '{"answer": "C"}'
    results = harness.evaluate(server.spec(), "emobench_application", data_dir="data", output_path="out")
    ((asked,), row) = server.asked, results.rows[0]
    assert (row["value"], asked.body["temperature"], "response_format" in asked.body) == (1, 0.6, False)
    assert asked.prompt == "Item 1 Action A) Wait\nB) Ask & listen\nC) Leave\nD) Shout"


def test_a_local_model_is_read_by_its_probabilities_unless_it_is_to_reason(tiny):
    files.emobench()
    tasks = "emobench_understanding,emobench_understanding_cot"
    results = harness.evaluate(f"hf:{tiny('llama')}", tasks, data_dir="data", gen_kwargs="max_gen_toks=4")
    direct, reasoned = (row for row in results.rows if row["model"][:2] == "hf" and row["metric"] == "accuracy")
    assert (direct["coverage"], reasoned["coverage"]) == (1, 0)
    assert 0 < direct["choice_probability"] < 1


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("(a) is wrong.\nSo: （B）.", "B"),
        ("[c] or rather (d)", "D"),
        ("Answer: b", "B"),
        ("选项 C", "C"),
        ("I would ask and listen", "B"),
        ("D.", "D"),
        ("b) that one", "B"),
        ("Certainly not", None),
    ],
)
def test_emobenchs_paper_reads_a_letter_from_the_last_line_upward(reply, read):
    files.emobench()
    results = quiz.run({"m": lambda _: reply}, "emobench_application_2024", data_dir="data", limit=1)
    (answers,) = (each for each in results.scores.records if each.series.role == "model")
    assert list(answers.value) == [read or harness.NO_ANSWER]


def test_emobenchs_paper_asks_why_of_the_emotion_that_each_sample_chose():
    files.emobench()
    replies = {"emotion1": "(b)", "emotion2": "(a)", "emotion3": "(a)", "emotion4": "(b)", "emotion5": "Hm"}
    found = values("emobench_understanding_2024", lambda request: replies.get(request.place.call, "(c)"), limit=1)
    causes = sorted((each.place.call, each.messages[-1]["content"]) for each in requests())[:5]
    assert [prompt for _, prompt in causes] == [f"Why {EMOTIONS[at]}? no_cot" for at in (1, 0, 0, 1, 1)]
    assert found["accuracy"] == 1


@pytest.mark.parametrize(("reply", "agreement"), [("A: yes", 0.4), ("No.", 0.6), ("Yes or no", 0), ("Nothing", 0)])
def test_affective_cognition_counts_each_person_against_the_majority_of_the_others(reply, agreement):
    files.affective_cognition(["No", "Yes", "No", "yes ", "Yes"])
    # Without one Yes the others are tied, and No was seen first.
    assert values("affective_cognition", reply)["human_agreement"] == pytest.approx(agreement)
    assert len(requests()) == 64 * (1 if agreement else 4)


def test_affective_cognition_hides_which_option_was_designed():
    files.affective_cognition(["Yes", "Yes"])
    assert 0.3 < values("affective_cognition", "A:a. cat")["human_agreement"] < 0.7


@pytest.mark.parametrize(
    ("yes", "no", "forms"),
    [
        ({"A:{}": 0.01, "{}.": 0.8}, {"A:{}": 0.05}, 6),
        ({"A:{}": 0.2, "A: {}": 0.2, "{}.": 0.2}, {"{}.": 0.3}, 6),
        ({"A:{}": 0.05}, {"A:{}": 0.01}, 2),  # as version 0.2.0 stored them
    ],
)
def test_a_local_models_option_counts_in_every_form_that_a_written_one_may_take(monkeypatch, yes, no, forms):
    monkeypatch.setattr(harness.LocalModel, "scores_choices", True)

    def reply(request):
        letters = "ab" if "a. Yes" in request.messages[-1]["content"] else "ba"
        shares = {form.format(at): p for at, own in zip(letters, (yes, no), strict=True) for form, p in own.items()}
        return Reply(scores=[math.log(shares.get(choice, 1e-6)) for choice in request.choices[:forms]])

    files.affective_cognition(["Yes", "Yes"])
    assert values("affective_cognition", reply)["human_agreement"] == 1


def test_covidet_averages_over_dimensions_and_runs_what_scipy_gives_for_each():
    chance = random.Random(0)
    raters = [[post % 30, *(chance.randint(1, 9) for _ in range(16))] for post in range(36)]
    files.covidet(raters)
    answers = {(post, at, run): chance.randint(0, 9) for post in range(30) for at in range(1, 17) for run in range(2)}

    def reply(request):
        answer = answers[number_in(request), int(request.messages[0]["content"].split()[-1]), request.place.repeat]
        return f"<likert>[{answer or 'NA'}]</likert><rationale>7 times</rationale>"

    found = values("covidet_appraisals", reply, repeats=2)
    cells = [
        [(answers[post, at, run], fmean(row[at] for row in raters if row[0] == post)) for post in range(30)]
        for at in range(1, 16)
        for run in range(2)
    ]
    given = [[pair for pair in cell if pair[0]] for cell in cells]
    assert found["covidet/mae"] == pytest.approx(fmean(fmean(abs(a - b) for a, b in cell) for cell in given))
    assert found["covidet/spearman"] == pytest.approx(fmean(spearmanr(cell).statistic for cell in given))
    worst = fmean(abs(a - b) if a else max(b - 1, 9 - b) for cell in cells for a, b in cell)
    assert found["covidet_mae_all"] == pytest.approx(worst)


def test_tombench_maps_votes_back_from_shuffled_options_and_gives_both_means():
    files.tombench()

    def reply(request):
        wanted = "Proud" if number_in(request) == 4 else "Tense"
        return f"Maybe [D]. [[{re.search(rf'([A-D]). {wanted}', request.messages[-1]['content'])[1]}]]"

    found = values("tombench_emotion", reply)
    assert (found["accuracy"], found["mean_slice_accuracy"]) == (0.75, 0.5)
    shown = {each.messages[-1]["content"].partition("How?\n")[2] for each in requests() if number_in(each) == 4}
    assert shown == {"A. Proud\nB. Tense", "A. Tense\nB. Proud"}
    assert scores("tombench_emotion_zh", "no idea", output_path="other")["accuracy"]["coverage"] == 0


def test_brighter_reads_the_last_answer_and_its_own_score_takes_a_failure_for_no():
    files.brighter("a", [(1, 0), (1, 1), (0, 1), (0, 0)])
    replies = {("anger", 0): "Answer: no? Yes.\n**Answer:** Yes", ("anger", 1): "yes", ("anger", 3): "Hard to say"}
    replies |= {("joy", 1): "Answer: yes", ("joy", 3): "Answer: yes"}
    found = scores("brighter_presence", lambda each: replies.get((each.place.call, number_in(each)), "Answer: no"))
    assert [found[f"brighter_f1{part}"]["value"] for part in ("/anger", "/joy", "", "_all/anger")] == [
        1,
        0.5,
        0.75,
        0.8,
    ]
    assert found["brighter_f1"]["coverage"] == 0.75
    for request in requests():
        examples = [each["content"] for each in request.messages[1:-1]]
        assert all("dev Item" in text for text in examples[::2])
        assert examples[1::2] == ["Answer: yes" if request.place.call == "anger" else "Answer: no"] * 8


def test_brighters_intensities_are_correlated_and_blank_labels_refused():
    files.brighter("b", [(0, 0), (1, 0), (3, 0)])
    found = values("brighter_intensity", lambda each: ["Answer: 2.5", "Answer: 1", "Answer: 3"][number_in(each)])
    assert found["brighter_pearson/anger"] == pytest.approx(1) and found["correlation/anger"] < 0.5
    files.brighter("b", [("", "")])
    with pytest.raises(HarnessError, match=r"test/eng\.csv:2: a label is blank"):
        values("brighter_intensity", "Answer: 0")


def pair(utterance, emotion, cause, span):
    return {"utterance": utterance, "emotion": emotion, "cause": cause, "span": span}


@pytest.mark.parametrize(
    ("pairs", "proportional", "strict", "spanless"),
    [
        ([pair(2, "Sadness", 1, "lost the big game."), pair(3, "joy", 3, "I won a hat")] * 2, 1, 1, 1),
        ([pair(2, "sadness", 1, "big game")], (2 * 2 / (2 + 4)) / 2, 0, 0.5),
        ([pair(2, "sadness", 1, "the match")], 0, 0, 0.5),
        ([pair(2, "joy", 1, "lost the big game"), ["3_joy", "3_1_5"]], (2 * 4 / (8 + 4)) / 2, 1 / 3, 1 / 3),
        ([], 0, 0, 0),
    ],
)
def test_ecf_locates_quoted_spans_and_weighs_emotions_by_their_gold_pairs(pairs, proportional, strict, spanless):
    files.ecf()
    found = scores("ecf", f"```json\n{json.dumps({'pairs': pairs})}\n```")
    expected = [proportional, strict, spanless]
    assert [found[name]["value"] for name in ("ecf", "ecf/strict", "ecf/pair")] == pytest.approx(expected)
    assert found["ecf"]["coverage"] == 1
    assert "SECRET" not in str(requests())


def test_iemocap_is_recognised_on_session_5_in_six_labels_with_the_turns_before(write):
    for session in "45":
        name, folder = f"Ses0{session}M_impro01", f"data/iemocap/Session{session}/dialog"
        turns = [(f"{name}_F00{at}", code) for at, code in enumerate(["xxx", "fru", "sur", "exc"])]
        write(f"{folder}/transcriptions/{name}.txt", "".join(f"{turn} [1-2]: Item {turn[-1]}\n" for turn, _ in turns))
        write(f"{folder}/EmoEvaluation/{name}.txt", "".join(f"[1 - 2]\t{turn}\t{code}\n" for turn, code in turns))
    found = values("iemocap_erc", "excited")
    assert sorted((number_in(each), each.messages[0]["content"].count("Item")) for each in requests()) == [
        (1, 2),
        (3, 4),
    ]
    assert [len(requests()[0].choices), found["class_f1/excited"], found["weighted_f1"]] == pytest.approx(
        [6, 2 / 3, 1 / 3]
    )


def test_a_replayed_answer_that_cannot_be_read_is_a_failure_unless_the_file_has_another_try(write):
    files.eq_bench(2)
    lines = [{"sample_id": 1, "text": "Hm"}, {"sample_id": 2, "text": "Hm"}]
    lines.append({"sample_id": 2, "call": "1#3", "text": intensities(0, 6, 0, 8)})
    results = harness.evaluate(
        f"replay:{write('a.jsonl', chr(10).join(map(json.dumps, lines)))}", "eq_bench", data_dir="data"
    )
    assert (results.problems, results.rows[0]["coverage"], results.rows[0]["failure_rate"]) == ([], 0.5, 0.5)


def test_a_dry_run_allows_for_long_replies_and_for_what_the_judge_is_shown(server):
    files.eq_bench3()
    model, judge = harness.evaluate(
        server.spec(), "eq_bench3", judge=server.spec("judge"), data_dir="data", dry_run=True
    ).estimate
    assert (model["calls"], judge["calls"]) == (4, 2)
    assert judge["input_tokens"] > model["output_tokens"] > 4000


def judged(server, task, model, judge):
    server.respond = lambda asked: (judge if asked.model == "judge" else model)(asked)
    results = harness.evaluate(server.spec(), task, judge=server.spec("judge"), data_dir="data", output_path="out")
    assert not results.problems
    return {row["metric"]: row for row in results.rows}


@pytest.mark.parametrize("task", ["eq_bench3", "sage"])
def test_a_task_that_needs_a_strong_judge_says_so(task):
    getattr(files, task)()
    with pytest.raises(HarnessError, match=r"name one with --judge\. It needs a strong judge"):
        scores(task, "Hello")


def test_eq_bench3_plays_the_turns_and_shows_the_judge_their_sections_without_markdown(server):
    files.eq_bench3()
    reply = f"ASIDE\n# I’m thinking\n**Deep** {{debrief}} {'x' * 100}\n# My reply\nHello\n--\nASIDE"
    grades = json.dumps(dict.fromkeys(files.CRITERIA[:5], 10) | {"six": "16/20", "style": 0})
    found = judged(
        server, "eq_bench3", lambda asked: "Fine." if asked.prompt == "Look back." else reply, lambda _: grades
    )
    assert (found["eq_bench3"]["value"], found["eq_bench3"]["n"], found["eq_bench3/style"]["value"]) == (55, 2, 0)
    sent = {each.prompt.split()[0]: each.body for each in server.asked if each.model == "m"}
    assert [(len(sent[word]["messages"]), sent[word]["temperature"]) for word in ("First.", "Second.", "Look")] == [
        (1, 0.7), (3, 0.7), (5, 0.5)
    ]  # fmt: skip
    assert len(sent) == 4
    (rubric,) = (each.prompt for each in server.asked if "DEBRIEF Fine." in each.prompt)
    assert rubric.count(f"Assistant:\n I'm thinking\nDeep {{debrief}} {'x' * 100}\n\n My reply\nHello\n\n--\n") == 2
    assert not re.search("[*#]|ASIDE", rubric) and '"style": 0-20\n}' in rubric


def test_eq_bench3_leaves_out_a_short_reply_but_ranks_it_lowest(server):
    files.eq_bench3()
    found = judged(
        server, "eq_bench3", lambda asked: "Hm. " * (40 if "Study" in asked.prompt else 2), lambda _: '{"one": 12}'
    )
    assert (found["eq_bench3"]["value"], found["eq_bench3"]["coverage"], found["eq_bench3_all"]["value"]) == (
        60,
        0.5,
        30,
    )


@pytest.mark.parametrize(
    ("changes", "line", "emotion", "replies"),
    [
        (["+25"], "好", 100, 6),
        (["**-10**"], "好", 0, 4),
        (["\n+3", "\u22122"], "好", 47, 9),
        (["5"], "那再见", 45, 1),
    ],
)
def test_sage_follows_the_users_feeling_until_the_chat_ends(server, changes, line, emotion, replies):
    files.sage()
    turns = cycle(changes)

    def user(asked):
        return f"Response: {line}" if "Response:" in asked.prompt else f"Change: unsure\nChange: {next(turns)}"

    found = judged(server, "sage", lambda _: "嗯", user)
    own = [each.body["messages"] for each in server.asked if each.model == "m"]
    assert (found["sage"]["value"], len(own), len(server.asked)) == (emotion, replies, 3 * replies)
    assert (found["sage/success"]["value"], found["sage/failure"]["value"]) == (emotion == 100, emotion == 0)
    assert not re.search("PERSONA|SCENE|WISH|Change", str(own))


def test_in_sage_a_garbled_user_leaves_the_chat_unscored_and_a_silent_model_scores_nothing(server):
    files.sage()
    row = judged(server, "sage", lambda _: "嗯", lambda _: "Hm")["sage"]
    assert (row["value"], row["failure_rate"], len(server.asked)) == (None, 0, 4)
    row = scores("sage", Reply(status="refused"), judge=server.spec("judge"))["sage"]
    assert (row["value"], row["failure_rate"]) == (0, 1)
