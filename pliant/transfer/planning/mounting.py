"""How far off its planned place the base may be bolted before a new transfer, for the true base, would fail.

The base is walked outwards in steps, in several directions at once, and Newton's method carries the joints along. The
tolerance is the last step at which every direction still keeps every limit. Yaw is walked in the same way.
"""

from dataclasses import dataclass

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.transfer.ik.curve import Curve
from pliant.transfer.ik.limit_usage import CellUsage

_STEPS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 60, 80, 100)
"""Millimetres, and tenths of a degree."""
_DIRECTIONS = 8
"""Along the mounting plane."""
_NEWTON_STEPS = 2
"""Enough after so small a move of the base."""
_REACHED = 1e-4
"""Metres. A pose that is missed by more after those steps is out of reach, or beside a singularity."""
_MOST_USAGE = 0.99
"""A little is left for the samples that are not looked at."""


@dataclass(frozen=True)
class Tolerance:
    """Lower bounds, each with the other error at zero: the elbow is carried along, and not planned anew."""

    position_mm: float
    """In every direction along the mounting plane."""
    yaw_deg: float


def mounting_tolerance(
    curve: Curve, cell_usage: CellUsage, u: Array, period: float | None, rate_hz: float
) -> Tolerance:
    """The tolerance of `curve`'s base, judged at the path's `u`.

    `period` is a sample's worth of u if the path's timing is given, and so its speeds must hold too.
    """
    windows = u[:, None]
    if period is not None:  # each with the sample before it and the one after
        first, last = curve.path.stops[0] + period, curve.path.stops[-1] - period
        windows = np.clip(windows, first, last) + period * np.arange(-1, 2)
    planned, wanted, _ = curve.at(windows.ravel())

    shifts, turns, is_turn = _unit_errors()
    joints = np.tile(planned, (len(turns), 1, 1))
    passed = np.zeros(len(turns))
    walking = np.arange(len(turns))
    for step in _STEPS:
        bases = curve.base @ poses.turn([0, 0, 1], step * turns[walking], step * shifts[walking])
        joints, reached = _carried(curve, joints, poses.inverse(bases)[:, None] @ wanted)
        by_window = joints.reshape(len(walking), *windows.shape, -1)
        usage = _usage_at_rest(curve, cell_usage, by_window, windows, bases)
        if period is not None:
            usage = np.maximum(usage, _usage_in_motion(curve, by_window, rate_hz))
        passes = reached & (usage < _MOST_USAGE)
        passed[walking[passes]] = step

        # One failure ends the walk of all shifts, or of both turns.
        goes_on = ~np.isin(is_turn[walking], is_turn[walking[~passes]])
        walking, joints = walking[goes_on], joints[goes_on]
        if not len(walking):
            break
    return Tolerance(position_mm=float(passed[~is_turn].min()), yaw_deg=float(passed[is_turn].min() / 10))


def _unit_errors() -> tuple[Array, Array, Array]:
    """A millimetre in each direction and a tenth of a degree each way: their shifts, turns, and which are turns."""
    heading = 2 * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS
    shifts = np.zeros((_DIRECTIONS + 2, 3))
    shifts[:_DIRECTIONS, :2] = np.column_stack([np.cos(heading), np.sin(heading)]) / 1000
    turns = np.append(np.zeros(_DIRECTIONS), np.radians([0.1, -0.1]))
    return shifts, turns, turns != 0


def _carried(curve: Curve, joints: Array, targets: Array) -> tuple[Array, Array]:
    """`joints` (base, sample, joint), moved to nearby `targets`; and for each base, whether all were reached."""
    chain = curve.arm.chain
    for _ in range(_NEWTON_STEPS):
        joints = chain.newton(joints, targets, curve.arm.fixed)
    missed_by = norm(chain.forward(joints)[..., :3, 3] - targets[..., :3, 3])
    return joints, missed_by.max(axis=1) <= _REACHED


def _usage_at_rest(curve: Curve, cell_usage: CellUsage, joints: Array, windows: Array, bases: Array) -> Array:
    """(base,): the worst of range, torque and clearance, amid each window of `joints` (base, window, sample, joint)."""
    middle = windows.shape[1] // 2
    flat = joints[:, :, middle].reshape(-1, curve.arm.size)
    u = np.tile(windows[:, middle], len(bases))
    in_cell = cell_usage.measure(flat, u, bases.repeat(len(windows), axis=0), curve.path.frame, singularity=False)
    usage = np.maximum(curve.arm.usage(flat), in_cell.max(axis=1))
    return usage.reshape(len(bases), -1).max(axis=1)


def _usage_in_motion(curve: Curve, joints: Array, rate_hz: float) -> Array:
    """(base,): the worst of speed and acceleration in `joints` (base, window, sample, joint), where they are known."""
    limits = curve.arm.limits
    speed = np.abs(np.diff(joints, axis=2)) * rate_hz / limits.velocity
    acceleration = np.abs(np.diff(joints, 2, axis=2)) * rate_hz**2 / limits.acceleration
    return np.nan_to_num(np.concatenate([speed, acceleration], axis=2)).max(axis=(1, 2, 3))
