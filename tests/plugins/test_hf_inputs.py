import base64
import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
import torch
import transformers

from harness import HarnessError, Request, Settings
from harness_hf.model import HFModel, HFOptions
from plugins.test_hf import answers, ask, loaded, requests, with_template

ECHO = "{% for m in messages %}{{ m.content }}{% endfor %}>"
ALTERNATING = (
    "{% for m in messages %}{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}"
    "{{ raise_exception('roles must alternate') }}{% endif %}{{ m.content }}|{% endfor %}>"
)
MPS = RuntimeError("MPS backend out of memory (MPS allocated: 17.9 GB). Tried to allocate 256 MB on private pool.")


def chat(*roles):
    return [{"role": role, "content": f"Turn {at}."} for at, role in enumerate(roles)]


def passes(model, limit=None):
    """The shape of the logits of each later forward pass. `limit` may refuse one, given the shape of its ids."""
    shapes, network = [], model.engine._model
    network.get_output_embeddings().register_forward_hook(lambda *call: shapes.append(call[-1].shape[:2]))
    if limit:
        network.get_input_embeddings().register_forward_pre_hook(lambda _, given: limit(given[0]))
    return shapes


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ({"messages": [{"role": "user", "content": "a\ud83db"}]}, "half of a character"),
        ({"choices": ("a", "\ud83d")}, "half of a character"),
        ({"choices": ("喜", "怒")}, "cannot tell '喜' from '怒'"),
        ({"messages": chat("user", "user")}, "roles must alternate"),
        ({"messages": [{"role": "user", "content": "long " * 100}]}, "raise cache_tokens"),
        ({"messages": [{"role": "user", "content": "<extra>"}]}, "no weights"),
    ],
)
def test_a_bad_input_fails_alone(tiny, bad, said):
    folder = with_template(tiny("llama"), ALTERNATING)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["<extra>"])
    tokenizer.save_pretrained(folder)
    model, good = loaded(folder, cache_tokens=300), requests()
    found = answers(model, [*good[:5], replace(good[0], key="bad", **bad), *good[5:]])
    failed = found.pop("bad")
    assert failed.status == "error" and said.encode() in failed.error.encode()
    assert found == answers(model, good)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), MPS, RuntimeError("Invalid buffer size: 12.00 GiB")])
@pytest.mark.parametrize("name", ["llama", "sliding"])
def test_running_out_of_memory_shrinks_the_batch_and_fails_only_a_row_that_never_fits(tiny, name, error):
    def limit(ids):
        if ids.numel() > 250:
            raise error

    model, huge = loaded(tiny(name)), Request([{"role": "user", "content": "z" * 300}], key="huge")
    expected = answers(model, requests(0.7))
    model = loaded(tiny(name))
    passes(model, limit)
    found = answers(model, [huge, *requests(0.7)])
    assert "memory ran out" in found.pop("huge").error
    assert found == expected


def test_a_prompt_beyond_the_usual_pool_is_answered_if_memory_allows(tiny):
    model = loaded(tiny("llama"), batch_size=1, max_length=20_000)
    assert ask(model, "z" * 8400, settings=Settings(max_gen_toks=1)).status == "ok"


@pytest.mark.parametrize("name", ["qwen3_5", "lfm2"])
def test_hybrid_models_work_in_batches_and_make_only_the_logits_that_are_read(tiny, name):
    model = loaded(tiny(name))
    shapes = passes(model)
    answers(model, requests() + [replace(each, key=f"c{each.key}") for each in requests(choices=("A", "B"))])
    assert set(shapes) == {(len(requests()), 1)}


@pytest.mark.parametrize("name", ["gemma2", "gemma4", "gpt_oss", "qwen3_5", "lfm2"])
def test_in_plain_batches_a_prompt_is_computed_once_for_all_its_choices(tiny, name):
    model, widths = loaded(tiny(name)), []
    passes(model, lambda ids: widths.append(ids.shape[1]))
    ask(model, "z" * 100, choices=("joy", "anger", "fear"))
    assert 100 < sum(widths) < 200


@pytest.mark.parametrize("template", [ALTERNATING, ECHO.replace("messages", "messages if m.role != 'system'")])
def test_a_system_message_that_the_template_will_not_take_begins_the_users_turn(tiny, template):
    model = loaded(with_template(tiny("gemma2"), template))
    _, _, *rest = messages = chat("system", "user", "assistant", "user")
    reply, folded = ask(model, messages), ask(model, [{"role": "user", "content": "Turn 0.\n\nTurn 1."}, *rest])
    assert (reply.text, reply.usage) == (folded.text, folded.usage)
    assert "system message" in reply.deviations[0] and not folded.deviations


def test_a_template_that_prints_the_date_gives_one_prompt_on_every_day(tiny, monkeypatch):
    folder, replies = with_template(tiny("llama"), "{{ strftime_now('%A %d %B %Y') }}" + ECHO), []
    for day in (datetime(2030, 5, 3), datetime(2031, 9, 24)):
        clock = type("Clock", (), {"now": staticmethod(lambda day=day: day)})
        monkeypatch.setattr(transformers.utils.chat_template_utils, "datetime", clock)
        replies.append(ask(loaded(folder), choices=("A", "B")))
    stated = loaded(with_template(tiny("llama"), "Thursday 01 January 2026" + ECHO))
    assert replies == [ask(stated, choices=("A", "B"))] * 2


def test_only_a_template_that_knows_of_reasoning_or_the_date_adds_to_the_identity(tiny):
    def facts(template):
        return set(HFModel(str(with_template(tiny("llama"), template)), HFOptions(dtype="float32")).identity())

    assert facts(ECHO) == facts(None) == {"revision", "dtype"}
    assert facts(ECHO + "<think>") == facts("{{ strftime_now('%d') }}") == {"revision", "dtype", "turn"}


def test_a_template_kept_with_the_image_processor_is_used(tiny):
    folder = with_template(tiny("mistral3"), None)
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": ECHO + ">>"}))
    assert ask(loaded(folder)).usage.input_tokens == len("Well?>>>")


def tekken_checkpoint():
    special = ["<unk>", "<s>", "</s>", "[INST]", "[/INST]", "<pad>"]
    size = 256 + len(special)
    config = transformers.MistralConfig(
        vocab_size=size, hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=8
    )
    transformers.MistralForCausalLM(config).save_pretrained(folder := Path("mistral").resolve())
    sizes = {"num_vocab_tokens": 256, "default_vocab_size": size, "default_num_special_tokens": len(special)}
    tekken = {
        "config": {"pattern": r"\s*\S+|\s+", "version": "v3", **sizes},
        "vocab": [
            {"rank": at, "token_bytes": base64.b64encode(bytes([at])).decode(), "token_str": None} for at in range(256)
        ],
        "special_tokens": [{"rank": at, "token_str": each, "is_control": True} for at, each in enumerate(special)],
    }
    (folder / "tekken.json").write_text(json.dumps(tekken))
    return folder


def test_mistrals_own_tokenizer_file_is_read_and_its_control_tokens_stay_single():
    folder = with_template(tekken_checkpoint(), "<s>[INST]{{ messages[-1].content }}[/INST]")
    assert ask(loaded(folder), "Hi [INST]").usage.input_tokens == 3 + len("Hi [ INST]")


@pytest.mark.skipif(transformers.utils.is_mistral_common_available(), reason="mistral-common supplies the template")
def test_a_mistral_chat_model_is_not_run_without_its_chat_format():
    with pytest.raises(HarnessError, match="pip install mistral-common"):
        loaded(tekken_checkpoint())
