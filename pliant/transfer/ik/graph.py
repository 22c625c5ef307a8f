"""IK of a whole path: one branch and one smooth course of the redundancy, chosen with the end in view.

Many solutions at a few knots form a graph, whose cheapest route picks the branch; `refine` then widens its margins.
A spline through the knots guesses the joints anywhere along the path, and Newton's method makes the guess exact.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.kinematics import smallest_singular_value
from pliant.toolkit.trajectory import derivatives
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.limit_usage import Strain
from pliant.transfer.ik.refinement import Problem, Strains, iron, refine
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.timed_spline import Ends


class Effort(NamedTuple):
    spacing: float
    """Between knots, in the path's progress."""
    solutions: int
    routes: int
    steps: int
    gap: float
    stiffness: float


EFFORTS = (Effort(0.2, 18, 1, 9, 0.05, 1e8), Effort(0.1, 48, 4, 30, 0.02, 1e11), Effort(0.04, 96, 8, 60, 0.01, 1e12))
_ONCE_MORE = Effort(0.1, 0, 0, 16, 0.03, 1e11)
"""The first route again, on closer knots: most often that is all that it lacks."""
_TRACKED = 0.15
"""The least spacing at which solutions without a closed form are followed along the path."""
_JUMP = 0.25
"""Knots are added until no joint moves further than this between two."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The joints along a path, for a robot at `base`."""

    arm: Arm
    path: ToolPath
    base: Array
    u: Array
    knots: Array
    error: float
    """The largest at any knot."""
    flip: float | None
    """The first u at which the joints jump, however finely the path is cut."""
    lenient: bool = False
    """Whether exact poses too may be missed, within the path's accuracy, to get smoothly past a singularity."""

    @classmethod
    def through(cls, arm: Arm, path: ToolPath, base: Array, u: Array, knots: Array) -> "Curve":
        T_base_world = poses.inverse(base)
        knots, error = arm.polish(knots, T_base_world @ path.poses(u))
        for _ in range(14):  # beside a singularity the joints swing far while the tool hardly moves
            wide = np.flatnonzero(
                (np.abs(np.diff(knots, axis=0)).max(axis=1) > _JUMP) & (error[1:] + error[:-1] < 1e-3)
            )
            if not len(wide):
                return cls(arm, path, base, u, knots, float(error.max()), None)
            middle = (u[wide] + u[wide + 1]) / 2
            found = arm.polish((knots[wide] + knots[wide + 1]) / 2, T_base_world @ path.poses(middle))
            u, knots, error = (
                np.insert(a, wide + 1, b, 0) for a, b in zip((u, knots, error), (middle, *found), strict=True)
            )
        return cls(arm, path, base, u, knots, float(error.max()), float(middle[0]))  # pyright: ignore[reportPossiblyUnboundVariable]

    @property
    def out_of_reach(self) -> bool:
        """Whether some pose is certainly beyond the arm, so that no other route can help."""
        chain, targets = self.arm.chain, poses.inverse(self.base) @ self.path.poses(self.u)
        if self.arm.closed_form:
            return self.arm.solutions(targets, 1)[1].max() > 0.003
        return not chain.slides.any() and norm(targets[:, :3, 3] - chain.links[0, :3, 3]).max() > chain.reach + 1e-4

    def with_ends(self, ends: Ends) -> "Curve":
        """The same course of the joints, for a timed path that starts and ends in another way."""
        path = self.path.with_ends(ends)
        u = np.concatenate([path.stops[:1], self.u[1:-1], path.stops[-1:]])
        return replace(Curve.through(self.arm, path, self.base, u, self.knots), lenient=self.lenient)

    def at(self, u: Array) -> tuple[Array, Array, Array]:
        """The joints (sample, joint), the poses that they aim at, and the errors that remain."""
        u = eased = self.path.clipped(u)
        for rests, (end, inner) in zip(self.path.rests(), (self.u[:2], self.u[:-3:-1]), strict=True):
            if rests:  # the elbow starts without a jolt too
                s = np.clip((u - end) / (inner - end), 0, 1)
                eased = eased + (inner - end) * (s**3 * (6 - 8 * s + 3 * s**2) - s)
        conditions = tuple("clamped" if rests else "not-a-knot" for rests in self.path.rests())
        guess = CubicSpline(self.u, self.knots, bc_type=conditions)(eased)  # pyright: ignore[reportArgumentType]
        targets = self.path.poses(u)
        joints, error = self.arm.polish(guess, poses.inverse(self.base) @ targets)
        return joints, targets, error

    def sampled(self, u: Array) -> tuple[Array, Array, Array]:
        """As `at`, for consecutive samples."""
        joints, targets, error = self.at(u)
        if self.path.timed and self.flip is None and error.max() < self.path.accuracy and len(u) > 4:
            self._iron(u, joints, error, poses.inverse(self.base) @ targets)
        return joints, targets, error

    def _iron(self, u: Array, joints: Array, error: Array, targets: Array) -> None:
        """Smooth out, in place, the jolts beside singularities, where a micrometre of the tool is a milliradian."""
        arm = self.arm

        def jolts(u: Array, joints: Array) -> Array:
            return np.abs(derivatives(u, joints)[2] / arm.acceleration).max(axis=1) > 0.95

        near = np.convolve(jolts(u, joints), np.ones(61))[30:-30] > 0
        for first, end in np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2):
            rows = slice(first, end)
            if smallest_singular_value(arm.chain.residual(joints[rows], targets[rows], arm.fixed)[1]).min() < 0.01:
                ironed = iron(arm, joints[rows], targets[rows], pinned=(first > 0, end < len(u)))
                found, missed = arm.polish(ironed, targets[rows])
                if jolts(u[rows], found).any() and (self.lenient or any(self.path.waypoints.rounding)):
                    found, missed = ironed, norm(arm.chain.residual(ironed, targets[rows], arm.fixed)[0])
                if missed.max() < self.path.accuracy:
                    joints[rows], error[rows] = found, missed


def curves(arm: Arm, path: ToolPath, base: Array, strain: Strain | None = None) -> Iterator[Curve]:
    """Ways to follow `path`, the likeliest first, and then at growing cost. With `strain` they mind the cell too."""
    # Where A2 or A6 passes through 0, evenly spaced elbow angles leave gaps in A1 or A5 that Newton's method has not.
    attempts = [(arm, effort) for effort in EFFORTS] + [(arm.numerical(), EFFORTS[1])] * bool(arm.closed_form)
    attempts[1:1] = [(arm, _ONCE_MORE)] * arm.redundant
    local, best = path.placed(poses.inverse(base) @ path.frame), []
    for solver, effort in attempts:
        u = path.knots(effort.spacing)
        if effort is _ONCE_MORE:
            coarse, found = best[-1].u, best[-1].knots[None]
        else:
            coarse = path.knots(EFFORTS[0].spacing if solver.closed_form else max(effort.spacing, _TRACKED))
            costs = strain and strain.along(coarse, base, path.frame, singularity=False)
            found = routes(solver, local, coarse, effort.solutions, effort.routes, costs)
        found = found if np.array_equal(u, coarse) else make_interp_spline(coarse, found, k=1, axis=1)(u)
        times, strains = u if path.timed else None, strain and strain.along(u, base, path.frame)
        problem = Problem(arm, arm.chain, local.poses(u), path.progress(u), times, strains)
        for some in np.split(found, [1] * (len(found) > 1)):  # the cheapest route most often does, and goes alone
            refined, worst = refine(problem, some, effort.steps * arm.redundant, effort.gap, effort.stiffness)
            for rank, index in enumerate(np.argsort(worst)):
                curve = Curve.through(arm, path, base, u, refined[index])
                best += [curve] * (rank == 0)
                yield curve
    if path.timed and not any(path.waypoints.rounding):
        yield from (replace(curve, lenient=True) for curve in best)


def routes(arm: Arm, path: ToolPath, u: Array, solutions: int, count: int, strains: Strains | None) -> Array:
    """The `count` cheapest distinct routes (route, knot, joint) through the knots u of a path in the base's frame."""
    joints, error = arm.solutions_along(path.poses(u), solutions)
    knots, width, size = joints.shape
    usage = arm.usage(joints)
    if strains is not None:
        strain = strains(joints.reshape(-1, size), np.arange(knots).repeat(width))
        usage = np.maximum(usage, strain.max(axis=1).reshape(knots, width))
    first = solutions == EFFORTS[0].solutions  # later efforts want any route that passes, whatever its margin
    felt = min(1, usage.min(axis=1).max() + 0.1) if first and strains else 1  # just above the best that can be had
    toll = (0.2 if first else 0.01) * np.exp(np.minimum(np.minimum(usage, 1) - felt, 0.1) / 0.1)
    toll += 20 * np.maximum(usage - 1, 0) + 300 * error

    # The squared distance from every solution to every solution at the knot before is one matrix product.
    scaled = joints[..., ~arm.winds] * (np.median(arm.speed) / arm.speed[~arm.winds]) ** 0.5
    point = np.concatenate([scaled, np.cos(joints[..., arm.winds]), np.sin(joints[..., arm.winds])], axis=-1)
    if arm.closed_form is not None:  # a change of side that the path does not ask for is as bad as a flip
        finer = np.linspace(u[0], u[-1], knots * solutions // 2)
        sides = np.sign(np.interp(u, finer, arm.closed_form.elbow_sides(path.poses(finer))))
        side = np.tanh(joints[..., 3:4] / 0.004) * sides[:, None, None]
        point = np.concatenate([point, 1.5 * side], axis=-1)
    square = norm(point) ** 2
    ones = np.ones((knots, width, 1))
    leaving = np.concatenate([-2 * point, square[..., None], ones], axis=-1).mT.astype(np.float32)
    arriving = np.concatenate([point, ones, square[..., None]], axis=-1).astype(np.float32)
    cost, came_from, every = toll[0], np.zeros((knots, width), int), np.arange(width)
    for knot in range(1, knots):
        edges = arriving[knot] @ leaving[knot - 1]
        if path.timed and not first:  # solutions lie close enough to tell speeds by
            to, of = np.nonzero(edges < 1.5)
            haste = np.abs(joints[knot, to] - joints[knot - 1, of])[:, ~arm.winds] / arm.speed[~arm.winds]
            edges[edges >= 1.5] += 20
            edges[to, of] += np.minimum(
                5 * np.maximum(haste.max(axis=1, initial=0) / (u[knot] - u[knot - 1]) - 0.9, 0), 20
            )
        edges *= edges + 1  # the fourth power rules out flips
        if arm.discrete:  # tracks meet only in singularities, where changing over is a kink
            edges += 3 * (every != every[:, None])
        edges += (cost - cost.min()).astype(np.float32)
        came_from[knot] = edges.argmin(axis=1)
        cost = edges[every, came_from[knot]] + toll[knot]

    ends = []
    while len(ends) < count and np.isfinite(cost).any():
        ends.append(cost.argmin())
        cost = np.where(norm(point[-1] - point[-1, ends[-1]]) < (0.01 if arm.discrete else 3), np.inf, cost)
    chosen, found = np.array(ends), np.empty((len(ends), knots, size))
    for knot in reversed(range(knots)):
        found[:, knot], chosen = joints[knot, chosen], came_from[knot, chosen]
    # A route that leaves a range must not come back in at its other end: it is better seen to be out of range.
    turns = ~arm.chain.slides
    found[..., turns] = np.unwrap(found[..., turns], axis=1)
    centre = (found.max(axis=1, keepdims=True) + found.min(axis=1, keepdims=True)) / 2
    return found + arm.wrapped(centre) - centre
