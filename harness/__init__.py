"""The public Python interface. Names load on first use, so importing a plugin that imports this stays cheap."""

from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from harness.base.console import Progress, say
    from harness.base.errors import HarnessError, LicensedDataMissing, describe, listed, unknown
    from harness.base.export import format_for, refuse_overwrite, replacing, unshield, write_rows
    from harness.base.hashing import digest, seeded
    from harness.base.options import Options, check
    from harness.base.secrets import public_url, remember, without_credentials
    from harness.base.yamlfile import read_yaml
    from harness.data.files import Download, Files, Source, cache_folder
    from harness.data.loading import MAX_TURN_CHARS, load_corpus
    from harness.evaluation import evaluate, load, run_task, write_report
    from harness.interfaces import Appraisal, Appraiser, Evaluator, Plugin, Prediction, Utterance
    from harness.model import LocalModel, Model, Price, Reply, Request, Settings, Usage
    from harness.output import NO_ANSWER, Answer, Output, Question, Stop, Terms
    from harness.plugin.hooks import hookimpl
    from harness.plugin.registry import Registry
    from harness.present import drawing
    from harness.present.sections import Picture, Section
    from harness.present.tables import Table
    from harness.procedure import Ask, Procedure
    from harness.reasoning import has_reasoning, without_reasoning
    from harness.results import Results
    from harness.sample import Corpus, Dialogue, Row, Sample, Turn
    from harness.scoring.audits import JudgedReply
    from harness.scoring.groups import Group, pick
    from harness.scoring.metric import Metric, Need, Remark
    from harness.scoring.records import Array, Record, Records
    from harness.scoring.scorer import Scorer
    from harness.scoring.statistics import MIN_CLUSTERS, Estimate, cluster_means
    from harness.store.audits import Rater
    from harness.store.database import DEFAULT_FOLDER
    from harness.tasks.dataset import Dataset

_HOMES = {
    "base.errors": "HarnessError LicensedDataMissing describe listed unknown",
    "base.console": "Progress say",
    "base.export": "format_for refuse_overwrite replacing unshield write_rows",
    "base.hashing": "digest seeded",
    "base.options": "Options check",
    "base.secrets": "public_url remember without_credentials",
    "base.yamlfile": "read_yaml",
    "sample": "Corpus Dialogue Row Sample Turn",
    "interfaces": "Appraisal Appraiser Evaluator Plugin Prediction Utterance",
    "model": "LocalModel Model Price Reply Request Settings Usage",
    "reasoning": "has_reasoning without_reasoning",
    "plugin.hooks": "hookimpl",
    "plugin.registry": "Registry",
    "data.files": "Download Files Source cache_folder",
    "data.loading": "MAX_TURN_CHARS load_corpus",
    "tasks.dataset": "Dataset",
    "scoring.metric": "Metric Need Remark",
    "scoring.records": "Array Record Records",
    "scoring.scorer": "Scorer",
    "present": "drawing",
    "present.tables": "Table",
    "present.sections": "Picture Section",
    "results": "Results",
    "evaluation": "evaluate load run_task write_report",
    "output": "Answer NO_ANSWER Output Question Stop Terms",
    "procedure": "Ask Procedure",
    "scoring.statistics": "MIN_CLUSTERS Estimate cluster_means",
    "scoring.groups": "Group pick",
    "scoring.audits": "JudgedReply",
    "store.audits": "Rater",
    "store.database": "DEFAULT_FOLDER",
}

__all__ = [
    "DEFAULT_FOLDER", "MAX_TURN_CHARS", "MIN_CLUSTERS", "NO_ANSWER", "Answer", "Appraisal", "Appraiser", "Array",
    "Ask", "Corpus", "Dataset", "Dialogue", "Download", "Estimate", "Evaluator", "Files", "Group", "HarnessError",
    "JudgedReply", "LicensedDataMissing", "LocalModel", "Metric", "Model", "Need", "Options", "Output", "Picture",
    "Plugin", "Prediction", "Price", "Procedure", "Progress", "Question", "Rater", "Record", "Records", "Registry",
    "Remark", "Reply", "Request", "Results", "Row", "Sample", "Scorer", "Section", "Settings", "Source", "Stop",
    "Table", "Terms", "Turn", "Usage", "Utterance", "cache_folder", "check", "cluster_means", "describe", "digest",
    "drawing", "evaluate", "format_for", "has_reasoning", "hookimpl", "listed", "load", "load_corpus", "pick",
    "public_url", "read_yaml", "refuse_overwrite", "remember", "replacing", "run_task", "say", "seeded", "unknown",
    "unshield", "without_credentials", "without_reasoning", "write_report", "write_rows",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(__import__(f"harness.{module}", fromlist=[name]), name)
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
