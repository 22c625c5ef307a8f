"""Taking the jolts out of joint samples beside a singularity, where a micrometre of the tool is a milliradian.

There the exact solution of each sample follows every rounding error of the path. The joints are smoothed instead, in
the directions that hardly move the tool.
"""

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.toolkit.kinematics import smallest_singular_value
from pliant.toolkit.trajectory import derivatives
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.banded import NormalEquations, Stencil

_JOLT = 0.95
"""The share of a joint's acceleration limit above which a sample is a jolt."""
_SPREAD = 30
"""Samples on either side of a jolt over which it may be spread."""
_SINGULAR = 0.01
"""The smallest singular value below which a jolt is put down to a singularity. Elsewhere the path asks for it."""
_STEPS = 12
"""Of Gauss-Newton."""
_SMOOTHING = 0.01
"""The weight of the joints' squared second differences, where that of a pose's squared error is 1."""
_LEAST_DAMPING, _PINNED = 1e-7, 1e9
"""On a sample's step: so little that it is free, and so much that it stays."""


def without_jolts(
    arm: Arm, t: Array, joints: Array, errors: Array, targets: Array, accuracy: float, may_miss: bool
) -> tuple[Array, Array]:
    """The exact `joints` (time, joint) and their `errors`, smoothed where that keeps `targets` within `accuracy`.

    Smoothed samples are made exact again, unless that brings a jolt back and they `may_miss` their targets.
    """
    jolts = _jolts(arm, t, joints)
    if not jolts.any():
        return joints, errors
    joints, errors = joints.copy(), errors.copy()
    near_jolt = np.convolve(jolts, np.ones(2 * _SPREAD + 1))[_SPREAD:-_SPREAD] > 0
    stretches = np.flatnonzero(np.diff(near_jolt, prepend=False, append=False)).reshape(-1, 2)
    for first, end in stretches:
        rows = slice(first, end)
        _, jacobian = arm.chain.residual(joints[rows], targets[rows], arm.fixed)
        if smallest_singular_value(jacobian).min() >= _SINGULAR:
            continue
        smooth = _smoothed(arm, joints[rows], targets[rows], pin_start=first > 0, pin_end=end < len(t))
        found, missed = arm.polish(smooth, targets[rows])
        if may_miss and _jolts(arm, t[rows], found).any():
            found = smooth
            missed = norm(arm.chain.residual(smooth, targets[rows], arm.fixed)[0])
        if missed.max() < accuracy:
            joints[rows] = found
            errors[rows] = missed
    return joints, errors


def _jolts(arm: Arm, t: Array, joints: Array) -> Array:
    """(time,): whether some joint is at or near its limit of acceleration."""
    _, _, acceleration = derivatives(t, joints)
    return np.abs(acceleration / arm.acceleration).max(axis=1) > _JOLT


def _smoothed(arm: Arm, joints: Array, targets: Array, pin_start: bool, pin_end: bool) -> Array:
    """Evenly spaced `joints` (time, joint), made smooth. A pinned end keeps two samples, and so its speed too."""
    damping = np.full((len(joints), 1), _LEAST_DAMPING)
    if pin_start:
        damping[:2] = _PINNED
    if pin_end:
        damping[-2:] = _PINNED
    second_difference = Stencil.second_derivative(np.arange(len(joints)))

    x = joints[None].copy()
    for _ in range(_STEPS):
        residual, jacobian = arm.chain.residual(x, targets, arm.fixed)
        equations = NormalEquations(jacobian.mT @ jacobian, -matvec(jacobian.mT, residual))
        equations.damp(damping)
        equations.add_squares(second_difference, x, _SMOOTHING)
        x += equations.solve()
    return x[0]
