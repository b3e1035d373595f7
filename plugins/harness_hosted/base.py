"""What the hosted plugins share: making a call with the settings that the model has shown that it accepts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from harness import HarnessError, Reply, Request, Usage, describe, digest, without_credentials
from harness.model import Again, Retry
from harness_hosted.connection import Connected
from harness_hosted.dialect import Dialect
from harness_hosted.failures import Answered, Rejected
from harness_hosted.options import HostedOptions
from harness_hosted.replies import Answer, NoReply, is_positive, tokens

Parts = dict[str, dict[str, Any]]
"""For each optional setting, the part of a request's body that sends it."""
_MALFORMED = (AttributeError, LookupError, TypeError)
_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Hosted(Connected):
    """A subclass translates: `fields` and `body` on the way out, `send`, `read` and `usage` on the way back."""

    stop_thinking: ClassVar[Sequence[Mapping[str, Any]]]
    lessen_thinking: ClassVar[Sequence[Mapping[str, Any]]]
    sampling_needs_no_thinking: ClassVar[bool] = False

    def __init__(self, name: str, options: HostedOptions) -> None:
        super().__init__(name, options)
        ways = len(self.stop_thinking) + len(self.lessen_thinking)
        self.dialect = (
            Dialect(ways, ways, allowance=options.thinking_tokens) if options.thinking_tokens else Dialect(ways)
        )
        self._public_extra = without_credentials(options.extra_body)
        self._accepted: set[str] = set()

    def fields(self, request: Request, limit: int, dialect: Dialect) -> Parts:
        """Every setting that the provider has."""
        raise NotImplementedError

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    async def send(self, body: dict[str, Any]) -> Any:
        """The response's JSON."""
        raise NotImplementedError

    def read(self, response: Any) -> Answer:
        """Raises `NoReply` unless the response holds an answer that the model itself ended."""
        raise NotImplementedError

    def usage(self, response: Any) -> Usage | None:
        raise NotImplementedError

    def output_limit(self, request: Request) -> int:
        given = [tokens(limit) for name in _LIMITS if is_positive(limit := self.options.extra_body.get(name))]
        return max([request.settings.max_gen_toks + self.dialect.allowance, *given])

    async def generate(self, request: Request) -> Reply:
        used, complaints = self.dialect, []
        for dialect in self._dialects(request, used):
            parts = self.parts(request, dialect)
            try:
                answer = self.answer(await self.call(self.send(self.body(request, self.merged(parts)))))
            except Answered as ending:
                answer = Answer(ending.reply)
            except Rejected as complaint:
                self.heed(complaint, dialect, parts, used)
                complaints.append(str(complaint))
                continue
            if dialect is not used:
                self._learn(used, dialect)
            return self.finished(answer, request, dialect, parts)
        raise HarnessError(complaints[0])

    def parts(self, request: Request, dialect: Dialect) -> Parts:
        settings = request.settings
        fields = self.fields(request, settings.max_gen_toks + dialect.allowance, dialect)
        if request.schema:
            fields[f"schema:{digest(request.schema)}"] = fields.pop("schema")
        unset = {"top_p": settings.top_p == 1, "stop": not settings.until, "schema": not request.choices}
        unset["neutral top_p"] = not unset["top_p"]
        limit = fields.pop("max_tokens")
        parts = {name: part for name, part in fields.items() if name not in dialect.dropped and not unset.get(name)}
        ways = [*self.stop_thinking, *self.lessen_thinking, {}]
        # The limit is always sent. "Dropping" it tells a provider that has two names for it to use the other.
        parts["limit" if "max_tokens" in dialect.dropped else "max_tokens"] = limit
        return parts | {"thinking": {} if dialect.way is None else dict(ways[dialect.way])}

    def merged(self, parts: Parts, public: bool = False) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for part in (*parts.values(), self._public_extra if public else self.options.extra_body):
            for name, value in part.items():
                both = isinstance(value, dict) and isinstance(settings.get(name), dict)
                settings[name] = settings[name] | value if both else value
        return settings

    def answer(self, response: Any) -> Answer:
        """Read the body of an HTTP 200. A failure within it is raised as if it had come with its own status."""
        usage = None
        with suppress(*_MALFORMED):
            usage = self.usage(response)
        try:
            if response.get("error"):
                raise NoReply(response["error"])
            answer = self.read(response)
        except _MALFORMED as error:
            raise Retry(f"HTTP 200 with no reply in it ({describe(error)})", usage=usage) from None
        except NoReply as nothing:
            code = nothing.error.get("code") if isinstance(nothing.error, dict) else None
            status = int(str(code)) if str(code).isdecimal() and 400 <= int(str(code)) < 600 else 502
            meaning = self.failure(status, {"error": nothing.error}, {})
            if isinstance(meaning, Retry):
                raise Retry(f"HTTP 200, but {nothing}", meaning.after, meaning.overloaded, usage) from None
            if isinstance(meaning, Rejected):
                meaning.instead = Retry(f"HTTP 200, but {nothing}", usage=usage)
            raise meaning from None
        answer.reply.usage = usage
        return answer

    def heed(self, complaint: Rejected, dialect: Dialect, parts: Parts, used: Dialect) -> None:
        """Raise `Again` if a setting is to blame. `dialect` may be a guess that was tried in place of `used`."""
        if self._learn(used, dialect.after_rejection(str(complaint), parts, self.sampling_needs_no_thinking)):
            raise (Again(complaint.instead.usage) if complaint.instead else Again()) from None
        if complaint.instead:
            raise complaint.instead from None

    def finished(self, answer: Answer, request: Request, dialect: Dialect, parts: Parts) -> Reply:
        """Raise `Again` if the model thought and something can be done about it. Otherwise add what was really sent."""
        reply = answer.reply
        self._accepted.update(parts)
        if answer.thought and self._learn(dialect, dialect.after_thinking(len(self.stop_thinking))):
            raise Again(reply.usage)
        shown = {name: part for name, part in parts.items() if not name.startswith(("seed", "schema"))}
        structured = any(name.startswith("schema") for name in parts)
        reply.sent = self.merged(shown, public=True) | {"seeded": "seed" in parts, "structured": structured}
        asked = {"temperature": True, "top_p": request.settings.top_p < 1}
        deviations = [f"it does not take {name}" for name, wanted in asked.items() if wanted and name not in parts]
        if answer.thought or dialect.allowance:
            deviations.append(f"it thinks before it answers, with {dialect.allowance:,} more tokens")
        if self._public_extra:
            deviations.append(f"extra_body sets {', '.join(self._public_extra)}")
        reply.deviations = deviations
        return reply

    def _dialects(self, request: Request, used: Dialect) -> Iterator[Dialect]:
        """A guess becomes the model's dialect only if it works, so one bad request costs the others no setting."""
        yield used
        yield from used.guesses(self.parts(request, used).keys() - self._accepted)

    def _learn(self, used: Dialect, better: Dialect | None) -> bool:
        """Whether to ask again. If another call has moved the dialect on meanwhile, its lesson stands."""
        if better and self.dialect == used:
            self.dialect = better
        return better is not None


def split_system(request: Request) -> tuple[str, list[dict[str, str]]]:
    system = "\n\n".join(each["content"] for each in request.messages if each["role"] == "system")
    return system, [each for each in request.messages if each["role"] != "system"]
