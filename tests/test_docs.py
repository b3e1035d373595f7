"""Runs the manual's examples: `sh` and `python` blocks in order, after saving each block that has a title."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT

BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)
PAGES = sorted((ROOT / "docs").glob("*.md"))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if "```sh" in page.read_text()], ids=lambda page: page.stem)
def test_the_examples_run(page, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            Path(title).write_text(body)
        elif command := {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}.get(language):
            done = subprocess.run([*command, body], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr


def test_every_link_leads_to_a_file():
    pages = [ROOT / "README.md", *PAGES, *(ROOT / "results/reference").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for link in links if not link.exists()] == []
