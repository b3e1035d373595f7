import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Reply, Request, Turn
from harness.run.answers import one_turn, parse_label, settle

LABELS = ("joy", "anger", "surprise", "no-emotion")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("**Joy.**", "joy"),
        ('{"label": "Anger"}', "anger"),
        ('```json\n{"label": "joy"}\n```', "joy"),
        ("The emotion is: surprise", "surprise"),
        ("Emotion: no-emotion", "no-emotion"),
        ("joy\n\nShe has just won.", "joy"),
        ("enjoy", None),
        ("not anger", None),
        ("joy or surprise", None),
        ("joy\nanger", None),
        ('{"label": "joy", "other": "anger"}', None),
        ('{"label": "jo', None),
    ],
)
def test_only_an_unambiguous_label_is_read(text, label):
    assert parse_label(text, LABELS) == label


@pytest.mark.parametrize(
    ("text", "turn"),
    [
        ('Ross: "We were on a break!"', "We were on a break!"),
        ("**Ross:** Fine.\n**Rachel:** Fine!", "Fine."),
        ("Ross (sighing): Fine.", "Fine."),
        ("Here is what he says:\n\nRoss: Fine.", "Fine."),
        ("Fine. Rachel: Good.", "Fine."),
        ("Fine.\n\nThe Waiter: Anything else?", "Fine."),
        ("Rachel: Well?\nRoss: Fine.\nRachel: Good.", "Fine."),
        ("Ross: Hi.\nRachel: Well?\nRoss: Fine.", "Fine."),
        ("Rachel: Well?", ""),
        ("One thing.\n\nAnd another.", "One thing.\n\nAnd another."),
        ("Listen: it starts at 10:30.", "Listen: it starts at 10:30."),
        ('"Yes" is all you can say, "yes"', '"Yes" is all you can say, "yes"'),
        ("'Cause I said so.", "'Cause I said so."),
    ],
)
def test_only_the_speakers_own_turn_is_kept(text, turn):
    assert one_turn(text, "Ross", [Turn("Ross", "Hi."), Turn("Rachel", "Well?")]) == turn


@given(st.text(alphabet='AB:\n "*(.)x{}\\', max_size=40), st.sampled_from(["A", "B", "(*", "{x}"]))
def test_a_turn_is_always_a_piece_of_the_reply(text, speaker):
    assert one_turn(text, speaker, [Turn("A", "x"), Turn("B", "")]) in text


@pytest.mark.parametrize(
    ("reply", "status", "text"),
    [
        (Reply("<think>surely joy", cut=True), "truncated", ""),
        (Reply("<think>joy?</think>\nanger"), "ok", "anger"),
        (Reply("joy?</think>anger"), "ok", "anger"),
        (Reply("anger", cut=True), "ok", "anger"),
        (Reply("  "), "empty", ""),
    ],
)
def test_thinking_is_never_the_answer(reply, status, text):
    settled = settle(Request([], choices=LABELS), reply)
    assert (settled.status, settled.text, settled.label) == (status, text, text or None)
