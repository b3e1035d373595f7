"""A hosted model's client, its price, and the meaning of whatever goes wrong on the way to its server."""

from collections.abc import Awaitable, Mapping
from typing import Any, ClassVar, TypeVar

from harness import HarnessError, Model, Price, Usage, describe
from harness.model import Fatal, QueueFull, Retry, TooLong
from harness_hosted.access import Access, Provider
from harness_hosted.failures import Answered, Rejected, failure, never_connected
from harness_hosted.options import HostedOptions
from harness_hosted.prices import listed_price

T = TypeVar("T")
_UNREACHED_TRIES = 48  # failures to connect, with no answer yet, before the address is taken to be wrong


class Connected(Model):
    Options = HostedOptions
    tuning = frozenset({"api_key_env", "input_price", "output_price"})
    provider: ClassVar[Provider]

    def __init__(self, name: str, options: HostedOptions) -> None:
        super().__init__(name, options)
        if not name:
            raise HarnessError("name the model after the colon, as in plugin:NAME")
        self.access = Access(self.provider, options)
        self._client: Any = None
        self._answered, self._unreached = False, 0

    def connect(self, key: str) -> Any:
        """The SDK's client, with its own retries off."""
        raise NotImplementedError

    def identity(self) -> dict[str, Any]:
        return {"base_url": self.access.identity}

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

    def price(self, batch: bool = False) -> Price | None:
        if self.options.input_price is None:
            return listed_price(self.name, self.access.url, self.provider.name, batch)
        return Price(self.options.input_price / (1 + batch), self.options.output_price / (1 + batch))

    async def call(self, pending: Awaitable[T]) -> T:
        """Await an SDK call, and turn what it raises into the core's terms."""
        try:
            result = await pending
        except (Retry, Fatal, TooLong, Rejected, Answered, QueueFull):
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
            raise Retry(describe(error), usage=Usage() if never_connected(error) else None) from None
        self._answered = True
        return result

    def failure(self, status: int, body: Any, headers: Mapping[str, str]) -> Exception:
        self._answered = True
        return failure(status, body, headers, self.access.key_variable)
