"""Stages that are written in Python."""

import pytest

import harness
from harness import HarnessError
from helpers import one
from replying import ROWS, row_of, write_task
from server import Answer, error

QUIZ = {"doc_to_choice": "options", "doc_to_target": "feeling"}
PRICED = {"input_price": 1000, "output_price": 0}
PLUGIN = """
import asyncio
from dataclasses import replace
from harness import Procedure, hookimpl

class Own(Procedure):
    roles = {roles}
    templates = {templates}

    def most_calls(self, sample):
        return dict.fromkeys(self.roles, 2)

    async def run(self, sample, ask):{body}

@hookimpl
def register(registry):
    registry.add("procedure", "own", Own)
"""
FOLLOW_UP = """
        story = sample.fields["story"]
        feeling = await ask(f"{story} What is felt?")
        if feeling.status != "ok":
            return None
        cause = await ask(f"{story} Why {feeling.value}?", output="choice", sample=replace(sample, choices=["x", "y"]))
        return {"feeling": feeling.value, "cause": cause.value} if cause.status == "ok" else None
"""
CHAT = """
        messages = []
        for _ in range(2):
            for role, side in (("user", "user"), ("model", "assistant")):
                said = await ask(messages if role == "model" else ask.render("user.j2", chat=messages), role=role)
                if said.status != "ok":
                    return None
                messages.append({"role": side, "content": said.value})
        return messages
"""
ASKS_THE_JUDGE = """
        reply = await ask()
        if reply.status != "ok":
            return reply
        grade = await ask(f"{sample.fields['story']} Grade: {reply.value}", role="judge", output="json")
        return grade.value and grade.value["grade"]
"""


@pytest.fixture
def procedure(write):
    def install(body, roles=("model",), templates=(), stage=None, stages=None, **keys):
        write("own.py", PLUGIN.format(body=body, roles=roles, templates=templates))
        write_task(stages={"answer": {"procedure": "own", **(stage or {})}, **(stages or {})}, **keys)

    return install


@pytest.fixture
def follow_up(procedure, server):
    procedure(FOLLOW_UP, doc_to_target="{{ {'feeling': feeling, 'cause': 'B'} }}")

    def respond(asked):
        feeling = row_of(asked)["feeling"]
        return feeling if "What" in asked.prompt else "y" if f"Why {feeling}?" in asked.prompt else "x"

    server.respond = respond


@pytest.fixture
def chat(procedure, server, write):
    write("user.j2", "{{ story }} Go on after {{ chat | length }} lines.")
    write("grade.j2", "{{ story }} Grade:{% for line in text %} {{ line.role }}={{ line.content }}{% endfor %}")
    grade = {"template": "grade.j2", "judges": "all", "output": "json"}
    procedure(CHAT, ("model", "user"), ("user.j2",), stages={"grade": grade}, metric_list=["mean"])
    server.respond = lambda asked: {"sim": asked.prompt[:8], "m": "I see.", "judge": '{"grade": 4}'}[asked.model]


def score(results, metric="accuracy"):
    row = one(results, metric=metric)
    return pytest.approx(row["value"]), row["n"]


def failing(server, answers):
    """Other answers, by model and row."""
    usual = server.respond
    server.respond = lambda asked: (
        answers[key] if (key := (asked.model, row_of(asked)["level"])) in answers else usual(asked)
    )


def test_a_vote_maps_each_order_back_and_passes_over_unreadable_replies(run, server):
    write_task(**QUIZ, stages={"answer": {"procedure": "vote", "procedure_kwargs": {"times": 7}}})

    def respond(asked):
        letter = asked.prompt.partition(f") {row_of(asked)['feeling']}")[0][-1]
        return "Hm." if letter == "C" or "Story 0" in asked.prompt else letter

    server.respond = respond
    assert score(run(tasks="own")) == (5 / 6, 6)
    assert len(server.asked) == 42 and len({each.prompt for each in server.asked}) > 18


def test_a_tied_vote_goes_to_the_first_answer(run, server):
    write_task(**QUIZ, stages={"answer": {"procedure": "vote", "procedure_kwargs": {"times": 2, "shuffle": False}}})
    server.respond = lambda asked: "AB"[sum(each.prompt == asked.prompt for each in server.asked) - 1]
    firsts = [row for row in run(server.spec(num_concurrent=1), "own").samples() if row["call"] == "1"]
    assert [row["value"] for row in firsts] == [row["text"] for row in firsts] == ["A"] * 6


def test_a_vote_is_refused_where_the_prompt_ignores_the_order(run):
    stage = {"procedure": "vote", "output_kwargs": {"show": False}}
    write_task(**QUIZ, doc_to_text="{{ story }} {{ options }}", stages={"answer": stage})
    with pytest.raises(HarnessError, match="must show `choices`"):
        run(tasks="own")


@pytest.mark.parametrize("base", [None, 0.25])
def test_an_unreadable_reply_is_asked_for_again_a_little_warmer(run, server, base, capsys):
    write_task(**QUIZ, stages={"answer": {"procedure": "until_parsed", "procedure_kwargs": {"warming": 0.25}}})
    server.respond = lambda asked: (
        row_of(asked)["feeling"] if asked.body["temperature"] - (base or 0) >= row_of(asked)["level"] / 4 else "Hm."
    )
    assert score(run(tasks="own", gen_kwargs=base and {"temperature": base})) == (0.5, 6)
    assert len(server.asked) == 1 + 2 + 3 * 4
    assert ": 15 calls in" in capsys.readouterr().err


def test_a_judge_may_vote(run, server, write):
    write("grade.j2", "{{ story }} Judge: {{ text }}")
    grade = {"template": "grade.j2", "judges": "all", "output": "choice", "procedure": "vote"}
    write_task(**QUIZ, stages={"grade": grade})
    server.respond = lambda asked: row_of(asked)["feeling"]
    assert score(run(tasks="own")) == (1, 6)
    assert [each.model for each in server.asked if "Judge" in each.prompt] == ["judge"] * 30


def test_a_second_question_depends_on_the_first_and_neither_is_asked_twice(run, server, follow_up):
    failing(server, {("m", 0): Answer(None, refused=True)})
    assert score(run(tasks="own")) == score(run(tasks="own")) == score(harness.load("out")) == (5 / 6, 6)
    assert len(server.asked) == 11


def test_a_procedure_goes_on_from_where_the_provider_failed(run, server, follow_up):
    usual = server.respond
    server.respond = lambda asked: error(500, "down") if "Story 1. Why" in asked.prompt else usual(asked)
    assert score(run(server.spec(max_retries=0), "own")) == (1, 5)
    server.respond, before = usual, len(server.asked)
    assert score(run(tasks="own")) == (1, 6)
    assert len(server.asked) == before + 1


def test_a_cap_stops_a_procedure_and_the_next_run_pays_only_for_the_rest(run, server, follow_up):
    model = server.spec(**PRICED)
    spent = sum(row["cost"] for row in run(model, "own", max_cost=0.36).samples())
    assert 0 < spent <= 0.36 and len(server.asked) < 12
    assert score(run(model, "own")) == (1, 6) and len(server.asked) == 12


def test_each_round_of_a_procedure_is_one_batch(run, server, follow_up):
    assert score(run(tasks="own", batch=True)) == (1, 6)
    assert len(server.batches) == 2 and sum(map(len, server.batches.values())) + len(server.asked) == 12


def test_a_dry_run_counts_the_most_calls_of_each_role(run, server, chat):
    def calls():
        rows = run(tasks="own", dry_run=True, stage_from={"user": server.spec("sim")}).estimate
        return {row["model"].partition(",")[0]: row["calls"] for row in rows}

    assert calls() == {"openai:m": 12, "openai:sim": 12, "openai:judge": 6} and not server.asked
    run(tasks="own", stage_from={"user": server.spec("sim")})
    assert set(calls().values()) == {0}


def test_a_judge_grades_the_transcript_of_a_chat_with_a_simulated_user(run, server, chat):
    with pytest.raises(HarnessError, match="--stage_from user=SPEC"):
        run(tasks="own")
    assert score(run(tasks="own", stage_from={"user": server.spec("sim")}, gen_kwargs="temperature=0.5"), "mean") == (
        4,
        6,
    )
    assert "Story 0. Grade:" + " user=Story 0. assistant=I see." * 2 in {each.prompt for each in server.asked}
    assert {each.model for each in server.asked if each.body["temperature"] == 0.5} == {"m"}


def test_the_failures_and_the_cost_of_another_role_are_not_the_models(run, server, chat):
    failing(server, {("sim", 0): "", ("m", 1): ""})
    results = run(server.spec(**PRICED), "own", stage_from={"user": server.spec("sim", **PRICED)})
    assert score(results, "mean") == ((4 * 4 + 1) / 5, 5)
    own = [row["cost"] for row in results.samples() if row["stage"] == "answer" and "answered_by" not in row]
    assert len(own) == 9 and one(results.leaderboard())["cost"] == pytest.approx(sum(own))


def test_a_procedure_may_ask_the_judge_whose_failure_is_missing(run, server, procedure):
    procedure(ASKS_THE_JUDGE, ("model", "judge"), metric_list=["mean"])
    server.respond = lambda asked: "I see." if asked.model == "m" else '{"grade": 4}'
    failing(server, {("judge", 0): "Hm.", ("m", 1): ""})
    results = run(tasks="own", judge=[server.spec("judge"), server.spec("other")])
    rows = {row["judge"].partition(",")[0]: (row["value"], row["n"]) for row in results if row["metric"] == "mean"}
    assert rows["openai:judge"] == (pytest.approx(17 / 5), 5) and rows["openai:other"] == (3.5, 6)
    assert sum(each.model == "m" for each in server.asked) == len(ROWS)


@pytest.mark.parametrize("sees_target", [False, True])
def test_a_procedure_gets_gold_only_with_sees_target(run, server, procedure, sees_target):
    rows = [{"story": "Story.", "truth": "SECRET", "hint": "PRIVATE"}]
    body = "\n        return await ask(repr(sample))"
    procedure(body, stage={"sees_target": sees_target}, rows=rows, doc_to_target="truth", reveals_target="hint")
    results = run(tasks="own")
    assert ("SECRET" in server.asked[0].prompt) == ("PRIVATE" in server.asked[0].prompt) == sees_target
    assert results.tasks[0].conditions["answer"]["hindsight"] == sees_target


def test_a_procedure_gets_no_label_and_no_later_turn_of_a_dialogue(run, server, procedure):
    body = "\n        return await ask(repr([sample, sample.previous_label, sample.gold]))"
    procedure(body, corpus="demo", samples="all_replies", doc_to_text=None)
    for row in run(tasks="own", limit=5).samples():
        prompt = row["messages"][0]["content"]
        assert row["target"] not in prompt and "label='" not in prompt and prompt.endswith("None, None]")


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("return [ask() for _ in range(3)]", "more than its most_calls"),
        ("return await ask(role='jugde')", "jugde"),
        ("return await ask(temprature=1)", "temperature"),
        ("return await ask('')", "empty"),
        ("return await ask([{'content': 'Hello.'}])", "role"),
        ("return await asyncio.sleep(0)", "may await only"),
        ("return ask()", "JSON"),
        ("return ask.render('q6_judge.j2')", "`templates`"),
        ("return 1 / 0", "division by zero"),
    ],
)
def test_a_mistake_in_a_procedure_is_named_with_its_sample(run, procedure, body, problem):
    procedure(f"\n        {body}", doc_to_target="feeling")
    with pytest.raises(HarnessError, match=rf"'own' failed on sample r\d: .*{problem}"):
        run(tasks="own")
