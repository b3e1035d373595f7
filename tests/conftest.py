import os
import string
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import harness
from server import Server

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
REAL_DATA = os.environ.get("AFFECT_EVAL_DATA") and Path(os.environ["AFFECT_EVAL_DATA"]).resolve()
TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.content }}{% endfor %}{% if add_generation_prompt %}>{% endif %}"


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test sees the user's keys, data or cache, and none may download a corpus."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AFFECT_EVAL_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setenv("AFFECT_EVAL_DATA", str(tmp_path / "no-data"))
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)


@pytest.fixture
def data_dir():
    if not REAL_DATA:
        pytest.skip("AFFECT_EVAL_DATA does not name the real corpora")
    return REAL_DATA


@pytest.fixture
def server():
    running = Server()
    yield running
    running.stop()


@pytest.fixture
def run(server):
    """`harness.evaluate` on the bundled corpus, with the loopback server as model and judge."""

    def evaluate(model=None, tasks="demo", **settings):
        settings = {
            "judge": server.spec("judge"),
            "output_path": "out",
            "resamples": 200,
            "include_path": ".",
            **settings,
        }
        return harness.evaluate(model or server.spec(), tasks, **settings)

    return evaluate


@pytest.fixture
def cli():
    def call(*arguments, code=0):
        done = subprocess.run([sys.executable, "-m", "harness", *map(str, arguments)], capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        assert done.returncode == code, done.stderr
        return done

    return call


@pytest.fixture
def write():
    def create(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return create


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Builds a real, randomly initialised model of an architecture, with one token per character."""
    import tokenizers
    import torch
    import transformers as t

    vocabulary = {token: index for index, token in enumerate(["<pad>", "<s>", "</s>", "<unk>", *string.printable])}
    core = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    core.decoder = tokenizers.decoders.Fuse()
    core.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A", pair="<s> $A $B", special_tokens=[("<s>", 1)]
    )
    ids = {"vocab_size": len(vocabulary), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4, **ids}
    sizes |= {"max_position_embeddings": 2048, "initializer_range": 0.3}
    experts = {"n_routed_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16, "first_k_dense_replace": 1}
    latent = {"kv_lora_rank": 8, "q_lora_rank": None, "qk_nope_head_dim": 8, "qk_rope_head_dim": 4, "v_head_dim": 6}
    grouped = {"num_key_value_heads": 2, "head_dim": 8, **sizes}
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    qwen_vision = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2, "out_hidden_size": 32}
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1], "partial_rotary_factor": 1.0}
    linear = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2}
    linear |= {"linear_num_value_heads": 2, "layer_types": ["linear_attention", "full_attention"]}
    configs = {
        "llama": lambda: t.LlamaConfig(num_key_value_heads=2, **sizes),
        "qwen2": lambda: t.Qwen2Config(num_key_value_heads=1, **sizes),
        "gpt2": lambda: t.GPT2Config(n_embd=32, n_layer=2, n_head=4, n_positions=2048, initializer_range=0.3, **ids),
        "deepseek": lambda: t.DeepseekV2Config(
            num_key_value_heads=4, n_group=1, topk_group=1, **experts, **latent, **sizes
        ),
        "sliding": lambda: t.MistralConfig(num_key_value_heads=2, sliding_window=8, **sizes),
        "mamba": lambda: t.MambaConfig(hidden_size=16, num_hidden_layers=1, state_size=4, initializer_range=0.3, **ids),
        "rwkv": lambda: t.RwkvConfig(hidden_size=16, num_hidden_layers=2, rescale_every=0, **ids),
        "mistral3": lambda: t.Mistral3Config(
            text_config=grouped | {"sliding_window": None}, vision_config=vision, image_token_index=3
        ),
        "qwen3_vl": lambda: t.Qwen3VLConfig(text_config=grouped | {"rope_parameters": rope}, vision_config=qwen_vision),
        "qwen3_5": lambda: t.Qwen3_5Config(
            text_config=grouped | linear | {"rope_parameters": rope}, vision_config=qwen_vision
        ),
        "lfm2": lambda: t.Lfm2Config(num_key_value_heads=2, layer_types=["conv", "full_attention"], **sizes),
        "gemma2": lambda: t.Gemma2Config(sliding_window=8, **grouped),
        "gemma4": lambda: t.Gemma4Config(
            text_config=grouped
            | {"global_head_dim": 8, "vocab_size_per_layer_input": len(vocabulary), "hidden_size_per_layer_input": 4}
        ),
        "gpt_oss": lambda: t.GptOssConfig(num_local_experts=2, num_experts_per_tok=1, sliding_window=8, **grouped),
        "t5": lambda: t.T5Config(
            d_model=32, d_ff=32, d_kv=8, num_layers=2, num_heads=4, decoder_start_token_id=0, **ids
        ),
        "roberta": lambda: t.RobertaConfig(**sizes | {"initializer_range": 0.05}),
        "mpnet": lambda: t.MPNetConfig(**sizes | {"initializer_range": 0.05}),
        "deberta": lambda: t.DebertaV2Config(**sizes | {"initializer_range": 0.05}),
        "classifier": lambda: t.BertConfig(id2label={0: "NEGATIVE", 1: "POSITIVE"}, **sizes),
        "entailment": lambda: t.BertConfig(id2label={0: "neutral", 1: "entailment"}, **sizes),
    }
    kinds = dict.fromkeys(("roberta", "mpnet", "deberta"), t.AutoModel) | {"t5": t.AutoModelForSeq2SeqLM}
    kinds |= dict.fromkeys(("classifier", "entailment"), t.AutoModelForSequenceClassification)
    readers = dict.fromkeys(("mistral3", "qwen3_vl", "qwen3_5", "gemma4"), t.AutoModelForImageTextToText)
    root = tmp_path_factory.mktemp("models")

    def build(name):
        if not (folder := root / name).exists():
            torch.manual_seed(0)
            (kinds | readers).get(name, t.AutoModelForCausalLM).from_config(configs[name]()).save_pretrained(folder)
            special = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
            tokenizer = t.PreTrainedTokenizerFast(tokenizer_object=core, **special)
            tokenizer.chat_template = None if name in kinds else TEMPLATE
            tokenizer.save_pretrained(folder)
        return folder

    return build
