"""Moving a joint path along its self-motions until its worst margin is as large as it gets.

Gauss-Newton on all knots at once. The pose at each knot is a stiff penalty, which stays well posed in a singularity.
Every limit is a usage, with 1 at the limit, and is penalised above a level that is kept a shrinking gap below the
worst usage. Only neighbouring knots are coupled, so a step is one banded solve, linear in the length of the path.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from pliant.arrays import Array, matvec, norm
from pliant.toolkit.kinematics import Chain
from pliant.transfer.ik.arm import Arm

Strains = Callable[[Array, Array], Array]
"""Further usages (sample, kind), from the variables (sample, variable) and the knot (sample,) that each is at."""

_MAX_STEP = 0.35
_FIRST_GAP = 0.15
_SMOOTHING = 0.02


@dataclass(frozen=True, eq=False)
class Problem:
    """The variables at a knot are the placement's, if it is free, and then the arm's joints."""

    arm: Arm
    chain: Chain
    targets: Array
    """(knot, 4, 4), in the frame that `chain` starts from."""
    progress: Array
    times: Array | None
    strains: Strains | None = None
    bounds: Array | None = None
    """(2, variable) of the placement, whose variables are the same at every knot."""


def refine(problem: Problem, x: Array, steps: int, last_gap: float, stiffest: float) -> tuple[Array, Array]:
    """Improve paths x (path, knot, variable). Returns them and each one's worst usage, counting missed poses."""
    arm, (paths, knots, width) = problem.arm, x.shape
    free, x = width - arm.size, x.copy()
    at = np.broadcast_to(np.arange(knots), (paths, knots))
    limited = [[np.ones((knots, 1)) / arm.half_range]]
    if problem.times is not None:
        limited += [_slope(problem.times, arm.speed), _bend(problem.times, arm.acceleration)]
    smooth = [_slope(problem.progress, 1.0), _bend(problem.progress, 3.0)]

    held = np.array(problem.bounds is not None and problem.bounds[0] == problem.bounds[1])  # or pressed to a bound

    def measure() -> tuple[Array, Array, list[Array], Array, Array]:
        usages = [_apply(stencil, x[..., free:] - arm.middle) for stencil in limited]
        strain = np.zeros((paths, knots, 0))
        if problem.strains is not None:
            strain = problem.strains(x.reshape(-1, width), at.ravel()).reshape(paths, knots, -1)
        peaks = [usage.max(axis=(1, 2), keepdims=True, initial=0) for usage in (*map(abs, usages), strain)]
        return *problem.chain.residual(x, problem.targets, arm.fixed), usages, strain, np.max(peaks, axis=0)

    for gap, stiffness in zip(
        np.geomspace(_FIRST_GAP, last_gap, steps), np.geomspace(stiffest**0.45, stiffest, steps), strict=True
    ):
        error, J, usages, strain, worst = measure()
        level = np.minimum(worst, 1) - gap
        block, gradient = stiffness * (J.mT @ J), -stiffness * matvec(J.mT, error)
        if problem.strains is not None:
            slope, curvature = _penalty(strain, level, gap)
            felt = curvature.max(axis=-1) > 0.05 / gap
            if felt.any():
                nudged = (x[felt][:, None] + 1e-5 * np.eye(width)).reshape(-1, width)
                change = problem.strains(nudged, at[felt].repeat(width)).reshape(-1, width, strain.shape[-1])
                change = (change - strain[felt][:, None]) / 1e-5
                gradient[felt] += matvec(change, slope[felt])
                block[felt] += change * curvature[felt][:, None] @ change.mT
        band = _banded(block)
        band[..., 0] += 0.1 + 0.02 * stiffness * norm(error)[..., None] ** 2

        joints = (band[:, :, free:, ::width], gradient[..., free:])
        for stencil, usage in zip(limited, usages, strict=True):
            slope, curvature = _penalty(np.abs(usage), level, gap)
            if stencil is limited[0]:  # a path can be slowed; a joint's range cannot be widened
                edge = _penalty(np.abs(usage), 1 - gap / 4, gap / 4)
                slope, curvature = slope + 5 * edge[0], curvature + 5 * edge[1]
            _add(*joints, stencil, np.sign(usage) * slope + 0.05 * usage**3, curvature + 0.15 * usage**2)
        for stencil in smooth:
            _add(*joints, stencil, _SMOOTHING * _apply(stencil, x[..., free:]), _SMOOTHING)
        if problem.bounds is not None:
            tie, place = _slope(np.arange(knots), 1.0), x[..., :free]
            _add(
                band[:, :, :free, ::width],
                gradient[..., :free],
                tie,
                1e2 * stiffness * _apply(tie, place),
                1e2 * stiffness,
            )
            band[:, :, :free, 0] += 1e3 * stiffness * held

        change = _solve(band, gradient)
        x += change * np.minimum(1, _MAX_STEP / (np.abs(change).max(axis=(1, 2), keepdims=True) + 1e-12))
        if problem.bounds is not None:
            wanted = x[..., :free].mean(axis=1, keepdims=True)
            x[..., :free] = np.clip(wanted, *problem.bounds)
            held = held | (wanted != x[:, :1, :free])
    error, *_, worst = measure()
    return x, worst.ravel() + 100 * np.maximum(norm(error).max(axis=1) - 1e-3, 0)


def iron(arm: Arm, joints: Array, targets: Array, pinned: tuple[bool, bool]) -> Array:
    """Evenly spaced samples (sample, joint), smoothed in the directions that hardly move the tool.

    The first and the last two stay where they are, if `pinned`.
    """
    x, bend = joints[None].copy(), _bend(np.arange(len(joints)), 1.0)
    held = np.zeros((len(joints), 1))
    held[:2], held[-2:] = 1e9 * pinned[0], 1e9 * pinned[1]
    for _ in range(12):
        error, J = arm.chain.residual(x, targets, arm.fixed)
        band, gradient = _banded(J.mT @ J), -matvec(J.mT, error)
        band[..., 0] += held + 1e-7
        _add(band[..., :: arm.size], gradient, bend, 0.01 * _apply(bend, x), 0.01)
        x += _solve(band, gradient)
    return x[0]


def _banded(block: Array) -> Array:
    """Diagonal blocks (path, knot, i, j) with room for two knots on: [..., i, d] is the matrix's entry (i + d, i)."""
    rows, columns = np.tril_indices(block.shape[-1])
    band = np.zeros((*block.shape[:-1], 2 * block.shape[-1] + 1))
    band[..., columns, rows - columns] = block[..., rows, columns]
    return band


def _solve(band: Array, gradient: Array) -> Array:
    band[..., 0] *= 1 + 1e-13  # so that rounding cannot make a matrix of such different scales indefinite
    flat = band.reshape(gradient.size, -1).T
    return solveh_banded(flat, -gradient.ravel(), lower=True, check_finite=False).reshape(gradient.shape)


def _penalty(usage: Array, level: Array | float, gap: float) -> tuple[Array, Array]:
    """Slope and curvature of a rounded hinge: quadratic just above `level`, and linear far above it."""
    z = np.maximum((usage - level) * (4 / gap), -30)
    excess = np.logaddexp(0, z)
    weight = 1 / (gap + excess * gap / 8)
    return weight * excess * gap / 4, weight * np.exp(z - excess)


def _slope(t: Array, limit: Array | float) -> list[Array]:
    """The first difference over `limit`, as coefficients of each knot and the next."""
    rate = 1 / (np.diff(t)[:, None] * limit)
    return [-rate, rate]


def _bend(t: Array, limit: Array | float) -> list[Array]:
    before, after = np.diff(t)[:-1, None], np.diff(t)[1:, None]
    scale = 2 / ((before + after) * limit)
    return [scale / before, -scale / before - scale / after, scale / after]


def _apply(stencil: list[Array], x: Array) -> Array:
    count = len(stencil[0])
    return sum(
        (c * x[:, offset : offset + count] for offset, c in enumerate(stencil[1:], 1)), stencil[0] * x[:, :count]
    )


def _add(band: Array, gradient: Array, stencil: list[Array], slope: Array, curvature: Array | float) -> None:
    """Add a cost of the stencil's values, given its slope and curvature in them. `band[..., k]` is k knots on."""
    count = len(stencil[0])
    for i, first in enumerate(stencil):
        gradient[:, i : i + count] += first * slope
        for k, second in enumerate(stencil[i:]):
            band[:, i : i + count, :, k] += first * second * curvature
