"""What the readers of poses and of joints share: columns to ignore, time, force, and the account of what was read."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.trajectory import Source
from pliant.transfer.files import units
from pliant.transfer.files.clocks import read_clock
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.files.sheets import UNNAMED, Sheet
from pliant.transfer.files.spellings import CLOCKS, FORCE
from pliant.transfer.files.tables import Column, Table
from pliant.transfer.files.times import seconds


class Reading:
    """The named ones of a file's `columns`, which no setting ignores."""

    def __init__(self, sheet: Sheet, columns: list[Column], settings: UnitSettings) -> None:
        self.sheet = sheet
        self.clock = read_clock(sheet, columns, settings.time)
        self.table = Table(sheet, [column for column in columns if column.name not in CLOCKS])
        self._used = [*self.table.used.values(), *(self.clock.columns if self.clock else ())]
        self.unread = [column for column in columns if column not in self._used]
        self.kept = self._new_rows()
        """(row,): false where a row repeats the one before it in all that is read, its time and its force too."""

    def times(self) -> Array | None:
        """Seconds, of the rows that are kept."""
        return None if self.clock is None else seconds(self.sheet, self.clock, self.kept)

    @property
    def has_whole_times(self) -> bool:
        """Whether the time is one column of whole numbers, of which another column could hold the rest."""
        clock = self.clock
        return clock is not None and len(clock.columns) == 1 and bool((clock.ticks == clock.ticks.round()).all())

    def force(self) -> Array | None:
        """(row, 3) newtons, of the rows that are kept."""
        written = self.table.group(FORCE)
        if written is None:
            return None
        scales = [self.table.scale(name, units.FORCE, "n") for name in FORCE]
        if len(set(scales)) > 1 and not all(self.table.units[name] for name in FORCE):
            raise self.sheet.refusal("only some of fx, fy and fz name their unit. Name it in each heading.")
        return written[self.kept] * scales

    def source(self, t: Array | None, also_used: Iterable[Column] = ()) -> Source:
        """Every heading of the file, as used or ignored. A column with no heading and no cells is neither."""
        places = {column.place for column in (*self._used, *also_used)}
        used, ignored = [], []
        for place, heading in enumerate(self.sheet.headings):
            if place in places:
                used.append(heading)
            elif not heading.startswith(UNNAMED) or any(self.sheet.texts(place)):
                ignored.append(heading)
        return Source(tuple(used), tuple(ignored), None if t is None else float(t[-1] - t[0]))

    def _new_rows(self) -> Array:
        new = np.zeros(len(self.sheet.rows), bool)
        new[0] = True
        for values in (*self.table.columns.values(), *([self.clock.ticks] if self.clock else [])):
            new[1:] |= values[1:] != values[:-1]
        return new


def not_ignored(columns: list[Column], settings: ColumnSettings | None) -> list[Column]:
    """The columns that `columns.ignore` names neither with nor without their unit."""
    patterns = [_comparable(str(pattern)) for pattern in (settings or ColumnSettings()).ignore]

    def ignored(column: Column) -> bool:
        spellings = (_comparable(column.heading), _comparable(column.stem))
        return any(fnmatchcase(spelling, pattern) for spelling in spellings for pattern in patterns)

    return [column for column in columns if not ignored(column)]


def _comparable(heading: str) -> str:
    """Without brackets, which are no wildcards here, and without what a command line adds or takes."""
    return re.sub(r"[\[\]\s\"']", "", heading).casefold().lstrip("%")
