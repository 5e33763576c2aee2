"""Hashes of the package's source that ignore what cannot affect a result."""

import ast
import sys
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

from curriculum_debias.storage.digests import compute_digest
from curriculum_debias.storage.paths import PACKAGE

# These modules and packages hold job plumbing, or settings, whose values have their own digest.
EXCLUDED_MODULES = (
    "errors",
    "models.card",
    "models.support",
    "jobs",
    "config.serialization",
    "config.settings",
    "storage.digests",
    "storage.files",
    "storage.records",
    "registry",
    "config.continual_runs",
    "config.runs",
    "training.events",
    "training.progress",
)
IGNORED_FIELDS = ("annotation", "returns", "type_comment", "is_lazy", "kind")


def hash_import_closure(modules: Iterable[str]) -> str:
    """`modules` are named relative to the package, as in `training.run`."""
    return compute_digest([_hash_file(file) for file in list_import_closure(modules)])


def hash_plugin_class(plugin_class: type) -> str:
    """Its module without the registered definitions that it does not use, and the user's modules that it imports."""
    pending, hashes = [plugin_class.__module__], {}
    while pending:
        module = sys.modules.get(pending.pop())
        if module and module.__name__ not in hashes and _is_plugin_code(module, plugin_class.__module__):
            file = Path(str(module.__file__))
            statements = _parse_file(file).body
            if module.__name__ == plugin_class.__module__:
                statements = _select_used_statements(statements, plugin_class.__name__)
            hashes[module.__name__] = compute_digest(list(serialize_ast(statements, {})))
            pending += _list_imports(file, module.__package__ or "")
    return compute_digest(sorted(hashes.values()))


def _is_plugin_code(module: ModuleType, plugin_name: str) -> bool:
    """Whether `module` is in the plugin's package or directory. Installed libraries are not hashed."""
    file, top_level = getattr(module, "__file__", None) or "", module.__name__.partition(".")[0]
    directory = Path(str(sys.modules[plugin_name].__file__)).parent
    is_sibling = (
        Path(file.removesuffix(".py")).is_relative_to(directory / top_level) and directory.name != "site-packages"
    )
    return file.endswith(".py") and (is_sibling or top_level == plugin_name.partition(".")[0])


def _select_used_statements(statements: list[ast.stmt], class_name: str) -> list[ast.stmt]:
    """Unused imports are left out too, so that adding a table to the file retrains nothing."""
    selected: list[ast.stmt] = []
    used_names = {class_name}
    for statement in reversed(statements):
        decorators = [ast.unparse(each).partition("(")[0] for each in getattr(statement, "decorator_list", [])]
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement = copy(statement)
            statement.names = [
                each for each in statement.names if (each.asname or each.name).split(".")[0] in used_names
            ]
            selected += [statement] * bool(statement.names)
        elif getattr(statement, "name", None) in used_names or not any("register_" in each for each in decorators):
            selected.append(statement)
            used_names |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return selected


def list_import_closure(modules: Iterable[str]) -> list[Path]:
    """The files of `modules`, and of all that they import from the package, directly or not."""
    pending, files = list(modules), set()
    while pending:
        module = pending.pop()
        file = _find_module_file(module)
        if file and file not in files and not f"{module}.".startswith(tuple(f"{each}." for each in EXCLUDED_MODULES)):
            files.add(file)
            imports = _list_imports(file, ".".join(file.parent.relative_to(PACKAGE.parent).parts))
            pending += [name.partition(".")[2] for name in imports if name.startswith(f"{PACKAGE.name}.")]
    return sorted(files)


@cache
def _find_module_file(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split("."))
    return next((file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()), None)


@cache
def _parse_file(file: Path) -> ast.Module:
    return ast.parse(file.read_bytes(), file)


@cache
def _list_imports(file: Path, package: str) -> list[str]:
    """In `from package import name`, the name may be a module too."""
    names = []
    for node in ast.walk(_parse_file(file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


@cache
def _hash_file(file: Path) -> str:
    return compute_digest(list(serialize_ast(_parse_file(file), {})))


def serialize_ast(node: Any, local_indices: dict[str, int]) -> Iterator[str]:
    """Omits annotations, messages and empty fields, and numbers local variables: equal on every version of Python."""
    match node:
        case ast.Expr(ast.Constant()):
            pass
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("log")))):
            pass
        case ast.keyword("style"):  # of `register_strategy`
            pass
        case ast.Raise():
            yield "raise"
        case ast.Name(name) if name in local_indices:
            yield f"local {local_indices[name]}"
        case ast.AST():
            if isinstance(node, ast.FunctionDef) and not local_indices:
                local_indices = _index_local_variables(node)
            yield type(node).__name__
            for name, value in sorted(ast.iter_fields(node)):
                if name not in IGNORED_FIELDS and value is not None and value != []:
                    yield name
                    yield from serialize_ast(value, local_indices)
            yield "end"
        case list():
            for element in node:
                yield from serialize_ast(element, local_indices)
        case _:
            yield ascii(node)


def _index_local_variables(function: ast.FunctionDef) -> dict[str, int]:
    """Parameters keep their names, since callers pass them by keyword."""
    nodes = list(ast.walk(function))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assigned = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    names = [node.id for node in sorted(assigned, key=lambda node: (node.lineno, node.col_offset))]
    return {name: index for index, name in enumerate(dict.fromkeys(names)) if name not in parameters}
