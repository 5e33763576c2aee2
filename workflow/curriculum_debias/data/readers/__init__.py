"""Reading named columns of a table as text, a row at a time. docs/data.md lists the formats and the limits."""

from curriculum_debias.data.readers.columns import Row
from curriculum_debias.data.readers.tables import MAX_BYTES, UNREADABLE, read_columns

__all__ = ["MAX_BYTES", "UNREADABLE", "Row", "read_columns"]
