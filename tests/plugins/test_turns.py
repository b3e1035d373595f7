"""Reading one speaker's turn from a reply."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Dialogue, Reply, Sample, Terms, Turn
from harness.output import read_answer
from harness_outputs.text import Text
from replying import REASONING, TURN_WRAPPERS

SAID = "You sold my kayak without asking?"
EARLIER = "I cleared out the garage."


def turn(reply, speaker="Nadia", other="Piet", **options):
    dialogue = Dialogue("d", [Turn(speaker, "Where is everything?"), Turn(other, EARLIER), Turn(speaker, "Real.")])
    output = Text("text", Text.Options(**options), Terms(judged=True))
    return read_answer(output, {"": Reply(reply)}, Sample(dialogue, 2)).value


WRAPPED = [
    "Okay, here's my attempt:\n\n{}",
    "Here's a natural continuation of the conversation:\n{}",
    "Sure, I can help with that. Here is one option:\n\n> {}",
    "Of course!\n\n{}",
    "Given the context, Nadia is probably upset. She might say:\n\n{}",
    "Given the context, she would probably be upset and say something like:\n{}",
    'Nadia would probably say, "{}"',
    'Nadia might say something like "{}"',
    'A fitting reply would be: "{}"',
    'The next line could be "{}" This shows her disbelief.',
    'Nadia crosses her arms and glares at him. "{}"',
    '"{}" Nadia asks, raising her voice.',
    '"{}" she said, folding her arms.',
    '"{}" - Nadia',
    '"{}" (This shows that she is upset.)',
    "(Nadia stares at the empty rack.)\n\n{}",
    "*Nadia narrows her eyes.*\n{}",
    "[Scene: the garage]\n\nNadia: {}",
    "I understand. I will write the next turn.\n\nNadia: {}",
    "As Nadia, I would say: {}",
    "As an AI, I have no feelings, but here is a line for Nadia:\n\n{}",
    "**Analysis:** Piet has upset her.\n\n**Response:** {}",
    "Emotion: anger\nReply: {}",
    "Thought: she is cross.\nNadia: {}",
    "Reasoning: She is cross with him.\n\n{}",
    "### Nadia's next turn\n\n{}",
    "## Response\n{}\n\n## Explanation\nShe is cross.",
    "**Nadia's reply:**\n\n{}",
    "**Nadia**\n{}",
    "NADIA\n{}",
    "NADIA: {}",
    "Nadia (angrily): {}",
    "**Nadia** *(frowning)*: {}",
    "**Nadia (frowning):** {}",
    "[Nadia]: {}",
    "[Nadia] {}",
    "Nadia:\n{}",
    "Nadia : {}",
    "Nadia: Nadia: {}",
    "Assistant: Nadia: {}",
    "assistant\n\n{}",
    "Nadia: {}\r\n\r\nPiet: It was in the way.",
    "Sure! Here is the next line:\r\n\r\n{}\r\n\r\nI hope this helps!",
    "{}\nPiet: It was in the way.\nNadia: It was mine!",
    "{} Piet: It was in the way.",
    "{}\n\n**Piet:** Sorry.",
    "{}\nWaiter: Your bill, madam.",
    "{}\n\n### Instruction:\nWrite what Piet says next.",
    "{}<|im_end|>\n<|im_start|>user\nThank you.",
    "{}</s>",
    f"Nadia: Where is everything?\nPiet: {EARLIER}\nNadia: {{}}",
    f"Piet: {EARLIER}\nNadia: {{}}\nPiet: Yes.",
    "{}\n\nThis response conveys her surprise and irritation.",
    "{}\n\nThis keeps the tone of the scene while showing her anger.",
    "{}\n\n(This fits her character, since she loved that boat.)",
    "{}\n\nI kept it short and in character.",
    "She might say:\n{}",
    "{}\n\nNadia sounds hurt here.",
    "{}\n\n---\n\nWant another version?",
    "{}\n\n*Note: the tone is meant to be sharp.*",
    "{}\n\n**Why this works:** it is short and sharp.",
    "{}\n\nWould you like me to continue the scene?",
    "{}\n\nLet me know if you'd like more options!",
    "---\n{}\n---",
    "Here are three options:\n\n1. {}\n2. Oh, good riddance.\n3. I loved that thing.",
    'Here are a few possibilities:\n- "{}"\n- "Oh, good riddance."',
    "Option 1: {}\nOption 2: Oh, good riddance.",
    '**Option 1 (angry):**\n"{}"\n\n**Option 2 (calm):**\n"Oh, well."',
    '1. **Angry:** "{}"\n2. **Calm:** "Oh, well."',
    '"{}"\n\nor\n\n"Oh, good riddance."',
    "{}\n\nAlternatively: Oh, good riddance.",
    "{}\n\nOr, if you want it softer:\n\nOh, well.",
    "```\n{}",
    "Here you go:\n```plaintext\nNadia: {}\n```\nEnjoy!",
    "~~~\n{}\n~~~",
    '"""\n{}\n"""',
    "<response>\n{}\n</response>",
    "<Nadia>{}</Nadia>",
    '{{"speaker": "Nadia", "text": "{}", "emotion": "anger"}}',
    '{{"Nadia": "{}"}}',
    'Here is the JSON:\n```json\n{{"reasoning": "She is cross.", "reply": "{}"}}\n```',
    '{{"reply": "{}", "reason_for_reply": "She is cross."}}',
    '[{{"speaker": "Nadia", "text": "{}"}}, {{"speaker": "Piet", "text": "Yes."}}]',
    "“{}”",
    "_{}_",
    '***"{}"***',
    "\ufeff{}",
]
WHOLE = [
    "Here's the thing: I never liked that kayak.",
    "Here's my answer: no.",
    "Here is what I say: we sell the house next.",
    "Sure.\n\nTake whatever you like.",
    "Okay!\nI will fetch the paddles.",
    "I have two words for you:\n\nNever again.",
    "We need three things:\n- rope\n- tape\n- patience",
    "I told you this morning: leave my things alone.",
    'You said "tidy", not "empty".',
    '"Tidy", you said. "Just a quick tidy."',
    '"Cleared out" is one way to put it.',
    '"Cleared out?" You mean you threw it all away!',
    'Do you know what the note said?\n"Back soon."\nThat was a week ago!',
    "Piet, listen: it was my father's.",
    "My name is Nadia, and that was my kayak.",
    "This is Nadia speaking.\nPlease call me back.",
    "Nadia is not amused.",
    "It is fine.\nLet me know if you find the paddle.",
    "Take the key.\nFeel free to use the car too.",
    "I am going out.\nWould you like me to bring you anything?",
    "Thanks.\nI hope this works.",
    "Fine.\nOne more thing: You owe me a boat.",
    "Fine.\nSeriously: Never do that again.",
    "Write this down.\nAddress: 4 Mill Lane\nPhone: 555 0134",
    "The score was 3:1, remember?",
    "See https://example.org/kayaks for what it cost.",
    "25. That is how many years I had it.",
    "*sighs* I suppose it had to go.",
    "[thinking] Where did I put the paddle?",
    "Hurry.\nNote: the shop shuts at nine.\nImportant: Bring cash.",
    "Here's the next step: Call the buyer.",
    "It hurts.\n\nThis is about your tone, too.",
    "(laughing) You did not!",
    "*sighs* Fine. *walks off*",
    "'Cause it was mine, that's why.",
    "I <3 that boat, and 2 < 3.",
    "Answer me!",
    "Answer the question.\nWhere is it?",
    "The next line is yours, so say it.\nGo on.",
    "I think, therefore I am cross.",
    "Note to self: buy a lock.",
    "You.\n\nSold.\n\nMy kayak.",
    "{sigh} Fine.",
    "好的，我知道了。",
    "下面是车库，不是仓库。",
]


@pytest.mark.parametrize("wrapper", WRAPPED)
def test_a_turn_is_found_in_its_wrapper(wrapper):
    assert turn(wrapper.format(SAID)) == SAID


@pytest.mark.parametrize("speech", WHOLE)
def test_speech_that_looks_like_a_wrapper_is_kept_whole(speech):
    assert turn(speech) == speech
    assert turn(f"Nadia: {speech}\nPiet: Oh.") == speech


@pytest.mark.parametrize("speech", ["Okay!", "Sure.", "Here you go."])
@pytest.mark.parametrize("wrapper", ["afterword", "next speaker", "preamble"])
def test_a_short_turn_is_not_taken_for_the_start_of_a_wrapper(speech, wrapper):
    assert turn(TURN_WRAPPERS[wrapper].format(name="Nadia", other="Piet", text=speech)) == speech


@pytest.mark.parametrize(
    "reply",
    [
        "Piet: It was only gathering dust.",
        "Sure! Here is the next line:\n\nPiet: It was only gathering dust.",
        "Here is what Nadia might say next:",
        "Nadia:",
        "```\n```",
        '{"speaker": "Piet", "text": "It was only gathering dust."}',
        '""',
    ],
)
def test_a_reply_without_a_turn_of_the_speaker_gives_none(reply):
    assert turn(reply) is None


@pytest.mark.parametrize(
    ("speaker", "other", "reply", "expected"),
    [
        ("A", "B", "A: Not again!\nB: Sorry.", "Not again!"),
        ("A", "B", "Speaker A: Not again!\nSpeaker B: Sorry.", "Not again!"),
        ("B", "A", "Person B: Not again!\nPerson A: Sorry.", "Not again!"),
        ("B", "A", "Here is what B might say:\n\nNot again!", "Not again!"),
        ("A", "B", "A kayak is not junk.\nA will is a will.", None),
        ("A", "B", "A friend would have asked.\nYou did not.", None),
        ("A", "B", "Then we go with plan B: we buy it back.", None),
        ("A", "B", "I got an A in rowing.\nI need that boat.", None),
        ("A", "B", 'A friend once said, "Never lend a boat."', None),
        ("B", "A", "Vitamin B is good for you.\nTake some.", None),
        ("System", "User", "System: Your table is booked.\nUser: Thanks.", "Your table is booked."),
        ("System", "User", "Assistant: Your table is booked.", "Your table is booked."),
        ("System", "User", "The system is down.\nPlease try later.", None),
        ("System", "User", "It is booked.\nReference: X7K2\nLet me know if you need anything else.", None),
        ("System", "User", "Here are two trains:\n1. TR11 at 09:15\n2. TR12 at 10:15", None),
        ("System", "User", "I found one.\nWould you like me to book it?", None),
        ("User", "System", "The user would likely say:\n\nBook it, please.", "Book it, please."),
        ("User", "System", "User: Book it, please.\nAssistant: Done.", "Book it, please."),
        ("Dr. Okoye", "Mr. (Sam) Li", "Dr. Okoye: Sit down.\nMr. (Sam) Li: Why?", "Sit down."),
        ("小雨", "大伟", "好的，以下是小雨可能会说的话：\n\n“你怎么把船卖了？”", "你怎么把船卖了？"),
        ("小雨", "大伟", "小雨（生气地）：你怎么把船卖了？大伟：太占地方了。", "你怎么把船卖了？"),
        ("小雨", "大伟", "小雨说：“你怎么把船卖了？”\n\n（注：小雨很生气。）", "你怎么把船卖了？"),
        ("花子", "太郎", "花子「どうして売ったの？」\n太郎「ごめん。」", "どうして売ったの？"),
        ("Вера", "Олег", "Вот что может ответить Вера:\n\n«Ты продал лодку?»", "Ты продал лодку?"),  # noqa: RUF001
        ("Вера", "Олег", "Ты продал лодку?\nОлег: Да.", "Ты продал лодку?"),  # noqa: RUF001
        ("Inès", "Luc", "Voici une réponse possible d'Inès :\n\nInès : « Tu l'as vendu ? »", "Tu l'as vendu ?"),
        ("Jörg", "Uta", "Gerne! Hier ist Jörgs Antwort:\n\n„Du hast es verkauft?“", "Du hast es verkauft?"),
        ("ليلى", "عمر", "ليلى: هل بعت القارب؟\nعمر: نعم.", "هل بعت القارب؟"),
    ],
)
def test_the_rules_hold_for_any_names_and_scripts(speaker, other, reply, expected):
    assert turn(reply, speaker, other) == (expected or reply)


def test_cutting_to_one_turn_can_be_switched_off():
    reply = f"Nadia: {SAID}\nPiet: Yes."
    assert turn(reply, one_turn=False) == reply


PIECES = ["Nadia", "Piet", ":", "：", "\n", "\n\n", " ", '"', "*", "```", "- ", "1. ", "Here is a reply", "Note", "Oh!"]
SPEECH = st.lists(st.sampled_from(["Oh,", "you", "did?", "I", "can't", "say", "no!", "well...", "7:30"]), min_size=1)


@given(st.lists(st.sampled_from([*PIECES, "(", ")", "<reply>", "</reply>", "."]), max_size=25).map("".join))
def test_a_turn_is_a_piece_of_the_reply(reply):
    assert (turn(reply) or "") in reply


@given(SPEECH.map(" ".join), st.sampled_from(list(TURN_WRAPPERS.values())), st.sampled_from(REASONING))
def test_a_wrapped_turn_equals_the_bare_one(speech, wrapper, marks):
    thought = "Nadia: a draft".join(marks)
    assert turn(thought + wrapper.format(name="Nadia", other="Piet", text=speech)) == speech
