"""Files of joint samples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.files.joint_columns import assign, finger_name, joint_name
from pliant.transfer.files.reading import Reading, not_ignored
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.transfer.files.sheets import first
from pliant.transfer.files.spellings import JointSpellings, time_or_force
from pliant.transfer.files.tables import Table, last_decimal, read_columns
from pliant.transfer.files.times import LEVER, require_believable
from pliant.transfer.files.units import ANGLE, LENGTH, per_second
from pliant.transfer.files.unread import Lacks, require_harmless

_FAR_BEYOND = 1.5
"""Times the end of its range. An angle beyond this and a whole turn is in degrees, and not just out of range."""
_FAR_BEYOND_SLIDE = 5.0
"""Times the end of its range. Inches, the nearest other unit, give numbers 39 times too large."""
_UNKNOWN_END, _ENDLESS_END = 20.0, 6 * np.pi
"""What stands in for the end of a range that the model does not state, and of a joint that has none."""
_LARGEST = 1e6
_COARSEST_ROUNDING = 0.005
"""Coarser values were typed, and are exact."""


@dataclass(frozen=True)
class _Axis:
    """A joint or a finger."""

    name: str
    """Of its position in the table."""
    slide: bool
    end: float
    """The end of its range that lies further from 0."""

    @property
    def units(self) -> dict[str, float]:
        return LENGTH if self.slide else ANGLE

    def stated_unit(self, table: Table, settings: UnitSettings) -> str | None:
        return table.units[self.name] or (settings.length if self.slide else settings.angle)

    def unit(self, table: Table, settings: UnitSettings) -> str:
        return self.stated_unit(table, settings) or ("m" if self.slide else "rad")


def read_joints(
    path: str | Path, world: World, units: UnitSettings, columns: ColumnSettings | None = None
) -> Trajectory:
    """The motion in a file. Joints go by the model's names, or by number: q1, j1, joint_1, A1. These may start at 0."""
    spellings = JointSpellings([*world.joints, *world.fingers])

    def recognise(heading: str) -> str | None:
        joint = spellings.read(heading)
        return time_or_force(heading) or (None if joint is None else str(joint))

    sheet, found = read_columns(path, recognise, f"t,q1,...,q{world.size} (a file of x,y,z goes to `transfer`)")
    named, name_columns = assign(sheet, not_ignored(found, columns), world, spellings)
    reading = Reading(sheet, not_ignored(named, columns), units)
    t = reading.times()
    if t is None or reading.clock is None:
        raise sheet.refusal(
            "it has no column t. Add the time of each sample, or name its column t: "
            f"speeds cannot be checked without it.{_unread_note(reading)}"
        )

    arm, fingers = _axes(world, reading.table)
    joints = _positions(reading, arm, units)
    velocity = _derivative(reading, arm, 1, units)
    acceleration = _derivative(reading, arm, 2, units)
    force = reading.force()
    absent = tuple(name for name in world.fingers if name not in fingers)
    lacks = Lacks(
        force=force is None,
        velocity=velocity is None,
        acceleration=velocity is not None and acceleration is None,
        fraction=reading.has_whole_times,
        fingers=absent,
    )
    require_harmless(sheet, reading.unread, lacks, world.size)
    require_believable(sheet, reading.clock, t, joints / np.where(world.slides, LEVER, 1))
    return Trajectory(
        t,
        joints,
        force,
        rounding=_rounding(reading.table, arm, units),
        velocity=velocity,
        acceleration=acceleration,
        fingers={name: _positions(reading, [finger], units)[:, 0] for name, finger in fingers.items()},
        source=reading.source(t, name_columns),
    )


def _unread_note(reading: Reading) -> str:
    if not reading.unread:
        return ""
    return f" Not understood: {', '.join(column.heading for column in reading.unread)}."


def _axes(world: World, table: Table) -> tuple[list[_Axis], dict[str, _Axis]]:
    """The arm's joints, and by name the fingers that have a column."""

    def end(lower: float, upper: float) -> float:
        return float(np.nan_to_num(np.fmax(abs(lower), abs(upper)), nan=_UNKNOWN_END, posinf=_ENDLESS_END))

    arm = [
        _Axis(joint_name(0, joint), bool(slide), end(world.limits.lower[joint], world.limits.upper[joint]))
        for joint, slide in enumerate(world.slides)
    ]
    fingers = {
        name: _Axis(finger_name(name), finger.slide, end(finger.lower, finger.upper))
        for name, finger in world.fingers.items()
        if finger_name(name) in table.used
    }
    return arm, fingers


def _positions(reading: Reading, axes: list[_Axis], settings: UnitSettings) -> Array:
    """(row, axis) in SI, of the rows that are kept."""
    table = reading.table
    _require_si(table, [axis for axis in axes if axis.stated_unit(table, settings) is None])
    positions = []
    for axis in axes:
        values = table.columns[axis.name] * table.scale(axis.name, axis.units, axis.unit(table, settings))
        row = first(np.abs(values) > _LARGEST)
        if row is not None:
            raise table.error(row, f"{_cell(table, axis, row)} is beyond any arm. Mend that row.")
        positions.append(values[reading.kept])
    return np.column_stack(positions)


def _require_si(table: Table, axes: list[_Axis]) -> None:
    """Refuse values of no stated unit that lie too far out of range to be radians or metres."""
    hinges = [axis for axis in axes if not axis.slide]
    far_out = [axis for axis in hinges if np.abs(table.columns[axis.name]).max() > max(_FAR_BEYOND * axis.end, np.pi)]
    least_angle = np.pi if len(far_out) > 1 else 2 * np.pi  # one joint far out of range may be a mistake of its own
    for axis in axes:
        if axis.slide:
            largest = min(_FAR_BEYOND_SLIDE * axis.end, max(_FAR_BEYOND * axis.end, 2 * np.pi))
            kind, unit, word = "length", "mm", "millimetres"
        else:
            largest = max(_FAR_BEYOND * axis.end, least_angle)
            kind, unit, word = "angle", "deg", "degrees"
        row = first(np.abs(table.columns[axis.name]) > largest)
        if row is not None:
            raise table.error(
                row,
                f"{_cell(table, axis, row)} looks like {word}. Name the unit in the header "
                f"({table.used[axis.name].stem}_{unit}), or pass --set units.{kind}={unit}.",
            )


def _derivative(reading: Reading, arm: list[_Axis], order: int, settings: UnitSettings) -> Array | None:
    """(row, joint) velocities or accelerations in SI, if the file has them. Their unit defaults to the position's."""
    table = reading.table
    if joint_name(order, 0) not in table.used:
        return None
    values = []
    for joint, axis in enumerate(arm):
        name = joint_name(order, joint)
        (default,) = per_second({axis.unit(table, settings): 1.0}, order)
        column = table.columns[name] * table.scale(name, per_second(axis.units, order), default)
        values.append(column[reading.kept])
    return np.column_stack(values)


def _rounding(table: Table, arm: list[_Axis], settings: UnitSettings) -> float:
    """The last decimal of the positions, in SI."""
    written = np.column_stack([table.columns[axis.name] for axis in arm])
    rounding = last_decimal(written) * max(axis.units[axis.unit(table, settings)] for axis in arm)
    return rounding if rounding < _COARSEST_ROUNDING else 0.0


def _cell(table: Table, axis: _Axis, row: int) -> str:
    return f"{table.used[axis.name].heading} = {table.columns[axis.name][row]:g}"
