"""The settings that jobs run with.

These are plain dataclasses, so that a job needs no pydantic; `config` validates study files against them.
A new field also needs an entry in `serialization`.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Required, TypedDict

REMOTE_PREFIXES = ("http://", "https://", "hf://")
HOLDOUT_SPLIT = "dev"  # the name of the split that `holdout` takes from the training file
BUILT_IN_PREFIX = "built-in:"  # starts the name of an image network, which has no checkpoint
RATE_SEPARATOR = "@"  # in the name of a method whose learning_rate was given as a list: lora@0.001

ScoreKind = Literal["confidence", "experts", "shortcut", "forgetting", "own_forgetting"]


def create_bounded_field(default: Any, **limits: float) -> Any:
    return field(default=default, metadata=limits)


class StrictConfig:
    __pydantic_config__ = {"extra": "forbid", "allow_inf_nan": False, "coerce_numbers_to_str": True}  # noqa: RUF012


@dataclass(frozen=True)
class TrainConfig(StrictConfig):
    stages: int = create_bounded_field(20, ge=1, le=10_000)
    stage_size: int | None = create_bounded_field(None, ge=1)
    batch_size: int = create_bounded_field(32, ge=1)
    max_length: int = create_bounded_field(128, ge=8)
    warmup: float = create_bounded_field(0.06, ge=0, le=1)
    decay: float = create_bounded_field(0.1, ge=0, le=1)
    weight_decay: float = create_bounded_field(0.01, ge=0)
    max_grad_norm: float = create_bounded_field(1.0, gt=0)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    compile: bool = False
    curve_points: int = create_bounded_field(20, ge=1)
    curve_examples: int = create_bounded_field(500, ge=1)
    optimizer: Literal["adamw", "sgd", "nesterov"] = "adamw"
    momentum: float = create_bounded_field(0.9, gt=0, lt=1)
    drops: tuple[float, ...] = ()
    forgetting: bool = False
    class_balance: float = create_bounded_field(0.0, ge=0, le=1)


@dataclass(frozen=True)
class AuxiliaryConfig(StrictConfig):
    backbone: str = "bert_tiny"
    epochs: int = create_bounded_field(5, ge=1)
    learning_rate: float | None = create_bounded_field(None, gt=0)


@dataclass(frozen=True)
class BackboneConfig(StrictConfig):
    model: str
    revision: str | None = None
    million_parameters: float | None = create_bounded_field(None, gt=0)


@dataclass(frozen=True)
class MethodConfig(StrictConfig):
    kind: str
    learning_rate: float = field(metadata={"gt": 0})
    rank: int = create_bounded_field(0, ge=1)
    width: int = create_bounded_field(0, ge=1)
    tokens: int = create_bounded_field(0, ge=1)


@dataclass(frozen=True)
class StrategyConfig:
    kind: str  # the name that the strategy is registered under
    scores: ScoreKind | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the values of the fields that its class declares


class Source(TypedDict, total=False):
    """One of several locations of a split's rows. With `label_source`, it is a pair of parallel text files."""

    __pydantic_config__ = StrictConfig.__pydantic_config__  # type: ignore[misc]

    source: Required[str]
    sha256: str
    text: list[str]
    label: str
    labels: dict[str, str]
    label_source: str
    separator: str
    columns: list[str]


@dataclass(frozen=True)
class SplitConfig(StrictConfig):
    source: str  # the first of `sources`, if there are any
    text: list[str] = field(metadata={"min_length": 1, "max_length": 2})
    label: str
    labels: dict[str, str | None] = field(default_factory=dict)
    merge: dict[str, list[str]] = field(default_factory=dict)
    group: str | None = None
    rows: int | None = create_bounded_field(None, ge=1)
    max_rows: int | None = create_bounded_field(None, ge=1)
    bytes_literals: bool = False
    marker: Literal["as_training", "random", "reversed"] | None = None
    folder: str | None = None
    threshold: float | None = None
    encoding: str | None = None
    sources: list[Source] = field(default_factory=list)
    sha256: str | None = None
    identity: str | None = None  # replaces a download's URL in digests, so that the URL can change
    optional: bool = False

    def reads_rows_of(self, other: "SplitConfig") -> bool:
        """With `holdout`, an evaluation split that reads the rows of `train` gets the held-out ones."""
        return replace(self, marker=other.marker, max_rows=other.max_rows) == other


@dataclass(frozen=True)
class ShortcutConfig(StrictConfig):
    rule: Literal["overlap", "bigrams"]
    label: str | None = None


@dataclass(frozen=True)
class PlantConfig(StrictConfig):
    agreement: float = create_bounded_field(0.95, gt=0, le=1)
    markers: list[str] = field(
        default_factory=lambda: ["north", "south", "east", "west", "monday", "friday", "april", "october"]
    )


ContinualMethod = Literal[
    "adapter_single",
    "bihnet_single",
    "full_sequential",
    "bihnet_vanilla",
    "bihnet_ewc",
    "bihnet_reg",
    "bihnet_reg_no_zf",
    "bihnet_mtl",
]
SINGLE_TASK_METHODS, MULTITASK_METHOD = ("adapter_single", "bihnet_single"), "bihnet_mtl"
AdapterLayout = Literal["layer_output", "attention_output"]


def get_method_family(method: str) -> str:
    """`adapter`, `bihnet` or `full`. The continual methods of a family have one learning rate."""
    return method.partition("_")[0]


@dataclass(frozen=True)
class HypernetworkConfig(StrictConfig):
    """The model of a continual study. The defaults are those of Jin et al. (2021), where they give one."""

    width: int = create_bounded_field(256, ge=1)
    logit_width: int = create_bounded_field(64, ge=0)
    hidden: int = create_bounded_field(32, ge=1)
    sample: int = create_bounded_field(64, ge=1)
    regularisation: float = create_bounded_field(0.01, ge=0)
    ewc: float = create_bounded_field(100.0, ge=0)
    encoder: bool = True
    layout: AdapterLayout = "layer_output"
    restrict_vocabulary: bool = False
    bihnet_rate: float = create_bounded_field(1e-4, gt=0)
    adapter_rate: float = create_bounded_field(1e-4, gt=0)
    full_rate: float = create_bounded_field(3e-5, gt=0)


def set_learning_rate(config: HypernetworkConfig, method: str, learning_rate: float) -> HypernetworkConfig:
    changes: dict[str, Any] = {f"{get_method_family(method)}_rate": learning_rate}
    return replace(config, **changes)
