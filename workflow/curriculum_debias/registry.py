"""The registered strategies, and the loading of the modules that register them: built-in ones and users' plugins."""

import importlib.metadata
import importlib.util
import pkgutil
import sys
import zlib
from collections.abc import Callable, Iterable
from dataclasses import Field, dataclass, field, fields
from functools import cache
from inspect import isfunction
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, dataclass_transform

from curriculum_debias.errors import StudyError

BUILT_IN_PACKAGE = "curriculum_debias.strategies"
ENTRY_POINT_GROUP = "curriculum_debias.plugins"
DEFAULT_COLORS = ("#228833", "#CCBB44", "#8B4513", "#AA3377", "#7F3FBF")  # unlike those of the main strategies


class PlotStyle(NamedTuple):
    """Matplotlib values. The marker and the line style tell strategies apart in black and white."""

    color: str
    marker: Any = "o"
    linestyle: Any = "-"


@dataclass(frozen=True)
class StrategyEntry:
    name: str
    strategy_class: Any
    scores: str | None
    style: PlotStyle | None
    defaults: dict[str, Any]  # they replace those of the class

    @property
    def is_built_in(self) -> bool:
        return self.strategy_class.__module__.startswith(f"{BUILT_IN_PACKAGE}.")

    def list_options(self) -> list[Field]:
        """The fields that a study file can set: all but those of `Strategy`, which are positional."""
        return [each for each in fields(self.strategy_class) if each.kw_only and each.init]


_strategies: dict[str, StrategyEntry] = {}


@dataclass_transform(kw_only_default=True)
def register_strategy[Class: type](
    name: str, *, scores: str | None = None, style: Iterable[Any] | None = None, **defaults: Any
) -> Callable[[Class], Class]:
    """Make a subclass of `Strategy` available to study files as `name`. Its annotated attributes are its options.

    `scores` is the default kind of bias scores, if it needs any. `style` is a color, a marker and a line style.
    """

    def register_class(strategy_class: Class) -> Class:
        _check_strategy_class(strategy_class)
        if "__dataclass_fields__" not in vars(strategy_class):
            for option in strategy_class.__annotations__:
                if isinstance(default := vars(strategy_class).get(option), list | dict):  # dataclass refuses these
                    setattr(strategy_class, option, field(default_factory=default.copy))
            dataclass(kw_only=True)(strategy_class)
        module = strategy_class.__module__
        if name in _strategies and (other := _strategies[name].strategy_class.__module__) != module:
            raise StudyError(f"the strategy name {name!r} is registered by both {other} and {module}")
        _strategies[name] = StrategyEntry(name, strategy_class, scores, PlotStyle(*style) if style else None, defaults)
        return strategy_class

    return register_class


def _check_strategy_class(strategy_class: type) -> None:
    """A misspelled method would otherwise leave the parent's behavior, without notice."""
    class_name, parents = strategy_class.__name__, strategy_class.__mro__[1:]
    if not hasattr(strategy_class, "sample_indices"):
        raise StudyError(f"{class_name} must be a subclass of curriculum_debias.Strategy")
    methods = [name for name, value in vars(strategy_class).items() if isfunction(value) and not name.startswith("_")]
    if parents != (object,) and methods and not any(hasattr(parent, name) for parent in parents for name in methods):
        raise StudyError(
            f"{class_name} defines {', '.join(methods)}, and overrides no method of Strategy, such as "
            "get_sampling_weights or compute_loss"
        )


def list_strategies() -> dict[str, StrategyEntry]:
    """In the order of tables and legends: built-in ones first, by module and position in it."""
    _import_built_in_strategies()
    entries = sorted(_strategies.values(), key=lambda entry: (not entry.is_built_in, entry.strategy_class.__module__))
    return {entry.name: entry for entry in entries}


def get_plot_style(kind: str) -> PlotStyle:
    """A kind with no style, or whose plugin is not loaded, gets one from a hash of its name."""
    entry, number = list_strategies().get(kind), zlib.crc32(kind.encode())
    default_style = PlotStyle(DEFAULT_COLORS[number % len(DEFAULT_COLORS)], (5 + number % 4, 2, number % 60), "-.")
    return entry.style if entry and entry.style else default_style


def load_plugins(plugins: Iterable[str]) -> list[ModuleType]:
    """Import the modules of the entry point group, and `plugins`: paths of Python files, or module names."""
    _import_built_in_strategies()
    modules = []
    for plugin in [*_list_installed_plugins(), *plugins]:
        try:
            is_file = plugin.endswith(".py")
            modules.append(_import_file(Path(plugin).expanduser()) if is_file else importlib.import_module(plugin))
        except Exception as error:
            cause = error if isinstance(error, StudyError) else f"{type(error).__name__}: {error}"
            raise StudyError(f"plugins: {plugin} cannot be imported: {cause}") from error
    return modules


@cache
def _import_built_in_strategies() -> None:
    for module in pkgutil.iter_modules(importlib.import_module(BUILT_IN_PACKAGE).__path__):
        importlib.import_module(f"{BUILT_IN_PACKAGE}.{module.name}")


@cache
def _list_installed_plugins() -> list[str]:
    return sorted(entry_point.module for entry_point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP))


def _import_file(path: Path) -> ModuleType:
    """The module gets a prefixed name, so that a file called `random.py` replaces nothing. It can import siblings."""
    name, path = f"plugin_{path.stem}", path.resolve()
    if name in sys.modules and sys.modules[name].__file__ == str(path):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.path.append(str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception:
        del sys.modules[name]
        raise
    return module
