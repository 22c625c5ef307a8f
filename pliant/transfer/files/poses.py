"""Files of tool poses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.toolkit.trajectory import Source
from pliant.transfer.files import spellings
from pliant.transfer.files.reading import Reading, not_ignored
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.files.sheets import MAX_ROWS, first
from pliant.transfer.files.spellings import POSITION, QUATERNION, ROTATION_VECTOR
from pliant.transfer.files.tables import Table, ambiguous, last_decimal, read_columns
from pliant.transfer.files.times import LEVER, require_believable
from pliant.transfer.files.units import ANGLE, LENGTH
from pliant.transfer.files.unread import Lacks, require_harmless

_FAR = 20.0
"""Metres. A coordinate beyond this, in a file that names no unit, is taken for millimetres and refused."""
_WIDE = 6.0
"""Metres. No arm works across more than this, or as high."""
_FARTHEST = 1e4
"""Metres, in any unit."""
_QUATERNION_SLACK = 0.05
"""How far from 1 a quaternion's length may be, as when it was typed with one decimal."""
_LEISURELY_ROWS, _LEISURELY_STEP, _LEISURELY_DURATION = 201, 5.0, 400.0
"""Up to so many poses, so many seconds apart and in all, are taken at their word however slowly they move. People write
such paths, and the plan is checked at the speed at which it will be played."""


@dataclass(frozen=True, eq=False)
class Waypoints:
    """Tool poses as given. Without `t` the timing is free; without `quaternion`, the orientation."""

    position: Array
    quaternion: Array | None = None
    t: Array | None = None
    force: Array | None = None
    scene: Array | None = None
    rounding: tuple[float, float] = (0.0, 0.0)
    """The last decimal of the positions and of the quaternions in their file."""
    source: Source = field(default_factory=Source)

    def __post_init__(self) -> None:
        count = len(self.position)
        for name, width in (("position", (3,)), ("quaternion", (4,)), ("t", ()), ("force", (3,))):
            if getattr(self, name) is not None:
                values = np.asarray(getattr(self, name), float)
                if not 0 < count <= MAX_ROWS or values.shape != (count, *width) or not np.isfinite(values).all():
                    raise InputError(f"{name} must be finite, of shape {(count, *width)}, with 1 to {MAX_ROWS:,} rows.")
                object.__setattr__(self, name, values)
        if self.t is not None and (np.diff(self.t) <= 0).any():
            raise InputError(f"t must increase, and does not at index {np.argmax(np.diff(self.t) <= 0) + 1}.")
        if self.quaternion is not None and norm(self.quaternion).min() < 1e-6:
            raise InputError(f"The quaternion at index {norm(self.quaternion).argmin()} is zero. Give a unit one.")


def read_poses(
    path: str | Path, units: UnitSettings, columns: ColumnSettings | None = None, fingers: Iterable[str] = ()
) -> Waypoints:
    """The poses in a file. It cannot move the robot's `fingers`, so a column that could be one of them is refused."""
    sheet, found = read_columns(path, _recognise, "t,x,y,z,qw,qx,qy,qz")
    reading = Reading(sheet, not_ignored(found, columns), units)
    position, position_rounding = _position(reading.table, units)
    quaternion, quaternion_rounding = _quaternion(reading.table)
    force = reading.force()
    lacks = Lacks(
        reading.clock is None,
        quaternion is None,
        force is None,
        fraction=reading.has_whole_times,
        fingers=tuple(fingers),
    )
    require_harmless(sheet, reading.unread, lacks, joints=None)

    position = position[reading.kept]
    if quaternion is not None:
        quaternion = quaternion[reading.kept]
    t = reading.times()
    if t is not None and reading.clock is not None:
        angles = position / LEVER if quaternion is None else np.hstack([position / LEVER, 2 * quaternion])
        require_believable(sheet, reading.clock, t, None if _leisurely(t) else angles)
    rounding = (position_rounding, quaternion_rounding)
    return Waypoints(position, quaternion, t, force, rounding=rounding, source=reading.source(t))


def _recognise(heading: str) -> str | None:
    return spellings.time_or_force(heading) or spellings.pose_part(heading)


def _leisurely(t: Array) -> bool:
    duration = t[-1] - t[0]
    return len(t) <= _LEISURELY_ROWS and duration <= min(_LEISURELY_DURATION, _LEISURELY_STEP * (len(t) - 1))


def _position(table: Table, units: UnitSettings) -> tuple[Array, float]:
    """(row, 3) metres, and their last decimal."""
    written = table.group(POSITION)
    if written is None:
        raise table.sheet.refusal("it has no x, y and z columns. For a file of joint angles, use `pliant check`.")
    scales = [table.scale(name, LENGTH, units.length or "m") for name in POSITION]
    for name, scale in zip(POSITION, scales, strict=True):
        if not (table.units[name] or units.length):
            _require_metres(table, name)
        row = first(np.abs(table.columns[name] * scale) > _FARTHEST)
        if row is not None:
            raise table.error(row, f"{name} is over 10 km from the origin. Move the origin near the cell.")
    return written * scales, last_decimal(written) * max(scales)


def _require_metres(table: Table, name: str) -> None:
    values = table.columns[name]
    remedy = "Name the unit in the header (x_mm, or x_m if these are metres), or pass --set units.length=mm."
    row = first(np.abs(values) > (_WIDE if name == "z" else _FAR))
    if row is not None:
        raise table.error(row, f"{name} = {values[row]:g} looks like millimetres, centimetres or inches. {remedy}")
    if np.ptp(values) > _WIDE:
        raise table.sheet.refusal(
            f"{name} runs from {values.min():g} to {values.max():g}, which looks like millimetres, centimetres or "
            f"inches. {remedy}"
        )


def _quaternion(table: Table) -> tuple[Array | None, float]:
    """(row, 4) wxyz if the file has an orientation, and their last decimal."""
    quaternion = table.group(QUATERNION)
    vector = table.group(ROTATION_VECTOR)
    if quaternion is not None and vector is not None:
        raise ambiguous(table.sheet, "the orientation", table.used["qx"], table.used[ROTATION_VECTOR[0]])
    if vector is not None:
        scales = [table.scale(name, ANGLE, "rad") for name in ROTATION_VECTOR]
        return _from_rotation_vector(vector * scales), last_decimal(vector) * max(scales)
    if quaternion is None:
        return None, 0.0
    lengths = norm(quaternion)
    row = first(np.abs(lengths - 1) > _QUATERNION_SLACK)
    if row is not None:
        cause = "is zero" if lengths[row] < 1e-6 else f"has length {lengths[row]:.3g}"
        raise table.error(row, f"the quaternion {cause}. Give a unit quaternion; 1,0,0,0 is no rotation.")
    return quaternion, last_decimal(quaternion)


def _from_rotation_vector(vector: Array) -> Array:
    angle = norm(vector)[:, None]
    half_sine_per_angle = np.sinc(angle / (2 * np.pi)) / 2
    return np.hstack([np.cos(angle / 2), vector * half_sine_per_angle])
