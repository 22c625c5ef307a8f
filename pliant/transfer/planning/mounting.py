"""How far off its planned place the base may be bolted before a new transfer, for the true base, would fail."""

from dataclasses import dataclass

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.transfer.ik.graph import Curve
from pliant.transfer.ik.limit_usage import Strain

_STEPS = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 60, 80, 100])
"""Millimetres, and tenths of a degree."""
_DIRECTIONS = 8


@dataclass(frozen=True)
class Tolerance:
    """Lower bounds, each with the other error at zero: the elbow is carried along, and not planned anew."""

    position_mm: float
    """In every direction along the mounting plane."""
    yaw_deg: float


def mounting_tolerance(curve: Curve, strain: Strain, u: Array, period: float | None, rate_hz: float) -> Tolerance:
    """Walk the base outwards in steps, carrying along the joints at the path's `u`, until one fails a limit.

    `period` is a sample's worth of u if the path's timing is given, and so its speeds must hold too.
    """
    arm, (start, end) = curve.arm, curve.path.stops[[0, -1]]
    at = u[:, None]
    if period is not None:  # each with the sample before it and the one after
        at = np.clip(at, start + period, end - period) + period * np.arange(-1, 2)
    joints, targets, _ = curve.at(at.ravel())
    angle = 2 * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS
    shifts = np.vstack([np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]) / 1000, np.zeros((2, 3))])
    turns = np.append(np.zeros(_DIRECTIONS), np.radians([0.1, -0.1]))
    joints = np.tile(joints, (len(turns), 1, 1))
    passed, going = np.zeros(len(turns)), np.arange(len(turns))
    for size in _STEPS:
        base = curve.base @ poses.turn([0, 0, 1], size * turns[going], size * shifts[going])
        local = poses.inverse(base)[:, None] @ targets
        for _ in range(2):
            joints = arm.chain.newton(joints, local, arm.fixed)
        missed = norm(arm.chain.forward(joints)[..., :3, 3] - local[..., :3, 3]).max(axis=1) > 1e-4
        samples = joints.reshape(len(going), *at.shape, -1)
        middle = samples[:, :, at.shape[1] // 2]
        where = np.tile(at[:, at.shape[1] // 2], len(going))
        loads = strain(middle.reshape(-1, arm.size), where, base.repeat(len(u), 0), curve.path.frame, singularity=False)
        usages = [arm.usage(middle), loads]
        if period is not None:
            for order, limit in enumerate((arm.limits.velocity, arm.limits.acceleration), 1):
                usages.append(np.nan_to_num(np.abs(np.diff(samples, order, axis=2)) * rate_hz**order / limit))
        fine = ~missed & np.all([usage.reshape(len(going), -1).max(axis=1) < 0.99 for usage in usages], axis=0)
        passed[going[fine]] = size
        shifting = going < _DIRECTIONS
        keep = np.where(shifting, fine[shifting].all(), fine[~shifting].all())
        going, joints = going[keep], joints[keep]
        if not len(going):
            break
    return Tolerance(float(passed[:_DIRECTIONS].min()), float(passed[_DIRECTIONS:].min() / 10))
