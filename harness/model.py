"""The model interface: requests in, replies or label scores out."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from harness.base import options
from harness.base.errors import HarnessError, describe
from harness.interfaces import Plugin, Utterance

Status = Literal["ok", "truncated", "empty", "refused", "unparsed", "error"]
_SURELY_BROKEN = 8  # requests of one batch that all fail
Messages = list[dict[str, str]]


@dataclass(frozen=True, slots=True)
class Settings:
    temperature: float = 0.0
    max_gen_toks: int = 256
    top_p: float = 1.0
    until: tuple[str, ...] = ()


class Place(NamedTuple):
    """Where in a run a request is made."""

    task: str = ""
    sample_id: str = ""
    stage: str = ""
    condition: str | None = None
    repeat: int = 0
    call: str = ""
    """Which one, where a stage makes several."""


_NOWHERE = Place()


@dataclass(frozen=True, slots=True)
class Request:
    messages: Messages
    settings: Settings = Settings()
    seed: int = 0
    choices: tuple[str, ...] = ()
    """When set, the answer must be one of these: reply with it as text, or with a score for each."""
    group: str = ""
    """Requests of one group share the start of their prompts."""
    utterance: Utterance | None = None
    """What an evaluator or appraiser reads in place of messages."""
    key: str = ""
    schema: Mapping[str, Any] | None = None
    """When set, the answer should be JSON that fits this schema."""
    cue: str = ""
    """Words with which a model that scores `choices` should begin its own turn, so that a choice comes next."""
    place: Place = _NOWHERE
    complete: Callable[[str], bool] | None = None
    """For a model that `stops_early`: whether a reply that begins so already holds all that will be read of it."""
    whole_key: str = ""
    """With `complete`, the key of the same call left to end by itself. Its reply would serve as well."""


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """Including the cached ones."""
    output_tokens: int = 0
    """Including thinking."""
    cached_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cached_input: float | None = None

    def of(self, usage: Usage) -> float:
        cached = self.input if self.cached_input is None else self.cached_input
        fresh = usage.input_tokens - usage.cached_tokens
        return (fresh * self.input + usage.cached_tokens * cached + usage.output_tokens * self.output) / 1e6


@dataclass(slots=True)
class Reply:
    """What the model returned, unchanged. A plugin sets the status `refused` or `error`; the rest is read later."""

    text: str = ""
    status: Status = "ok"
    cut: bool = False
    """The token limit ended it."""
    scores: Sequence[float] | None = None
    """The log-probability of each of the request's choices."""
    usage: Usage | None = None
    sent: Mapping[str, Any] | None = None
    """The settings that really went to the server."""
    deviations: Sequence[str] = ()
    """Each way in which the call left the task's protocol."""
    error: str | None = None
    label: str | None = None
    ratings: Mapping[str, float] | None = None
    cost: float | None = None
    dropped_turns: int = 0
    reasoning: str = ""
    """Reasoning that came apart from the text."""
    finish_reason: str | None = None
    """In the provider's own word."""
    served_model: str | None = None
    """The model's name as the server reported it."""


_FREE = Usage()


class Retry(Exception):
    """A passing failure. `after` is the wait that the server asked for; `overloaded` lowers the concurrency.

    `usage` is what the attempt was billed for. None means that nobody knows, and it counts at the most that it can be.
    """

    def __init__(
        self, message: str, after: float | None = None, overloaded: bool = False, usage: Usage | None = _FREE
    ) -> None:
        super().__init__(message)
        self.after, self.overloaded, self.usage = after, overloaded, usage


class Again(Exception):
    """The plugin has changed what it sends, and the call should be made anew. `usage` is as in `Retry`."""

    def __init__(self, usage: Usage | None = _FREE) -> None:
        super().__init__(usage)
        self.usage = usage


class Fatal(HarnessError):
    """No call to this model can succeed. The message gives the remedy."""


class BatchGone(Fatal):
    """The provider will never answer this batch, so its id can be forgotten."""


class QueueFull(Exception):
    """The provider turned a batch away, unbilled, for want of room. The core waits, and sends smaller ones."""


class TooLong(Exception):
    """The prompt overflows the context. The core drops old turns until the share `fits` of it is left."""

    def __init__(self, fits: float = 0.7) -> None:
        super().__init__(fits)
        self.fits = fits


class ModelOptions(options.Options):
    num_concurrent: int | None = Field(None, gt=0, le=4096)
    requests_per_minute: float | None = Field(None, gt=0)
    timeout: float = Field(45, gt=0)
    max_retries: int = Field(10, ge=0)


class Model(Plugin):
    """A model called one request at a time. Only `generate` is required; with `async def`, calls overlap."""

    Options: ClassVar[type[options.Options]] = ModelOptions

    def generate(self, request: Request) -> Reply | str | Awaitable[Reply | str]:
        raise NotImplementedError(f"{type(self).__name__} must define generate(self, request)")

    def check(self) -> None:
        """Raise `HarnessError` if calls cannot work, such as for want of a key. Runs before any model loads."""

    def price(self, batch: bool = False) -> Price | None:
        """None means unknown."""
        return None

    def output_limit(self, request: Request) -> int:
        """The most output tokens that the request can be billed for."""
        return request.settings.max_gen_toks

    async def close(self) -> None:
        """Release whatever is tied to the running event loop. More calls may follow, on another loop."""


class BatchModel(Model):
    """A model whose provider also takes whole batches, to be collected later."""

    max_batch: ClassVar[int] = 20_000

    async def prepare_batch(self, requests: Sequence[Request]) -> Any:
        """Do whatever is free, and return a JSON note. It is stored, and the other methods get it back."""
        return None

    async def submit_batch(self, requests: Sequence[Request], note: Any) -> str:
        """Return the batch's id."""
        raise NotImplementedError

    async def find_batch(self, note: Any, others: Collection[str]) -> str | None:
        """The id of a batch whose submission got no answer; it is none of `others`. None if it is too early to tell.

        Raise `BatchGone` if the provider does not have it.
        """
        raise BatchGone("the provider's batches cannot be listed")

    async def collect_batch(
        self, batch_id: str, note: Any, requests: Mapping[str, Request]
    ) -> Mapping[str, Reply | Exception] | None:
        """None while it runs; then, by request key, what `generate` would return or raise. Failures may be left out."""
        raise NotImplementedError


class LocalOptions(options.Options):
    batch_size: int | None = Field(None, gt=0)
    calibrate: bool = True
    """As a judge that scores labels, correct for the model's preference among them."""


class LocalModel(Plugin):
    """A model that computes here, many requests at once. One is loaded at a time.

    Define `generate_batch`; or `room` and `step`, to take in new requests while others are still running.
    """

    Options: ClassVar[type[options.Options]] = LocalOptions
    scores_choices: ClassVar[bool] = False
    """Replies to a request with choices carry `scores`."""
    stops_early: ClassVar[bool] = False
    """It ends a reply once `Request.complete` says so."""
    reads_place: ClassVar[bool] = False
    """Its reply depends on `Request.place`, so equal prompts in two places are two calls."""

    def generate_batch(self, requests: Sequence[Request]) -> Sequence[Reply | str]:
        raise NotImplementedError(f"{type(self).__name__} must define generate_batch(self, requests)")

    def room(self) -> int:
        """How many new requests the next step takes."""
        return getattr(self.options, "batch_size", None) or 16

    def step(self, requests: Sequence[Request]) -> Mapping[str, Reply | str | TooLong]:
        """Take these requests, work briefly, and return whichever are finished, by key.

        A batch that fails is halved until the request at fault stands alone. A model that can answer none is broken.
        """
        failures: list[Exception] = []

        def answer(batch: Sequence[Request]) -> Sequence[Reply | str]:
            try:
                return self.generate_batch(batch)
            except (HarnessError, NotImplementedError):
                raise
            except Exception as error:
                if len(batch) > 1:
                    return [*answer(batch[: len(batch) // 2]), *answer(batch[len(batch) // 2 :])]
                failures.append(error)
                return [Reply(status="error", error=describe(error))]

        replies = answer(requests) if requests else ()
        if len(failures) == len(requests) >= _SURELY_BROKEN:
            raise failures[0]
        return {request.key: reply for request, reply in zip(requests, replies, strict=True)}
