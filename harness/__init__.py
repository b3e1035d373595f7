"""The public Python interface. Names load on first use, so importing a plugin that imports this stays cheap."""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.errors import HarnessError
from harness.hooks import hookimpl

__version__ = "0.1.0"

if TYPE_CHECKING:
    from harness.data.corpus import Corpus, Dialogue, Sample, Turn
    from harness.data.files import Download, Files
    from harness.evaluation import evaluate
    from harness.interfaces import Appraisal, Appraiser, Evaluator, Prediction, Source, Utterance
    from harness.model import LocalModel, Model, Price, Reply, Request, Settings, Usage
    from harness.options import Options
    from harness.registry import Registry
    from harness.results import Results
    from harness.scoring.metric import Metric
    from harness.scoring.records import Record, Records
    from harness.stored import load

_HOMES = {
    "data.corpus": "Corpus Dialogue Sample Turn",
    "data.files": "Download Files",
    "evaluation": "evaluate",
    "interfaces": "Appraisal Appraiser Evaluator Prediction Source Utterance",
    "model": "LocalModel Model Price Reply Request Settings Usage",
    "options": "Options",
    "registry": "Registry",
    "results": "Results",
    "scoring.metric": "Metric",
    "scoring.records": "Record Records",
    "stored": "load",
}

__all__ = [
    "Appraisal", "Appraiser", "Corpus", "Dialogue", "Download", "Evaluator", "Files", "HarnessError", "LocalModel",
    "Metric", "Model", "Options", "Prediction", "Price", "Record", "Records", "Registry", "Reply", "Request",
    "Results", "Sample", "Settings", "Source", "Turn", "Usage", "Utterance", "evaluate", "hookimpl", "load",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"harness.{module}"), name)
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
