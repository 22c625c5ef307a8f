"""A CSV file's columns by the names that a reader gives them, with their units."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.transfer.files.sheets import MAX_BYTES as MAX_BYTES
from pliant.transfer.files.sheets import MAX_ROWS as MAX_ROWS
from pliant.transfer.files.sheets import Sheet, read_sheet
from pliant.transfer.files.units import ANGLE, FORCE, LENGTH, TIME, split_unit

Recogniser = Callable[[str], str | None]
"""Gives the reader's name for a lower-case heading without its unit, or None."""

_PLAIN_UNITS = ("", *LENGTH, *ANGLE, *TIME, *FORCE)
_LONGEST_HEADING = 200
_MOST_DECIMALS = 9


@dataclass(frozen=True)
class Column:
    place: int
    heading: str
    """As the file spells it."""
    stem: str
    """The heading without its unit."""
    unit: str
    """From the heading or the row of units; "" if neither has one."""
    name: str | None
    """What the reader takes it for, if anything."""


class Table:
    """The numbers of the named columns, as written: no unit has been converted."""

    def __init__(self, sheet: Sheet, columns: Iterable[Column]) -> None:
        self.sheet = sheet
        self.rows = sheet.rows
        self.used: dict[str, Column] = {}
        for column in columns:
            if column.name in self.used:
                raise ambiguous(sheet, column.name, self.used[column.name], column)
            if column.name is not None:
                self.used[column.name] = column
        self.columns = {name: sheet.numbers(column.place) for name, column in self.used.items()}
        self.units = {name: column.unit for name, column in self.used.items()}

    def error(self, index: int, problem: str) -> InputError:
        return self.sheet.error(index, problem)

    def group(self, names: Sequence[str]) -> Array | None:
        """(row, name) of columns that come all together, or None if there is none of them."""
        present = [self.used[name] for name in names if name in self.used]
        if not present:
            return None
        missing = [name for name in names if name not in self.used]
        if missing:
            raise self.sheet.refusal(
                f"it has {headings(present)} but lacks the column {', '.join(missing)}. "
                f"Give all of {','.join(names)}, or {how_to_ignore(present)}."
            )
        return np.column_stack([self.columns[name] for name in names])

    def scale(self, name: str, units: Mapping[str, float], default: str) -> float:
        """The factor that takes a column to SI."""
        return scale(self.sheet, self.used[name], units, default)


def read_columns(path: str | Path, recognise: Recogniser, expected: str) -> tuple[Sheet, list[Column]]:
    """A file's cells, and each of its columns. `expected` shows a good header."""

    @cache
    def understand(heading: str) -> Column:
        if len(heading) > _LONGEST_HEADING:
            return Column(0, heading, heading[:_LONGEST_HEADING], "", None)
        name = recognise(heading.lower())
        if name is not None:
            return Column(0, heading, heading, "", name)
        stem, unit = split_unit(heading)
        return Column(0, heading, stem, unit, recognise(stem.lower()) if stem != heading else None)

    def count_known(candidates: Sequence[str]) -> int:
        worded = [heading for heading in candidates if heading.lstrip("-+.,0123456789")]
        return len({understand(heading).name for heading in worded} - {None})

    sheet = read_sheet(path, count_known, expected)
    columns = []
    for place, heading in enumerate(sheet.headings):
        column = understand(heading)
        columns.append(replace(column, place=place, unit=column.unit or sheet.units[place]))

    # `q1 [Nm]` beside `q1` is another quantity. Alone, it is q1 in a wrong unit.
    plain = {column.name for column in columns if column.unit in _PLAIN_UNITS}
    for place, column in enumerate(columns):
        if column.name in plain and column.unit not in _PLAIN_UNITS:
            columns[place] = replace(column, name=None)
    return sheet, columns


def scale(sheet: Sheet, column: Column, units: Mapping[str, float], default: str) -> float:
    """The factor that takes a column to SI, from its own unit or else the `default` one."""
    unit = column.unit or default
    if unit not in units:
        raise sheet.refusal(f"column {column.stem} is in {unit!r}. Use one of: {', '.join(units)}.")
    return units[unit]


def ambiguous(sheet: Sheet, meaning: str, one: Column, other: Column) -> InputError:
    return sheet.refusal(
        f"two columns mean {meaning}: {one.heading} and {other.heading}. Remove or rename one, or "
        f"{how_to_ignore([other])}, where * stands for any text."
    )


def headings(columns: Iterable[Column]) -> str:
    return ", ".join(column.heading for column in columns)


def how_to_ignore(columns: Iterable[Column]) -> str:
    """The remedy that leaves these columns out, ready to be pasted into a shell."""
    quoted = ['"' + column.heading.translate(str.maketrans("\"'\\", "***")) + '"' for column in columns]
    return f"pass --set 'columns.ignore=[{','.join(quoted)}]'"


def last_decimal(values: Array) -> float:
    """The step to which `values` were rounded, or 0 if they keep more than nine decimals."""
    for decimals in range(_MOST_DECIMALS + 1):
        parts = (values[:50], values)  # the first rows settle most cases quickly
        if all(np.abs(part - part.round(decimals)).max() <= 1e-12 for part in parts):
            return 10.0**-decimals
    return 0.0
