"""Moving a route along its self-motions until its worst margin is as large as it gets.

Every limit is written as a usage, which is 1 at the limit, and the aim is to lower the largest usage anywhere on the
path. That maximum is not smooth. So each step penalises whatever lies above a level, which is kept a gap below the
present worst, and the gap shrinks from step to step. The pose at each knot is not a constraint but a penalty that
grows stiffer, which stays well posed in a singularity. A step is one of Gauss-Newton on all knots at once.

Costs have no unit. Their scale is set by the penalty on a usage, whose slope is about 1 at the worst usage.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.toolkit.kinematics import Chain
from pliant.transfer.ik.arm import ROUGHLY_REACHED, Arm
from pliant.transfer.ik.banded import NormalEquations, Stencil

UsageAtKnots = Callable[[Array, Array], Array]
"""Usages (sample, kind), from the variables (sample, variable) and the index of the knot (sample,) that each is at."""

_FIRST_GAP = 0.15
"""Of usage. It is wide at first, so that all that is near the worst moves together."""
_FIRST_STIFFNESS_POWER = 0.45
"""The first stiffness is the last to this power: soft enough for long steps along a curved self-motion."""
_LONGEST_STEP = 0.35
"""Radians or metres that any variable moves in a step, beyond which the linearised kinematics do not hold."""
_LEAST_DAMPING, _DAMPING_BY_ERROR = 0.1, 0.02
"""On each variable's step: a floor, and the factor on the pose's stiffness times its squared error."""
_SMOOTHING = 0.02
"""The weight of the joints' squared derivatives by the path's progress. It settles what no limit does."""
_USUAL_BEND = 3.0
"""A second derivative by progress of this size costs as much as a first derivative of 1."""
_CENTRING_SLOPE, _CENTRING_CURVATURE = 0.05, 0.15
"""The derivatives, at the limit, of a weak cost in the fourth power of each usage. It lowers those below the level."""
_RANGE_WEIGHT, _RANGE_GAP = 5, 1 / 4
"""The weight of a further penalty at the ends of the joints' ranges, and the share of the gap over which it acts.

A path can be slowed, but a range cannot be widened, so range must not be traded for speed.
"""
_NEGLIGIBLE_CURVATURE = 0.05
"""Of the most that the penalty has. Below it a usage is not differentiated, which would take calls to MuJoCo."""
_NUDGE = 1e-5
"""Radians or metres: the step of those finite differences."""
_TIE, _HOLD = 1e2, 1e3
"""Times the poses' stiffness: what keeps a placement the same at every knot, and what keeps it on a bound."""
_MISS_WEIGHT = 100
"""The usage that a metre or radian of missed pose counts for, when the results are ranked."""
_HINGE_SHARPNESS = 4
"""The corner of the penalty is rounded over the gap divided by this."""
_FAR_BELOW = -30
"""In widths of that corner. Further below, the penalty is as good as zero, and its exponential would underflow."""


class Annealing(NamedTuple):
    """How many steps a refinement takes, and where its gap and its stiffness end."""

    steps: int
    last_gap: float
    """Of usage. The worst margin ends within about this of the best nearby."""
    last_stiffness: float
    """The weight of a pose's squared error."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The variables at a knot are the placement's, if it is free, and then the arm's joints."""

    arm: Arm
    chain: Chain
    """With a joint for each variable."""
    targets: Array
    """(knot, 4, 4), in the frame that `chain` starts from."""
    progress: Array
    """(knot,) along the path."""
    times: Array | None
    """(knot,), if the path is timed and so speed and acceleration count."""
    cell_usage: UsageAtKnots | None = None
    """Of the limits other than the joints' ranges, speeds and accelerations."""
    bounds: Array | None = None
    """(2, variable) of the placement, whose variables are the same at every knot."""


def refine(problem: Problem, routes: Array, annealing: Annealing) -> tuple[Array, Array]:
    """The improved `routes` (route, knot, variable), and each one's worst usage, in which missed poses count too."""
    gaps = np.geomspace(_FIRST_GAP, annealing.last_gap, annealing.steps)
    first_stiffness = annealing.last_stiffness**_FIRST_STIFFNESS_POWER
    stiffnesses = np.geomspace(first_stiffness, annealing.last_stiffness, annealing.steps)

    refinement = _Refinement(problem, routes)
    for gap, stiffness in zip(gaps, stiffnesses, strict=True):
        refinement.step(gap, stiffness)

    final = refinement.evaluate()
    missed = np.maximum(norm(final.residual).max(axis=1) - ROUGHLY_REACHED, 0)
    return refinement.x, final.worst.ravel() + _MISS_WEIGHT * missed


class _Evaluation(NamedTuple):
    """How the routes stand. Every array begins with the axes (route, knot)."""

    residual: Array
    jacobian: Array
    joint_usages: list[Array]
    """With their signs: of the ranges and, if the path is timed, of the speeds and the accelerations."""
    cell_usage: Array
    worst: Array
    """(route, 1, 1): the largest of all those usages."""


class _Refinement:
    """Routes `x` (route, knot, variable) that are being improved."""

    def __init__(self, problem: Problem, routes: Array) -> None:
        arm = problem.arm
        count, knots, width = routes.shape
        self.problem = problem
        self.x = routes.copy()
        self._knot_index = np.broadcast_to(np.arange(knots), (count, knots))
        self._placement = slice(0, width - arm.size)
        self._joints = slice(width - arm.size, width)

        self._range = Stencil.value(knots, arm.half_range)
        self._limits = [self._range]
        if problem.times is not None:
            self._limits.append(Stencil.first_derivative(problem.times, arm.speed))
            self._limits.append(Stencil.second_derivative(problem.times, arm.acceleration))
        self._roughness = [
            Stencil.first_derivative(problem.progress),
            Stencil.second_derivative(problem.progress, _USUAL_BEND),
        ]
        self._between_knots = Stencil.first_derivative(np.arange(knots))
        self._held = np.zeros((count, 1, width - arm.size), bool)
        """The placement's variables that have no room between their bounds, or have been pressed against one."""
        if problem.bounds is not None:
            self._held |= problem.bounds[0] == problem.bounds[1]

    def evaluate(self) -> _Evaluation:
        """The errors and the usages at `x`."""
        problem = self.problem
        count, knots, width = self.x.shape
        residual, jacobian = problem.chain.residual(self.x, problem.targets, problem.arm.fixed)
        from_middle = self.x[..., self._joints] - problem.arm.middle
        joint_usages = [stencil.apply(from_middle) for stencil in self._limits]
        cell_usage = np.zeros((count, knots, 0))
        if problem.cell_usage is not None:
            cell_usage = problem.cell_usage(self.x.reshape(-1, width), self._knot_index.ravel())
            cell_usage = cell_usage.reshape(count, knots, -1)

        worst = cell_usage.max(axis=(1, 2), keepdims=True, initial=0)
        for usage in joint_usages:
            worst = np.maximum(worst, np.abs(usage).max(axis=(1, 2), keepdims=True, initial=0))
        return _Evaluation(residual, jacobian, joint_usages, cell_usage, worst)

    def step(self, gap: float, stiffness: float) -> None:
        """Move `x` by one Gauss-Newton step."""
        now = self.evaluate()
        level = np.minimum(now.worst, 1) - gap

        blocks = stiffness * (now.jacobian.mT @ now.jacobian)
        gradient = -stiffness * matvec(now.jacobian.mT, now.residual)
        self._add_cell_penalty(blocks, gradient, now.cell_usage, level, gap)
        equations = NormalEquations(blocks, gradient)
        equations.damp(_LEAST_DAMPING + _DAMPING_BY_ERROR * stiffness * norm(now.residual)[..., None] ** 2)
        self._add_joint_penalties(equations, now.joint_usages, level, gap)
        for stencil in self._roughness:
            equations.add_squares(stencil, self.x, _SMOOTHING, self._joints)
        if self.problem.bounds is not None:
            equations.add_squares(self._between_knots, self.x, _TIE * stiffness, self._placement)
            equations.damp(np.where(self._held, _HOLD * stiffness, 0), self._placement)

        change = equations.solve()
        longest = np.abs(change).max(axis=(1, 2), keepdims=True)
        self.x += change * np.minimum(1, _LONGEST_STEP / (longest + 1e-12))
        if self.problem.bounds is not None:
            self._keep_placement_within(self.problem.bounds)

    def _add_cell_penalty(self, blocks: Array, gradient: Array, usage: Array, level: Array, gap: float) -> None:
        """Add the penalty on the cell's `usage` to each knot's Hessian block and gradient, by finite differences."""
        if self.problem.cell_usage is None:
            return
        slope, curvature = _hinge(usage, level, gap)
        active = curvature.max(axis=-1) > _NEGLIGIBLE_CURVATURE / gap
        if not active.any():
            return
        width = self.x.shape[-1]
        nudged = self.x[active][:, None] + _NUDGE * np.eye(width)
        nudged_usage = self.problem.cell_usage(nudged.reshape(-1, width), self._knot_index[active].repeat(width))
        derivative = (nudged_usage.reshape(-1, width, usage.shape[-1]) - usage[active][:, None]) / _NUDGE
        gradient[active] += matvec(derivative, slope[active])
        blocks[active] += (derivative * curvature[active][:, None]) @ derivative.mT

    def _add_joint_penalties(self, equations: NormalEquations, usages: list[Array], level: Array, gap: float) -> None:
        """Add the penalties on the joints' ranges, speeds and accelerations."""
        for stencil, usage in zip(self._limits, usages, strict=True):
            size = np.abs(usage)
            slope, curvature = _hinge(size, level, gap)
            if stencil is self._range:
                end_slope, end_curvature = _hinge(size, 1 - _RANGE_GAP * gap, _RANGE_GAP * gap)
                slope += _RANGE_WEIGHT * end_slope
                curvature += _RANGE_WEIGHT * end_curvature
            square = usage**2  # NumPy is slow to take a cube as a power
            slope = np.sign(usage) * slope + _CENTRING_SLOPE * square * usage
            curvature += _CENTRING_CURVATURE * square
            equations.add(stencil, slope, curvature, self._joints)

    def _keep_placement_within(self, bounds: Array) -> None:
        """Give each route one placement, inside `bounds`. A variable that had to be brought back is held there."""
        wanted = self.x[..., self._placement].mean(axis=1, keepdims=True)
        allowed = np.clip(wanted, *bounds)
        self.x[..., self._placement] = allowed
        self._held |= wanted != allowed


def _hinge(usage: Array, level: Array | float, gap: float) -> tuple[Array, Array]:
    """The slope and the curvature of the penalty: none below `level`, quadratic just above, and linear far above."""
    above = np.maximum((usage - level) * (_HINGE_SHARPNESS / gap), _FAR_BELOW)
    excess = np.logaddexp(0, above)  # max(above, 0), with its corner rounded
    weight = 1 / (gap + excess * gap / (2 * _HINGE_SHARPNESS))  # it has halved at two gaps above the level
    slope = weight * excess * gap / _HINGE_SHARPNESS
    curvature = weight * np.exp(above - excess)
    return slope, curvature
