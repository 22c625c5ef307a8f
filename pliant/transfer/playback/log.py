"""The log of a playback: plain CSV, one row a sample, each handed to the operating system as soon as it is known."""

import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.transfer.files.sheets import MAX_BYTES, Sheet
from pliant.transfer.files.tables import Column, Table, read_columns
from pliant.transfer.plan import Plan

FORMAT = 1
ZERO, START, PROBE, RETURN, BRAKE, BACK_OUT = OWN_PHASES = ("zero", "start", "probe", "return", "brake", "back-out")
"""The phases that playback adds to those of the plan."""
PHASE_NAME = re.compile(r"[a-z][a-z0-9_ -]*")
"""A name that a CSV file and a spreadsheet keep as plain text."""

_JOINT_FIELDS = ("planned", "sent", "measured")
_JOINT_COLUMN = re.compile(rf"(?:{'|'.join(_JOINT_FIELDS)})_q[0-9]+")
_FORCE_COLUMNS = {"force": ["fx", "fy", "fz"], "raw": ["raw_fx", "raw_fy", "raw_fz"]}
_TEXT_COLUMNS = ("phase", "plan")
_UNREAD_COLUMNS = ("speed", "mode")
"""They are for people."""
_UNITS = ("", "s", "rad", "n")
_HASH = re.compile(r"\b[0-9a-f]{64}\b", re.IGNORECASE)
_AS_WRITTEN = "Give a log as `pliant play` wrote it."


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

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.t)

    @property
    def on_plan(self) -> Array:
        """Whether each row is in one of the plan's own phases."""
        return ~np.isin(self.phase, OWN_PHASES)


def hash_of(plan: Plan) -> str:
    """The hash by which a log names its plan. For a plan that is only in memory, the one that its folder would have."""
    if plan.hash is not None:
        return plan.hash
    with tempfile.TemporaryDirectory() as folder:
        return plan.write(Path(folder))


def _vector_columns(joints: int) -> dict[str, list[str]]:
    """The columns of each of the fields of `Row` that are vectors."""
    numbers = range(1, joints + 1)
    return {field: [f"{field}_q{number}" for number in numbers] for field in _JOINT_FIELDS} | _FORCE_COLUMNS


def _header(joints: int) -> list[str]:
    vectors = [name for names in _vector_columns(joints).values() for name in names]
    return ["t", "phase", *vectors, "sample", "late", "fresh", "air", "speed", "mode", "format", "plan"]


class Recorder:
    """Keeps rows in memory and, if there is a `path`, in a new file that always ends with a whole row."""

    def __init__(self, path: Path | None, plan: Plan, mode: str, speed: float, air: bool) -> None:
        self.rows: list[Row] = []
        self._path = path
        self._file = None
        self._size = 0
        if path is None:
            return

        joints = plan.world.size
        row_formats = ["%.6f", "%s", *["%.9f"] * (len(_JOINT_FIELDS) * joints), *["%.4f"] * 6, "%.4f", "%.6f", "%d"]
        self._row_format = ",".join(row_formats)
        self._row_ending = f",{air:d},{speed:g},{mode},{FORMAT},{hash_of(plan)}\n"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb", buffering=0)
            self._write(",".join(_header(joints)) + "\n")
        except OSError as error:
            raise InputError(f"Cannot write the log {path}: {error.strerror}. Name a new file with --log.") from None

    def add(self, row: Row) -> None:
        """Raises OSError the first time that the file cannot take a row, and from then on leaves the file alone."""
        self.rows.append(row)
        if self._file is None:
            return
        vectors = np.concatenate([row.planned, row.sent, row.measured, row.force, row.raw]).tolist()
        self._write(self._row_format % (row.t, row.phase, *vectors, row.sample, row.late, row.fresh) + self._row_ending)

    def _write(self, line: str) -> None:
        """Write all of the line, or none of it."""
        assert self._file is not None
        left = line.encode()
        try:
            while left:
                written = os.write(self._file.fileno(), left)
                left = left[written:]
        except OSError:
            with suppress(OSError):
                self._file.truncate(self._size)
            self.close()
            raise
        self._size += len(line)

    def discard(self) -> None:
        """Remove a file that holds no row."""
        self.close()
        if self._path is not None and not self.rows:
            self._path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            with suppress(OSError), file:
                os.fsync(file.fileno())


def read_log(path: str | Path, plan: Plan) -> tuple[Log, bool]:
    """The log of this plan, and whether it was played in the air. A row that was cut off by a crash is dropped."""
    sheet, columns = _read_whole_rows(Path(path))
    joints = plan.world.size
    table = Table(sheet, [column for column in columns if column.name not in _TEXT_COLUMNS])
    places = {column.name: column.place for column in columns}
    numbers = table.columns

    if "format" in numbers and numbers["format"].max() > FORMAT:
        raise InputError(f"{path} has format {numbers['format'].max():g}; this pliant reads {FORMAT}. Upgrade pliant.")
    if "plan" in places:
        _require_plan(sheet, places["plan"], hash_of(plan))
    for name in _header(joints):
        if name not in places and name not in _UNREAD_COLUMNS:
            raise InputError(f"{path} lacks the column {name}. {_AS_WRITTEN}")
    for name, unit in table.units.items():
        if unit not in _UNITS:
            raise InputError(f"{path}: column {name} is in {unit!r}. {_AS_WRITTEN}")
    backwards = np.flatnonzero(np.diff(numbers["t"]) <= 0)
    if len(backwards):
        raise sheet.error(backwards[0] + 1, "time does not increase. Give the log of one playback, in its own order.")

    vectors = {
        field: np.column_stack([numbers[name] for name in names]) for field, names in _vector_columns(joints).items()
    }
    log = Log(
        t=numbers["t"],
        phase=_read_phases(sheet, places["phase"]),
        sample=numbers["sample"],
        late=numbers["late"],
        fresh=numbers["fresh"] > 0,
        **vectors,
    )
    return log, bool(numbers["air"].any())


def _require_plan(sheet: Sheet, place: int, plan_hash: str) -> None:
    for index, text in enumerate(sheet.texts(place)):
        if text.lower() == plan_hash:
            continue
        if not _HASH.fullmatch(text):
            raise sheet.error(index, f"the plan's hash is missing. {_AS_WRITTEN}")
        raise sheet.error(index, f"this is the log of another plan ({text[:12]}…). Name the plan that was played.")


def _read_phases(sheet: Sheet, place: int) -> Array:
    phases = [text.lower() for text in sheet.texts(place)]
    for index, phase in enumerate(phases):
        if not PHASE_NAME.fullmatch(phase):
            raise sheet.error(index, f"the phase is missing. {_AS_WRITTEN}")
    return np.array(phases)


def _read_whole_rows(path: Path) -> tuple[Sheet, list[Column]]:
    """The file's cells and columns, without a last row that stops short of its hash."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    whole_rows, _, last_line = text.rpartition("\n")
    cut_off = "\n" in whole_rows and last_line and not _HASH.search(last_line)
    if not cut_off or path.stat().st_size > MAX_BYTES:
        return _read_columns(path)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(whole_rows, "utf-8")
        return _read_columns(copy)


def _read_columns(path: Path) -> tuple[Sheet, list[Column]]:
    known = {*_header(joints=0)} - {*_UNREAD_COLUMNS}

    def recognise(heading: str) -> str | None:
        name = heading.replace(" ", "_")
        return name if name in known or _JOINT_COLUMN.fullmatch(name) else None

    return read_columns(path, recognise, "the one that `pliant play` writes")
