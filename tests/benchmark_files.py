"""Small invented files in the benchmarks' own formats, written to the folder `data`."""

import json
from pathlib import Path

import yaml

from harness_benchmarks.sources import names

EMOTIONS = ["Proud", "Tense", "Bored", "Moved"]
OPTIONS = ["Wait", "Ask & listen", "Leave", "Shout"]
CRITERIA = ["one", "two", "three", "four", "five", "six", "style"]


def save(name, content):
    (path := Path("data", name)).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith("jsonl"):
        content = "".join(json.dumps(each) + "\n" for each in content)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def eq_bench(count=12):
    for ending, lines in {
        "": ("Give each of them a score. Then critique it. End with revised scores.", "First pass scores:",
             "Critique: <here>", "Revised scores:", "[End of answer]"),
        "_de": ("Geben Sie jeder {} Punkte. Dann Kritik.", "Erste Bewertung:", "Kritik: <hier>",
                "Überarbeitete Bewertung:", "[Ende der Antwort]"),
    }.items():  # fmt: skip
        reference = {f"emotion{at}": name for at, name in enumerate(EMOTIONS, 1)}
        items = {
            str(number): {
                "prompt": f"\nRead:\n\nAl: Item {number}\n\n" + "\n".join(lines).format(number) + "\n",
                "reference_answer_fullscale": reference
                | {f"emotion{at}_score": score for at, score in enumerate([0, "6", number % 2, 8], 1)},
            }
            for number in range(1, count + 1)
        }
        save(f"eq_bench/eq_bench_v2_questions_171{ending}.json", items)


def emobench():
    def both(text):
        return {"en": text, "zh": text}

    prompts = {
        "sys": "Choose.",
        "EA": "{scenario} {q_type} {choices}",
        "EU": "{scenario} {emo_choices} {cause_choices}",
    }
    forms = {"base": "At once:", "cot": "Think:", "reasoning": '"reasoning"', "EA": '"answer"', "EU": '"answer_q1"'}
    for name, texts in (("prompts", prompts), ("response", forms)):
        save(f"emobench/2025/{name}.yaml", yaml.dump({key: both(text) for key, text in texts.items()}))
    item = {"qid": "1", "language": "en", "scenario": "Item 1", "category": "home"}
    save("emobench/2025/EA.jsonl", [item | {"question type": "Action", "choices": OPTIONS, "label": "Leave"}])
    parts = {"emotion_choices": EMOTIONS, "emotion_label": "Tense", "cause_choices": OPTIONS, "cause_label": "Leave"}
    save("emobench/2025/EU.jsonl", [item | parts])
    prompts = {name: both(name) for name in ("System", "System_cot", "no_cot", "cot")}
    prompts |= {"EA": both("{choices}\n"), "EU": {"Emotion": both("{choices}\n"), "Cause": both("Why {emotions}? ")}}
    save("emobench/2024/dicts.json", {"Prompts": prompts})
    item = {"Scenario": both("Item 1"), "Subject": both("Al"), "Category": "cues", "Relationship": "A", "Problem": "B"}
    item |= {"Question": both("Action"), "Choices": both(OPTIONS), "Label": 1}
    item |= {"Emotion": {"Choices": both(EMOTIONS), "Label": both("Tense")}}
    item |= {"Cause": {"Choices": both(OPTIONS), "Label": both("Leave")}}
    for name in (*names("emobench/2024/EA"), *names("emobench/2024/EU")):
        save(name, [item])


def affective_cognition(answers):
    stories = names("affective_cognition/conditions_1")
    for name in stories:
        save(name, "Al won.;Did Al expect it?;Yes;No \n")
    save("affective_cognition/participant_data.json", {"/".join(name.split("/")[2:4]): [answers] for name in stories})
    for name in ("evaluation_0shot", "evaluation_0shot_cot"):
        save(f"affective_cognition/{name}.txt", "Answer.")


def covidet(rows):
    """Each row is a post's number, then its ratings from the first dimension on."""
    save("covidet_appraisals/prompts_chatgpt.txt", "\n".join(f"Rate {number}" for number in range(1, 25)))
    lines = [["Reddit ID", "Reddit Post", *(f"dim{number}" for number in range(1, 25))]]
    lines += [[f"p{post}", f"Item {post}", *ratings, *[""] * (24 - len(ratings))] for post, *ratings in rows]
    save("covidet_appraisals/CovidET-Appraisals.csv", "\n".join(",".join(map(str, line)) for line in lines))


def tombench():
    def item(number, ability, options):
        cells = dict(zip("ABCD", [*options, float("nan"), float("nan")], strict=False))
        texts = {"STORY": f"Item {number}", "QUESTION": "How?", "故事": f"Item {number}", "问题": "怎样"}
        cells = {prefix + letter: text for prefix in ("OPTION-", "选项") for letter, text in cells.items()}
        return {"能力\nABILITY": ability, "答案\nANSWER": "B", **texts, **cells}

    first, *others = names("tombench")
    hidden = [item(number, "Emotion: Hidden emotions", EMOTIONS) for number in (1, 2, 3)]
    save(first, [*hidden, item(4, "Emotion: Mixed emotions", ["A.Proud", "B. Tense"]), item(5, "Belief: False", "xy")])
    for name in others:
        save(name, [])


def brighter(track, ratings):
    """The ratings are of anger and joy. No text has another emotion."""
    for split, rows in (("dev", [(1, 0)] * 8), ("test", ratings)):
        lines = [f"{split}{at},{split} Item {at},{anger},0,{joy},0,0" for at, (anger, joy) in enumerate(rows)]
        save(f"brighter/track_{track}/{split}/eng.csv", "\n".join(["id,text,anger,fear,joy,sadness,surprise", *lines]))


def ecf():
    texts = ["We lost the big game .", "Oh no !", "But I won a hat ."]
    turns = [
        {"utterance_ID": at, "speaker": "Al", "text": text, "emotion": "SECRET"} for at, text in enumerate(texts, 1)
    ]
    pairs = [["2_sadness", "1_lost the big game ."], ["3_joy", "3_I won a hat ."]]
    save("ecf/Subtask_1_test.json", [{"conversation_ID": 7, "conversation": turns, "emotion-cause_pairs": pairs}])


def eq_bench3():
    scenarios = [
        "######## 1 | Work | A\n####### Prompt1\nFirst.\n####### Prompt2\nSecond.\n",
        "######## 401 | Analysis | B\n####### Prompt1\nStudy this.\n",
        "######## 409 | Analysis | C\n####### 1\nNever asked.\n",
    ]
    texts = {
        "scenario_prompts": "\n".join(scenarios),
        "scenario_master_prompt": "{scenario_prompt}\n# I'm thinking\n# My reply",
        "scenario_master_prompt_message_drafting": "{scenario_prompt}\n# Draft",
        "scenario_master_prompt_analysis": "Analyse: {scenario_prompt}",
        "debrief_prompt": "Look back.",
        "rubric_scoring_prompt": "# Grade\n{transcript}DEBRIEF {debrief}\n{output_format}",
        "rubric_scoring_prompt_analysis": "# Grade\n{transcript}{output_format}",
        "rubric_scoring_criteria": "\n".join(CRITERIA),
        "rubric_scoring_criteria_analysis": "\n".join(CRITERIA[:6]),
    }
    for name, text in texts.items():
        save(f"eq_bench3/{name}.txt", text)


def sage():
    profile = {"id": "p", "player": "PERSONA", "scene": "SCENE", "task": "WISH", "main_cha": "shy", "first_talk": "唉"}
    save("sage/simulator_profile_withfirsttalk.jsonl", [profile])
