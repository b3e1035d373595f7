"""How results show themselves in a notebook."""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from harness.present.tables import Table, as_html


def notebook_html(tables: Iterable[Table]) -> str:
    """Jupyter would typeset what stands between dollar signs, unless its class says not to."""
    parts = (
        f"<h4>{html.escape(each.title)}</h4>{as_html(each)}"
        + "".join(f"<p>{html.escape(note)}</p>" for note in each.notes)
        for each in tables
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Rows(list[dict[str, Any]]):
    """A plain list of rows, which a notebook shows as the tables that the command prints."""

    def __init__(self, rows: Iterable[dict[str, Any]], tables: Callable[[], Sequence[Table]]) -> None:
        super().__init__(rows)
        self.tables = tables

    def _repr_html_(self) -> str:
        return notebook_html(self.tables())

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
