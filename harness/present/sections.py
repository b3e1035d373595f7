"""Parts of a report. A plugin's command can store one, and every later report of that folder shows it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.present.tables import Table
from harness.store.database import Store

_KIND = "section"


class Picture(NamedTuple):
    caption: str
    svg: str
    folded: bool = False


@dataclass
class Section:
    title: str
    subtitle: str = ""
    tables: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    """Tables that follow the pictures."""

    def store(self, folder: Path) -> None:
        with Store.create(folder) as store:
            store.put(_KIND, f"{self.title}/{self.subtitle}", asdict(self))


def stored_sections(path: Path) -> Iterator[Section]:
    with Store(path) as store:
        for _, body in store.documents(_KIND):
            tables, details = ([Table(**each) for each in body[name]] for name in ("tables", "details"))
            yield Section(
                body["title"], body["subtitle"], tables, [Picture(*each) for each in body["pictures"]], details
            )
