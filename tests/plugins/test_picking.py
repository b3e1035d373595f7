"""Reading a label, several labels, a letter, a rating or an object from a reply."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Dialogue, Registry, Reply, Sample, Terms, Turn
from harness.output import Output, read_answer
from replying import REASONING

LABELS = ["neutral", "joy", "surprise", "anger", "fear", "sadness"]
OPTIONS = ["She feels let down.", "Relief", "Pride and joy", "He blames himself"]
REGISTRY = Registry()


def read(kind, reply, labels=LABELS, scale=range(1, 6), choices=OPTIONS, ratings=("x",), **options):
    made = REGISTRY.subclass("output", kind, Output)
    terms = Terms(dict.fromkeys(labels, ""), dict.fromkeys(ratings, ""), list(scale), judged=True)
    output = made(kind, made.Options(**options), terms)
    sample = Sample(Dialogue("d", [Turn("B", "Hello."), Turn("A", "Hi.")]), 1, choices=choices)
    value = read_answer(output, {each.part: Reply(reply) for each in output.questions(sample)}, sample).value
    return value["x"] if value and kind == "ratings" and len(ratings) == 1 else value


BARE = [("label", "fear", "fear"), ("choice", "B", "B"), ("ratings", "4", 4)]
CLEAR = [
    "**{}**",
    "`{}`",
    "“{}”.",
    "（{}）",
    "[[{}]]",
    "# {}",
    "✅ {}",
    "{} 😨",
    "```\n{}\n```",
    "```text\n{}\n```",
    "$$\\boxed{{\\textbf{{{}}}}}$$",
    "<|begin_of_box|>{}<|end_of_box|>",
    "<answer>\n{}\n</answer>",
    "<likert>[{}]</likert><rationale>The lease ends soon.</rationale>",
    "<reason>The lease ends soon.</reason>\n<result>{}</result>",
    "<answer>{}</answer>\n<reasoning>The lease ends soon.</reasoning>",
    "Answer - {}",
    "ANSWER = {}",
    "**Answer**: {}",
    "**Final Answer:**\n\n**{}**",
    "### Answer\n\n{}",
    "Antwort: {}",
    "Respuesta: **{}**",
    "Ответ: {}",
    "答案是{}。",
    "我的答案是：{}",
    "答え：{}",
    "The answer is {}.",
    "The correct answer is: **{}**",
    "The final answer is $\\boxed{{{}}}$. I hope it is correct.",
    "I would say {}.",
    "I think it's {}.",
    "Since she is not calm, the answer is {}.",
    "I'd go with **{}**.",
    "My choice would be {}, since the lease ends soon.",
    "Sure! Here is my answer:\n\n{}",
    "{}\n\nThe lease ends soon, and she has nowhere to go.",
    "{}\n\nExplanation: the lease ends soon. Let me know if you need more!",
    "{} - the lease ends soon",
    "{} (the lease ends soon)",
    "{}, because the lease ends soon.",
    "**{}** fits best, because the lease ends soon.",
    "The lease ends soon.\nShe has nowhere to go.\n\n{}",
    "The lease ends soon. Answer: {}",
    "The lease ends soon. So the best fit is **{}**. She has nowhere to go.",
    "Reasoning: the lease ends soon.\nAnswer: {}\nConfidence: high",
    "She is not calm, and may not sleep. Therefore, the answer is {}.",
    '{{"answer": "{}", "confidence": 0.9}}',
    '{{"answer": "{}", "confidence": 3}}',
    "{{'answer': '{}',}}",
    '{{"result": {{"answer": "{}"}}}}',
    '[{{"answer": "{}"}}]',
    '["{}"]',
    'Here it is:\n```json\n{{"explanation": "The lease ends.", "prediction": "{}"}}\n```',
]
# The first is one answer, the second another.
PAIRS = [("label", "fear", "joy", "fear"), ("choice", "B", "C", "B"), ("ratings", "4", "2", 4)]
DECIDED = [
    "{0}, not {1}",
    "Answer: {0}\n\nIt is not {1}, since the lease ends soon.",
    "It could be {1} at first sight.\n\nAnswer: {0}",
    "My first answer: {1}\nOn reflection, final answer: {0}",
    "Let us see.\n- {1}: does not fit the lease\n- {0}: fits\n\n**Answer: {0}**",
    '{{"reasoning": "It is tempting to say {1}.", "answer": "{0}"}}',
    '{{"answer": "{0}", "runner_up": "{1}"}}',
    "<think>Answer: {1}</think>{0}",
]
UNCLEAR = [
    "{0} or {1}",
    "{0}, {1}",
    "{0} and {1}",
    "{0}/{1}",
    "{0}\n{1}",
    "{0} (or maybe {1})",
    "{0}?",
    "Not {0}.",
    "It is not {0}.",
    "It isn't **{0}**.",
    "Anything but {0}.",
    "The answer is not {0}.",
    "I don't think the answer is {0}.",
    "I doubt that it is {0}.",
    "It would be wrong to say {0}.",
    "If the answer is {0}, the story makes no sense.",
    "Wrong answer: {0}",
    "Definitely not:\n{0}",
    "Answer: {0} or {1}",
    "Answer: {0}\nAnswer: {1}",
    "Answer: {0}. Wait, no, it is {1}.",
    "Answer: {0}\n\nActually, on reflection it is {1}.",
    "Either **{0}** or **{1}**.",
    "\\boxed{{{0}}} or \\boxed{{{1}}}",
    "{0}: not applicable",
    "{0} is wrong.",
    "~~{0}~~",
    "不是{0}",
    "答案不是{0}",
    '{{"answer": ["{0}", "{1}"]}}',
    '{{"answer": "{0}"}}\n{{"answer": "{1}"}}',
    '{{"answer": null, "rejected": "{0}"}}',
    '{{"ruled_out": "{0}", "why": "It does not fit."}}',
    '{{"reasoning": "The answer is {0}, or',
    "I cannot tell. The options are:\n{1}\n{0}",
    "Answer:\n- {0}\n- {1}",
    "<think>{0}",
    "<think>Try <reasoning>this</reasoning> {0}",
]


@pytest.mark.parametrize("wrapper", CLEAR)
def test_a_wrapped_answer_equals_the_bare_one(wrapper):
    assert [read(kind, wrapper.format(text)) for kind, text, _ in BARE] == [value for *_, value in BARE]


@pytest.mark.parametrize("wrapper", DECIDED)
def test_an_answer_that_is_set_aside_does_not_count(wrapper):
    assert [read(kind, wrapper.format(*texts)) for kind, *texts, _ in PAIRS] == [value for *_, value in PAIRS]


@pytest.mark.parametrize("wrapper", UNCLEAR)
def test_a_denied_or_double_answer_is_unparsed(wrapper):
    assert [read(kind, wrapper.format(*texts)) for kind, *texts, _ in PAIRS] == [None] * 3


@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        ("label", "ＦＥＡＲ", "fear"),  # noqa: RUF001
        ("label", "4. fear", "fear"),
        ("label", "The speaker feels fear.", "fear"),
        ("label", 'The emotion expressed in the last turn is "fear".', "fear"),
        ("label", "Fear: afraid, worried or nervous", "fear"),
        ("label", '{"fear": true, "joy": false}', None),
        ("label", "fearless", None),
        ("label", "Joy is talking to her landlord.", None),
        ("label", "Surprise, surprise, I cannot tell.", None),
        ("label", "To my surprise, nothing fits.", None),
        ("label", "She feels no fear.", None),
        ("label", "She feels fear and anger.", None),
        ("label", "Previous emotion: joy\nCurrent emotion: unclear", None),
        ("label", "Emotion: anxiety\nThe closest would not be\nfear", None),
        ("choice", "b", "B"),
        ("choice", "Option B", "B"),
        ("choice", "Option B is correct.", "B"),
        ("choice", "B is the best answer.", "B"),
        ("choice", "**B) Relief**", "B"),
        ("choice", "The answer is (B) Relief.", "B"),
        ("choice", "relief", "B"),
        ("choice", "Answer: Pride and joy", "C"),
        ("choice", "A. She feels let down. A friend has failed her.", "A"),
        ("choice", "选B", "B"),
        ("choice", "A) Relief", None),
        ("choice", "A) Relief. The letter has come.", None),
        ("choice", "E", None),
        ("choice", "AB", None),
        ("choice", "A: b. Relief", None),
        ("choice", "The answer is a matter of taste.", None),
        ("choice", "A: I am so glad that you came!\nB: So am I.", None),
        ("choice", "a. relief\nb. pride", None),
        ("choice", "B或C", None),
        ("choice", "答案：B，或者C", None),
        ("ratings", "４", 4),  # noqa: RUF001
        ("ratings", "**4**/5", 4),
        ("ratings", "4 / 5.", 4),
        ("ratings", "4分", 4),
        ("ratings", "Rating (1-5): 4", 4),
        ("ratings", "I would rate this a 4 out of 5.", 4),
        ("ratings", "On a scale of 1 to 5, I'd give it a 4.", 4),
        ("ratings", "4 (on a scale from 1 to 5)", 4),
        ("ratings", "Pleasantness: 4", 4),
        ("ratings", "Score: 4\nShe has waited 2 days.", 4),
        ("ratings", '{"rating": 4.0}', 4),
        ("ratings", "3-4", None),
        ("ratings", "3 - 7", None),
        ("ratings", "- 1", 1),
        ("ratings", "4,5", None),
        ("ratings", "3,7", None),
        ("ratings", "2,000", None),
        ("ratings", "4:30", None),
        ("ratings", "40%", None),
        ("ratings", "4 (out of 10)", None),
        ("ratings", "Score: 4 out of 10", None),
        ("ratings", "1. She has lost her flat, which is hard to", None),
        ("ratings", "Step 1: read the story.", None),
        ("ratings", "Her son is 4.", None),
        ("labels", "Emotions:\n- fear\n- sadness\n\nShe has lost her flat.", ["fear", "sadness"]),
        ("labels", "She feels fear. There is sadness too.", None),
        ("labels", "fear, Sadness.", ["fear", "sadness"]),
        ("labels", "- **sadness**\n- **fear**", ["fear", "sadness"]),
        ("labels", "1. fear\n2. sadness", ["fear", "sadness"]),
        ("labels", "The emotions are fear and sadness.", ["fear", "sadness"]),
        ("labels", "She has lost her flat.\n\nAnswer: fear, sadness", ["fear", "sadness"]),
        ("labels", "```\nfear\nsadness\n```", ["fear", "sadness"]),
        ("labels", "\\boxed{fear, sadness}", ["fear", "sadness"]),
        ("labels", "fear: yes\njoy: no\nsadness: yes", ["fear", "sadness"]),
        ("labels", "- fear: she has nowhere to go\n- sadness: she loved the flat", ["fear", "sadness"]),
        ("labels", '{"labels": ["sadness", "fear"], "why": "No joy."}', ["fear", "sadness"]),
        ("labels", '{"labels": "fear, sadness"}', ["fear", "sadness"]),
        ("labels", '{"fear": 1, "joy": 0}', ["fear"]),
        ("labels", '{"labels": []}', []),
        ("labels", "[]", []),
        ("labels", "None.", []),
        ("labels", "Answer: none", []),
        ("labels", "fear or sadness", None),
        ("labels", "fear, boredom", None),
        ("labels", "fear\nboredom\nsadness", None),
        ("labels", "Not present: joy, anger", None),
        ("labels", "Present: fear\nAbsent: joy", None),
        ("labels", "...", None),
        ("json", 'Sure:\n```json\n{"a": 1,}\n```\nUse {braces} with care.', {"a": 1}),
        ("json", 'The form is {"a": ...}, so:\n{"a": {"b": "}"}}', {"a": {"b": "}"}}),
        ("json", "{a: 1}", {"a": 1}),
        ("json", '{"a": {"b": 1}, "c": "cut of', None),
        ("json", '{"a": 1e999}', {"a": None}),
        ("json", "I have no {idea}.", None),
    ],
)
def test_each_kind_of_answer_has_forms_of_its_own(kind, reply, value):
    assert read(kind, reply) == value


def test_labels_that_hold_one_another_or_a_denial_are_told_apart():
    labels = ["happy", "very happy", "not happy", "no", "no-emotion", "开心", "不开心"]
    for label in labels:
        assert read("label", f"The answer is {label}.", labels) == read("label", f"**{label}**", labels) == label
    assert read("label", "No emotion", labels) == "no-emotion"


def test_a_scale_may_pass_ten_or_go_below_zero():
    assert [read("ratings", text, scale=range(11)) for text in ("10/10", "0", "Score: 10.", "11")] == [10, 0, 10, None]
    assert [read("ratings", text, scale=range(-2, 3)) for text in ("-2", "\u22121", "+1", "**-1**")] == [-2, -1, 1, -1]


@pytest.mark.parametrize(
    "reply",
    [
        "warmth: 4\nself_control: 2",
        "Here you are:\n1. **Warmth**: 4/5\n2. **Self-control**: 2 (she shouts)",
        "warmth: 4, self control: 2",
        "Warmth - 4\nSelf control - 2",
        "| Dimension | Rating |\n|---|---|\n| warmth | 4 |\n| self_control | 2 |",
        '{"ratings": {"Warmth": "4", "self_control": {"score": 2, "why": "She shouts."}}}',
        "First pass:\nwarmth: 1\nself_control: 1\n\nRevised:\nwarmth: 4\nself_control: 2",
        "warmth: 4\nself_control: 2\n\nWhy:\nwarmth: she hugs him\nself_control: she shouts",
    ],
)
def test_ratings_given_together_are_found_by_name(reply):
    assert read("ratings", reply, ratings=["warmth", "self_control"], together=True) == {"warmth": 4, "self_control": 2}


@given(st.sampled_from(REASONING), st.sampled_from(CLEAR), st.sampled_from(CLEAR), st.sampled_from(PAIRS))
def test_reasoning_is_never_read_as_the_answer(marks, within, after, pair):
    (opening, closing), (kind, answer, other, value) = marks, pair
    thought = "Hm. " + within.format(other)
    assert read(kind, opening + thought + closing + after.format(answer)) == value
    assert read(kind, thought + closing + answer) == value
    assert read(kind, opening + thought) is read("text", opening + thought) is None


HOSTILE = ["a", " ", "\n", "*", "{", '{"a":', "{'a'}", "<a>", "[[", "answer: ", "4,", "A: ", '"', "<think>", "- ", "1"]


@pytest.mark.parametrize("size", [30_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["text", "label", "labels", "choice", "ratings", "json"])
def test_a_long_run_of_anything_is_read_quickly(kind, size):
    for piece in HOSTILE:
        started = time.process_time()
        read(kind, f"answer {piece * (size // len(piece))}x}}")
        assert time.process_time() - started < 2, piece
