"""The options of every hosted model."""

from typing import Any, Self

from pydantic import Field, Json, SecretStr, model_validator

from harness.model import ModelOptions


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
