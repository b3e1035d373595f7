"""For those who come from lm-eval: what to write here in place of each of its names that we do not take."""

from harness import Registry, hookimpl

_SERVED = "serve the model, and use -M openai:NAME,base_url=http://127.0.0.1:PORT/v1"
_SPLIT = "write `samples_kwargs: {split: NAME}`"
_READING = "an `output` type reads the reply: choice, label, labels, ratings, json, text, or a plugin"
_SYSTEM = "put it in a template, and name that under `stages: {answer: {system: FILE}}`"
_NO_UPLOAD = "nothing is uploaded. `affect-eval share DIR -o FILE` writes a file to publish"
_HINTS = {
    "flag": {
        "use_cache cache_requests": "leave it out. Every call is cached in --output_path",
        "max_batch_size": "leave it out. Batches shrink by themselves if memory runs out",
        "write_out": "`affect-eval preview -t TASK` prints the prompts",
        "check_integrity": "`affect-eval validate -t TASK` checks a task",
        "show_config": "leave it out. Each run's results-*.json holds its settings",
        "system_instruction": _SYSTEM,
        "fewshot_as_multiturn": "leave it out. Examples are always earlier turns of the chat",
        "predict_only": "leave it out. `affect-eval samples DIR` prints the replies",
        "trust_remote_code": "add trust_remote_code=true to the model's SPEC",
        "confirm_run_unsafe_code": "leave it out. No task runs a model's code",
        "verbosity": "AFFECT_EVAL_DEBUG=1 shows the traceback behind an error",
        "wandb_args wandb_config_args hf_hub_log_args": _NO_UPLOAD,
        "samples": "use -L N, or `samples_kwargs: {where: {COLUMN: VALUE}}` in the task",
        "metadata": "write `vars` in the task file",
    },
    "model plugin": {
        "local-chat-completions local-completions vllm sglang sglang-generate gguf ggml": _SERVED,
        "openai-chat-completions openai-completions": "use -M openai:NAME",
        "anthropic-chat anthropic-chat-completions anthropic-completions": "use -M anthropic:NAME",
        "huggingface hf-auto hf-multimodal mamba_ssm": "use -M hf:NAME",
        "dummy": "`affect-eval new model NAME` writes a model that needs no weights",
    },
    "key": {
        "dataset_path": "write `corpus:` with the Hub name or the file's path",
        "dataset_name": "write `corpus_kwargs: {name: NAME}`",
        "dataset_kwargs": "write `corpus_kwargs`; for `data_files`, give the file's path as `corpus`",
        "test_split validation_split": _SPLIT,
        "training_split fewshot_config": "write `fewshot_split` and `num_fewshot`",
        "output_type": "write `output`: choice for multiple_choice, or text for generate_until",
        "filter_list": _READING,
        "process_docs": "write `samples_kwargs: {where: ...}`, use Jinja in the `doc_to_` keys, or add a corpus plugin",
        "process_results": "add a metric plugin: `affect-eval new metric NAME`",
        "target_delimiter fewshot_delimiter": "leave it out. Answers and examples are turns of a chat",
        "gen_prefix": "write `output_kwargs: {cue: TEXT}`",
        "use_prompt": "write the prompt as `doc_to_text`",
        "task_alias group_alias": "leave it out. Tables show the name",
        "aggregate_metric_list": "write the group's `rank_metric`",
        "should_decontaminate doc_to_decontamination_query unsafe_code": "leave it out",
        "max_new_tokens max_tokens": "write `max_gen_toks` in the generation kwargs",
        "parallelize": "write device_map=auto",
        "tensor_parallel_size gpu_memory_utilization load_in_4bit load_in_8bit": _SERVED,
        "add_bos_token tokenized_requests tokenizer_backend": "leave it out. The model's own chat template is used",
        "enable_thinking think_end_token": "write thinking_tokens=N. Reasoning is set apart by itself",
    },
    "metric": {
        "acc acc_norm exact_match": "write accuracy",
        "f1": "write macro_f1, weighted_f1 or class_f1",
    },
}


@hookimpl
def register(registry: Registry) -> None:
    for what, hints in _HINTS.items():
        advice = {name: f"That is lm-eval's. Here, {text}." for names, text in hints.items() for name in names.split()}
        registry.add_hints(what, advice)
