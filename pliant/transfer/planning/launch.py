"""How the arm gets going at the start of a timed path, and how it stops at the end."""

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.profiles import ramp
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.curve import Curve
from pliant.transfer.planning.timed_spline import End, Ends

_USAGE = 0.95
"""The share of the limits of speed and acceleration that starting or stopping on the path may take."""
_SEGMENTS = 3
"""The way that a path starts or ends bears on this many of its segments."""
_LONGEST_TRIAL = 2.0
"""Seconds of the plan over which it is tried, at most. The check judges the rest."""
_SHORTEST_RUN_UP, _LONGEST_RUN_UP = 0.05, 5.0
"""Seconds."""


def from_rest_to_rest(curve: Curve, slow_down: float, rate_hz: float) -> Curve:
    """`curve` with, at each end, the first way of resting there that the arm can manage. Failing that, its own."""
    variants = {curve.path.ends: curve}

    def variant(ends: Ends) -> Curve:
        if ends not in variants:
            variants[ends] = curve.with_ends(ends)
        return variants[ends]

    def first_manageable(side: int) -> End:
        for end in (End.REST, End.BRISK, End.LEAD_IN):
            if _manages(variant((end, end)), side, slow_down, rate_hz):
                return end
        return curve.path.ends[side]

    return variant((first_manageable(0), first_manageable(-1)))


def _manages(curve: Curve, side: int, slow_down: float, rate_hz: float) -> bool:
    """Whether the joints keep their limits of speed and acceleration near the start (`side` 0) or the end (-1)."""
    path, period = curve.path, 1 / (slow_down * rate_hz)
    inwards = 1 if side == 0 else -1
    inner_pose = path.segments.u[::inwards][: _SEGMENTS + 1][-1]
    span = min(abs(inner_pose - path.stops[side]), _LONGEST_TRIAL / slow_down)
    steps = np.arange(-2, np.ceil(span / period) + 2)  # from two samples at rest
    end_sample = np.round(path.stops[side] / period)
    joints, _, _ = curve.at(period * (end_sample + inwards * steps))
    speed = np.abs(np.diff(joints, axis=0)) * rate_hz
    acceleration = np.abs(np.diff(joints, 2, axis=0)) * rate_hz**2
    return bool(max((speed / curve.arm.speed).max(), (acceleration / curve.arm.acceleration).max()) <= _USAGE)


def run_up(joints: Array, arm: Arm, rate_hz: float) -> Array:
    """Samples that come before `joints` and bring the arm from rest to its first speed, straight in joint space."""
    if len(joints) < 3:
        return joints[:0]
    velocity = (4 * joints[1] - 3 * joints[0] - joints[2]) * rate_hz / 2  # of the parabola through those three
    seconds = (np.pi * np.abs(velocity) / arm.acceleration).max()  # the ramp then peaks at half of the limit
    count = int(np.ceil(np.clip(seconds, _SHORTEST_RUN_UP, _LONGEST_RUN_UP) * rate_hz))
    covered = ramp(np.arange(-1, count + 1) / rate_hz, count / rate_hz)
    return joints[0] + (covered[:-1] - covered[-1])[:, None] * velocity
