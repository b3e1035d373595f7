"""The output interface: how a stage asks for its answer, and how a raw reply is read into one."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from harness.base.errors import HarnessError, describe
from harness.interfaces import Plugin
from harness.model import Reply, Settings
from harness.reasoning import is_unmarked, without_reasoning
from harness.sample import Sample

NO_ANSWER = "(no answer)"
"""The label of a model that gave none. It is never right."""
UNANSWERED = "unanswered"
"""The status of an answer that could not be asked for, because the model had failed at an earlier stage."""
FAILURES = frozenset({"refused", "empty", "unparsed", "truncated", UNANSWERED})


class Answer(NamedTuple):
    """What was read. The status is `ok`, one of `FAILURES`, or says why it is missing."""

    status: str = "ok"
    value: Any = None
    """What later stages and metrics read."""
    label: str | None = None
    ratings: Sequence[float | None] | None = None
    """In the order of the task's dimensions."""
    scores: Sequence[float] | None = None
    """The log-probability of each choice."""


@dataclass(frozen=True, slots=True)
class Question:
    """One call of an answer."""

    part: str = ""
    """Names the call, where an answer takes several."""
    names: Mapping[str, Any] = field(default_factory=dict)
    """Further names for the template."""
    ending: str = ""
    """Added to the prompt."""
    choices: tuple[str, ...] = ()
    cue: str = ""
    schema: Mapping[str, Any] | None = None
    binding: bool = True
    """False keeps `choices` for models that score them. Any other answers in the form that the prompt asks for."""


class Stop(NamedTuple):
    """When a reply may be ended."""

    rule: str
    """Names the rule, its version, and whatever it knows that the prompt does not hold. Part of the call's key."""
    complete: Callable[[str], bool]
    """Whether the text so far, which holds no reasoning, would be read the same however it went on. It is pickled."""

    def after_reasoning(self, text: str) -> bool:
        return bool((said := without_reasoning(text).lstrip()) and self.complete(said))


@dataclass(frozen=True)
class Terms:
    """What the task and the stage tell their output type."""

    labels: Mapping[str, str] = field(default_factory=dict)
    """Each with its meaning."""
    ratings: Mapping[str, str] = field(default_factory=dict)
    """Each dimension, with the statement that is rated."""
    scale: Sequence[int] = (1, 2, 3, 4, 5)
    label_map: Mapping[str, str] = field(default_factory=dict)
    of_turns: bool = False
    """The samples are turns of dialogues, not rows."""
    judged: bool = False
    """A judge reads this stage's answers."""
    judging: bool = False
    has_input: bool = False
    """The stage is about the sample's own text."""


class Output(Plugin):
    """A kind of answer. Only `read` is required. It runs again whenever stored replies are scored."""

    terms: Terms
    names: ClassVar[Sequence[str]] = ()
    """The names that its questions give to templates."""
    settings: ClassVar[Settings] = Settings()
    closed: ClassVar[bool] = False
    """It picks from a short list, so the task's `generation_kwargs`, which are for writing, pass it by."""
    wordless: ClassVar[bool] = False
    """Its values hold no words of the corpus or of a reply, so they may be shared. A `closed` one's never do."""
    reads_sample: ClassVar[bool] = True
    """False lets one reading of a reply serve every sample that got the same reply."""
    version: ClassVar[int] = 1
    """Part of a task's identity. Raise it when later stages would be given something else."""

    def __init__(self, name: str, options: Any, terms: Terms | None = None) -> None:
        super().__init__(name, options)
        self.terms = terms or Terms()

    def read(self, text: str, sample: Sample) -> Any:
        """The value that the text gives, or None if it gives none. The text is not empty and holds no reasoning."""
        raise NotImplementedError(f"{type(self).__name__} must define read(self, text, sample)")

    def questions(self, sample: Sample) -> Sequence[Question]:
        """Raises `ValueError` if it cannot be asked of this sample."""
        return _ONE_QUESTION

    def stop(self, sample: Sample) -> Stop | None:
        """Spares a local model the tokens that `read` would drop."""
        return None

    def answer(self, replies: Mapping[str, Reply], sample: Sample) -> Answer:
        """From the replies, by `Question.part`."""
        return self.reading(replies[""], lambda text: self.read(text, sample))

    def gold(self, sample: Sample) -> Answer:
        """The sample's gold in the form that `read` gives. Raises `ValueError` if it has no such form."""
        return self.of(sample.gold)

    def example(self, sample: Sample, question: Question) -> str:
        """The right reply, for a few-shot example."""
        value = self.gold(sample).value
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def worst(self, sample: Sample) -> Any:
        """The value that metrics get in place of a failure. Labels and ratings need none."""
        return None

    def guess(self, sample: Sample, draw: float) -> Any:
        """A blind answer, for a `draw` from 0 up to 1. None leaves the `chance` baseline to draw another's gold."""
        return None

    def specimen(self, sample: Sample) -> Any:
        """A value like those that it reads, for rendering later prompts before there is one. None means a text."""
        return self.worst(sample)

    @classmethod
    def labels_in(cls, gold: Any) -> Sequence[str]:
        """The labels that a row's gold names, from which a task that lists none gets its own."""
        return ()

    def of(self, value: Any) -> Answer:
        """A value as an answer: a text is a label, and an object with a number for each dimension is ratings."""
        rated = [value.get(name) for name in self.terms.ratings] if isinstance(value, Mapping) else []
        complete = rated and all(isinstance(each, int | float) for each in rated)
        return Answer("ok", value, value if isinstance(value, str) else None, rated if complete else None)

    def reading(self, reply: Reply, read: Callable[[str], Any]) -> Answer:
        """What `read` makes of a reply's text, or why there is no answer."""
        if reply.status in ("refused", "error"):
            return Answer(reply.status)
        value = read(reply.text) if reply.text else None
        if value is None:
            return Answer("truncated" if reply.cut else "unparsed" if reply.text else "empty")
        return self.of(value)


_ONE_QUESTION = (Question(),)


def spoken(reply: Reply, until: Sequence[str] = (), thinks: bool = False) -> str:
    """A reply's text without its reasoning, up to any stop string. A model that `thinks` begins in reasoning."""
    if thinks and may_be_thinking(reply):
        return ""
    text = without_reasoning(reply.text)
    for stop in until:
        text = text.lstrip().partition(stop)[0]
    return text.strip()


def may_be_thinking(reply: Reply) -> bool:
    """It was cut off before anything showed where its reasoning, if any, would have ended."""
    return reply.cut and not reply.reasoning and is_unmarked(reply.text)


def read_answer(
    output: Output, replies: Mapping[str, Reply], sample: Sample, until: Sequence[str] = (), thinks: bool = False
) -> Answer:
    """The one way from raw replies to an answer, during a run and after it."""
    heard = {}
    for part, reply in replies.items():
        if reply.status == "error":
            return Answer("error")
        text = spoken(reply, until, thinks)
        heard[part] = reply if text == reply.text else replace(reply, text=text)
    try:
        return output.answer(heard, sample)
    except Exception as error:
        raise HarnessError(f"the output '{output.name}' failed on sample {sample.id}: {describe(error)}") from error
