"""Telling when a longer search is pointless: a path has a pose that is too much for every solution of that pose."""

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.toolkit.kinematics import POSE, least_norm
from pliant.transfer.ik.graph import Curve
from pliant.transfer.ik.limit_usage import Strain

_SOLUTIONS = 512
_BLOCKED, _OUTRUN = 1.05, 1.2
"""The usages beyond which no solution between those that are sampled is taken to pass."""


def blocked(strain: Strain, curve: Curve) -> bool:
    """Whether, where `curve` is most strained at rest, every solution is out of range, overloaded or in collision."""

    def usage(joints: Array, u: Array) -> Array:
        return np.maximum(curve.arm.usage(joints), strain(joints, u, curve.base, curve.path.frame, False).max(axis=1))

    joints, u = _alternatives(curve, usage(curve.knots, curve.u), _BLOCKED)
    return bool(len(u) and usage(joints, u).min() > _BLOCKED)


def outrun(curve: Curve, slow_down: float) -> float:
    """The further slow-down that every solution needs where `curve` needs most speed; 0 unless it is clearly needed."""
    joints, u = _alternatives(curve, _least_haste(curve, curve.knots, curve.u) / slow_down, _OUTRUN)
    in_range = curve.arm.usage(joints) < _BLOCKED
    least = _least_haste(curve, joints[in_range], u[in_range]).min() / slow_down if in_range.any() else 0
    return float(least) if least > _OUTRUN else 0.0


def _alternatives(curve: Curve, usage: Array, above: float) -> tuple[Array, Array]:
    """Many solutions at the knot of the highest `usage`, and its u for each; none unless that is `above`."""
    u = curve.u[[usage.argmax()]]
    if usage.max() <= above:
        return curve.knots[:0], u[:0]
    arm = curve.arm if curve.arm.fixed == POSE else curve.arm.numerical()  # the closed form tries only one spin
    joints, error = arm.solutions((poses.inverse(curve.base) @ curve.path.poses(u))[0], _SOLUTIONS)
    return joints[error < 1e-3], u.repeat((error < 1e-3).sum())


def _least_haste(curve: Curve, joints: Array, u: Array) -> Array:
    """A lower bound on the busiest joint's share of its speed: by duality, |x|₂² / |x|₁ of the least-norm shares x."""
    arm, T_base_world = curve.arm, poses.inverse(curve.base)
    (here, J), (ahead, _) = (
        arm.chain.residual(joints, T_base_world @ curve.path.poses(at), arm.fixed) for at in (u, u + 1e-4)
    )
    shares = least_norm(J * arm.speed, (ahead - here) / 1e-4, 1e-6)
    return (shares**2).sum(axis=1) / (np.abs(shares).sum(axis=1) + 1e-12)
