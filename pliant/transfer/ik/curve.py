"""The joints anywhere along a tool path.

A curve holds exact joints at a few knots. A spline through those guesses the joints in between, and Newton's method
makes the guess exact. So the knots decide the branch and the course of the redundancy, and not the accuracy.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from pliant import poses
from pliant.arrays import Array, norm
from pliant.transfer.ik.arm import ROUGHLY_REACHED, Arm
from pliant.transfer.ik.smoothing import without_jolts
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.timed_spline import Ends

_WIDEST_STEP = 0.25
"""Radians. Knots are added until no joint moves further than this between two."""
_HALVINGS = 14
"""A step that is still too wide after it has been halved so often is a jump."""
_CLOSED_FORM_SLACK, _REACH_SLACK = 0.003, 1e-4
"""Metres by which the closed form, which idealises the arm, and the sum of the links' lengths may understate reach."""
_FEWEST_TO_SMOOTH = 5
"""Samples. Smoothing may pin two at each end."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The joints along a path, for a robot at `base`."""

    arm: Arm
    path: ToolPath
    base: Array
    u: Array
    """The path's parameter at each knot."""
    joints: Array
    """(knot, joint)."""
    error: float
    """The largest at any knot."""
    flip: float | None
    """The first u at which the joints jump, however finely the path is cut."""
    lenient: bool = False
    """Whether exact poses too may be missed, within the path's accuracy, to get smoothly past a singularity."""

    @classmethod
    def through(cls, arm: Arm, path: ToolPath, base: Array, u: Array, route: Array) -> "Curve":
        """The curve nearest to `route` (knot, joint) at `u`.

        It gets more knots where the joints swing far while the tool hardly moves, as they do beside a singularity.
        """
        T_base_world = poses.inverse(base)
        joints, errors = arm.polish(route, T_base_world @ path.poses(u))
        flip = None
        for _ in range(_HALVINGS):
            is_wide = np.abs(np.diff(joints, axis=0)).max(axis=1) > _WIDEST_STEP
            is_reached = errors[1:] + errors[:-1] < ROUGHLY_REACHED
            wide = np.flatnonzero(is_wide & is_reached)
            if not len(wide):
                flip = None
                break
            new_u = (u[wide] + u[wide + 1]) / 2
            guess = (joints[wide] + joints[wide + 1]) / 2
            new_joints, new_errors = arm.polish(guess, T_base_world @ path.poses(new_u))
            u = np.insert(u, wide + 1, new_u)
            joints = np.insert(joints, wide + 1, new_joints, axis=0)
            errors = np.insert(errors, wide + 1, new_errors)
            flip = float(new_u[0])
        return cls(arm, path, base, u, joints, float(errors.max()), flip)

    @property
    def broken(self) -> bool:
        """Whether the knots already show that the arm cannot follow this curve at any speed."""
        return self.flip is not None or self.error > self.path.accuracy

    @property
    def out_of_reach(self) -> bool:
        """Whether some pose is certainly beyond the arm, so that no other curve can help."""
        chain, targets = self.arm.chain, self.targets(self.u)
        if self.arm.closed_form is not None:
            _, shortfall = self.arm.solutions(targets, 1)
            return bool(shortfall.max() > _CLOSED_FORM_SLACK)
        if chain.slides.any():
            return False
        from_first_joint = norm(targets[:, :3, 3] - chain.links[0, :3, 3])
        return bool(from_first_joint.max() > chain.reach + _REACH_SLACK)

    def targets(self, u: Array) -> Array:
        """The path's poses (sample, 4, 4) in the frame of the base."""
        return poses.inverse(self.base) @ self.path.poses(u)

    def with_ends(self, ends: Ends) -> "Curve":
        """The same course of the joints, for a timed path that starts and ends in another way."""
        path = self.path.with_ends(ends)
        u = np.concatenate([path.stops[:1], self.u[1:-1], path.stops[-1:]])
        return replace(Curve.through(self.arm, path, self.base, u, self.joints), lenient=self.lenient)

    def at(self, u: Array) -> tuple[Array, Array, Array]:
        """The joints (sample, joint), the poses in the world that they aim at, and the errors that remain."""
        u = self.path.clipped(u)
        wanted = self.path.poses(u)
        guess = self._spline(self._eased(u))
        joints, errors = self.arm.polish(guess, poses.inverse(self.base) @ wanted)
        return joints, wanted, errors

    def sampled(self, u: Array) -> tuple[Array, Array, Array]:
        """As `at`, for consecutive samples. Those of a timed path are smoothed where a singularity jolts them."""
        path = self.path
        joints, wanted, errors = self.at(u)
        if path.timed and self.flip is None and errors.max() < path.accuracy and len(u) >= _FEWEST_TO_SMOOTH:
            targets = poses.inverse(self.base) @ wanted
            may_miss = self.lenient or any(path.waypoints.rounding)
            joints, errors = without_jolts(self.arm, u, joints, errors, targets, path.accuracy, may_miss)
        return joints, wanted, errors

    @cached_property
    def _spline(self) -> CubicSpline:
        """From u to a guess of the joints."""
        conditions = tuple("clamped" if rests else "not-a-knot" for rests in self.path.rests())
        return CubicSpline(self.u, self.joints, bc_type=conditions)  # pyright: ignore[reportArgumentType]

    def _eased(self, u: Array) -> Array:
        """`u`, held back between an end at which the path rests and the next knot, so that the elbow starts gently."""
        eased = u
        end_knots = ((self.u[0], self.u[1]), (self.u[-1], self.u[-2]))
        for rests, (end, inner) in zip(self.path.rests(), end_knots, strict=True):
            if rests:
                share = np.clip((u - end) / (inner - end), 0, 1)
                # The quintic that leaves 0 with no slope or curvature, and joins the identity smoothly at 1.
                eased_share = share**3 * (6 - 8 * share + 3 * share**2)
                eased = eased + (inner - end) * (eased_share - share)
        return eased
