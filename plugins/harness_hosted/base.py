"""What the hosted plugins share: making a call with the settings that the model has shown that it accepts."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from harness import HarnessError, Model, Price, Reply, Request, Usage, describe, without_reasoning
from harness.model import Again, Fatal, Retry, TooLong
from harness_hosted.access import Access, Provider
from harness_hosted.dialect import Dialect
from harness_hosted.failures import Blocked, Rejected, failure
from harness_hosted.options import HostedOptions
from harness_hosted.prices import listed_price

T = TypeVar("T")
Parts = dict[str, dict[str, Any]]
"""For each optional setting, the part of a request's body that sends it."""
_UNREACHED_TRIES = 48  # failures to connect, with no answer yet, before the address is taken to be wrong


@dataclass
class Answer:
    reply: Reply
    thought: bool = False


class Hosted(Model):
    """A subclass translates: `connect`, `fields` and `body` on the way out, `send` and `read` on the way back."""

    Options = HostedOptions
    tuning = frozenset({"api_key_env", "input_price", "output_price"})
    provider: ClassVar[Provider]
    stop_thinking: ClassVar[Sequence[Mapping[str, Any]]]
    lessen_thinking: ClassVar[Sequence[Mapping[str, Any]]]
    sampling_needs_no_thinking: ClassVar[bool] = False

    def __init__(self, name: str, options: HostedOptions) -> None:
        super().__init__(name, options)
        if not name:
            raise HarnessError("name the model after the colon, as in plugin:NAME")
        self.access = Access(self.provider, options)
        ways = len(self.stop_thinking) + len(self.lessen_thinking)
        self.dialect = (
            Dialect(ways, ways, allowance=options.thinking_tokens) if options.thinking_tokens else Dialect(ways)
        )
        self._client: Any = None
        self._answered, self._unreached = False, 0

    def connect(self, key: str) -> Any:
        """The SDK's client, with its own retries off."""
        raise NotImplementedError

    def fields(self, request: Request, limit: int, dialect: Dialect) -> Parts:
        """Every setting that the provider has."""
        raise NotImplementedError

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    async def send(self, body: dict[str, Any]) -> Any:
        raise NotImplementedError

    def read(self, response: Any) -> Answer:
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        return {"base_url": self.access.url}

    def check(self) -> None:
        if not self.access.key and (self.access.is_official or self.options.api_key_env):
            raise HarnessError(f"{self.name} needs an API key: set {self.access.key_variable}")

    @property
    def client(self) -> Any:
        self.ensure_connected()
        return self._client

    def ensure_connected(self) -> None:
        if self._client is None:
            self._client = self.connect(self.access.key or "none")

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await (client.aclose() if hasattr(client, "aclose") else client.close())

    def output_limit(self, request: Request) -> int:
        return request.settings.max_gen_toks + self.dialect.allowance

    def price(self, batch: bool = False) -> Price | None:
        if self.options.input_price is None:
            return listed_price(self.name, self.access.url, self.provider.name, batch)
        return Price(self.options.input_price / (1 + batch), self.options.output_price / (1 + batch))

    async def generate(self, request: Request) -> Reply:
        dialect = self.dialect
        parts = self.parts(request, dialect)
        settings = self.merged(parts)
        try:
            answer = await self.call(self._ask(self.body(request, settings)))
        except Blocked as refusal:
            return Reply(status="refused", error=str(refusal), usage=Usage())
        except Rejected as complaint:
            if not self._learn(
                dialect, dialect.after_rejection(str(complaint), list(parts), self.sampling_needs_no_thinking)
            ):
                raise HarnessError(str(complaint)) from None
            raise Again from None
        reply = self.finished(answer, request, dialect, parts)
        if answer.thought and self._learn(dialect, dialect.after_thinking(len(self.stop_thinking))):
            raise Again(reply.usage)
        return reply

    def parts(self, request: Request, dialect: Dialect) -> Parts:
        settings = request.settings
        unset = {"top_p": settings.top_p == 1, "stop": not settings.until, "schema": not request.choices}
        fields = self.fields(request, settings.max_gen_toks + dialect.allowance, dialect)
        limit = fields.pop("max_tokens")
        parts = {name: part for name, part in fields.items() if name not in dialect.dropped and not unset.get(name)}
        ways = [*self.stop_thinking, *self.lessen_thinking, {}]
        # The limit is always sent. "Dropping" it tells a provider that has two names for it to use the other.
        parts["limit" if "max_tokens" in dialect.dropped else "max_tokens"] = limit
        return parts | {"thinking": {} if dialect.way is None else dict(ways[dialect.way])}

    def merged(self, parts: Parts) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for part in (*parts.values(), self.options.extra_body):
            for name, value in part.items():
                both = isinstance(value, dict) and isinstance(settings.get(name), dict)
                settings[name] = settings[name] | value if both else value
        return settings

    def finished(self, answer: Answer, request: Request, dialect: Dialect, parts: Parts) -> Reply:
        """Add what was really sent, and how that departs from what the task asked."""
        reply = answer.reply
        answer.thought |= without_reasoning(reply.text) != reply.text and bool(
            reply.text.replace("<think>", "").partition("</")[0].strip()
        )
        reply.sent = self.merged({name: part for name, part in parts.items() if name not in ("seed", "schema")})
        reply.sent |= {"seeded": "seed" in parts, "structured": "schema" in parts}
        asked = {"temperature": True, "top_p": request.settings.top_p < 1}
        deviations = [f"it does not take {name}" for name, wanted in asked.items() if wanted and name not in parts]
        if answer.thought or dialect.allowance:
            deviations.append(f"it thinks before it answers, with {dialect.allowance:,} more tokens")
        if self.options.extra_body:
            deviations.append(f"extra_body sets {', '.join(self.options.extra_body)}")
        reply.deviations = [*reply.deviations, *deviations]
        return reply

    async def call(self, pending: Awaitable[T]) -> T:
        """Await an SDK call, and turn what it raises into the core's terms."""
        try:
            result = await pending
        except (Retry, Fatal, TooLong, Rejected, Blocked):
            raise
        except Exception as error:
            status = getattr(error, "status_code", None) or getattr(error, "code", None)
            if isinstance(status, int) and status >= 400 and hasattr(error, "response"):
                body = getattr(error, "body", None) or getattr(error, "details", None) or str(error)
                raise self.failure(status, body, getattr(error.response, "headers", {})) from None
            # Anything else is the transport, or a body that is not what the protocol promises.
            self._unreached += 1
            if not self._answered and self._unreached >= _UNREACHED_TRIES:
                raise Fatal(
                    f"nothing usable answers at {self.access.url}. Check base_url and the network ({describe(error)})"
                ) from None
            raise Retry(describe(error)) from None
        self._answered = True
        return result

    def failure(self, status: int, body: Any, headers: Mapping[str, str]) -> Exception:
        self._answered = True
        return failure(status, body, headers, self.access.key_variable)

    async def _ask(self, body: dict[str, Any]) -> Answer:
        return self.read(await self.send(body))

    def _learn(self, used: Dialect, better: Dialect | None) -> bool:
        """Whether to ask again. If another call has moved the dialect on meanwhile, its lesson stands."""
        if better and self.dialect is used:
            self.dialect = better
        return better is not None


def answer_schema(choices: Sequence[str]) -> dict[str, Any]:
    label = {"type": "string", "enum": list(choices)}
    return {"type": "object", "properties": {"label": label}, "required": ["label"], "additionalProperties": False}


def split_system(request: Request) -> tuple[str, list[dict[str, str]]]:
    system = "\n\n".join(each["content"] for each in request.messages if each["role"] == "system")
    return system, [each for each in request.messages if each["role"] != "system"]
