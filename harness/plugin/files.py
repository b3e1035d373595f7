"""Imports a user's plugin file with the modules beside it, and hashes all the code that it takes in."""

import ast
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from types import ModuleType

from harness.base.hashing import digest

_folders: set[str] = set()
_modules: set[str] = set()


def is_plugin(path: Path) -> bool:
    """A user's folder holds scripts too, and importing one would run it."""
    source = path.read_bytes()
    return b"hookimpl" in source and any(
        isinstance(node, ast.FunctionDef) and any("hookimpl" in ast.unparse(each) for each in node.decorator_list)
        for node in ast.parse(source, path.name).body
    )


def search_only(folders: Sequence[Path]) -> None:
    """Make these folders importable, in place of an earlier call's. They come last, so no script hides a library."""
    sys.path[:] = [each for each in sys.path if each not in _folders]
    _folders.clear()
    _folders.update(str(each) for each in folders if str(each) not in sys.path)
    sys.path += sorted(_folders)
    importlib.invalidate_caches()


def import_file(path: Path, root: Path) -> tuple[ModuleType, str]:
    """The module, and a hash that changes when it, or a module that it imports from under `root`, is edited."""
    own: dict[str, Path] = {}
    _follow_imports(path, "", [path.parent, root], own)
    for name, file in own.items():
        # Python would reuse the module that it has, or its bytecode after an edit within the same second.
        if name in _modules or getattr(sys.modules.get(name), "__file__", None) == str(file):
            sys.modules.pop(name, None)
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()
    name = f"harness_user_{path.stem}_{digest(str(path))[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _modules.update([name, *(each for each in own if each not in sys.modules)])
    source = path.read_bytes()
    exec(compile(source, str(path), "exec"), module.__dict__)
    code = {name: digest(file.read_bytes()) for name, file in own.items()}
    return module, digest([digest(source), code]) if code else digest(source)


def user_modules() -> list[ModuleType]:
    """Those that another machine could not import by name."""
    return [sys.modules[name] for name in _modules if name in sys.modules]


def _follow_imports(path: Path, package: str, folders: Sequence[Path], found: dict[str, Path]) -> None:
    for name in _imported(path, package):
        stems = (folder.joinpath(*name.split(".")) for folder in folders)
        files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
        if name not in found and (file := next(filter(Path.is_file, files), None)):
            found[name] = file
            _follow_imports(file, name if file.stem == "__init__" else name.rpartition(".")[0], folders, found)


def _imported(path: Path, package: str) -> Iterator[str]:
    """Each name that may be a module, with the packages above it. Imports inside functions count too."""
    for node in ast.walk(ast.parse(path.read_bytes(), path.name)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            base = importlib.util.resolve_name("." * level + (module or ""), package) if module or level else ""
            for each in node.names:
                yield from accumulate(filter(None, f"{base}.{each.name}".split(".")), "{}.{}".format)
