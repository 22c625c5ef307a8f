"""Pose files and joint files: which columns they have, in which units, and what makes a row wrong."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models.world import World
from pliant.transfer.motion import Motion, Source
from pliant.transfer.settings import ColumnSettings, UnitSettings
from pliant.transfer.tables import ANGLE, FORCE, LENGTH, MAX_ROWS, TIME, Table, last_decimal, read_table

_POSITION, _QUATERNION, _FORCE = ("x", "y", "z"), ("qw", "qx", "qy", "qz"), ("fx", "fy", "fz")
_COMMON = {"t": "t", "time": "t", "timestamp": "t"} | {name: name for name in _FORCE}
_OTHER_ORIENTATION = re.compile(r"(r[xyz]|roll|pitch|yaw|[abc]|w|q[0-4]|[ijk]|n[xyz]|(quat|ori|rot|euler).*)([\W_].*)?")
_JOINT = re.compile(r"(?:q|j|joint|axis|a|lbr_a)[ _]?(\d+)")
_FAR = 20.0
"""Metres. A coordinate beyond this, in a file that names no unit, is taken for millimetres and refused."""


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


def read_poses(path: str | Path, units: UnitSettings, columns: ColumnSettings | None = None) -> Waypoints:
    names = _COMMON | {name: name for name in _POSITION + _QUATERNION}
    table = read_table(
        path, lambda heading: names.get(re.sub(r"^([qf])_(?=[wxyz]$)", r"\1", heading)), "t,x,y,z,qw,qx,qy,qz"
    )
    written, quaternion = _group(table, _POSITION), _group(table, _QUATERNION)
    if written is None:
        raise InputError(f"{path} has no x, y and z columns. For a file of joint angles, use `pliant check`.")
    other = [name for name in table.others if _OTHER_ORIENTATION.fullmatch(name)]
    if quaternion is None and len("".join(other)) > 1:  # a lone i is an index
        raise InputError(f"{path}: {', '.join(other)} may be an orientation. Give it as qw,qx,qy,qz, or remove it.")
    scales = [table.scale(name, LENGTH, units.length or "m") for name in _POSITION]
    undeclared = [not (table.units[name] or units.length) for name in _POSITION]
    for row, axis in np.argwhere((np.abs(written) > _FAR) & undeclared)[:1]:
        raise table.error(
            row,
            f"{_POSITION[axis]} = {written[row, axis]:g} looks like millimetres. Name the unit in the header "
            "(x_mm, or x_m if these are metres), or pass --set units.length=mm.",
        )
    for row, axis in np.argwhere(np.abs(written * scales) > 1e4)[:1]:
        raise table.error(row, f"{_POSITION[axis]} is over 10 km from the origin. Move the origin near the cell.")
    if quaternion is not None:
        for row in np.flatnonzero(np.abs(norm(quaternion) - 1) > 0.05)[:1]:
            length = norm(quaternion[row])
            cause = "is zero" if length < 1e-6 else f"has length {length:.3g}"
            raise table.error(row, f"the quaternion {cause}. Give a unit quaternion; 1,0,0,0 is no rotation.")
    t, kept = _time(table)
    rounding = (last_decimal(written) * max(scales), 0.0 if quaternion is None else last_decimal(quaternion))
    parts = (written * scales, quaternion, _force(table))
    position, quaternion, force = (None if part is None else part[kept] for part in parts)
    assert position is not None
    return Waypoints(position, quaternion, t, force, rounding=rounding)


def read_joints(path: str | Path, world: World, units: UnitSettings, columns: ColumnSettings | None = None) -> Motion:
    """Joints go by the model's names, or by number: q1, j1, joint_1, A1. Numbers may start at 0."""
    own = {name.lower(): f"joint {name}" for name in world.joints}

    def recognise(heading: str) -> str | None:
        number = _JOINT.fullmatch(heading)
        return _COMMON.get(heading) or own.get(heading) or (f"q{int(number[1])}" if number else None)

    table = read_table(path, recognise, f"t,q1,...,q{world.size}")
    found = [name for name in table.columns if name not in _COMMON]
    schemes = [[*own.values()], *([f"q{first + index}" for index in range(world.size)] for first in (1, 0))]
    names = next((scheme for scheme in schemes if set(scheme) == set(found)), None)
    if names is None:
        raise InputError(
            f"{path}, header above row {table.rows[0]}: {len(found)} joint columns ({', '.join(found)}), but "
            f"{world.robot} has {world.size} joints. Name them q1 to q{world.size}, or choose the robot with --robot."
        )
    t, kept = _time(table)
    if t is None:
        raise InputError(f"{path} has no column t. Add the time of each sample: speeds cannot be checked without it.")
    written = np.column_stack([table.columns[name] for name in names])
    defaults = [units.length if slide else units.angle for slide in world.slides]
    scales = [
        table.scale(name, LENGTH if slide else ANGLE, default or ("m" if slide else "rad"))
        for name, slide, default in zip(names, world.slides, defaults, strict=True)
    ]
    undeclared = [not (table.units[name] or default) for name, default in zip(names, defaults, strict=True)]
    ends = np.nan_to_num(np.fmax(abs(world.limits.lower), abs(world.limits.upper)), nan=_FAR, posinf=6 * np.pi)
    for row, joint in np.argwhere((np.abs(written) > np.maximum(1.5 * ends, 2 * np.pi)) & undeclared)[:1]:
        kind, unit, word = ("length", "mm", "millimetres") if world.slides[joint] else ("angle", "deg", "degrees")
        raise table.error(
            row,
            f"{names[joint]} = {written[row, joint]:g} looks like {word}. Name the unit in the header "
            f"(q{joint + 1}_{unit}), or pass --set units.{kind}={unit}.",
        )
    for row, joint in np.argwhere(np.abs(written * scales) > 1e6)[:1]:
        raise table.error(row, f"{names[joint]} = {written[row, joint]:g} is beyond any arm. Mend that row.")
    force, rounding = _force(table), last_decimal(written) * max(scales)
    return Motion(
        t, (written * scales)[kept], None if force is None else force[kept], None, rounding * (rounding < 0.005)
    )


def _group(table: Table, names: tuple[str, ...]) -> Array | None:
    """Columns that come all together or not at all."""
    missing = [name for name in names if name not in table.columns]
    if 0 < len(missing) < len(names):
        raise InputError(f"{table.path} lacks the column {', '.join(missing)}. Give all of {','.join(names)}.")
    return None if missing else np.column_stack([table.columns[name] for name in names])


def _force(table: Table) -> Array | None:
    force = _group(table, _FORCE)
    return None if force is None else force * [table.scale(name, FORCE, "n") for name in _FORCE]


def _time(table: Table) -> tuple[Array | None, Array]:
    """The times, and the rows to keep: a row that repeats the one before it, time and all, is dropped."""
    kept = np.append(True, np.diff(np.column_stack(list(table.columns.values())), axis=0).any(axis=1))
    if "t" not in table.columns:
        return None, kept
    written = table.columns["t"]
    for row in (np.flatnonzero((np.diff(written) <= 0) & kept[1:]) + 1)[:1]:
        cause = "runs backwards" if written[row] < written[row - 1] else "stands still while the values change"
        raise table.error(row, f"time {cause} ({written[row - 1]:g}, then {written[row]:g}). Times must increase.")
    scale = table.scale("t", TIME, "s")
    for row in (np.flatnonzero((np.diff(written) * scale < 1e-7) & kept[1:]) + 1)[:1]:
        raise table.error(row, "it comes less than 0.1 µs after the row before. Check the unit of t.")
    t, rounding = written[kept], last_decimal(written)
    even = np.linspace(t[0], t[-1], len(t))
    if len(t) > 2 and np.abs(t - even).max() <= rounding < (even[1] - even[0]) / 4:  # an even rate, but for rounding
        span = (len(t) - 1) / (np.round(1 / (even[1] - even[0])) or np.inf)
        whole_rate = np.linspace(t[0], t[0] + span, len(t))
        t = whole_rate if np.abs(t - whole_rate).max() <= 0.51 * rounding else even if len(t) > 20 else t
    return t * scale, kept
