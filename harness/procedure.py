"""The procedure interface: a stage written in Python, for what one prompt cannot say."""

from collections.abc import Awaitable, Mapping
from typing import Any, ClassVar, Protocol

from harness.interfaces import Plugin
from harness.model import Messages, Settings
from harness.output import Answer
from harness.sample import Sample

MODEL, JUDGE = "model", "judge"


class Ask(Protocol):
    """A procedure's only way to a model. Each call is stored, batched, capped and resumed like any other."""

    inputs: Mapping[str, Any]
    """The values of the stages that this one needs; for a judging stage, `text`."""
    settings: Settings
    """The stage's."""
    seed: int
    """For any random choice. A procedure must do the same again when it is given the same answers."""

    def __call__(
        self,
        prompt: str | Messages | None = None,
        *,
        role: str | None = None,
        output: str | None = None,
        output_kwargs: Mapping[str, Any] | None = None,
        sample: Sample | None = None,
        call: str | None = None,
        **generation_kwargs: Any,
    ) -> Awaitable[Answer]:
        """Start a call at once; start several before awaiting any, and they overlap. Asking again is a new call.

        With no `prompt` it asks the stage's template for the stage's output, about `sample` if one is given. A prompt
        is answered as `text` unless `output` says otherwise. `role` defaults to the first of the procedure's, and
        `call`, which names the call in `samples`, to its number.
        """

    def messages(self) -> Messages:
        """What a call with no `prompt` sends, for a conversation that goes on from there."""

    def render(self, template: str, **names: Any) -> str:
        """One of `Procedure.templates`, with the names that the stage's own template gets, and these."""


class Procedure(Plugin):
    """Answers one sample with any number of calls."""

    roles: tuple[str, ...] = (MODEL,)
    """Who it asks: `model`, `judge`, or a name of its own that `--stage_from NAME=SPEC` fills."""
    templates: ClassVar[tuple[str, ...]] = ()
    """The files that it renders, which are then part of the task's identity."""

    def most_calls(self, sample: Sample) -> Mapping[str, int]:
        """By role. `--dry_run` counts on it, and a run holds the procedure to it."""
        raise NotImplementedError(f"{type(self).__name__} must define most_calls(self, sample)")

    async def run(self, sample: Sample, ask: Ask) -> Any:
        """Return a value that JSON can hold, or an `Answer`; or None, which is the failure of whoever last failed.

        Without the stage's `sees_target`, the sample holds no gold and no later turn.
        """
        raise NotImplementedError(f"{type(self).__name__} must define run(self, sample, ask)")
