"""Measures the speed targets, each against its peer in back-to-back runs: `python benchmarks/run.py [NAME...]`.

AFFECT_EVAL_DATA names the corpora, or they are downloaded.
"""

import argparse
import csv
import re
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from commands import commands
from local import choices, default, greedy
from measure import measure, ours, peer, server, stored_calls

_IN_FLIGHT = 64


def _api_run(url: str, folder: Path, *more: object) -> tuple[object, ...]:
    spec = f"openai:m,base_url={url},num_concurrent={_IN_FLIGHT}"
    return ("run", "-M", spec, "--judge", spec, "-o", folder, *more)


def api(folder: Path, given: argparse.Namespace) -> None:
    """CPU per call against Inspect, as the difference between a large and a small run; then use of the connections."""
    costs: dict[str, list[float]] = defaultdict(list)
    with server(0) as url:
        for limit in (20, 500):
            output = folder / str(limit)
            costs["ours"].append(ours(*_api_run(url, output, "-t", "meld", "-L", limit)).cpu)
            prompts: dict[str, dict[str, None]] = defaultdict(dict)
            for call in stored_calls(output):
                prompts[call["sample_id"]][call["messages"][0]["content"]] = None
            costs["calls"].append(sum(map(len, prompts.values())))
            job = {"url": url, "prompts": [list(each) for each in prompts.values()], "logs": str(output / "logs")}
            costs["Inspect"].append(peer("with_inspect.py", job, output).cpu)
    mine, theirs, calls = (costs[name][1] - costs[name][0] for name in ("ours", "Inspect", "calls"))
    print(
        f"CPU per call: ours {1000 * mine / calls:.2f} ms, Inspect {1000 * theirs / calls:.2f} ms: "
        f"{theirs / mine:.1f}x (target 10x)"
    )
    with server(0.2) as url:
        log = ours(*_api_run(url, folder / "slow", "-t", "meld", "-L", 1000)).log
    seconds = float(re.findall(r"calls in ([\d.]+) s", log)[-1])
    made = len({(call["sample_id"], call["messages"][0]["content"]) for call in stored_calls(folder / "slow")})
    print(f"{made / seconds:.0f} calls/s: {made / seconds / (_IN_FLIGHT / 0.2):.0%} of the ceiling (target 90%)")


def scale(folder: Path, given: argparse.Namespace) -> None:
    """All of MELD through an API, the same again from the store, and ten times MELD."""
    rows = list(csv.DictReader(ours("data", "export", "meld").output.splitlines()))
    with (folder / "large.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        for copy in range(10):
            writer.writerows(
                row | {"Dialogue_ID": f"{copy}/{row['Dialogue_ID']}", "Utterance": f"{row['Utterance']} {copy}"}
                for row in rows
            )
    valence = "{neutral: 0, joy: 1, surprise: 1, anger: -1, disgust: -1, fear: -1, sadness: -1}"
    (folder / "large.yaml").write_text(f"task: large\ninclude: meld.yaml\ncorpus: large.csv\nvalence: {valence}\n")
    with server(0) as url:
        first, again = (ours(*_api_run(url, folder / "meld", "-t", "meld")) for _ in range(2))
        print(
            f"MELD {first.seconds:.1f} s, {first.megabytes:.0f} MB; from the store {again.seconds:.1f} s (target 5 s)",
            flush=True,
        )
        large = ours(*_api_run(url, folder / "large", "-t", folder / "large.yaml"))
    print(
        f"ten times MELD: {large.seconds / first.seconds:.1f}x the time, {large.megabytes:.0f} MB (target "
        "10x, 1,000 MB)"
    )


def startup(folder: Path, given: argparse.Namespace) -> None:
    """The commands that should answer at once."""
    bare = min(measure(sys.executable, "-c", "").seconds for _ in range(5))
    for command in ("--help", "ls"):
        seconds = min(ours(command).seconds for _ in range(5))
        print(f"{command}: {seconds:.2f} s, {seconds / bare:.1f}x a bare Python (target 0.3 s)")


def statistics(folder: Path, given: argparse.Namespace) -> None:
    """The default metrics with 2,000 resamples on 512 cells of random labels. MELD stands in for IEMOCAP's size."""
    import random
    from dataclasses import replace
    from itertools import product

    from harness import Answer, Results, evaluate
    from harness.scoring.table import AnswerTable

    plugin = (
        "from harness import *\nclass M(Model):\n    async def generate(self, request): return (request.choices "
        "or 'x')[0]\n"
    )
    (folder / "m.py").write_text(plugin + "@hookimpl\ndef register(registry): registry.add('model', 'm', M)\n")
    seed = evaluate("m", "dailydialog,emorynlp,meld", judge="m", include_path=folder, output_path=folder, resamples=0)
    tasks = [*seed.tasks, replace(seed.tasks[-1], id="fourth")]
    table = AnswerTable(seed.table.registry, tasks, [])
    for task, original in zip(tasks, [*seed.tasks, seed.tasks[-1]], strict=True):
        answers = [Answer("ok", label, label) for label in task.labels]
        for series, model, judge in product(seed.table.of(original, role="model", judge="m"), "01234567", "abcd"):
            names = {"model": model, "model_id": model, "judge": judge, "judge_id": judge}
            rows = {(name, 0): random.choice(answers) for name in task.scored}
            table.add(replace(series, task=task.id, store=None, **names), rows)  # type: ignore[arg-type]
    started = time.monotonic()
    results = Results(table)
    print(
        f"{len(results.rows):,} rows of {len(results.scores.records)} cells, with the vote: "
        f"{time.monotonic() - started:.1f} s (target 30 s)"
    )


_PIPELINE = """
import json, sys, transformers
texts = [json.loads(line)["text"] for line in open(sys.argv[2])]
classify = transformers.pipeline("text-classification", sys.argv[1], batch_size=int(sys.argv[3]), dtype="float32")
print(len(classify(texts, truncation=True, max_length=128)))
"""


def annotate(folder: Path, given: argparse.Namespace) -> None:
    """`appraise annotate` against a transformers pipeline on the same encoder. Needs --appraiser DIR."""
    import os

    os.environ["AFFECT_EVAL_CACHE"] = str(folder)
    spec, output = f"appraiseplm:{given.appraiser},dtype=float32", folder / "turns.jsonl"
    run = ours("appraise", "annotate", "meld", "-M", spec, "-L", given.limit or 128, "-o", output)
    for batch in (1, 8):
        other = measure(sys.executable, "-c", _PIPELINE, given.appraiser, output, batch)
        print(
            f"{other.output.strip()} turns: ours {run.seconds:.1f} s, pipeline at batch {batch} "
            f"{other.seconds:.1f} s: {other.seconds / run.seconds:.1f}x (target 2x)"
        )


def main() -> None:
    benchmarks = {
        each.__name__: each for each in (startup, commands, api, scale, statistics, default, greedy, choices, annotate)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--task")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gguf", help="the same model in 16 bits; with it, `default` also times llama-server")
    parser.add_argument("--llama_server", default="llama-server")
    parser.add_argument("--slots", type=int, nargs="+", default=[8, 16, 32])
    parser.add_argument("--appraiser")
    given = parser.parse_args()
    for name in given.names or [name for name in benchmarks if name != "annotate" or given.appraiser]:
        print(f"== {name}: {benchmarks[name].__doc__}", flush=True)
        # A child's peak memory starts at its parent's, so no benchmark may grow the process that the next one uses.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as apart:
            apart.submit(benchmarks[name], Path(folder), given).result()


if __name__ == "__main__":
    main()
