import math
from itertools import pairwise
from pathlib import Path

import pytest
import torch
import transformers

from harness import Request, Settings, without_reasoning
from harness.model import TooLong
from plugins.test_hf import answers, ask, loaded

TEMPLATE = "{% for m in messages %}{{ m.content }}{% endfor %}{% if add_generation_prompt %}~OPENS{% endif %}"
HARMONY = ["<|channel|>analysis<|message|>"], ["<|end|>", "<|start|>", "assistant", "<|channel|>final<|message|>"]
NOTATIONS = {
    "tags": (["<think>"], ["</think>"]),
    "spelt out": (list("[THINK]"), ["[/THINK]"]),
    "gpt-oss": HARMONY,
    "gemma": (["<|channel>", "thought"], ["<channel|>"]),
    "its own": (["<|muse|>"], ["<|mused|>"]),
}
FIELDS = {"thinking": {"open_pattern": r"\s*<\|muse\|>", "close": "<|mused|>"}, "content": {"close": "</s>"}}


@pytest.fixture
def reciter(tiny):
    """Builds a real model that knows which token follows each of a script. A token in brackets is a special one."""

    def build(*scripts, opens="", fields=None, **options):
        tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("llama"))
        words = sorted({token for script in scripts for token in script if len(token) > 1})
        tokenizer.add_tokens([each for each in words if each[0] in "<["], special_tokens=True)
        tokenizer.add_tokens([each for each in words if each[0] not in "<["])
        tokenizer.chat_template = TEMPLATE.replace("OPENS", opens)
        tokenizer.response_template = fields and {"start_anchor": "~", "fields": fields}
        sizes = {"hidden_size": 128, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=128, **sizes))
        with torch.no_grad():
            for name, weights in model.named_parameters():
                weights.copy_(torch.eye(128) if "embed" in name else torch.full_like(weights, "norm" in name))
            for script in scripts:
                for token, following in pairwise(tokenizer.convert_tokens_to_ids(list(script))):
                    model.lm_head.weight[following, token] = 2
        for part in (model, tokenizer):
            part.save_pretrained(Path("reciter"))
        return loaded("./reciter", **options)

    return build


def thinker(reciter, notation="tags", thought="ab,cd", **options):
    opens, closes = NOTATIONS[notation]
    scripts = [["~", *opens, *thought], [thought[-1], *closes] * (thought[0] != thought[-1])]
    scripts += [[*closes, "\n", "O", "k", ".", "</s>"], ": Y"]
    return reciter(*scripts, fields=FIELDS if notation == "its own" else None, **options)


@pytest.mark.parametrize("share_prefixes", [True, False])
@pytest.mark.parametrize("notation", NOTATIONS)
def test_reasoning_is_set_apart_takes_none_of_the_limit_and_meets_no_stop_string(reciter, notation, share_prefixes):
    model = thinker(reciter, notation, share_prefixes=share_prefixes)
    reply = ask(model, settings=Settings(max_gen_toks=4, until=(",", ".", "\n", "T")))
    assert (reply.text, reply.reasoning, reply.finish_reason) == ("Ok.", "ab,cd", "stop")
    assert reply.deviations == ["it thinks before it answers, with 1,024 more tokens"]
    assert reply.usage.output_tokens == sum(map(len, NOTATIONS[notation])) + len("ab,cd\nOk.")
    short = ask(model, settings=Settings(max_gen_toks=2))
    assert (short.text, short.finish_reason) == ("O", "length")


@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_model_that_would_think_for_ever_has_its_block_closed_and_answers(reciter, notation):
    model = thinker(reciter, notation, "aba", thinking_tokens=5)
    text, choice = ask(model), ask(model, choices=("X", "Y"), cue="So:")
    assert text.text == "Ok."
    assert math.exp(choice.scores[1]) > 0.99
    for reply in (text, choice):
        assert reply.reasoning == "ababa" and "closed for it" in reply.deviations[1]


@pytest.mark.parametrize("opens", ["", "<think>"])
def test_choices_are_scored_where_the_answer_begins_in_whichever_order_the_calls_come(reciter, opens):
    model = thinker(reciter, opens=opens)
    first = ask(model, choices=("ok", "ab"))
    assert math.exp(first.scores[0]) > 0.99 and first.reasoning == "ab,cd" and len(first.deviations) == 1
    assert ask(model).text == "Ok."
    assert ask(model, choices=("ok", "ab")) == first


def test_a_block_that_the_template_opens_is_closed_in_time_to_fit_the_context(reciter):
    model = thinker(reciter, thought="aba", opens="<think>", max_length=50)
    reply = ask(model)
    assert reply.text == "Ok." and reply.reasoning.startswith("abab")
    assert isinstance(ask(model, "z" * 41), TooLong)


def test_with_no_allowance_the_block_is_closed_at_once(reciter):
    reply = ask(thinker(reciter, opens="<think>", thinking_tokens=0))
    assert (reply.text, reply.reasoning) == ("Ok.", "")


def test_a_model_that_can_leave_out_thinking_thinks_only_when_given_tokens_for_it(reciter):
    opens = "<think>{{ '' if enable_thinking else '</think>' }}"
    plain = ask(thinker(reciter, opens=opens))
    assert (plain.text.strip(), plain.reasoning, plain.deviations) == ("Ok.", "", [])
    assert ask(thinker(reciter, opens=opens, thinking_tokens=9)).reasoning == "ab,cd"


def test_a_model_that_ends_inside_its_block_still_answers(reciter):
    reply = ask(reciter(["~", "<think>", "a", "</s>"], ["</think>", "\n", "O", "k", "</s>"]))
    assert (reply.text, reply.reasoning) == ("Ok", "a")


def test_a_model_that_only_ever_opens_blocks_comes_to_an_end_with_no_answer(reciter):
    reply = ask(reciter(["~", "<think>", "a", "</think>", "\n", "<think>"], thinking_tokens=20))
    assert (reply.text, reply.finish_reason) == ("", "length")


def test_reasoning_that_only_a_special_closing_token_marks_stays_marked(reciter):
    reply = ask(reciter(["~", "a", "b", "[/THINK]", "O", "k", "</s>"]))
    assert reply.text.startswith("ab") and without_reasoning(reply.text) == "Ok"


@pytest.mark.parametrize("limit", [3, 30])
def test_a_model_that_thinks_for_some_prompts_only_answers_them_all(reciter, limit):
    model = reciter(
        ["~", "N", "o", "</s>"],
        ["!", "<think>", *"abcdefg", "</think>", "O", "k", "</s>"],
        opens="{{ messages[-1].content[-1] }}",
    )
    asked = [Request([{"role": "user", "content": each}], Settings(0, limit), key=each) for each in "~!"]
    found = {key: (reply.text, reply.reasoning) for key, reply in answers(model, asked).items()}
    assert found == {"~": ("No", ""), "!": ("Ok", "abcdefg")}


def test_a_mark_that_ends_the_users_message_opens_nothing(reciter):
    model = reciter([">", "O", "k", "</s>"], opens="{{ messages[-1].content }}")
    assert ask(model, "<think>").reasoning == ""


def test_a_response_template_says_which_part_is_the_answer(reciter):
    fields = {"thinking": {"open_pattern": "#+", "close_pattern": "@+"}, "content": {"open": "(", "close": ")"}}
    reply = ask(reciter([*"~#ab@(Ok)", "</s>"], fields=fields), settings=Settings(max_gen_toks=20))
    assert (reply.text, reply.reasoning) == ("Ok", "ab")
