import math
from dataclasses import replace

import pytest
import tokenizers
import transformers

from plugins.test_hf import answers, ask, loaded, probability, requests, stock, with_template


def measure(folder, name="llama"):
    """The probability of a text after another, by the stock model."""
    reference, tokenizer, _ = stock(folder, name)
    return lambda before, text: probability(
        reference, tokenizer(before).input_ids, [], tokenizer(text, add_special_tokens=False).input_ids
    )


def test_a_choice_that_begins_another_does_not_count_its_probability(tiny):
    after = measure(tiny("llama"))
    one, ten, hundred, twelve = (after("Well?>", each) for each in ("1", "10", "100", "12"))
    scores = ask(loaded(tiny("llama")), choices=("1", "10", "100", "12")).scores
    assert scores == pytest.approx([math.log(each) for each in (one - ten - twelve, ten - hundred, hundred, twelve)])


def test_a_spelling_counts_for_the_choice_that_has_it_and_a_letter_has_only_one(tiny):
    after, choices = measure(tiny("llama")), ("up", "Up", "A")
    scores = ask(loaded(tiny("llama")), choices=choices).scores
    assert scores == pytest.approx([math.log(after("Well?>", each)) for each in choices], abs=1e-4)


@pytest.mark.parametrize(("cue", "shown"), [("", "Answer:"), ("It is", "It is")])
def test_a_base_model_sees_the_cue_once_before_each_answer(tiny, cue, shown):
    turns = [("system", "Be brief."), ("user", "One?"), ("assistant", "A"), ("user", "Two?")]
    model = loaded(with_template(tiny("llama"), None))
    reply = ask(model, [{"role": role, "content": text} for role, text in turns], choices=("A", "B"), cue=cue)
    prompt = f"Be brief.\n\nOne?\n{shown} A\n\nTwo?\n{shown}"
    assert reply.scores[1] == pytest.approx(math.log(measure(tiny("llama"))(prompt, " B")), abs=1e-4)


def test_the_cue_follows_whatever_the_template_writes_before_an_answer(tiny):
    template = "<s>{% for m in messages %}{{ m.content ~ '>' if m.role == 'user' else '== ' ~ m.content }}{% endfor %}"
    reply = ask(loaded(with_template(tiny("llama"), template)), choices=("A", "B"), cue="So")
    assert reply.scores[0] == pytest.approx(math.log(measure(tiny("llama"))("Well?>== So", " A")), abs=1e-4)


def test_a_tokenizer_that_begins_every_text_with_a_space_adds_none_at_the_joins(tiny):
    folder = with_template(tiny("llama"), "<s>{{ messages[0].content }}>")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.backend_tokenizer.normalizer = tokenizers.normalizers.Prepend(" ")
    tokenizer.save_pretrained(folder)
    reply = ask(loaded(folder), choices=("A", "B"), cue="So")
    assert reply.scores[0] == pytest.approx(math.log(measure(tiny("llama"))(" Well?>So", " A")), abs=1e-4)


@pytest.mark.parametrize("options", [{"cache_tokens": 400}, {"share_prefixes": False}])
def test_500_labels_are_scored_in_blocks_and_as_they_are_among_few(tiny, options):
    labels, model = tuple(f"{number:03}x" for number in range(500)), loaded(tiny("llama"), **options)
    sizes = []
    model.engine._model.lm_head.register_forward_hook(lambda *call: sizes.append(call[-1][..., 0].numel()))
    asked = requests(choices=labels)[:4]
    many = answers(model, asked)
    assert max(sizes) <= 320
    for key, few in answers(model, [replace(each, choices=labels[::71]) for each in asked]).items():
        assert many[key].scores[::71] == pytest.approx(few.scores, abs=1e-4)
