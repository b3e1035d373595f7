import math
import random
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers

from harness import Request, Settings
from harness.testing import check_model
from harness_hf import attention, tree
from harness_hf.model import HFModel, HFOptions
from harness_hf.plain import PlainEngine
from harness_hf.rows import Row, choose_tokens
from helpers import one

CHOICES = ("joy", "anger", "and", "s")
FAST = ["llama", "qwen2", "gpt2", "deepseek", "mistral3", "qwen3_vl"]
PLAIN = ["sliding", "mamba", "rwkv", "t5", "gemma2", "gemma4", "gpt_oss", "qwen3_5", "lfm2"]


def requests(temperature=0.0, choices=()):
    """Prompts of mixed lengths that share prefixes, one of them twice and one the start of another."""
    story = "Ann: is there any post today? Bo: only a bill, and it is a large one. Ann: oh dear. " * 2
    texts = [story[:size] + ending for size in (3, 40, 41, 150) for ending in ("", "What next?", "Why?")] + [story[:40]]
    settings = Settings(temperature, 10, top_p=0.9)
    return [
        Request([{"role": "user", "content": text}], settings, at, choices, key=str(at))
        for at, text in enumerate(texts)
    ]


def loaded(folder, **options):
    model = HFModel(str(folder), HFOptions(**{"dtype": "float32", "device": "cpu", **options}))
    model.load()
    return model


def answers(model, asked):
    found, waiting = {}, list(asked)
    while len(found) < len(asked):
        room = model.room()
        found |= model.step(waiting[:room])
        del waiting[:room]
    return found


def ask(model, said="Well?", **fields):
    messages = [{"role": "user", "content": said}] if isinstance(said, str) else said
    return answers(model, [Request(messages, **{"settings": Settings(max_gen_toks=6), **fields}, key="k")])["k"]


def with_template(folder, template):
    """A copy of a checkpoint with another chat template, or none."""
    path = (
        shutil.copytree(folder, Path(tempfile.mkdtemp(dir=".")).resolve(), dirs_exist_ok=True) / "chat_template.jinja"
    )
    path.write_text(template) if template else path.unlink()
    return path.parent


@torch.no_grad()
def probability(reference, prompt, begun, label):
    """Of the ids `label`, by a plain forward pass, where the model's turn has `begun`."""
    if reference.config.is_encoder_decoder:
        logits = reference(torch.tensor([prompt]), labels=torch.tensor([begun + label])).logits[0, len(begun) :]
    else:
        logits = reference(torch.tensor([prompt + begun + label]), use_cache=False).logits[0, -len(label) - 1 : -1]
    return math.exp(logits.log_softmax(-1)[range(len(label)), label].sum().item())


def stock(folder, name):
    kind = transformers.AutoModelForSeq2SeqLM if name == "t5" else transformers.AutoModelForCausalLM
    kind = transformers.AutoModelForImageTextToText if name in ("mistral3", "qwen3_vl") else kind
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def ids(request):
        if name == "t5":
            return tokenizer(request.messages[0]["content"]).input_ids
        return tokenizer.apply_chat_template(request.messages, add_generation_prompt=True)["input_ids"]

    return kind.from_pretrained(folder).eval(), tokenizer, ids


@pytest.mark.parametrize("name", FAST + PLAIN)
def test_greedy_texts_equal_plain_generate_on_the_chat_templates_own_ids(tiny, name):
    model = loaded(tiny(name))
    assert isinstance(model.engine, tree.TreeEngine if name in FAST else PlainEngine)
    found = answers(model, requests())
    reference, tokenizer, ids = stock(tiny(name), name)
    for request in requests():
        prompt = ids(request)
        output = reference.generate(torch.tensor([prompt]), max_new_tokens=10, do_sample=False)[0]
        assert found[request.key].text == tokenizer.decode(
            output[0 if name == "t5" else len(prompt) :], skip_special_tokens=True
        )
        assert found[request.key].usage.input_tokens == len(prompt)


@pytest.mark.parametrize("name", FAST + PLAIN)
def test_label_scores_equal_a_plain_forward_pass_over_both_spellings(tiny, name):
    cues = [("", ""), ("It is", " "), ("So: ", " "), ('Say "', ""), ("(", "")]
    asked = [replace(each, cue=cues[at % 5][0]) for at, each in enumerate(requests(choices=CHOICES)[::2])]
    found = answers(loaded(tiny(name)), asked)
    reference, tokenizer, ids = stock(tiny(name), name)
    for request in asked:
        for choice, score in zip(CHOICES, found[request.key].scores, strict=True):
            prompt, cue, space = ids(request), request.cue.strip(), dict(cues)[request.cue]
            if name == "t5":  # its encoder reads the cue
                prompt, cue, space = (
                    tokenizer(f"{request.messages[0]['content']}\n{cue}".removesuffix("\n")).input_ids,
                    "",
                    "",
                )
            forms = [space + each for each in (choice, choice.title())[: len(choice)]]
            begun, *labels = tokenizer([cue, *forms], add_special_tokens=False).input_ids
            expected = sum(probability(reference, prompt, begun, label) for label in labels)
            assert score == pytest.approx(math.log(expected), abs=2e-4)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("name", ["llama", "qwen2", "gpt2", "deepseek"])
def test_in_bfloat16_the_fast_engine_rounds_about_as_little_as_the_plain_one(tiny, name, fused, monkeypatch):
    monkeypatch.setattr(attention, "_LARGEST_ROUNDED_SCORE", 0 if fused else math.inf)  # a GPU's is always fused
    asked = requests(choices=CHOICES)

    def scores(engine, **options):
        model = loaded(tiny(name), **options)
        assert isinstance(model.engine, engine)
        found = answers(model, asked)
        return torch.tensor([found[each.key].scores for each in asked])

    exact = scores(tree.TreeEngine)
    fast, plain = scores(tree.TreeEngine, dtype="bfloat16"), scores(PlainEngine, dtype="bfloat16", share_prefixes=False)
    assert 0 < (fast - exact).abs().mean() < 2 * (plain - exact).abs().mean()


def test_tokens_are_drawn_at_their_probabilities_all_over_a_large_vocabulary():
    shares = {0: 0.1, 127: 0.2, 128: 0.3, 700: 0.15, 1000: 0.25}
    logits = torch.full((2000, 1001), -math.inf)
    logits[:, list(shares)] = torch.tensor(list(shares.values())).log()
    drawn = [Row(Request([], Settings(1.0, 1), seed, key="k"), [5], []) for seed in range(len(logits))]
    counts = Counter(choose_tokens(logits, drawn))
    assert {token: count / len(drawn) for token, count in counts.items()} == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize("temperature", [0.0, 0.7])
def test_texts_do_not_depend_on_batch_size_order_memory_or_engine(tiny, temperature):
    asked = requests(temperature)
    expected = answers(loaded(tiny("llama"), batch_size=1), asked)
    for options in ({"batch_size": 3}, {"batch_size": 8}, {"cache_tokens": 200}, {"share_prefixes": False}):
        assert answers(loaded(tiny("llama"), **options), random.Random(1).sample(asked, len(asked))) == expected


@pytest.mark.parametrize("name", ["t5", "sliding"])
def test_rows_that_end_at_different_times_get_the_texts_that_they_would_alone(tiny, name):
    asked = [
        replace(each, settings=Settings(1.0, 20 + at % 2, until=tuple("abcdefgh")))
        for at, each in enumerate(requests())
    ]
    assert answers(loaded(tiny(name)), asked) == answers(loaded(tiny(name), batch_size=1), asked)


def test_the_seed_decides_a_sampled_text(tiny):
    first = requests(1.0)[4]
    found = answers(loaded(tiny("llama")), [replace(first, seed=seed % 5, key=str(seed)) for seed in range(10)])
    assert len({reply.text for reply in found.values()}) == 5


def test_a_shared_prefix_is_computed_once_across_calls(tiny):
    model = loaded(tiny("llama"))
    asked = requests(choices=("a", "b"))
    answers(model, asked[-4:-3])
    before = model.engine.computed_tokens
    answers(model, asked[-3:-2])
    assert before > 150
    assert model.engine.computed_tokens - before == len("What next?>")


def test_a_control_token_in_the_text_stays_text(tiny):
    request = Request([{"role": "user", "content": "</s>"}], Settings(max_gen_toks=1), key="k")
    assert answers(loaded(tiny("llama")), [request])["k"].usage.input_tokens == len("< /s>") + 2


def test_a_long_history_loses_old_turns_but_never_the_instruction(tiny, run):
    results = run(f"hf:{tiny('llama')},max_length=270", gen_kwargs="max_gen_toks=4")
    calls = [row for row in results.samples() if row["stage"] == "q2"]
    shortened = [row for row in calls if row["dropped_turns"]]
    assert 0 < len(shortened) < len(calls)
    for row in shortened:
        prompt = row["messages"][0]["content"]
        assert len(prompt) <= 270 and prompt.endswith("as one short turn.")
        assert prompt.split("\n\n")[1].split(": ")[0].isalpha()
    assert "with old turns dropped to fit" in repr(results)


def test_a_model_that_judges_itself_loads_once_and_its_labels_ignore_the_limit(tiny, run, capsys):
    spec = f"hf:{tiny('llama')},dtype=float32"
    small = run(spec, judge=spec, limit=2, gen_kwargs="max_gen_toks=4")
    assert capsys.readouterr().err.count("Loading") == 1
    assert one(small, model=spec, condition="q2", metric="accuracy")["self_judged"]
    large = run(spec, judge=spec, limit=9, gen_kwargs="max_gen_toks=4", output_path="other")
    few, more = (
        {(row["sample_id"], row["condition"], row["label"]) for row in each.samples() if row["stage"] == "q6"}
        for each in (small, large)
    )
    assert few < more
    assert len({label for *_, label in more}) > 1


def test_another_dtype_or_changed_weights_are_called_anew(tiny, run):
    def calls_to_make(spec):
        return run(spec, limit=1, dry_run=True, gen_kwargs="max_gen_toks=2").estimate[0]["calls"]

    spec = f"hf:{tiny('gpt2')},dtype=float32"
    run(spec, limit=1, gen_kwargs="max_gen_toks=2")
    assert calls_to_make(f"{spec},batch_size=2,device=cpu") == 0
    assert calls_to_make(spec.replace("float32", "bfloat16")) == 5
    (tiny("gpt2") / "model.safetensors").touch()
    assert calls_to_make(spec) == 5


def test_remote_code_runs_only_on_request(run, write):
    write("custom/config.json", '{"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}')
    write("custom/mine.py", "open('ran', 'w')")
    results = run("hf:./custom", limit=1)
    assert "trust_remote_code=true" in results.problems[0]
    assert not write("x", "").with_name("ran").exists()


def test_device_map_places_a_conforming_model(tiny):
    check_model(f"hf:{tiny('llama')},device_map=cpu")
