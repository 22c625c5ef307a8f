"""Telling when a longer search is pointless: a path has a pose that is too much for every solution of that pose.

Only the knot at which a failed curve does worst is looked at, with many solutions. They are samples of a continuum, so
they must all fail by some margin before those between them are taken to fail too.
"""

import numpy as np

from pliant.arrays import Array
from pliant.toolkit.kinematics import POSE
from pliant.transfer.ik.arm import ROUGHLY_REACHED
from pliant.transfer.ik.curve import Curve
from pliant.transfer.ik.limit_usage import LOOK_AHEAD, CellUsage, speed_shares

_SOLUTIONS = 512
"""Elbow angles, or random starts."""
_CLEARLY_BEYOND, _CLEARLY_TOO_FAST = 1.05, 1.2
"""The usages, at rest and of speed, beyond which no solution between those that are sampled is taken to pass."""


def fails_at_rest(curve: Curve, cell_usage: CellUsage) -> bool:
    """Whether, where `curve` does worst at rest, every solution is out of range, overloaded or in collision."""

    def usage(joints: Array, u: Array) -> Array:
        in_cell = cell_usage.measure(joints, u, curve.base, curve.path.frame, singularity=False)
        return np.maximum(curve.arm.usage(joints), in_cell.max(axis=1))

    at_knots = usage(curve.joints, curve.u)
    if at_knots.max() <= _CLEARLY_BEYOND:
        return False
    joints, u = _solutions_at(curve, int(at_knots.argmax()))
    return len(joints) > 0 and bool(usage(joints, u).min() > _CLEARLY_BEYOND)


def unavoidable_slow_down(curve: Curve, slow_down: float) -> float:
    """The factor beyond `slow_down` that every solution needs where `curve` is fastest; 0 unless clearly needed."""
    at_knots = _least_speed_usage(curve, curve.joints, curve.u) / slow_down
    if at_knots.max() <= _CLEARLY_TOO_FAST:
        return 0.0
    joints, u = _solutions_at(curve, int(at_knots.argmax()))
    in_range = curve.arm.usage(joints) < _CLEARLY_BEYOND
    if not in_range.any():
        return 0.0
    least = float(_least_speed_usage(curve, joints[in_range], u[in_range]).min() / slow_down)
    return least if least > _CLEARLY_TOO_FAST else 0.0


def _solutions_at(curve: Curve, knot: int) -> tuple[Array, Array]:
    """Many solutions (solution, joint) of the pose at `knot`, and its u once for each."""
    arm = curve.arm
    if arm.fixed != POSE:
        arm = arm.numerical()  # the closed form tries only one spin
    u = curve.u[[knot]]
    joints, errors = arm.solutions(curve.targets(u)[0], _SOLUTIONS)
    joints = joints[errors < ROUGHLY_REACHED]
    return joints, u.repeat(len(joints))


def _least_speed_usage(curve: Curve, joints: Array, u: Array) -> Array:
    """(sample,): a lower bound on the busiest joint's share of its speed, however the arm uses its redundancy.

    By duality, that is |x|₂² / |x|₁ of the least-norm shares x.
    """
    arm = curve.arm
    here, jacobian = arm.chain.residual(joints, curve.targets(u), arm.fixed)
    ahead, _ = arm.chain.residual(joints, curve.targets(u + LOOK_AHEAD), arm.fixed)
    shares = speed_shares(arm, jacobian, ahead - here)
    return (shares**2).sum(axis=1) / (np.abs(shares).sum(axis=1) + 1e-12)
