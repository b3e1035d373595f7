"""The built-in corpora."""

from harness import Registry, hookimpl

_CORPORA = {
    "meld": "Friends, many speakers, 7 emotions (Poria et al. 2019)",
    "emorynlp": "Friends, many speakers, 7 emotions (Zahiri and Choi 2018)",
    "dailydialog": "Everyday two-party dialogues, 7 emotions (Li et al. 2017)",
    "iemocap": "Acted two-party sessions, 9 emotions; licensed on request (Busso et al. 2008)",
    "crowd_envent": "Event descriptions with 21 appraisals and 13 emotions (Troiano et al. 2023)",
    "empatheticdialogues": "A speaker's situation and a listener, 32 emotions (Rashkin et al. 2019)",
    "epitome": "Support-seeking posts with responses rated for empathy (Sharma et al. 2020)",
    "emowoz": "Task-oriented dialogues, 7 user emotions (Feng et al. 2022)",
    "demo": "The small bundled corpus; model-written and model-labelled",
}


@hookimpl
def register(registry: Registry) -> None:
    for name, summary in _CORPORA.items():
        registry.add("corpus", name, f"harness_corpora.{name}:load", summary)
    registry.add("corpus", "datasets", "harness_corpora.own:load_dataset", "Any source that `datasets` can load")
    registry.add("corpus", "*/*", "harness_corpora.own:load_dataset", "A Hub dataset by its name, or a folder")
    for ending in ("csv", "tsv", "txt", "jsonl", "json", "parquet", "xlsx"):
        registry.add("corpus", f"*.{ending}", "harness_corpora.own:load_file", "Your own file, by its path")
    registry.add(
        "selector", "utterances", "harness_corpora.selectors:utterances", "Every turn, or a split's or a speaker's"
    )
    registry.add(
        "source", "gpt4o_expectations", "harness_corpora.released:EXPECTATIONS", "Q1 as released by Wang et al. (2026)"
    )
