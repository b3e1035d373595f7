"""Group files: which tasks each holds, how a profile arranges them, and the subsets that it makes of them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from harness.base.errors import HarnessError, unknown
from harness.base.yamlfile import Document

if TYPE_CHECKING:
    from harness.tasks.schema import GroupConfig

Expand = Callable[[str, tuple[str, ...]], list[str]]
"""From a name, and the groups that it is met within, to tasks."""


class Groups(dict[str, Document]):
    def __init__(self, expand: Expand) -> None:
        super().__init__()
        self._expand = expand
        self._config, self._described = cache(self._checked), cache(self._describe)

    def members(self, name: str, within: tuple[str, ...] = ()) -> list[str]:
        config = self._config(name)
        named = config.task or [each for entries in config.profile.values() for entry in entries for each in entry]
        found = self._tasks(named, (*within, name))
        if strays := [task for task in config.subsets if task not in found]:
            raise self[name].error(("subsets", strays[0]), unknown("task of this group", strays[0], found))
        return self._kept(name, found)

    def tasks(self, name: str) -> list[str]:
        """As `members`, but a broken group has none."""
        return list(found["tasks"]) if (found := self._described(name)) else []

    def holding(self, task: str) -> dict[str, dict[str, Any]]:
        """The groups that hold the task, each with its `tasks`, and the `metric` or the `profile` that it declares."""
        return {name: found for name in self if (found := self._described(name)) and task in found["tasks"]}

    def subsets(self, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each task that the group takes a part of, with the keys that make a new task of that part."""
        given = self[name].values.get("subsets")
        for task, each in given.items() if isinstance(given, dict) else ():
            changes = each if isinstance(each, dict) else {"subset": each}
            size = changes.get("subset")
            own = {"task": f"{task}_{size}", "description": f"{size} fixed samples of {task}"}
            yield task, dict.fromkeys(("tag", "variants", "published")) | changes | own

    def _checked(self, name: str) -> "GroupConfig":
        from harness.base.options import check
        from harness.tasks.schema import GroupConfig

        config = check(GroupConfig, self[name].values, self[name].where)
        if bool(config.task) == bool(config.profile) or (config.profile and config.rank_metric):
            raise self[name].error(("group",), "a group has either `task`, with any `rank_metric`, or a `profile`")
        for task, changes in self.subsets(name):
            if not changes.get("subset"):
                raise self[name].error(("subsets", task), "give the number of samples as `subset`")
        return config

    def _tasks(self, names: list[str], within: tuple[str, ...]) -> list[str]:
        return [task for name in names for task in self._expand(name, within)]

    def _kept(self, name: str, tasks: list[str]) -> list[str]:
        parts = {task: changes["task"] for task, changes in self.subsets(name)}
        return [parts[task] for task in tasks if task in parts] if parts else tasks

    def _describe(self, name: str) -> dict[str, Any] | None:
        with suppress(HarnessError):  # a broken group matters only to whoever names it
            config = self._config(name)
            abilities = {
                ability: [tasks for entry in entries if (tasks := self._kept(name, self._tasks(entry, (name,))))]
                for ability, entries in config.profile.items()
            }
            profile = {ability: entries for ability, entries in abilities.items() if entries}
            return {"tasks": self.members(name), "metric": config.rank_metric, "profile": profile}
        return None
