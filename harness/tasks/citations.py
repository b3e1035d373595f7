"""Finds a task's BibTeX entries, in the `.bib` files beside it and among the installed tasks."""

import re
from functools import lru_cache
from pathlib import Path

from harness.base.errors import unknown
from harness.tasks.task import Task

_ENTRY = re.compile(r"^@\w+\s*\{\s*([^,\s]+)\s*,.*?(?=^@|\Z)", re.MULTILINE | re.DOTALL)


def citations(task: Task) -> list[str]:
    folders = [
        *task.registry.task_folders,
        *[task.document.place(("citation",))[0].parent] * bool(task.config.citation),
    ]
    paths = [path for folder in folders for path in sorted(folder.glob("*.bib"))]
    known = {key: entry for path in paths for key, entry in _entries(path, path.stat().st_mtime_ns).items()}
    if missing := [key for key in task.config.citation if key not in known]:
        raise task.document.error(("citation",), unknown("key of a .bib file", missing[0], known))
    return [known[key] for key in dict.fromkeys([*task.config.citation, task.config.corpus]) if key in known]


@lru_cache(maxsize=16)
def _entries(path: Path, _changed: int) -> dict[str, str]:
    return {found[1]: found[0].strip() for found in _ENTRY.finditer(path.read_text("utf-8-sig", "replace"))}
