"""Reading a table of numbers from a CSV file, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError

MAX_ROWS = 1_000_000
MAX_BYTES = 400_000_000
LENGTH = {"m": 1.0, "mm": 1e-3, "cm": 1e-2, "in": 0.0254}
ANGLE = {"rad": 1.0, "radians": 1.0, "deg": np.pi / 180, "degrees": np.pi / 180, "°": np.pi / 180}
TIME = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
FORCE = {"n": 1.0, "kn": 1e3}
UNITS = (*LENGTH, *ANGLE, *TIME, *FORCE)
_HEADER_WITHIN = 200
_COMMENT = re.compile(r"\s*#(\s|$|[-\da-z])")
"""But not #N/A or #DIV/0!, which are a spreadsheet's errors."""
_UNIT = re.compile(r"(.+?)(?:\s*[(\[]\s*(.*?)\s*[)\]]|[\s_/]+([^\s_/]+))")


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: dict[str, Array]
    """By the reader's own names, as written: no unit has been converted."""
    units: dict[str, str]
    """What the header says of each column; "" where it says nothing."""
    others: list[str]
    """The headings that were not read."""
    rows: Array
    """Each row's number in the file, as an editor or a spreadsheet shows it."""

    def error(self, index: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {self.rows[index]}: {problem}")

    def scale(self, name: str, units: Mapping[str, float], default: str) -> float:
        """The factor that takes a column to SI."""
        unit = self.units[name] or default
        if unit not in units:
            raise InputError(f"{self.path}: column {name} is in {unit!r}. Use one of: {', '.join(units)}.")
        return units[unit]


def read_table(path: str | Path, recognise: Callable[[str], str | None], expected: str) -> Table:
    """`recognise` gives the reader's name for a lower-case heading, or None. `expected` shows a good header."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Split it or thin it out.")
        lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    too_long = InputError(f"{path} has more than the limit of {MAX_ROWS:,} rows. Split it or thin it out.")
    if len(lines) > 3 * MAX_ROWS:  # empty rows and all
        raise too_long
    top, separator, headings = _header(lines, recognise, f"{path} has no header such as {expected}")
    blank = f' \t"\xa0{separator or ""}'
    rows = [n for n in range(top + 1, len(lines)) if lines[n].strip(blank) and not _COMMENT.match(lines[n])]
    named = [_heading(heading, recognise) for heading in headings]
    if rows and len(lines[rows[0]]) < 10_000:  # a row of units, or of dashes, may follow the header
        below = [cell.strip("[]() -").lower() for cell in _split([lines[rows[0]]], separator)[0]]
        if len(below) == len(named) and {*below} <= {"", "1", *UNITS} and ({*below} & {*UNITS} or not any(below)):
            named = [(name, unit or cell.strip("1")) for (name, unit), cell in zip(named, below, strict=True)]
            del rows[0]
    plain = {name for name, unit in named if unit in ("", *UNITS)}
    places, units, others = {}, {}, []
    for place, (heading, (name, unit)) in enumerate(zip(headings, named, strict=True)):
        if not name or (name in plain and unit not in ("", *UNITS)):  # q1_velocity beside q1 is another quantity
            others += [heading] * bool(heading)
        elif name in places:
            raise InputError(f"{path}, row {top + 1}: two columns mean {name}. Remove or rename one.")
        else:
            places[name], units[name] = place, unit

    if len(rows) > MAX_ROWS:
        raise too_long
    if not rows:
        raise InputError(f"{path} has a header and no rows. Add the samples.")
    body = [lines[n] for n in rows]
    values = _plain(body, separator, len(headings))
    if values is None:
        values = _cell_by_cell(body, separator, headings, [*places.values()], lambda i: f"{path}, row {rows[i] + 1}")
    else:
        values = values[:, list(places.values())]
    table = Table(path, dict(zip(places, values.T, strict=True)), units, others, np.array(rows) + 1)
    for row, column in np.argwhere(~(np.abs(values) < 1e30))[:1]:
        raise table.error(row, f"{list(places)[column]} is {values[row, column]}, not a usable number. Mend that row.")
    return table


def last_decimal(values: Array) -> float:
    """The step to which `values` were rounded, or 0 if they keep more than nine decimals."""
    for decimals in range(10):
        if all(np.abs(part - part.round(decimals)).max() <= 1e-12 for part in (values[:50], values)):
            return 10.0**-decimals
    return 0.0


def _split(lines: list[str], separator: str | None) -> list[list[str]]:
    if separator is None:
        return [line.split() for line in lines]
    return [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines]


def _heading(text: str, recognise: Callable[[str], str | None]) -> tuple[str | None, str]:
    """The name and unit in `x`, `x_mm`, `x [mm]` or `X (mm)`."""
    if name := recognise(text):
        return name, ""
    match = _UNIT.fullmatch(text)
    return (recognise(match[1]), match[2] or match[3] or "") if match else (None, "")


def _header(
    lines: list[str], recognise: Callable[[str], str | None], missing: str
) -> tuple[int, str | None, list[str]]:
    """The line and separator that name the most columns: titles and notes above a header name fewer."""
    best: tuple[int, tuple[int, str | None, list[str]]] = (0, (0, None, []))
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        if len(line) < 10_000 and "\0" not in line and re.search("[a-df-z]", line, re.IGNORECASE):
            for separator in (",", ";", "\t", "|", None):
                headings = [cell.strip("\"' \xa0").lower() for cell in _split([line.lstrip("#% ")], separator)[0]]
                named = len({_heading(heading, recognise)[0] for heading in headings} - {None})
                if named > best[0]:
                    best = (named, (number, separator, headings))
    if best[0] < 2:
        raise InputError(f"{missing}. Add one, and save the file as CSV in UTF-8.")
    return best[1]


def _plain(body: list[str], separator: str | None, width: int) -> Array | None:
    """The quick way, for a table that holds nothing but plain numbers."""
    try:
        values = np.loadtxt(body, delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.shape[1] == width else None


def _cell_by_cell(
    body: list[str], separator: str | None, headings: list[str], places: list[int], where: Callable[[int], str]
) -> Array:
    """Takes quotes, decimal commas and columns of text, and names the row that it cannot take."""
    values, pick, marks = np.empty((len(body), len(places))), itemgetter(*places), {}
    named = max(place for place, heading in enumerate(headings) if heading) + 1
    for index, line in enumerate(body):
        cells = line.split(separator) if '"' not in line or len(line) > 100_000 else _split([line], separator)[0]
        if len(cells) <= max(places) or any(cell.strip() for cell in cells[max(named, len(headings)) :]):
            raise InputError(
                f"{where(index)}: {len(cells)} values under {named} headings. Give each column one value; "
                "with decimal commas, separate the columns by semicolons."
            )
        picked = pick(cells)
        marks |= {mark: index for mark in ".," if mark in "".join(picked)}
        if len(marks) > 1:
            raise InputError(f"{where(index)}: numbers have both . and , in them. Save without thousands separators.")
        for column, cell in enumerate(picked):
            try:
                values[index, column] = float(cell.replace(",", ".").replace("−", "-").strip("'"))
            except ValueError:
                heading = headings[places[column]]
                raise InputError(f"{where(index)}: {heading} is {cell[:40]!r}, not a number. Mend that row.") from None
    return values
