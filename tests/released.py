"""The runs that tests/fixtures/format-1 holds, for the script that made them and the tests that repeat them."""

import os
import shutil
from pathlib import Path

import harness
from invented import FIXTURES, install

FORMAT_1 = FIXTURES / "format-1"
APPRAISER = "appraiseplm:tiny-appraiser,dtype=float32"
MODELS = ["steady:model", "patchy:model"]
JUDGES = ["steady:judge", APPRAISER, "hf:tiny-llama,dtype=float32"]
_SETTINGS = {"include_path": ".", "output_path": "out", "device": "cpu"}


def install_all():
    """Put the inputs and both tiny models into the working folder. A model's revision stamps its files' times."""
    install()
    for name in ("tiny-appraiser", "tiny-llama"):
        for path in shutil.copytree(FORMAT_1 / name, Path(name)).iterdir():
            os.utime(path, (1_700_000_000, 1_700_000_000))


def main_run():
    return harness.evaluate(MODELS, "talk,rated", judge=JUDGES, **_SETTINGS)


def hosted_run(spec, **settings):
    return harness.evaluate(spec, "rated", **_SETTINGS, **settings)
