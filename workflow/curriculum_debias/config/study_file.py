"""Reading a study file's YAML. Snakemake parses the file again, so what YAML would misread is refused, not repaired."""

import re
from pathlib import Path
from typing import NoReturn

import yaml

from curriculum_debias.errors import StudyError
from curriculum_debias.storage.records import Record

LABEL_KEYS = {"labels", "merge", "label"}
# Every scalar under these keys is a name. So is every key.
NAME_KEYS = {*LABEL_KEYS, "text", "image", "group", "columns", "markers", "study", "folder", "revision", "sha256"}
NAMED_SECTIONS = {"tasks", "backbones", "methods", "strategies", "id", "ood"}
CANONICAL_LABEL = re.compile(r"[+-]?(0|[1-9]\d*)(\.0+)?")  # `+1` and `1.00` are the label 1


class _Loader(yaml.SafeLoader):
    def validate_node(self, node: yaml.Node, keys: tuple[str, ...], ancestors: tuple[yaml.Node, ...] = ()) -> None:
        """`keys` lead to `node`, with `*` for a name that the user chose."""
        if node in ancestors:
            _refuse_node(node, "an alias refers to its own ancestor")
        if isinstance(node, yaml.ScalarNode):
            self._check_scalar(node, keys, bool(NAME_KEYS.intersection(keys)))
        elif isinstance(node, yaml.SequenceNode):
            for element in node.value:
                self.validate_node(element, keys, (*ancestors, node))
        elif isinstance(node, yaml.MappingNode):
            seen: set[object] = set()
            for key, value in node.value:
                spellings: set[object] = {str(key.value)}
                if isinstance(key, yaml.ScalarNode) and key.value not in ("<<", "="):
                    spellings.add(self._check_scalar(key, keys, is_name=True))  # 1, 1.0 and true are equal keys
                    if ":" in key.value and node.flow_style and value.start_mark.index == key.end_mark.index:
                        _refuse_node(key, f"{key.value} needs a space after its colon")
                if spellings & seen:  # the second would replace the first, with all that is nested under it
                    _refuse_node(key, f"{key.value} is given twice")
                seen |= spellings
                name = "*" if keys and keys[-1] in NAMED_SECTIONS else str(key.value)
                self.validate_node(value, (*keys, name), (*ancestors, node))

    def _check_scalar(self, node: yaml.ScalarNode, keys: tuple[str, ...], is_name: bool) -> object:
        text = node.value
        try:
            value = self.construct_object(node)
        except ValueError:  # such as the date 2024-13-01
            _refuse_node(node, f"YAML cannot parse {text}; put it in quotes")
        if type(value) not in (int, float) or str(value) == text:
            return value
        if LABEL_KEYS.intersection(keys) and CANONICAL_LABEL.fullmatch(text):
            return value
        if is_name or ":" in text or (re.fullmatch(r"[+-]?\d+", text) and int(text) != value):
            section = next((f"`{key}`: " for key in reversed(keys) if key in NAME_KEYS), "")
            remedy = f"write '{text}' in quotes" + ("" if is_name else ", or as a plain decimal number")
            _refuse_node(node, f"{section}YAML reads {text} as the number {value}; {remedy}")
        return value


def _refuse_node(node: yaml.Node, problem: str) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _parse_study(text: str) -> object:
    loader = _Loader(text)
    if root := loader.get_single_node():
        loader.validate_node(root, ())
    return yaml.safe_load(text)


def read_study_file(path: Path) -> Record:
    try:
        study = _parse_study(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise StudyError(f"{path}: cannot be read: {error.strerror}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise StudyError(f"{path}, line {line}: {error.problem}") from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise StudyError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error
    if not isinstance(study, dict):
        raise StudyError(f"{path}: expected keys such as `study` and `grid`")
    return study
