"""Training settings, their presets, and the versioned config saved with a trained model."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from harness import Options, check, read_yaml

CONFIG_FILE = "appraiseplm.json"
FORMAT = 1
PRESETS = Path(__file__).parent / "presets"
Head = Literal["full", "text", "linear"]


class Recipe(Options):
    encoder: str = "sentence-transformers/all-roberta-large-v1"
    heads: list[Head] = Field(["text", "full", "linear"], min_length=1)
    """Trained side by side on one encoder. The first is the model's own; the others are there to compare it with."""
    attention_layers: int = Field(2, ge=0)
    attention_heads: int = Field(8, gt=0)
    dropout: float = Field(0.1, ge=0, lt=1)
    start_at_zero: bool = True
    """The rating layers start at zero, not at random. That needs a high `head_learning_rate`."""
    max_tokens: int = Field(128, gt=2)
    trained_layers: int | None = Field(12, ge=0)
    """How many of the encoder's top layers learn. Null trains the whole encoder."""
    epochs: int = Field(3, gt=0)
    patience: int = Field(3, gt=0)
    batch_size: int = Field(16, gt=0)
    learning_rate: float = Field(3e-5, gt=0)
    head_learning_rate: float = Field(1e-3, gt=0)
    averaging: float = Field(0.2, ge=0, le=1)
    """Keep a moving average of the weights, which looks back over about this share of the steps."""
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.06, ge=0, lt=1)
    clip: float = Field(1.0, gt=0)
    appraisal_weight: float = Field(2.0, gt=0)
    label_smoothing: float = Field(0.05, ge=0, lt=1)
    masked_share: float = Field(0.5, ge=0, le=1)
    """The chance that a text is shown with its emotion word masked."""
    mixed_precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    limit: int | None = Field(None, gt=0)
    """Use only this many training and validation texts, for a trial."""
    seed: int = 0


class SavedConfig(Options):
    format: int
    labels: list[str]
    dimensions: list[str]
    recipe: Recipe
    training: dict[str, Any] = Field(default_factory=dict)


def read_recipe(config: str | None, overrides: dict[str, Any]) -> Recipe:
    """`config` is a YAML file or the name of a preset."""
    if config is None:
        return check(Recipe, overrides, "appraise train")
    preset = PRESETS / f"{config}.yaml"
    document = read_yaml(preset if preset.is_file() else Path(config))
    return check(Recipe, document.values | overrides, document.where)
