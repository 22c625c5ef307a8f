"""IK of single poses: many solutions of each, in closed form or by Newton's method, and exact ones from a guess."""

import copy
from typing import Self

import numpy as np

from pliant.arrays import Array, norm
from pliant.models.limits import Limits
from pliant.toolkit.kinematics import AXIS, POSE, Chain, least_norm
from pliant.transfer.ik.closed_form import Iiwa

_CONVERGED = 1e-11


class Arm:
    """Targets are poses in the frame of the robot's base, of which `fixed` coordinates count."""

    def __init__(self, chain: Chain, limits: Limits, fixed: int) -> None:
        self.chain, self.limits, self.fixed = chain, limits, fixed
        self.size, self.middle, self.half_range = len(chain.slides), limits.middle, limits.half_range
        self.speed, self.acceleration = np.nan_to_num(limits.velocity, nan=1), np.nan_to_num(limits.acceleration, nan=2)
        """The limits, with gentle stand-ins for those that are unknown."""
        self.redundant = self.size > fixed
        self._moving = norm(chain.residual(np.sin(np.arange(1.0, self.size + 1)), np.eye(4), fixed)[1].T) > 1e-9
        """The joints but one that only spins the tool, where its spin is free."""
        self.discrete = self._moving.sum() <= fixed
        """Whether the solutions of a pose are a few branches, but for such a spin."""
        self.winds = ~chain.slides & (self.half_range > np.pi)
        """The joints that can turn more than once around."""
        iiwa = Iiwa.recognise(chain)
        applies = iiwa is not None and (fixed == POSE or (fixed == AXIS and iiwa.spins_about_tool_axis))
        self.closed_form = iiwa if applies else None

    def numerical(self) -> Self:
        """The same arm without its closed form."""
        arm = copy.copy(self)
        arm.closed_form = None
        return arm

    def wrapped(self, joints: Array) -> Array:
        """The same configurations, with each hinge within half a turn of the middle of its range."""
        return joints - np.rint((joints - self.middle) / (2 * np.pi)) * (2 * np.pi * ~self.chain.slides)

    def usage(self, joints: Array) -> Array:
        """(...): how much of its range the most strained joint uses; 1 is at a limit."""
        return np.abs(np.moveaxis((joints - self.middle) / self.half_range, -1, 0), order="C").max(axis=0)

    def solutions(self, targets: Array, count: int) -> tuple[Array, Array]:
        """Joints (..., solution, joint) for poses (..., 4, 4), and each one's error (..., solution).

        There are `count` elbow angles with eight branches each, in order, or `count` random starts.
        """
        if self.closed_form is None:
            starts = self.limits.draw(np.random.default_rng(count), (count,), 0.8)
            joints = np.broadcast_to(starts, (*targets.shape[:-2], *starts.shape))
            return self._settle(joints, targets[..., None, :, :], 14)
        joints, shortfall = self.closed_form.solve(targets, (np.arange(count) + 0.01) * 2 * np.pi / count)
        joints = joints.reshape(*shortfall.shape, -1, self.size)
        if self.fixed == AXIS:
            joints[..., -1] = self.middle[-1]
        return self.wrapped(joints), np.broadcast_to(shortfall[..., None], joints.shape[:-1])

    def solutions_along(self, targets: Array, count: int) -> tuple[Array, Array]:
        """As `solutions`, for a path's poses (knot, 4, 4), such that each has kin at the knots beside it.

        Without a closed form, the best distinct solutions at a few knots are followed along the path, both ways.
        """
        if self.closed_form is not None:
            return self.solutions(targets, count)
        knots, width = len(targets), 16 if self.discrete else count
        anchors = (knots * (np.arange(count // 24 or 1) + 0.5) / (count // 24 or 1)).astype(int)
        found = zip(*self.solutions(targets[anchors], 3 * count), strict=True)
        joints = np.tile(np.stack([self._distinct(q, error, width) for q, error in found]), (2, 1, 1, 1))
        tracks = np.empty((knots, len(anchors), width, self.size))
        way = np.append(0, np.cumsum(norm(np.diff(targets[:, :3].reshape(knots, -1), axis=0)) + 1e-4))
        at, rate = np.array([anchors, anchors]), np.zeros_like(joints)
        for step in range(max(anchors.max() + 1, knots - anchors.min())):
            before, at = way[at], np.clip([anchors - step, anchors + step], 0, knots - 1)
            span = (way[at] - before)[..., None, None]
            moved = joints + np.clip(rate * span, -0.5, 0.5)  # coasting carries a track through a singularity
            for _ in range(1 + count // 48):
                moved = self.chain.newton(moved, targets[at][:, :, None], self.fixed, 1e-7)
            joints, rate = moved, (moved - joints) / np.where(span, span, np.inf)
            tracks[at, np.arange(len(anchors))] = joints
        return self._settle(tracks.reshape(knots, -1, self.size), targets[:, None], 2)

    def _settle(self, joints: Array, targets: Array, steps: int) -> tuple[Array, Array]:
        """Newton's method. A redundant arm drifts towards the middle of its ranges on the way."""
        error, J = self.chain.residual(joints, targets, self.fixed)
        for step in range(steps):
            drift = np.zeros_like(joints)
            if self.redundant and step < steps - 3:
                drift = -0.3 * ((self.wrapped(joints) - self.middle) / self.half_range) ** 3
            wanted = error - np.einsum("...ij,...j->...i", J, drift)
            joints = joints + drift + least_norm(J, wanted, 1e-6 + 0.02 * norm(error) ** 2)
            error, J = self.chain.residual(joints, targets, self.fixed)
        return self.wrapped(joints), norm(error)

    def _distinct(self, joints: Array, error: Array, count: int) -> Array:
        """`count` of the solutions (solution, joint): the best of each cluster first."""
        joints = joints[np.argsort(np.maximum(self.usage(joints), 0.5) + 100 * error)]
        apart = norm((self.wrapped(joints[:, None] - joints + self.middle) - self.middle) * self._moving)
        repeats = np.tril(apart < (0.05 if self.discrete else 0.7), -1).any(axis=1)
        return joints[np.argsort(repeats, kind="stable")[:count]]

    def polish(self, guess: Array, targets: Array) -> tuple[Array, Array]:
        """The exact solutions nearest to `guess` (sample, joint), and the errors (sample,) that remain."""
        joints, errors, rows = guess.copy(), np.full(len(guess), np.inf), np.arange(len(guess))
        trial, caution = guess, np.ones(len(guess))
        for _ in range(40):
            error, J = self.chain.residual(trial, targets[rows], self.fixed)
            size = norm(error)
            better = size < errors[rows]
            joints[rows[better]], errors[rows[better]] = trial[better], size[better]
            caution[rows[~better]] *= 10  # beside a singularity, or out of reach
            going = (errors[rows] > _CONVERGED) & (caution[rows] < 1e12)
            if not going.any():
                break
            rows, trial, error, J, size = rows[going], trial[going], error[going], J[going], size[going]
            trial = trial + least_norm(J, error, 1e-14 + 0.05 * caution[rows] * size**2)
        return joints, errors
