"""A file's time: which columns hold it, and their exact reading."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.transfer.files.sheets import UNNAMED, Sheet, plain_number
from pliant.transfer.files.spellings import CLOCKS, key
from pliant.transfer.files.tables import Column, ambiguous, scale
from pliant.transfer.files.units import TIME, unit_name

_FAR_ORIGIN = 1e5
"""Times that start beyond this are counted from the first row, since a float would lose their last digits."""
_SHORTEST_ROS_STEP = 1e5
"""Nanoseconds. Under a heading of rostopic's, smaller steps mean that something else wrote the file."""
_AGREEMENT = 0.1
"""The share by which two clocks may differ in their duration and still tell the same time."""
_CLOCK_TEXT = re.compile(
    r"(?:(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[ T/]|(?P<days>-?\d+) days?,? \+?)?"
    r"(?P<hours>\d\d?):(?P<minutes>\d\d):(?P<seconds>\d\d(?:[.,]\d+)?)"
    r" ?(?:Z|UTC|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d))?"
)


@dataclass(frozen=True, eq=False)
class Clock:
    columns: tuple[Column, ...]
    ticks: Array
    """(row,) in the clock's own unit, after `origin`."""
    origin: float
    """What was taken from every row, without loss."""
    tick: float
    """Seconds."""
    declared: bool
    """Whether the unit is known, and not just taken for seconds."""

    @property
    def duration(self) -> float:
        return float(self.ticks[-1] - self.ticks[0]) * self.tick


def read_clock(sheet: Sheet, columns: list[Column], unit: str | None) -> Clock | None:
    """The clock that a file goes by, if it has any. `unit` is for a column that names none."""
    candidates = _candidates(sheet, columns)
    if not candidates:
        return None
    clocks = [_read(sheet, candidates[0], unit)]
    for other in candidates[1:]:
        with suppress(InputError):  # it is then not a time, and is listed as ignored
            clocks.append(_read(sheet, other, None))
    running = [clock for clock in clocks if clock.duration != 0]  # ROS leaves a stamp at 0 if nobody sets it
    if not running:
        return clocks[0]
    for other in running[1:]:
        if other.columns[0].name != "arrival time" and not _agree(running[0], other):
            raise ambiguous(sheet, "the time, and disagree", running[0].columns[0], other.columns[0])
    return running[0]


def _candidates(sheet: Sheet, columns: list[Column]) -> list[tuple[Column, ...]]:
    """Each time column, or pair of whole seconds and their fraction, with the most trusted first."""
    candidates: list[tuple[Column, ...]] = []
    for kind in CLOCKS:
        named = [column for column in columns if column.name == kind]
        wholes = [column for column in named if _unit(column) == "s"]
        fractions = [column for column in named if _unit(column) in ("ns", "us")]
        if len(wholes) == len(fractions) == 1 and _are_pair(sheet, wholes[0], fractions[0]):
            candidates.append((wholes[0], fractions[0]))
            named = [column for column in named if column not in candidates[-1]]
        candidates += [(column,) for column in named]
    if candidates:
        return candidates
    indices = [column for column in columns if column.heading.startswith(UNNAMED)]
    return [(column,) for column in indices if _CLOCK_TEXT.fullmatch(sheet.texts(column.place)[0])]


def _unit(column: Column) -> str:
    """The column's unit, which may be its whole heading, as in `nanosec`."""
    last_word = unit_name(key(column.stem).rpartition("_")[2])
    return column.unit or (last_word if last_word in TIME else "")


def _are_pair(sheet: Sheet, whole: Column, fraction: Column) -> bool:
    """Whether these are two parts of one time, and not the same time in two units."""
    seconds = sheet.numbers(whole.place)
    rest = sheet.numbers(fraction.place) * TIME[_unit(fraction)]
    return bool((seconds == seconds.round()).all() and (rest < 1).all())


def _read(sheet: Sheet, columns: tuple[Column, ...], unit: str | None) -> Clock:
    column = columns[0]
    if len(columns) == 2:
        return _from_pair(sheet, *columns)
    if column.place not in sheet.plain and ":" in sheet.texts(column.place)[0]:
        return _from_text(sheet, column)

    ticks, origin = sheet.numbers(column.place), 0.0
    if abs(ticks[0]) > _FAR_ORIGIN:
        texts = sheet.texts(column.place)
        if column.place not in sheet.plain:
            texts = [plain_number(text) for text in texts]
        ticks, origin = _from_first(map(Decimal, texts)), float(ticks[0])
    from_rostopic = column.heading.lower().startswith(("%time", "field.", "rosbag"))
    if unit is None and from_rostopic and np.ptp(ticks) >= _SHORTEST_ROS_STEP * (len(ticks) - 1):
        unit = "ns"
    unit = _unit(column) or unit
    return Clock(columns, ticks, origin, scale(sheet, column, TIME, unit or "s"), unit is not None)


def _from_pair(sheet: Sheet, whole: Column, fraction: Column) -> Clock:
    seconds = sheet.numbers(whole.place)
    parts = sheet.numbers(fraction.place)
    tick = TIME[_unit(fraction)]
    ticks = (seconds - seconds[0]) * round(1 / tick) + (parts - parts[0])
    return Clock((whole, fraction), ticks, 0.0, tick, True)


def _from_text(sheet: Sheet, column: Column) -> Clock:
    """Reads dates with times, times of day, and pandas's `0 days 00:00:01.5`."""
    exact = []
    for index, text in enumerate(sheet.texts(column.place)):
        try:
            exact.append(_seconds(text))
        except ValueError:
            problem = f"{column.heading} is {text[:40]!r}. Give seconds, or a time such as 2024-01-31 12:00:00.25."
            raise sheet.error(index, problem) from None
    return Clock((column,), _from_first(exact), 0.0, 1.0, True)


def _seconds(text: str) -> Decimal:
    parts = _CLOCK_TEXT.fullmatch(text)
    if parts is None:
        raise ValueError(text)
    days = int(parts["days"] or 0)
    if parts["year"]:
        days = date(int(parts["year"]), int(parts["month"]), int(parts["day"])).toordinal()
    minutes = (days * 24 + int(parts["hours"])) * 60 + int(parts["minutes"])
    if parts["sign"]:
        zone = int(parts["zone_hours"]) * 60 + int(parts["zone_minutes"])
        minutes -= zone if parts["sign"] == "+" else -zone
    return minutes * 60 + Decimal(plain_number(parts["seconds"]))


def _from_first(exact: Iterable[Decimal]) -> Array:
    """Each value less the first, rounded to a float only then."""
    values = iter(exact)
    start = next(values)
    return np.array([0.0, *(float(value - start) for value in values)])


def _agree(chosen: Clock, other: Clock) -> bool:
    """Whether two clocks give one duration, with `other` in whichever unit it may be in."""
    factors = [1.0] if other.declared else [1.0, 1e-3, 1e-6, 1e-9]
    return any(abs(other.duration * factor / chosen.duration - 1) <= _AGREEMENT for factor in factors)
