"""The field's public benchmarks: for each, its reader and whatever it asks, reads or scores in a way of its own."""

from harness import Registry, hookimpl

_PLUGINS = {
    "corpus": {
        "eq_bench": ("eq_bench:load", "Intensities of four emotions after a dialogue (Paech 2023)"),
        "eq_bench3": ("eq_bench3:load", "Role plays and analyses of hard conversations (Paech 2025)"),
        "emobench": ("emobench:load", "Emotions, their causes and what to do; 2025 edition (Sabour et al. 2024)"),
        "emobench_2024": ("emobench_2024:load", "The same items in the paper's four orders of options"),
        "affective_cognition": ("affective_cognition:load", "Appraisals, outcomes and emotions (Gandhi et al. 2024)"),
        "covidet_appraisals": ("covidet:load", "24 appraisals of Reddit posts (Zhan, Ong and Li 2023)"),
        "tombench": ("tombench:load", "ToMBench's questions about emotion (Chen et al. 2024)"),
        "brighter": ("brighter:load", "Emotions in short texts, and their intensity (Muhammad et al. 2025)"),
        "ecf": ("ecf:load", "Emotions in conversations, and the spans that caused them (Wang et al. 2024)"),
        "sage": ("sage:load", "People with a trouble and a hidden wish (Zhang et al. 2025)"),
    },
    "output": {
        "eq_bench": ("eq_bench:Intensities", "Four intensities, by EQ-Bench's rule"),
        "eq_bench3": ("eq_bench3:Grades", "A judge's grades from 0 to 20, in JSON"),
        "emobench": ("emobench:Letters", "One or two letters in JSON, by EmoBench's rule"),
        "emobench_2024": ("emobench_2024:Letter", "A letter, by the rule of EmoBench's paper"),
        "affective_cognition": ("affective_cognition:Option", "The letter after `A:`, or an option's text"),
        "covidet": ("covidet:Likert", "The digit in a likert tag"),
        "tombench": ("tombench:Bracketed", "A letter in brackets, by ToMBench's rule"),
        "brighter": ("brighter:PerEmotion", "Yes or no, or an intensity, in a call per emotion"),
        "ecf": ("ecf:Pairs", "Pairs of an emotional utterance and a span that caused it"),
        "sage": ("sage:Marked", "A simulated user's change of feeling, or next line"),
    },
    "procedure": {
        "emobench_2024": ("emobench_2024:EmotionThenCause", "Votes on an emotion, and on the cause of each choice"),
        "eq_bench3": ("eq_bench3:RolePlay", "Plays a scenario's fixed turns, and then its debrief"),
        "sage": ("sage:Confiding", "A chat with a user whom the judge plays"),
    },
    "metric": {
        "eq_bench": ("eq_bench:published", "EQ-Bench's score, over the items that were parsed"),
        "eq_bench_all": ("eq_bench:over_all", "The same over all items, with the worst score for a failure"),
        "eq_bench3": ("eq_bench3:published", "EQ-Bench 3's rubric score, over the scenarios that were answered"),
        "eq_bench3_all": ("eq_bench3:over_all", "The same over all scenarios, with 0 for a failure"),
        "human_agreement": ("affective_cognition:agreement", "Agreement with the majority of the other people"),
        "covidet": ("covidet:published", "MAE and Spearman's correlation per dimension, over the numbers given"),
        "covidet_mae_all": ("covidet:over_all", "That MAE with the farthest rating for NA or a failure"),
        "brighter_f1": ("brighter:published_f1", "Mean F1 of the emotions, with a failure read as no"),
        "brighter_f1_all": ("brighter:f1", "The same with a failure counted as wrong"),
        "brighter_pearson": ("brighter:published_pearson", "Mean correlation of intensities, with a failure read as 0"),
        "ecf": ("ecf_scores:f1", "F1 of emotion-cause pairs: proportional, strict, and without spans"),
        "sage": ("sage:final_emotion", "The simulated user's last emotion, and the shares of successes and failures"),
    },
    "baseline": {
        "best_intensities": ("eq_bench:best_constant", "The four intensities that score best on EQ-Bench"),
        "median_appraisal": ("covidet:best_constant", "Each CovidET dimension's median rating"),
        "all_present": ("brighter:all_present", "Yes to every emotion"),
    },
}


@hookimpl
def register(registry: Registry) -> None:
    for kind, plugins in _PLUGINS.items():
        for name, (target, summary) in plugins.items():
            registry.add(kind, name, f"harness_benchmarks.{target}", summary)
