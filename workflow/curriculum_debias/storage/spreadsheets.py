"""Cell values that a spreadsheet does not evaluate."""

import math
import re
from typing import Any


def escape_spreadsheet_cell(value: Any) -> Any:
    """Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""
    if isinstance(value, float):
        return None if math.isnan(value) else round(value, 6)
    is_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"[+-][\d.]*", value)
    return f"'{value}" if is_formula else value
