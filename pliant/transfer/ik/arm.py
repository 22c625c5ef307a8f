"""IK of single poses: many solutions of each, in closed form or by Newton's method, and exact ones from a guess.

An error is the length of a pose's residual, in which metres and radians count alike. Every Newton step is damped in
proportion to the square of that error, so that it is short from afar and converges quadratically from nearby.
"""

import copy
from typing import Self

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.models.limits import Limits
from pliant.toolkit.kinematics import AXIS, POSE, Chain, least_norm
from pliant.toolkit.polyline import lengths_along
from pliant.transfer.ik.closed_form import Iiwa

ROUGHLY_REACHED = 1e-3
"""The error below which a solution is taken to be of its pose. `polish` makes such a one exact."""
_NO_EFFECT = 1e-9
"""A joint whose column of the Jacobian is shorter than this does not move what the target fixes."""
_ELBOW_OFFSET = 0.01
"""Of a step between elbow angles. It keeps them off the vertical plane, where joints lie at exactly half a turn."""

# Solutions from random starts.
_START_RANGE = 0.8
"""The share of each joint's range from which starts are drawn."""
_STEPS_FROM_RANDOM, _STEPS_FROM_TRACK = 14, 2
"""Newton steps, from a random start and from a track that is already close."""
_LEAST_DAMPING, _DAMPING_BY_ERROR = 1e-6, 0.02
"""The damping of those steps: a floor for singularities, and the factor on the squared error."""
_DRIFT = 0.3
"""Radians a step by which a joint at its limit is drawn inwards, where the arm has freedom to spare."""
_STEPS_WITHOUT_DRIFT = 3
"""The last steps only close the error that drifting leaves."""

# Tracks: solutions that are followed from an anchor knot along the whole path.
_MOST_BRANCHES = 16
"""An arm of six hinges has at most this many solutions of a pose."""
_SOLUTIONS_PER_ANCHOR, _SOLUTIONS_PER_EXTRA_STEP = 24, 48
"""A search that asks for more solutions also gets more anchors, and more Newton steps at each knot."""
_STARTS_PER_SOLUTION = 3
"""Many random starts fail, or end at the same solution."""
_AMPLE_USAGE, _ERROR_WEIGHT = 0.5, 100
"""At an anchor, solutions rank by their usage, all alike below the first, plus the second times their error."""
_SAME_BRANCH, _SAME_POSTURE = 0.05, 0.7
"""Radians within which two solutions repeat each other: of a few branches, and of a continuum."""
_IDLE_LENGTH = 1e-4
"""Added to the distance between two knots, so that a track has a finite rate where the tool stands still."""
_LONGEST_COAST = 0.5
"""Radians by which a joint is extrapolated to the next knot, at most."""
_TRACK_DAMPING = 1e-7
"""Small, so that a track keeps up beside a singularity."""

# Polishing.
_CONVERGED = 1e-11
"""The error at which polishing ends, a little above what rounding allows."""
_POLISH_STEPS = 40
"""Two or three do as a rule. In a singularity convergence is only linear."""
_POLISH_LEAST_DAMPING, _POLISH_DAMPING_BY_ERROR = 1e-14, 0.05
_CAUTION_GROWTH, _MOST_CAUTION = 10, 1e12
"""A step that does not help multiplies its sample's damping by the first. At the second, the sample is given up."""


class Arm:
    """A chain with its limits. Targets are poses in the frame of its base, of which `fixed` coordinates count."""

    def __init__(self, chain: Chain, limits: Limits, fixed: int) -> None:
        self.chain = chain
        self.limits = limits
        self.fixed = fixed
        self.size = len(chain.slides)
        self.middle = limits.middle
        self.half_range = limits.half_range
        self.speed = limits.planning_velocity
        self.acceleration = limits.planning_acceleration
        self.redundant = self.size > fixed
        """Whether the joints can move while the target stays: a self-motion."""
        self.multi_turn = ~chain.slides & (self.half_range > np.pi)
        """(joint,): whether each can turn more than once around."""

        generic_joints = np.sin(np.arange(1.0, self.size + 1))  # in no singularity
        _, jacobian = chain.residual(generic_joints, np.eye(4), fixed)
        self._effective = norm(jacobian.T) > _NO_EFFECT
        """(joint,): true but for a joint that only spins the tool, where its spin is free."""
        self.discrete = self._effective.sum() <= fixed
        """Whether the solutions of a pose are a few branches, but for such a spin."""
        self.closed_form = _closed_form(chain, fixed)

    def numerical(self) -> Self:
        """The same arm without its closed form."""
        arm = copy.copy(self)
        arm.closed_form = None
        return arm

    def wrapped(self, joints: Array) -> Array:
        """The same configurations, with each hinge within half a turn of the middle of its range."""
        turns = np.rint((joints - self.middle) / (2 * np.pi))
        return joints - turns * np.where(self.chain.slides, 0, 2 * np.pi)

    def usage(self, joints: Array) -> Array:
        """(...): the largest share of its range that any of `joints` (..., joint) uses; 1 is at a limit."""
        shares = (joints - self.middle) / self.half_range
        by_joint = np.abs(np.moveaxis(shares, -1, 0), order="C")  # NumPy is slow to reduce a short last axis
        return by_joint.max(axis=0)

    def solutions(self, targets: Array, count: int) -> tuple[Array, Array]:
        """Joints (..., solution, joint) for poses (..., 4, 4), and each one's error (..., solution).

        There are `count` elbow angles with eight branches each, in order, or `count` random starts.
        """
        if self.closed_form is None:
            starts = self.limits.draw(np.random.default_rng(count), (count,), _START_RANGE)
            joints = np.broadcast_to(starts, (*targets.shape[:-2], *starts.shape))
            return self._converge(joints, targets[..., None, :, :], _STEPS_FROM_RANDOM)
        elbow_angles = (np.arange(count) + _ELBOW_OFFSET) * 2 * np.pi / count
        joints, shortfall = self.closed_form.solve(targets, elbow_angles)
        joints = joints.reshape(*shortfall.shape, -1, self.size)
        if self.fixed == AXIS:
            joints[..., -1] = self.middle[-1]
        return self.wrapped(joints), np.broadcast_to(shortfall[..., None], joints.shape[:-1])

    def solutions_along(self, targets: Array, count: int) -> tuple[Array, Array]:
        """As `solutions`, for a path's poses (knot, 4, 4), such that each has a near one at the knots beside it.

        Without a closed form, the best distinct solutions at a few anchor knots are followed along the path.
        """
        if self.closed_form is not None:
            return self.solutions(targets, count)
        anchor_count = max(count // _SOLUTIONS_PER_ANCHOR, 1)
        anchors = (len(targets) * (np.arange(anchor_count) + 0.5) / anchor_count).astype(int)
        joints, errors = self.solutions(targets[anchors], _STARTS_PER_SOLUTION * count)
        kept = _MOST_BRANCHES if self.discrete else count
        starts = np.stack([self._distinct(found, error, kept) for found, error in zip(joints, errors, strict=True)])
        tracks = self._track(starts, anchors, targets, newton_steps=1 + count // _SOLUTIONS_PER_EXTRA_STEP)
        return self._converge(tracks, targets[:, None], _STEPS_FROM_TRACK)

    def polish(self, guess: Array, targets: Array) -> tuple[Array, Array]:
        """The exact solutions nearest to `guess` (sample, joint), and the errors (sample,) that remain."""
        best = guess.copy()
        best_error = np.full(len(guess), np.inf)
        caution = np.ones(len(guess))
        rows = np.arange(len(guess))  # the samples that are still being improved
        trial = guess
        for _ in range(_POLISH_STEPS):
            residual, jacobian = self.chain.residual(trial, targets[rows], self.fixed)
            error = norm(residual)
            better = error < best_error[rows]
            best[rows[better]] = trial[better]
            best_error[rows[better]] = error[better]
            caution[rows[~better]] *= _CAUTION_GROWTH  # beside a singularity, or out of reach

            going = (best_error[rows] > _CONVERGED) & (caution[rows] < _MOST_CAUTION)
            if not going.any():
                break
            rows = rows[going]
            damping = _POLISH_LEAST_DAMPING + _POLISH_DAMPING_BY_ERROR * caution[rows] * error[going] ** 2
            trial = trial[going] + least_norm(jacobian[going], residual[going], damping)
        return best, best_error

    def _converge(self, joints: Array, targets: Array, steps: int) -> tuple[Array, Array]:
        """The joints and their errors after Newton's method. A redundant arm drifts to mid-range on the way."""
        residual, jacobian = self.chain.residual(joints, targets, self.fixed)
        for step in range(steps):
            damping = _LEAST_DAMPING + _DAMPING_BY_ERROR * norm(residual) ** 2
            if self.redundant and step < steps - _STEPS_WITHOUT_DRIFT:
                shares = (self.wrapped(joints) - self.middle) / self.half_range
                drift = -_DRIFT * shares**2 * shares
                joints = joints + drift
                residual = residual - matvec(jacobian, drift)
            joints = joints + least_norm(jacobian, residual, damping)
            residual, jacobian = self.chain.residual(joints, targets, self.fixed)
        return self.wrapped(joints), norm(residual)

    def _distinct(self, joints: Array, error: Array, count: int) -> Array:
        """`count` of the solutions (solution, joint): the best of each cluster first, and then their repeats."""
        badness = np.maximum(self.usage(joints), _AMPLE_USAGE) + _ERROR_WEIGHT * error
        joints = joints[np.argsort(badness)]
        differences = self.wrapped(joints[:, None] - joints + self.middle) - self.middle
        distances = norm(differences * self._effective)
        alike = distances < (_SAME_BRANCH if self.discrete else _SAME_POSTURE)
        repeats_a_better_one = np.tril(alike, -1).any(axis=1)
        return joints[np.argsort(repeats_a_better_one, kind="stable")[:count]]

    def _track(self, starts: Array, anchors: Array, targets: Array, newton_steps: int) -> Array:
        """Joints (knot, track, joint): `starts` (anchor, solution, joint), followed from their anchors to both ends."""
        knots = len(targets)
        travelled = lengths_along(targets[:, :3].reshape(knots, -1)) + _IDLE_LENGTH * np.arange(knots)
        tracks = np.empty((knots, *starts.shape))
        joints = np.stack([starts, starts])  # one copy goes backwards, and the other forwards
        knot = np.stack([anchors, anchors])
        rate = np.zeros_like(joints)
        for step in range(max(anchors.max() + 1, knots - anchors.min())):
            previous = knot
            knot = np.clip([anchors - step, anchors + step], 0, knots - 1)
            span = (travelled[knot] - travelled[previous])[..., None, None]
            # Coasting carries a track through a singularity, where Newton's method alone could turn it back.
            moved = joints + np.clip(rate * span, -_LONGEST_COAST, _LONGEST_COAST)
            for _ in range(newton_steps):
                moved = self.chain.newton(moved, targets[knot][:, :, None], self.fixed, _TRACK_DAMPING)
            rate = (moved - joints) / np.where(span == 0, np.inf, span)
            joints = moved
            tracks[knot, np.arange(len(anchors))] = joints
        return tracks.reshape(knots, -1, self.size)


def _closed_form(chain: Chain, fixed: int) -> Iiwa | None:
    """The closed form of `chain`, if it has one that serves for targets which fix so many coordinates."""
    iiwa = Iiwa.recognise(chain)
    if iiwa is None:
        return None
    if fixed == POSE or (fixed == AXIS and iiwa.spins_about_tool_axis):
        return iiwa
    return None
