"""The keys of a task file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from harness.base.options import Options
from harness.model import Settings

MAX_LABELS = 1000
ROWS = "rows"
UTTERANCE = "utterance"
Names = Annotated[
    list[str],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given, json_schema_input_type=list[str] | str),
]


class RowsKwargs(Options):
    split: str | None = None
    id: str | None = None
    """The column that names a row. By default `id` where that is unique, and otherwise the row's number."""
    where: dict[str, str | bool | list[str]] = {}


class GenerationKwargs(Options):
    temperature: float | None = Field(default=None, ge=0, description="0 is greedy.")
    max_gen_toks: int | None = Field(default=None, gt=0, description="The most tokens in a reply.")
    top_p: float | None = Field(default=None, gt=0, le=1)
    until: list[str] | str | None = Field(default=None, description=r"Stop strings; \n is a new line. None is implied.")
    do_sample: bool | None = Field(default=None, description="False means temperature 0.")

    def over(self, base: Settings) -> Settings:
        """`base` with the keys given here."""
        inherited = base.temperature or float(self.do_sample is True)
        temperature = inherited if self.temperature is None else self.temperature
        until = base.until if self.until is None else [self.until] if isinstance(self.until, str) else self.until
        return Settings(
            0.0 if self.do_sample is False else temperature,
            self.max_gen_toks or base.max_gen_toks,
            self.top_p or base.top_p,
            tuple(stop.replace("\\n", "\n").replace("\\t", "\t") for stop in until if stop),
        )


class StageConfig(Options):
    title: str = Field("", description="A few words by which tables and the report call it.")
    meaning: str = Field("", description="One line on what the model does in it.")
    template: str | None = Field(None, description="A Jinja file; its output is the user message.")
    system: str | None = Field(None, description="A Jinja file for a system message.")
    verbatim: bool = Field(False, description="Keep the white space around each message.")
    needs: list[str] = Field([], description="Stages whose values the template reads, under their names.")
    sees_target: bool = Field(False, description="Give the template gold, and mark what follows as hindsight.")
    donor: bool = Field(False, description="Take `needs` from a seeded sample of another cluster, as a control.")
    origin: str | None = Field(None, alias="from", description="A model SPEC or a source, in the model's place.")
    judges: list[str] | Literal["all"] | None = Field(
        None, description="Makes this the judging stage. `all` is every text stage that no other stage needs."
    )
    output: str | None = Field(None, description="An output type; by default label for a judge, and otherwise text.")
    output_kwargs: dict[str, Any] = {}
    procedure: str | None = Field(None, description="A procedure plugin, which makes the stage's calls.")
    procedure_kwargs: dict[str, Any] = {}
    roles: dict[str, str] = Field({}, description="A model SPEC for each further role that the procedure asks.")
    scored: bool | None = Field(None, description="Score its answers as they are. By default, if nothing reads them.")
    input: str | None = Field(None, description="`utterance`, a column or Jinja: the text to classify, as `text`.")
    generation_kwargs: GenerationKwargs = GenerationKwargs()

    @property
    def input_template(self) -> str | None:
        """The input, where it is Jinja text. That reads what the stage's template may read."""
        return self.input if self.input and "{{" in self.input else None


class Hypothesis(Options):
    claim: str
    metric: str
    condition: str
    above: list[str] | Literal["chance"] = Field(description="The conditions that it should beat, or `chance`.")
    pairing: str | None = None


class JudgeCheck(Options):
    file: str = Field(description="A CSV of text and label. Of `joy|happiness`, the first that the task has counts.")
    metric: str


class Metadata(Options):
    version: str = "1"


class TaskConfig(Options):
    task: str = Field(pattern=r"^[\w.-]+$", description="The name given to --tasks.")
    description: str = ""
    note: str = Field("", description="What a reader of its scores must know. It is printed under them.")
    citation: Names = Field([], description="Keys in a .bib file beside it. One named like the corpus is cited too.")
    include: list[str] | str | None = Field(None, description="Task files to start from.")
    replace: list[str] = Field([], description="Keys that replace the included value instead of merging with it.")
    tag: list[str] | str = Field([], description="Names under which --tasks also selects this task.")
    corpus: str = Field(description="A corpus plugin, or the path of a file relative to this one.")
    corpus_kwargs: dict[str, Any] = {}
    samples: str = Field(description="The selector plugin that chooses which turns are samples, or `rows`.")
    samples_kwargs: dict[str, Any] = {}
    subset: int | None = Field(None, gt=0, description="Take this many fixed samples, spread over the slices or gold.")
    doc_to_text: str | None = Field(None, description="A column or Jinja text: the prompt of a stage named answer.")
    doc_to_choice: str | list[str] | None = Field(None, description="A column, a Jinja expression or a list.")
    doc_to_target: int | str | None = Field(None, description="A column or a Jinja expression that gives gold.")
    output: str | None = Field(None, description="With doc_to_text, the output type of that stage.")
    output_kwargs: dict[str, Any] = {}
    reveals_target: Names = Field([], description="Further columns that only a stage with sees_target may read.")
    cluster_by: Names = Field([], description="Samples that agree in these columns are resampled together.")
    slice_by: Names = Field([], description="Columns by which every metric is also given.")
    num_fewshot: int = Field(0, ge=0, le=100, description="Solved examples from other clusters, before each prompt.")
    fewshot_split: str | None = Field(None, description="The split that examples come from. It is not scored.")
    labels: dict[str, str] | list[str] | None = Field(None, description="The labels, with their meanings.")
    valence: dict[str, Annotated[int, Field(ge=-1, le=1)]] = Field(
        {}, description="Adds to or changes the corpus's valences."
    )
    gold_map: dict[str, str] | None = Field(None, description="Folds gold labels; samples that it omits are dropped.")
    skip_labels: list[str] = Field([], description="Samples with these gold labels are dropped.")
    label_map: dict[str, str] = Field({}, description="Folds an appraiser's emotions into this task's labels.")
    ratings: dict[str, str] = Field({}, description="Each dimension, with the statement that is rated.")
    scale: list[int] = Field([1, 2, 3, 4, 5], min_length=2, description="The lowest and highest rating, or them all.")
    template_dir: str | None = Field(None, description="A folder of templates that override the shared ones.")
    vars: dict[str, Any] = Field({}, description="Further names for templates.")
    generation_kwargs: GenerationKwargs = GenerationKwargs()
    stages: dict[str, StageConfig] = Field(min_length=1)
    repeats: int = Field(1, gt=0, le=1000, description="How many times each sample is generated.")
    default_judge: list[str] = Field([], description="Without --judge, the first of these that suits the corpus.")
    baselines: list[str] = []
    floor: str | None = Field(None, description="The baseline that is 0 in a profile; the first if unset.")
    metric_list: list[str] = Field(min_length=1, description="The first is shown in every table.")
    judge_metrics: list[str] = Field([], description="For judges. The first measures agreement, and is 0 at chance.")
    judge_check: JudgeCheck | None = Field(None, description="Labelled texts on which every judge is also scored.")
    rank_metric: str | None = Field(None, description="What the leaderboard ranks by; the first metric if unset.")
    breakdown: str | None = Field(None, description="A metric whose parts get a table of their own.")
    digits: int = Field(3, ge=0, le=8, description="The decimals with which its scores are printed.")
    hypotheses: dict[str, Hypothesis] = {}
    original: str | None = Field(None, description="The task that this one alters, and is tested against.")
    published: str | None = Field(None, description="A CSV of published figures, relative to this file.")
    variants: dict[str, dict[str, Any] | None] = Field({}, description="Each makes a task TASK_NAME with these keys.")
    metadata: Metadata = Metadata()

    @property
    def floor_or_first(self) -> str:
        return self.floor or next(iter(self.baselines), "")

    @field_validator("scale")
    @classmethod
    def _two_ends_are_a_range(cls, scale: list[int]) -> list[int]:
        if len(scale) == 2 and not 0 < scale[1] - scale[0] <= MAX_LABELS:
            raise ValueError(f"give the lowest rating and then the highest, at most {MAX_LABELS:,} apart")
        return list(range(scale[0], scale[1] + 1)) if len(scale) == 2 else scale

    @field_validator("metric_list", mode="before", json_schema_input_type=list[str | dict[Literal["metric"], str]])
    @classmethod
    def _accept_lm_eval_entries(cls, entries: Any) -> Any:
        if not isinstance(entries, list):
            return entries
        if more := [
            key for each in entries if isinstance(each, dict) and "metric" in each for key in each if key != "metric"
        ]:
            raise ValueError(f"drop '{more[0]}' and list the metrics' names alone; each knows its own settings")
        return [each.get("metric", each) if isinstance(each, dict) else each for each in entries]


class GroupConfig(Options):
    group: str = Field(pattern=r"^[\w.-]+$")
    description: str = ""
    include: list[str] | str | None = None
    task: list[str] = Field([], description="Tasks, tags or other groups.")
    profile: dict[str, Annotated[list[Names], Field(min_length=1)]] = Field(
        {}, description="In place of `task`: abilities, each with its entries: a task, tag or group, or a list of them."
    )
    subsets: dict[str, Annotated[int, Field(gt=0)] | dict[str, Any]] = Field(
        {}, description="Keeps only these tasks, each with this `subset`, or with these keys changed."
    )
    rank_metric: str | None = Field(None, description="The metric averaged over its tasks; theirs, if they agree.")


def json_schema() -> dict[str, Any]:
    """For editors. It describes one file, in which any key may be left to an include, or removed with null."""
    schema = TaskConfig.model_json_schema()
    del schema["required"], schema["$defs"]["Hypothesis"]["required"]
    keys = schema["properties"]
    keys["task"] = {"anyOf": [keys["task"], {"type": "array", "items": {"type": "string"}}]}
    keys["group"] = {"type": "string", "description": "Makes this file a group of the tasks listed under `task`."}
    keys |= {name: GroupConfig.model_json_schema()["properties"][name] for name in ("profile", "subsets")}
    keys["variants"]["additionalProperties"] = {"anyOf": [{"$ref": "#"}, {"type": "null"}]}
    for name in ("stages", "hypotheses"):
        keys[name]["additionalProperties"] = {"anyOf": [keys[name]["additionalProperties"], {"type": "null"}]}
    for name, key in keys.items():
        keys[name] = {"description": key.get("description", ""), "anyOf": [key, {"type": "null"}]}
    schema["$defs"]["Metadata"]["properties"]["version"]["type"] = ["string", "number"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "affect-harness task"}
