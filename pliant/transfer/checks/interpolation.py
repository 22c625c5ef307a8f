"""The motion that a trajectory controller makes of a file's rows, from rest to rest.

Rows with positions alone that come as fast as a controller's cycles are its setpoints, and their differences are the
speeds and accelerations. Sparser rows are joined by the cubic spline that starts and ends at rest. Rows that state
their velocities are joined by cubic pieces that meet them, and by quintic ones if they state accelerations too.
Each piece is cut so finely that straight lines in joint space between the cuts stand for it.
"""

from dataclasses import dataclass, replace

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.trajectory import Trajectory, derivatives

CYCLE = 0.01
"""Seconds. The slowest cycle at which a robot takes setpoints."""
MAX_CUTS = 5_000_000
_JITTER = 1e-6
"""Seconds by which rows may be further apart than a cycle, since their times are rounded."""
_LONGEST_STEP = 0.02
"""Radians or metres that a joint moves between two cuts. Gravity's torque then bows by 0.005% between them."""
_BOW = 5e-5
"""Radians or metres by which a joint may leave the straight line between two cuts."""
_ACCELERATION_BOW = 2e-3
"""The same for its acceleration, in rad/s², from which the torque is worked out at the cuts."""


@dataclass(frozen=True, eq=False)
class Course:
    """A motion at so many times that nothing happens between them. Each array has time as its last axis but one."""

    t: Array
    joints: Array
    """The arm's, and then the world's others."""
    wrench: Array
    velocity: Array
    """At each sample. A limit is judged on `top_speed`, which may be more."""
    acceleration: Array
    """(side, time, joint): on leaving each sample and, where that differs, on arriving at it."""
    lowest: Array
    highest: Array
    """Each arm joint's extreme positions from this sample until the next."""
    top_speed: Array
    top_acceleration: Array
    """The largest sizes from this sample until the next."""
    is_spline: bool = False
    """Whether it joins rows that state no velocities, between which some controllers go in straight lines instead."""


def controlled(trajectory: Trajectory, everything: Array, from_rest: bool = True) -> Course:
    """What a controller makes of `trajectory`, whose joints and the world's others are `everything` (time, joint)."""
    t, joints = trajectory.t, trajectory.joints
    if trajectory.velocity is not None:
        if len(t) == 1:
            return _with_jolts(_streamed(trajectory, everything, from_rest), trajectory)
        course = _along_pieces(
            trajectory, everything, _hermite(t, joints, trajectory.velocity, trajectory.acceleration)
        )
        return _with_jolts(course, trajectory) if from_rest else course

    is_pause = ~np.diff(joints, axis=0).any(axis=1)
    if (is_pause | (np.diff(t) <= CYCLE + _JITTER)).all():
        return _streamed(trajectory, everything, from_rest)

    ends = np.zeros_like(joints[:2]) if from_rest else derivatives(t, joints)[1][[0, -1]]
    pieces = _hermite(t, joints, _spline_velocities(t, joints, ends), None)
    return replace(_along_pieces(trajectory, everything, pieces), is_spline=True)


def straight(trajectory: Trajectory, everything: Array) -> Course:
    """The straight lines in joint space between the rows, taken so slowly that only the places count."""
    steps = np.abs(np.diff(trajectory.joints, axis=0)).max(axis=1, initial=0)
    row, share = _cuts(np.ceil(steps / _LONGEST_STEP))
    joints = _linear(everything, row, share)
    arm = joints[:, : trajectory.joints.shape[1]]
    still = np.zeros_like(arm)
    t, wrench = _linear(trajectory.t[:, None], row, share)[:, 0], _linear(trajectory.wrench, row, share)
    return Course(t, joints, wrench, still, still[None], arm, arm, still, still)


def _streamed(trajectory: Trajectory, everything: Array, from_rest: bool) -> Course:
    """The rows as setpoints. At rest, the first is also the one before it, and the last the one after."""
    joints, steps = trajectory.joints, np.diff(trajectory.t)
    # A pause is so many cycles without a move, and the arm must stop within the first of them.
    is_pause = steps > CYCLE + _JITTER
    cycle = CYCLE if is_pause.all() else np.median(steps[~is_pause])
    steps = np.where(is_pause, cycle, steps)
    if from_rest and len(steps):
        times = np.cumsum(np.concatenate([[0], steps[:1], steps, steps[-1:]]))
        padded = derivatives(times, np.pad(joints, [(1, 1), (0, 0)], mode="edge"))
        speed, velocity, acceleration = padded[0][1:], padded[1][1:-1], padded[2][1:-1]
    else:
        speed, velocity, acceleration = derivatives(np.append(0, np.cumsum(steps)), joints)
        speed = np.pad(speed, [(0, 1), (0, 0)])
    t = trajectory.t
    return Course(
        t,
        everything,
        trajectory.wrench,
        velocity,
        acceleration[None],
        joints,
        joints,
        np.abs(speed),
        np.abs(acceleration),
    )


def _with_jolts(course: Course, trajectory: Trajectory) -> Course:
    """With the accelerations that take the arm from rest to its first stated velocity, and from its last to rest."""
    assert trajectory.velocity is not None
    steps = np.minimum(np.diff(trajectory.t)[[0, -1]], CYCLE) if len(trajectory.t) > 1 else np.full(2, CYCLE)
    starting, stopping = trajectory.velocity[0] / steps[0], -trajectory.velocity[-1] / steps[1]
    acceleration = course.acceleration[[0, -1]]
    acceleration[1, 0], acceleration[0, -1] = starting, stopping
    top = course.top_acceleration.copy()
    top[0], top[-1] = np.maximum(top[0], np.abs(starting)), np.maximum(top[-1], np.abs(stopping))
    return replace(course, acceleration=acceleration, top_acceleration=top)


def _spline_velocities(t: Array, joints: Array, ends: Array) -> Array:
    """(time, joint) at which the cubic pieces join with equal accelerations, given the velocities at the `ends`.

    Each row ties a velocity to its two neighbours with weights that add up to a half. Cyclic reduction squares those
    weights while it doubles the distance to the neighbours, so six rounds leave none. SciPy would solve this too, but
    takes longer to import than a check has.
    """
    step = np.diff(t)[:, None]
    chord = np.diff(joints, axis=0) / step
    share = step[1:] / (step[:-1] + step[1:])
    before, after = (np.pad(weight / 2, [(1, 1), (0, 0)]) for weight in (share, 1 - share))
    velocity = np.vstack([ends[0], 1.5 * (share * chord[:-1] + (1 - share) * chord[1:]), ends[1]])
    for distance in 2 ** np.arange(6):
        # The ends have no weights, so what a roll brings round from the other end is multiplied by zero.
        earlier = [np.roll(values, distance, axis=0) for values in (before, after, velocity)]
        later = [np.roll(values, -distance, axis=0) for values in (before, after, velocity)]
        pivot = 1 - before * earlier[1] - after * later[0]
        velocity = (velocity - before * earlier[2] - after * later[2]) / pivot
        before, after = -before * earlier[0] / pivot, -after * later[1] / pivot
    return velocity


def _hermite(t: Array, joints: Array, velocity: Array, acceleration: Array | None) -> Array:
    """(power, interval, joint): the polynomial from each row to the next, in the share of the interval gone by."""
    step = np.diff(t)[:, None]
    rise, first, last = np.diff(joints, axis=0), velocity[:-1] * step, velocity[1:] * step
    if acceleration is None:
        return np.stack([joints[:-1], first, 3 * rise - 2 * first - last, first + last - 2 * rise])
    early, late = acceleration[:-1] * step**2, acceleration[1:] * step**2
    cubic = 10 * rise - 6 * first - 4 * last - 1.5 * early + 0.5 * late
    quartic = -15 * rise + 8 * first + 7 * last + 1.5 * early - late
    quintic = 6 * rise - 3 * first - 3 * last - 0.5 * early + 0.5 * late
    return np.stack([joints[:-1], first, early / 2, cubic, quartic, quintic])


def _along_pieces(trajectory: Trajectory, everything: Array, pieces: Array) -> Course:
    """The polynomial `pieces`, cut finely."""
    step = np.diff(trajectory.t)
    counts = _cuts_needed(pieces, step)
    row, share = _cuts(counts)
    row, start, end = row[:-1], share[:-1, None], share[:-1, None] + 1 / counts[row[:-1], None]

    by_order = [pieces[:, row]]
    for _ in range(3):
        by_order.append(_derivative(by_order[-1]) / step[row, None])
    leaving, arriving = ([_value(polynomial, at) for polynomial in by_order] for at in (start, end))
    lowest, highest = [], []
    for order in range(3):
        turning = _turning_value(by_order[order], start, end, leaving[order + 1], arriving[order + 1])
        # The next part begins where this one ends, but for the acceleration, which may jump at a row.
        ends = (leaving[order], arriving[order] if order == 2 else leaving[order])
        lowest.append(np.fmin(np.minimum(*ends), turning))
        highest.append(np.fmax(np.maximum(*ends), turning))

    def with_last(values: Array, last: Array) -> Array:
        return np.vstack([values, last])

    last_joints = trajectory.joints[-1]
    last_velocity, still = arriving[1][-1], np.zeros_like(last_joints)
    acceleration = np.stack([with_last(leaving[2], still), np.vstack([still, arriving[2]])])
    cuts = np.append(row, len(step) - 1), np.append(start, 1.0)
    joints = _linear(everything, *cuts)
    joints[:-1, : len(last_joints)] = leaving[0]
    return Course(
        _linear(trajectory.t[:, None], *cuts)[:, 0],
        joints,
        _linear(trajectory.wrench, *cuts),
        with_last(leaving[1], last_velocity),
        acceleration,
        with_last(lowest[0], last_joints),
        with_last(highest[0], last_joints),
        with_last(np.maximum(-lowest[1], highest[1]), np.abs(last_velocity)),
        with_last(np.maximum(-lowest[2], highest[2]), np.abs(arriving[2][-1])),
    )


def _cuts_needed(pieces: Array, step: Array) -> Array:
    """(interval,): into how many parts each piece is cut. A curve bows from its chord by an eighth of its bend."""

    bounds = []
    for _ in range(4):
        pieces = _derivative(pieces)
        bounds.append(np.abs(pieces).sum(axis=0).max(axis=1))
    slope, bend, _, snap = bounds

    by_bend = np.sqrt(bend / (8 * _BOW))
    by_snap = np.sqrt(snap / step**2 / (8 * _ACCELERATION_BOW))
    # Noise in dense rows makes a huge snap, which a few cuts show just as well.
    counts = np.maximum(np.maximum(slope / _LONGEST_STEP, by_bend), np.minimum(by_snap, 8 + step / 1e-3))
    return np.ceil(np.maximum(counts, 1)).astype(int)


def _cuts(counts: Array) -> tuple[Array, Array]:
    """The interval and the share of it at each cut, the last row included, for `counts` (interval,) parts of each."""
    if not len(counts):
        return np.zeros(1, int), np.zeros(1)
    counts = np.maximum(counts, 1)
    if counts.sum() > MAX_CUTS:
        raise InputError(
            f"Following the joints between these rows would take over {MAX_CUTS:,} samples. Check that its angles are "
            "in radians and its times in seconds, or split the file."
        )
    counts = counts.astype(int)
    row = np.repeat(np.arange(len(counts)), counts)
    share = (np.arange(len(row)) - np.repeat(np.cumsum(counts) - counts, counts)) / counts[row]
    return np.append(row, len(counts) - 1), np.append(share, 1.0)


def _linear(values: Array, row: Array, share: Array) -> Array:
    """`values` (time, column) at a share of the way from a row to the next."""
    following = values[np.minimum(row + 1, len(values) - 1)]
    return np.where(share[:, None] == 1, following, values[row] + share[:, None] * (following - values[row]))


def _derivative(polynomial: Array) -> Array:
    """Of polynomials (power, interval, joint)."""
    return polynomial[1:] * np.arange(1, len(polynomial))[:, None, None]


def _value(polynomial: Array, at: Array) -> Array:
    """Of polynomials (power, ...), by Horner's rule."""
    value = polynomial[-1].copy()
    for coefficient in polynomial[-2::-1]:
        value *= at
        value += coefficient
    return value


def _turning_value(polynomial: Array, start: Array, end: Array, first_slope: Array, last_slope: Array) -> Array:
    """(part, joint): the polynomial's value where its slope changes sign between `start` and `end`, or else NaN."""
    part, joint = np.nonzero(first_slope * last_slope < 0)
    share = first_slope[part, joint] / (first_slope[part, joint] - last_slope[part, joint])
    value = np.full_like(first_slope, np.nan)
    value[part, joint] = _value(polynomial[:, part, joint], start[part, 0] + share * (end - start)[part, 0])
    return value
