"""`--merge`: labels of an evaluation file that stand for several of a model's."""

from collections.abc import Iterable

from curriculum_debias.data.labels import normalize_label
from curriculum_debias.errors import StudyError


def parse_merge(pairs: list[tuple[str, str]], labels: list[str]) -> dict[str, list[str]]:
    """Each pair is a label of the file and a comma-separated list of the model's `labels`."""
    merge: dict[str, list[str]] = {}
    for name, value in pairs:
        for part in map(normalize_label, [value] if normalize_label(value) in labels else value.split(",")):
            if part not in labels or any(part in parts for parts in merge.values()):
                raise StudyError(f"merge {name}={value}: expected each of {_format_labels(labels)} at most once")
            merge.setdefault(normalize_label(name), []).append(part)
    return merge


def check_file_labels(
    source: str,
    file_labels: Iterable[str],
    labels: list[str],
    merge: dict[str, list[str]],
    option_prefix: str = "--",
    can_merge: bool = True,
) -> None:
    merged_labels = {part for parts in merge.values() for part in parts}
    classes = sorted({*merge, *(set(labels) - merged_labels)})
    if unknown := set(file_labels) - set(classes):
        label = min(unknown)[:60]
        hint = f"rename it with {option_prefix}labels '{label}=LABEL'"
        if can_merge:
            hint += f", or list the labels that it covers with {option_prefix}merge '{label}=LABEL,LABEL'"
        raise StudyError(f"{source}: the label {label!r} is absent from training ({_format_labels(classes)}); {hint}")


def _format_labels(labels: list[str]) -> str:
    return ", ".join(label[:40] for label in labels[:10]) + (", ..." if len(labels) > 10 else "")
