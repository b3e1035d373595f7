"""Writes a short working example of a plugin or a task."""

import keyword
import re
from pathlib import Path

import jinja2

from harness.base.errors import HarnessError
from harness.plugin.registry import Registry
from harness.tasks.catalog import Catalog


def scaffold(kind: str, name: str, folder: Path, package: bool) -> list[Path]:
    """Return the files written. Nothing is overwritten."""
    module = name.replace("-", "_").lower()
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) or keyword.iskeyword(module) or module == "register":
        raise HarnessError(
            f"'{name}' cannot be a name: start with a letter, use letters, digits, - and _, and avoid Python's words"
        )
    registry = Registry()
    # Models, evaluators and appraisers are all named by a SPEC, so they share their names.
    kinds = named_by_spec if kind in (named_by_spec := ["model", "evaluator", "appraiser"]) else [kind]
    catalog = Catalog(registry)
    taken = (
        [*catalog.tasks, *catalog.groups]
        if kind == "task"
        else [each for one in kinds for each in registry.entries(one)]
    )
    if name in taken:
        raise HarnessError(f"the name '{name}' is already installed; choose another")
    home = folder / name / f"affect_{module}" if package else folder
    files = {home / f"{name}.yaml": "task", home / f"{module}_q7.j2": "prompt"} if kind == "task" else {}
    if package:
        files[home / "__init__.py"] = "task_plugin" if kind == "task" else kind
        files |= {home.parent / "pyproject.toml": "pyproject", home.parent / "tests" / f"test_{module}.py": "test"}
    elif kind != "task":
        files[home / f"{module}.py"] = kind
    if existing := [path for path in files if path.exists()]:
        raise HarnessError(f"{existing[0]} already exists; choose another name")
    examples = jinja2.Environment(loader=jinja2.PackageLoader("harness.cli", "examples"), keep_trailing_newline=True)
    names = {"kind": kind, "name": name, "module": module, "class_name": module.title().replace("_", "") + kind.title()}
    for path, example in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(examples.get_template(f"{example}.j2").render(names), encoding="utf-8")
    return list(files)
