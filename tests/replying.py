"""Ways in which models wrap a reply, and small tasks to reply to."""

import json
from pathlib import Path

REASONING = [
    ("<think>", "</think>"),
    ("<thinking>\n", "\n</thinking>\n\n"),
    ("<REASONING>", "</REASONING>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysisWe need ", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("<unused94>thought\n", "<unused95>"),
    ("<|think|>", "<|end|><|begin|>assistant<|content|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
]
TURN_WRAPPERS = {
    "name": "{name}: {text}",
    "quoted": '**{name}:** "{text}"',
    "preamble": "Sure! Here is what {name} could say next:\n\n{text}",
    "preamble and quotes": 'Certainly. A natural reply would be:\n\n"{text}"',
    "afterword": "{text}\n\nThis reply shows how angry {name} is. Let me know if you want another version!",
    "fence": "```text\n{text}\n```",
    "tag": "<reply>{text}</reply>",
    "heading": "### Response\n{text}",
    "list": "1. {name}: {text}\n2. {other}: That is disgusting, and I hate it!",
    "next speaker": "{text}\n{other}: Oh my God, I am so sorry!",
    "options": "Here are two possible replies:\n\n1. {text}\n2. Wow, that is wonderful!",
}
ROWS = [
    {"id": f"r{at}", "story": f"Story {at}.", "options": ["glad", "sad", "calm"], "feeling": feeling, "level": at}
    for at, feeling in enumerate(["glad", "sad", "calm"] * 2)
]


def write_task(rows=ROWS, **keys):
    """A task named `own` in the working folder. A key that is None is left out."""
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    task = {"task": "own", "corpus": "rows.jsonl", "samples": "rows", "doc_to_text": "{{ story }}"}
    task |= {"metric_list": ["accuracy"], **keys}
    Path("own.yaml").write_text(json.dumps({key: value for key, value in task.items() if value is not None}))


def row_of(asked):
    """The row that a request is about."""
    return next(row for row in ROWS if row["story"] in asked.prompt)
