"""The log of a playback: plain CSV, one row a sample, each handed to the operating system as soon as it is known."""

import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.transfer.drivers.sunrise.protocol import JOINTS
from pliant.transfer.files.tables import MAX_BYTES, Table, read_table

FORMAT = 1
PHASES = ("zero", "start", "probe", "return", "approach", "task", "retreat", "brake", "back-out")
_VECTORS = {
    **{name: [f"{name}_q{joint + 1}" for joint in range(JOINTS)] for name in ("planned", "sent", "measured")},
    "force": ["fx", "fy", "fz"],
    "raw": ["raw_fx", "raw_fy", "raw_fz"],
}
_NUMBERS = ["t", *(name for names in _VECTORS.values() for name in names), "sample", "late", "fresh", "air", "format"]
_HEADER = ["t", "phase", *_NUMBERS[1:-2], "air", "speed", "mode", "format", "plan"]
_ROW = "%.6f,%s" + ",%.9f" * 3 * JOINTS + ",%.4f" * 6 + ",%.4f,%.6f,%d"
_PHASE, _HASH = re.compile(rf"\b({'|'.join(PHASES)})\b", re.IGNORECASE), re.compile(r"\b[0-9a-f]{64}\b", re.IGNORECASE)


class Row(NamedTuple):
    t: float
    phase: str
    planned: Array
    sent: Array
    measured: Array
    force: Array
    """That the tool applies, zeroed, in the world's axes."""
    raw: Array
    """The reading as the robot gave it."""
    sample: float
    """The place in the plan, counted in its samples; -1 off the plan."""
    late: float
    """Seconds from the deadline to the sending."""
    fresh: bool
    """False if the robot gave no usable reply: the readings then repeat the last good ones."""


@dataclass(frozen=True, eq=False)
class Log:
    """The fields of `Row`, each with time as its first axis."""

    t: Array
    phase: Array
    planned: Array
    sent: Array
    measured: Array
    force: Array
    raw: Array
    sample: Array
    late: Array
    fresh: Array

    @classmethod
    def of(cls, rows: list[Row]) -> Self:
        return cls(*(np.array([row[index] for row in rows]) for index in range(len(Row._fields))))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.t)


class Recorder:
    """Keeps rows in memory and, if there is a `path`, in a new file that always ends with a whole row."""

    def __init__(self, path: Path | None, plan_hash: str, mode: str, speed: float, air: bool) -> None:
        self.rows: list[Row] = []
        self.path, self._file, self._size = path, None, 0
        self._ending = f",{air:d},{speed:g},{mode},{FORMAT},{plan_hash}\n"
        if path is not None:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file = path.open("xb", buffering=0)
                self._write(",".join(_HEADER) + "\n")
            except OSError as error:
                raise InputError(
                    f"Cannot write the log {path}: {error.strerror}. Name a new file with --log."
                ) from None

    def add(self, row: Row) -> None:
        """Raises OSError the first time that the file cannot take a row, and from then on leaves the file alone."""
        self.rows.append(row)
        if self._file is not None:
            self._write(_ROW % (row.t, row.phase, *np.concatenate(row[2:7]).tolist(), *row[7:]) + self._ending)

    def _write(self, text: str) -> None:
        assert self._file is not None
        left = text.encode()
        try:
            while left:
                left = left[os.write(self._file.fileno(), left) :]
        except OSError:
            with suppress(OSError):
                self._file.truncate(self._size)
            self.close()
            raise
        self._size += len(text)

    def discard(self) -> None:
        """Remove a file that holds no row."""
        self.close()
        if self.path is not None and not self.rows:
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            with suppress(OSError), file:
                os.fsync(file.fileno())


def read_log(path: str | Path, plan_hash: str) -> tuple[Log, bool]:
    """The log of the plan with this hash, and whether it was played in the air. A row cut off by a crash is dropped."""
    path = Path(path)
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = file.read(MAX_BYTES + 1).split("\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    table = _table(path, lines)
    columns = table.columns
    if "format" in columns and columns["format"].max() > FORMAT:
        raise InputError(f"{path} has format {columns['format'].max():g}; this pliant reads {FORMAT}. Upgrade pliant.")
    if missing := [name for name in _NUMBERS if name not in columns]:
        raise InputError(f"{path} lacks the column {missing[0]}. Give a log as `pliant play` wrote it.")
    for name, unit in table.units.items():
        if unit not in ("", "s", "rad", "n"):
            raise InputError(f"{path}: column {name} is in {unit!r}. Give a log as `pliant play` wrote it.")
    phases = []
    for index, number in enumerate(table.rows):
        phase, found = _PHASE.search(lines[number - 1]), _HASH.search(lines[number - 1])
        if not phase or not found:
            raise table.error(index, "the phase or the plan's hash is missing. Give a log as `pliant play` wrote it.")
        if found[0].lower() != plan_hash:
            raise table.error(
                index, f"this is the log of another plan ({found[0][:12]}…). Name the plan that was played."
            )
        phases.append(phase[0].lower())
    for index in np.flatnonzero(np.diff(columns["t"]) <= 0)[:1]:
        raise table.error(index + 1, "time does not increase. Give the log of one playback, in its own order.")
    values = {field: np.column_stack([columns[name] for name in names]) for field, names in _VECTORS.items()}
    values |= {name: columns[name] for name in ("t", "sample", "late")}
    return Log(phase=np.array(phases), fresh=columns["fresh"] > 0, **values), bool(columns["air"].any())


def _table(path: Path, lines: list[str]) -> Table:
    def read(file: Path) -> Table:
        names = {name.replace("_", " "): name for name in _NUMBERS}
        return read_table(
            file, lambda heading: names.get(heading.replace("_", " ")), "the one that `pliant play` writes"
        )

    if len(lines) < 3 or not lines[-1] or _HASH.search(lines[-1]) or path.stat().st_size > MAX_BYTES:
        return read(path)
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, path.name)
        whole.write_text("\n".join(lines[:-1]), "utf-8")
        return read(whole)
