"""How a file's columns are to be read."""

from dataclasses import dataclass
from typing import Literal

from pliant.settings import Section


@dataclass(frozen=True)
class UnitSettings(Section):
    """The units of columns whose headings name none."""

    section = "units"
    length: Literal["m", "mm", "cm", "in"] | None = None
    angle: Literal["rad", "deg"] | None = None
    time: Literal["s", "ms", "us", "ns"] | None = None


@dataclass(frozen=True)
class ColumnSettings(Section):
    section = "columns"
    ignore: tuple[str, ...] = ()
    """Headings of columns that mean nothing to pliant, in any letter case. A * stands for any text."""
