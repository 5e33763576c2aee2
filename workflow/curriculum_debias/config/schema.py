"""The schema of a study file."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from curriculum_debias.config.settings import (
    AuxiliaryConfig,
    BackboneConfig,
    ContinualMethod,
    HypernetworkConfig,
    MethodConfig,
    PlantConfig,
    ShortcutConfig,
    SplitConfig,
    StrategyConfig,
    TrainConfig,
)

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Names = Annotated[list[str], OneOrMore, Field(min_length=1)]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], OneOrMore, Field(min_length=1)]
CROSSFIT_SEEDS = [13, 21, 42, 87, 100]  # by draw


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class TaskConfig(StrictModel):
    text: Names
    label: str
    labels: dict[str, str | None] = {}
    encoding: str | None = None
    train: SplitConfig
    id: dict[str, SplitConfig] = Field(min_length=1)
    ood: dict[str, SplitConfig] = {}
    shortcut: ShortcutConfig | None = None
    plant: PlantConfig | None = None
    holdout: float | None = Field(None, gt=0, le=0.5)
    remove_overlap: bool = True  # false by default for a predefined task: see `config`
    flip: float = Field(0, ge=0, le=0.5)
    image: bool = False  # a study file gives the column's name, which then stands in `text`
    permute: bool = False
    question: str = ""
    first_draw: int = Field(0, ge=0)  # the value of `{draw}` in a few-shot task's first training file
    training: TrainConfig = TrainConfig()

    def list_splits(self) -> dict[str, tuple[str, SplitConfig]]:
        """Every split with its role, `train` first."""
        by_role = {"train": {"train": self.train}, "id": self.id, "ood": self.ood}
        return {name: (role, split) for role, splits in by_role.items() for name, split in splits.items()}


class GridConfig(StrictModel):
    tasks: Names
    backbones: Names
    methods: Names
    strategies: Names
    seeds: Seeds | None = None


class TuningConfig(StrictModel):
    tasks: Names
    multipliers: list[Annotated[float, Field(gt=0, allow_inf_nan=False)]] = Field([0.3, 1, 3], min_length=2)


class ContinualConfig(StrictModel):
    backbone: str = "bart"
    stream: Names
    few_shot: Annotated[list[str], OneOrMore] = []
    methods: Annotated[list[ContinualMethod], OneOrMore, Field(min_length=1)] = list(get_args(ContinualMethod))
    traced: Annotated[list[ContinualMethod], OneOrMore] = ["bihnet_vanilla", "bihnet_reg"]
    max_rows: int = Field(10_000, ge=2)
    max_evaluation_rows: int | None = Field(None, ge=1)
    shots: int = Field(16, ge=1)
    draws: int = Field(5, ge=1, le=100)
    few_shot_steps: int = Field(600, ge=1)
    sampling: Literal["random", "crossfit"] = "random"
    tuning: TuningConfig | None = None
    model: HypernetworkConfig = HypernetworkConfig()


class StudyFile(StrictModel):
    """As the user wrote it: the entries of the four sections of names are not validated yet."""

    study: str
    note: str = ""
    plugins: Annotated[list[str], OneOrMore] = []
    seeds: Seeds = [1, 2, 3]
    grid: list[GridConfig] = []
    continual: ContinualConfig | None = None
    tasks: dict[str, Any] = {}
    backbones: dict[str, Any] = {}
    methods: dict[str, Any] = {}
    strategies: dict[str, Any] = {}
    train: TrainConfig = TrainConfig()
    auxiliary: AuxiliaryConfig = AuxiliaryConfig()
    data_dir: Path | None = None
    results_dir: Path = Path("results")
    downloads_dir: Path = Path("downloads")
    keep_weights: bool = True
    tensorboard: bool = False
    rerun_on_code_change: bool = True


class StudyConfig(StudyFile):
    """The result of `load_study`. The four sections hold just what the study uses, completed from the catalogue."""

    tasks: dict[str, TaskConfig]
    backbones: dict[str, BackboneConfig]
    methods: dict[str, MethodConfig]
    strategies: dict[str, StrategyConfig]
