"""What the hosted plugins share: keys, addresses, prices, and finding the settings that a model accepts."""

import base64
import os
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import Field, Json, SecretStr, model_validator

from harness import HarnessError, Model, Price, Reply, Request, Usage
from harness.errors import describe
from harness.model import Again, Fatal, ModelOptions, Retry, TooLong
from harness.run.answers import without_thinking
from harness.secrets import public_url, remember
from harness_hosted.dialect import Dialect
from harness_hosted.failures import Blocked, Rejected, failure

T = TypeVar("T")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_UNREACHED_TRIES = 48  # failures to connect, with no answer yet, before the address is taken to be wrong


class HostedOptions(ModelOptions):
    base_url: str | None = Field(None, pattern=r"^https?://[^/\s]+", repr=False)
    api_key: SecretStr | None = None
    api_key_env: str | None = None
    """The variable that holds the key, for a server other than the provider's."""
    input_price: float | None = Field(None, ge=0)
    output_price: float | None = Field(None, ge=0)
    thinking_tokens: int | None = Field(None, gt=0)
    """Let the model think as it does by default, with this many tokens on top of the limit."""
    extra_body: Json[dict[str, Any]] | dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, in dollars per million tokens")
        return self


@dataclass
class Answer:
    reply: Reply
    thought: bool = False


class Hosted(Model):
    """A subclass translates: `connect`, `fields` and `body` on the way out, `send` and `read` on the way back."""

    Options = HostedOptions
    tuning = frozenset({"api_key_env", "input_price", "output_price"})
    provider: ClassVar[str]
    default_url: ClassVar[str]
    url_variable: ClassVar[str]
    key_variables: ClassVar[Sequence[str]]
    stop_thinking: ClassVar[Sequence[Mapping[str, Any]]]
    lessen_thinking: ClassVar[Sequence[Mapping[str, Any]]]
    sampling_needs_no_thinking: ClassVar[bool] = False

    def __init__(self, name: str, options: HostedOptions) -> None:
        super().__init__(name, options)
        if not name:
            raise HarnessError("name the model after the colon, as in plugin:NAME")
        self._url = options.base_url or os.environ.get(self.url_variable) or self.default_url
        self.url = public_url(self._url)
        variables = [options.api_key_env] if options.api_key_env else self.key_variables
        self._variable = next((each for each in variables if os.environ.get(each)), variables[0])
        self._key = os.environ.get(self._variable, "").strip()
        remember(self._key)
        trusted = (
            urlsplit(self.default_url).hostname,
            urlsplit(os.environ.get(self.url_variable, "")).hostname,
            *_LOOPBACK,
        )
        if not options.api_key_env and urlsplit(self.url).hostname not in trusted:
            # One provider's key must not reach another's server just because it is in the environment.
            self._key, self._variable = "", "a variable, and name it with api_key_env=NAME"
        if options.api_key:
            self._key = options.api_key.get_secret_value().strip()
        ways = len(self.stop_thinking) + len(self.lessen_thinking)
        self.dialect = (
            Dialect(ways, ways, allowance=options.thinking_tokens) if options.thinking_tokens else Dialect(ways)
        )
        self._client: Any = None
        self._answered, self._unreached = False, 0

    def connect(self, key: str, headers: dict[str, str], query: dict[str, str]) -> Any:
        """The SDK's client, with its own retries off."""
        raise NotImplementedError

    def fields(self, request: Request, limit: int, dialect: Dialect) -> dict[str, dict[str, Any]]:
        """For each optional setting that the provider has, the part of the body that sends it."""
        raise NotImplementedError

    def body(self, request: Request, settings: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    async def send(self, body: dict[str, Any]) -> Any:
        raise NotImplementedError

    def read(self, response: Any) -> Answer:
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        return {"base_url": self.url}

    def check(self) -> None:
        if not self._key and (self.url == self.default_url or self.options.api_key_env):
            raise HarnessError(f"{self.name} needs an API key: set {self._variable}")

    @property
    def client(self) -> Any:
        self.ensure_connected()
        return self._client

    def ensure_connected(self) -> None:
        if self._client is None:
            parts, headers = urlsplit(self._url), {}
            if parts.username:
                token = base64.b64encode(f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()).decode()
                remember(token)
                headers["Authorization"] = f"Basic {token}"
            self._client = self.connect(self._key or "none", headers, dict(parse_qsl(parts.query)))

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await (client.aclose() if hasattr(client, "aclose") else client.close())

    def output_limit(self, request: Request) -> int:
        return request.settings.max_gen_toks + self.dialect.allowance

    def price(self, batch: bool = False) -> Price | None:
        if self.options.input_price is None:
            return self._listed_prices.get(batch)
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
        reply = self.finished(answer, request, dialect)
        if answer.thought and self._learn(dialect, dialect.after_thinking(len(self.stop_thinking))):
            raise Again(reply.usage)
        return reply

    def parts(self, request: Request, dialect: Dialect) -> dict[str, dict[str, Any]]:
        settings = request.settings
        unset = {"top_p": settings.top_p == 1, "stop": not settings.until, "schema": not request.choices}
        fields = self.fields(request, settings.max_gen_toks + dialect.allowance, dialect)
        limit = fields.pop("max_tokens")
        parts = {name: part for name, part in fields.items() if name not in dialect.dropped and not unset.get(name)}
        ways = [*self.stop_thinking, *self.lessen_thinking, {}]
        # The limit is always sent. "Dropping" it tells a provider that has two names for it to use the other.
        parts["limit" if "max_tokens" in dialect.dropped else "max_tokens"] = limit
        return parts | {"thinking": {} if dialect.way is None else dict(ways[dialect.way])}

    def merged(self, parts: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for part in (*parts.values(), self.options.extra_body):
            for name, value in part.items():
                both = isinstance(value, dict) and isinstance(settings.get(name), dict)
                settings[name] = settings[name] | value if both else value
        return settings

    def finished(self, answer: Answer, request: Request, dialect: Dialect) -> Reply:
        """Add what was really sent, and how that departs from what the task asked."""
        reply, parts = answer.reply, self.parts(request, dialect)
        answer.thought |= without_thinking(reply.text) != reply.text and bool(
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
                    f"nothing usable answers at {self.url}. Check base_url and the network ({describe(error)})"
                ) from None
            raise Retry(describe(error)) from None
        self._answered = True
        return result

    def failure(self, status: int, body: Any, headers: Mapping[str, str]) -> Exception:
        self._answered = True
        return failure(status, body, headers, self._variable)

    async def _ask(self, body: dict[str, Any]) -> Answer:
        return self.read(await self.send(body))

    def _learn(self, used: Dialect, better: Dialect | None) -> bool:
        """Whether to ask again. If another call has moved the dialect on meanwhile, its lesson stands."""
        if better and self.dialect is used:
            self.dialect = better
        return better is not None

    @cached_property
    def _listed_prices(self) -> dict[bool, Price]:
        import genai_prices

        def rate(place: dict[str, Any], batch: bool, **tokens: Any) -> float:
            context = {"processing": "batch"} if batch else None
            found = genai_prices.calc_price(genai_prices.Usage(**tokens), self.name, price_context=context, **place)
            return float(found.total_price) * 1000

        for place in ({"provider_api_url": self.url}, {"provider_id": self.provider}):
            try:
                return {
                    batch: Price(
                        rate(place, batch, input_tokens=1000),
                        rate(place, batch, output_tokens=1000),
                        rate(place, batch, input_tokens=1000, cache_read_tokens=1000),
                    )
                    for batch in (False, True)
                }
            except LookupError:
                continue
        return {}


def answer_schema(choices: Sequence[str]) -> dict[str, Any]:
    label = {"type": "string", "enum": list(choices)}
    return {"type": "object", "properties": {"label": label}, "required": ["label"], "additionalProperties": False}


def split_system(request: Request) -> tuple[str, list[dict[str, str]]]:
    system = "\n\n".join(each["content"] for each in request.messages if each["role"] == "system")
    return system, [each for each in request.messages if each["role"] != "system"]
