"""Validation of a study file's values, with errors that name the key."""

import difflib
import re
from collections.abc import Collection
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from curriculum_debias.errors import StudyError

NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]*")


def validate_value(schema: Any, value: Any, config_key: str) -> Any:
    try:
        return _get_adapter(schema).validate_python(value)
    except ValidationError as error:
        unknown = [
            each for each in error.errors() if each["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        ]
        first = (unknown or error.errors())[0]
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"] if step != "[key]")
        if unknown:
            cause = "unknown key"
        elif first["type"] == "missing":
            cause = "this key is required"
        elif isinstance(first["input"], bool) and first["type"] == "string_type":
            cause = "YAML reads yes, no, on, off, true and false as truth values: put the word in quotes"
        else:
            cause = f"{first['msg'][0].lower()}{first['msg'][1:]}, not {str(first['input'])[:60]}"
        raise StudyError(f"{(config_key + path).lstrip('.') or 'the study file'}: {cause}") from None


@cache
def _get_adapter(schema: Any) -> TypeAdapter[Any]:
    return TypeAdapter(schema)


def check_name(name: Any, config_key: str) -> str:
    if not isinstance(name, str) or not NAME_PATTERN.fullmatch(name):
        raise StudyError(f"{config_key}: {name!r} names a directory or column, so use letters, digits and _ . + - only")
    return name


def check_known_name(name: Any, known: Collection[str], config_key: str) -> None:
    if name not in list(known):
        matches = difflib.get_close_matches(str(name), known, 1)
        hint = f"did you mean {matches[0]}?" if matches else f"choose from {', '.join(dict.fromkeys(known))}"
        raise StudyError(f"{config_key}: unknown name {name!r}; {hint}")
