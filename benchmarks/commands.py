"""Times every command that needs no language model, on a small and a large input, and the Python API beside it."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from measure import measure, ours

_MODEL = '''
from harness import Model, hookimpl

class Echo(Model):
    """Answers at once, with a turn of the history that depends on its name and its prompt."""

    async def generate(self, request):
        prompt = request.messages[-1]["content"]
        turns = [line.partition(": ")[2] for line in prompt.splitlines() if ": " in line]
        return request.choices[0] if request.choices else turns[(len(prompt) + len(self.name)) % len(turns)]

@hookimpl
def register(registry):
    registry.add("model", "echo", Echo)
'''
_EVALUATE = "harness.evaluate(['echo:a', 'echo:bb'], {task!r}, judge={judge!r}, include_path='.', output_path='py')"
_PYTHON = {
    "run": _EVALUATE,
    "run, all stored": _EVALUATE,
    "score": "harness.load('py').rows",
    "samples": "list(harness.load('py').samples())",
}


def _commands(task: str, judge: str, corpus: str) -> dict[str, Sequence[str]]:
    run = ("run", "-M", "echo:a", "-M", "echo:bb", "--judge", judge, "-t", task, "--include_path", ".", "-o", "cli")
    return {
        "run --dry_run": (*run, "--dry_run"),
        "run": run,
        "run, all stored": run,
        **{name: (name, "cli") for name in ("score", "samples", "leaderboard", "compare", "report")},
        **{name: (name, "-t", task) for name in ("validate", "preview")},
        "data export": ("data", "export", corpus, "--all", "-o", "turns.csv"),
        "data stats, own file": ("data", "stats", "turns.csv"),
    }


def commands(folder: Path, given: argparse.Namespace) -> None:
    """Two instant models on the bundled corpus, and on the whole leaderboard with a judge of n-grams alone."""
    sizes = (("demo_blind", "echo", "demo"), ("leaderboard", "fitted:encoder=none", "dailydialog"))
    for task, judge, corpus in sizes:
        (folder / task).mkdir()
        with chdir(folder / task):
            Path("echo.py").write_text(_MODEL)
            for name, arguments in _commands(task, judge, corpus).items():
                found = ours(*arguments)
                line = f"{task}: {name}: {found.seconds:.2f} s"
                if name in _PYTHON:
                    code = "import harness; " + _PYTHON[name].format(task=task, judge=judge)
                    line += f"; from Python {measure(sys.executable, '-c', code).seconds / found.seconds:.2f}x that"
                print(line, flush=True)
