"""Each output type through a run."""

import json

import pytest

import harness
from harness import Files, Sample, Turn, load_corpus
from helpers import one
from replying import REASONING, ROWS, TURN_WRAPPERS, row_of, write_task
from server import Answer

FEELINGS = ["glad", "sad", "calm"]
RATED = {"ratings": {"warmth": "It is warm.", "calm": "It is calm."}, "scale": [0, 10], "metric_list": ["mae"]}
RATED |= {"doc_to_target": "{{ [level, 10 - level] }}"}


def rating(row, prompt):
    return f"{row['level'] if 'warm' in prompt else 10 - row['level']}/10"


# The task's keys, a right reply as a chat model gives it, and the best score.
KINDS = {
    "text": ({"doc_to_target": "feeling"}, lambda row, _: f"<think></think> {row['feeling']}\n", 1),
    "label": ({"doc_to_target": "feeling", "labels": FEELINGS}, lambda row, _: f"Answer: **{row['feeling']}**", 1),
    "choice": (
        {"doc_to_target": "feeling", "doc_to_choice": "options"},
        lambda row, _: f"({'ABC'[row['level'] % 3]})",
        1,
    ),
    "labels": (
        {"doc_to_target": "{{ [feeling, 'calm'] }}", "output": "labels", "labels": FEELINGS},
        lambda row, _: f"- calm\n- {row['feeling']}",
        1,
    ),
    "ratings": (RATED | {"doc_to_text": "{{ story }} {{ statement }}"}, rating, 0),
    "ratings together": (
        RATED | {"doc_to_text": "{{ story }} {{ statements | join }}", "output_kwargs": {"together": True}},
        lambda row, _: f"Calm: {10 - row['level']}\nWarmth: {row['level']}",
        0,
    ),
    "json": (
        {"doc_to_target": "{{ {'level': level} }}", "output": "json"},
        lambda row, _: f"Sure:\n```json\n{{'level': {row['level']},}}\n```",
        1,
    ),
}


def score(results, **wanted):
    assert not results.problems
    return one(results, **{"model": results.table.series[0].model, "metric": results.tasks[0].rank_metric} | wanted)


def prompts(server, model="m"):
    return [each.prompt for each in server.asked if each.model == model]


@pytest.mark.parametrize("kind", KINDS)
def test_right_replies_get_the_best_score_and_a_refusal_lowers_it(run, server, kind):
    keys, reply, best = KINDS[kind]
    write_task(**keys)
    server.respond = lambda asked: (
        Answer(None, refused=True)
        if asked.model == "shy" and "Story 0" in asked.prompt
        else reply(row_of(asked), asked.prompt)
    )
    assert score(run(tasks="own"))["value"] == best
    assert len(server.asked) == len(ROWS) * (2 if kind == "ratings" else 1)
    shy = score(run(server.spec("shy"), "own"))
    assert (shy["value"], shy["n"]) == (pytest.approx(5 / 6 if best else 10 / 6), 6)


@pytest.mark.parametrize("kind", KINDS)
def test_few_shot_examples_are_right_replies_to_other_samples(run, server, kind):
    keys, _, best = KINDS[kind]
    write_task(**keys)
    server.respond = lambda _: "Hm."
    run(tasks="own", num_fewshot=5)
    shown = {}
    for asked in server.asked:
        *shots, _ = [each["content"] for each in asked.body["messages"]]
        assert len(shots) == 10 and asked.prompt not in shots
        shown |= zip(shots[::2], shots[1::2], strict=True)
    server.respond = lambda asked: shown[asked.prompt]
    assert score(run(tasks="own", output_path="again"))["value"] == best


def test_a_choice_shows_lettered_options(run, server):
    write_task(**KINDS["choice"][0])
    run(tasks="own")
    assert "Story 0.\n\nA) glad\nB) sad\nC) calm\n\nAnswer with the letter only." in prompts(server)


@pytest.mark.parametrize(("options", "calls"), [({}, 2), ({"emotion": False}, 1)])
def test_the_emotion_question_can_be_left_out_of_a_rating_stage(run, server, write, options, calls):
    stage = {"template": "appraise.j2", "input": "utterance", "output": "ratings", "output_kwargs": options}
    task = {"task": "own", "corpus": "demo", "samples": "utterances", "ratings": {"warmth": "It is warm."}}
    write("own.yaml", json.dumps(task | {"stages": {"rate": stage}, "metric_list": ["mean"]}))
    server.respond = lambda asked: "4" if "warm" in asked.prompt else "joy"
    assert score(run(tasks="own", limit=3))["value"] == 4
    assert len(server.asked) == 3 * calls


def test_a_later_stage_reads_the_fields_of_json_that_fits_its_schema(run, server, write):
    schema = {"type": "object", "properties": {"cause": {"type": "string"}}, "required": ["cause"]}
    stages = {
        "answer": {"output": "json", "output_kwargs": {"schema": schema}},
        "then": {"template": "then.j2", "needs": ["answer"], "output": "label"},
    }
    write("then.j2", "Because: {{ answer.cause }}")
    write_task(doc_to_target="feeling", labels=FEELINGS, stages=stages)
    causes = {row["story"]: row["feeling"] + "\ud83d" for row in ROWS} | {"Story 0.": 7}
    server.respond = lambda asked: (
        asked.prompt.strip("?") if "Because" in asked.prompt else json.dumps({"cause": causes[asked.prompt[:8]]})
    )
    assert score(run(tasks="own"))["value"] == pytest.approx(5 / 6)
    assert sum("Because" in each for each in prompts(server)) == 5


@pytest.mark.parametrize("judging", [{"output": "json"}, {"output": "ratings", "output_kwargs": {"together": True}}])
def test_a_rubric_is_averaged_with_the_lowest_grade_for_silence_and_none_for_a_garbled_verdict(
    run, server, write, judging
):
    write("grade.j2", "{{ story }} Grade: {{ text }}")
    write_task(
        **RATED | {"doc_to_target": None, "metric_list": ["mean"]},
        stages={"grade": {"template": "grade.j2", "judges": "all", **judging}},
    )
    verdict = '{"why": "Kind.", "warmth": 10, "calm": 5}'
    server.respond = lambda asked: {("m", 0): "", ("judge", 1): "Hm."}.get(
        (asked.model, row_of(asked)["level"]), verdict if asked.model == "judge" else "There, there."
    )
    results = run(tasks="own")
    assert (score(results)["value"], score(results)["n"]) == (6, 5)
    assert score(results, metric="mean/warmth")["value"] == 8


GUESS = """
from harness import Output, hookimpl

class Guess(Output):
    def read(self, text, sample):
        return {"level": int(text[0])} if text[0].isdigit() else None

    def worst(self, sample):
        return {"level": -1}

@hookimpl
def register(registry):
    registry.add("output", "guess", Guess)
    registry.add("metric", "hits", lambda records: sum(each.predicted["level"] == each.gold for each in records))
"""


def test_one_file_adds_an_output_and_its_metric_and_a_better_parser_costs_no_call(run, server, write):
    write("guess.py", GUESS)
    write_task(doc_to_target="level", output="guess", metric_list=["hits"])
    server.respond = lambda asked: "#" * (row_of(asked)["level"] % 2) + str(row_of(asked)["level"])
    assert score(run(tasks="own"))["value"] == 3
    write("guess.py", GUESS.replace("text[0]", "text[-1]"))
    assert score(harness.load("out", include_path="."))["value"] == score(run(tasks="own"))["value"] == 6
    assert len(server.asked) == 6


def relay(write):
    """A text that a later stage reads, and both before a judge."""
    write("then.j2", "{{ story }} Go on from: {{ answer }}")
    write("grade.j2", "{{ story }} Judge: {{ text }}")
    stages = {"then": {"template": "then.j2", "needs": ["answer"]}}
    stages["grade"] = {"template": "grade.j2", "judges": ["answer", "then"]}
    write_task(doc_to_target="feeling", labels=FEELINGS, stages=stages)


def test_marked_reasoning_reaches_neither_a_later_stage_nor_the_judge(run, server, write):
    relay(write)

    def respond(asked):
        if asked.model == "judge":
            return row_of(asked)["feeling"]
        opening, closing = REASONING[row_of(asked)["level"] * 2 + ("Go on" in asked.prompt)]
        return Answer(f"{opening}SECRET", cut=True) if "Story 0" in asked.prompt else f"{opening}SECRET{closing}Oh."

    server.respond = respond
    results = run(tasks="own")
    assert not any("SECRET" in each.prompt for each in server.asked)
    assert score(results, condition="then")["value"] == pytest.approx(5 / 6)
    row = one(results.samples(), sample_id="r1", stage="answer")
    assert row["text"] == "Oh." and "SECRET" in row["raw_text"]


@pytest.mark.parametrize("closing", [0, -1, None], ids=["closed first", "closed last", "never closed"])
def test_a_cut_reply_is_thinking_only_if_its_model_is_seen_to_think_unmarked(run, server, write, closing):
    relay(write)
    server.respond = lambda asked: "glad"
    run(server.spec("probe", num_concurrent=1), "own", output_path="probe")
    order = [each for each in prompts(server, "probe") if "Go on" not in each]
    server.asked.clear()

    def respond(asked):
        if asked.model == "judge":
            return row_of(asked)["feeling"]
        if asked.prompt == order[2]:
            return Answer("She may be SECRET, or", cut=True)
        return "Hm.</think>Oh." if closing is not None and asked.prompt == order[closing] else "Oh."

    server.respond = respond
    results = run(server.spec(num_concurrent=1), "own")
    assert {each.model for each in server.asked if "SECRET" in each.prompt} == (
        {"m", "judge"} if closing is None else set()
    )
    for each in (results, harness.load("out")):
        assert score(each, condition="answer")["value"] == pytest.approx(1 if closing is None else 5 / 6)


@pytest.mark.slow
def test_no_wrapper_moves_the_score_of_the_real_utterances(run, write, data_dir):
    wrappers = {"bare": "{text}", **TURN_WRAPPERS}
    wrappers |= {f"reasoning {at}": "She is furious.".join(marks) + "{text}" for at, marks in enumerate(REASONING)}
    wrappers["lone closing"] = "She is furious.</think>{text}"
    samples = [
        Sample(dialogue, index)
        for dialogue in load_corpus("meld", "", Files(data_dir)).dialogues
        for index in range(1, len(dialogue.turns))
    ]
    for number, wrapper in enumerate(wrappers.values()):
        texts = {
            each.id: wrapper.format(text=each.turn.text, name=each.turn.speaker, other=other.speaker)
            for each in samples
            for other in [
                next((turn for turn in each.history if turn.speaker != each.turn.speaker), Turn("Waiter", ""))
            ]
        }
        write(
            f"{number}.jsonl", "\n".join(json.dumps({"sample_id": name, "text": text}) for name, text in texts.items())
        )
    stages = {"q2": {"template": "q2_baseline.j2"}, "q6": {"template": "q6_judge.j2", "judges": "all"}}
    task = {"task": "own", "corpus": "meld", "samples": "appraisal_driven", "stages": stages}
    write("own.yaml", json.dumps(task | {"metric_list": ["macro_f1"]}))
    models = [f"replay:{number}.jsonl" for number in range(len(wrappers))]
    results = run(models, "own", judge="fitted:encoder=none", data_dir=data_dir, resamples=0)
    scores = {name: score(results, model=model)["value"] for name, model in zip(wrappers, models, strict=True)}
    assert scores["bare"] > 0.3
    assert scores == pytest.approx(dict.fromkeys(scores, scores["bare"]), abs=0.01)
