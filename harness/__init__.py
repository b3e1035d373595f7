"""The public Python interface. Names load on first use, so importing a plugin that imports this stays cheap."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from harness.base.console import Progress, say
    from harness.base.errors import HarnessError, LicensedDataMissing, describe, listed, unknown
    from harness.base.export import format_for, refuse_overwrite, replacing, unshield, write_rows
    from harness.base.hashing import digest, seeded
    from harness.base.options import Options, check
    from harness.base.secrets import public_url, remember, without_credentials
    from harness.base.spec import parse_nested
    from harness.base.yamlfile import read_yaml
    from harness.data.files import Download, Files, cache_folder
    from harness.data.loading import MAX_TURN_CHARS
    from harness.evaluation import evaluate
    from harness.interfaces import Appraisal, Appraiser, Evaluator, Plugin, Prediction, Source, Utterance
    from harness.model import LocalModel, Model, Price, Reply, Request, Settings, Usage
    from harness.plugin.hooks import hookimpl
    from harness.plugin.registry import Registry
    from harness.present import drawing
    from harness.present.report.page import write_report
    from harness.present.sections import Picture, Section
    from harness.present.tables import Table
    from harness.reasoning import has_reasoning, without_reasoning
    from harness.results import Results
    from harness.sample import Corpus, Dialogue, Row, Sample, Turn
    from harness.scoring.metric import Metric, Need
    from harness.scoring.records import Array, Record, Records
    from harness.scoring.scorer import Estimate
    from harness.stored import load
    from harness.tasks.dataset import Dataset

_HOMES = {
    "base.errors": "HarnessError LicensedDataMissing describe listed unknown",
    "base.console": "Progress say",
    "base.export": "format_for refuse_overwrite replacing unshield write_rows",
    "base.hashing": "digest seeded",
    "base.options": "Options check",
    "base.secrets": "public_url remember without_credentials",
    "base.spec": "parse_nested",
    "base.yamlfile": "read_yaml",
    "sample": "Corpus Dialogue Row Sample Turn",
    "interfaces": "Appraisal Appraiser Evaluator Plugin Prediction Source Utterance",
    "model": "LocalModel Model Price Reply Request Settings Usage",
    "reasoning": "has_reasoning without_reasoning",
    "plugin.hooks": "hookimpl",
    "plugin.registry": "Registry",
    "data.files": "Download Files cache_folder",
    "data.loading": "MAX_TURN_CHARS",
    "tasks.dataset": "Dataset",
    "scoring.metric": "Metric Need",
    "scoring.records": "Array Record Records",
    "scoring.scorer": "Estimate",
    "present": "drawing",
    "present.tables": "Table",
    "present.sections": "Picture Section",
    "present.report.page": "write_report",
    "results": "Results",
    "evaluation": "evaluate",
    "stored": "load",
}

__all__ = [
    "MAX_TURN_CHARS", "Appraisal", "Appraiser", "Array", "Corpus", "Dataset", "Dialogue", "Download", "Estimate",
    "Evaluator", "Files", "HarnessError", "LicensedDataMissing", "LocalModel", "Metric", "Model", "Need", "Options",
    "Picture", "Plugin", "Prediction", "Price", "Progress", "Record", "Records", "Registry", "Reply", "Request",
    "Results", "Row", "Sample", "Section", "Settings", "Source", "Table", "Turn", "Usage", "Utterance",
    "cache_folder", "check", "describe", "digest", "drawing", "evaluate", "format_for", "has_reasoning", "hookimpl",
    "listed", "load", "parse_nested", "public_url", "read_yaml", "refuse_overwrite", "remember", "replacing", "say",
    "seeded", "unknown", "unshield", "without_credentials", "without_reasoning", "write_report", "write_rows",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(__import__(f"harness.{module}", fromlist=[name]), name)
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
