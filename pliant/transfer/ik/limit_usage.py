"""How near a configuration is to the limits other than its joints' ranges: torque, clearance, singularity and speed.

A usage is 0 where a limit is of no concern, and 1 at the limit. That puts all limits on one scale, on which routes and
placements are ranked by their worst. Usages only steer the search: the checker judges the result.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pliant.arrays import Array, matvec
from pliant.models.world import World
from pliant.toolkit.collision.model import SIGHT, CollisionModel
from pliant.toolkit.collision.pairs import RESTING
from pliant.toolkit.kinematics import AXIS, POSITION, least_norm, smallest_singular_value
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.refinement import UsageAtKnots
from pliant.transfer.planning.path import ToolPath

Placed = Literal["base", "task"]
"""What a search for a placement moves."""

DEXTEROUS = 0.25
"""The smallest singular value that counts as a full margin to singularity; about the best that an iiwa has."""
LOOK_AHEAD = 1e-4
"""Seconds over which the tool's velocity is taken as a difference of poses."""
_SPEED_DAMPING = 1e-6
"""It keeps the joints' speeds finite in a singularity."""
_OVERLOAD_SCALE = 0.05
"""Of torque usage. Beyond the limit by more than this, usage grows only with the logarithm of the torque."""
_FIRST_GAP_WORTH = 0.3
"""A small gap is worth little: at first, usage falls with room at this share of its mean rate, and later faster."""
_RESTING_BAND = 0.9 * RESTING
"""Metres. A pair whose room is within this of `RESTING` is taken to lie one on the other."""
_RESTING_STRETCH = RESTING / 10
"""Metres of room within which such a pair counts."""


@dataclass(frozen=True, eq=False)
class CellUsage:
    """The usages that depend on the cell and on the load, for an arm that stands still somewhere along `path`."""

    world: World
    collision_model: CollisionModel
    arm: Arm
    path: ToolPath
    """In the task's frame."""
    moves: Placed | None

    def measure(self, joints: Array, u: Array, base: Array, frame: Array, singularity: bool = True) -> Array:
        """(sample, 3): the usages of torque, clearance and singularity of `joints` (sample, joint) at the path's `u`.

        The poses of the base and of the task's frame are (4, 4) or (sample, 4, 4). Without `singularity`, that is 0.
        """
        force = self.path.force(u)
        if force is not None:
            force = matvec(frame[..., :3, :3], force)
        pressing = force if self.moves == "task" else None  # the only search in which contact counts
        measured = self.collision_model.measure(self._with_scene(joints, u), base, frame, force=pressing)

        torque = measured.torque
        singularity_usage = np.zeros(len(joints))
        if force is not None or singularity:
            _, jacobian = self.arm.chain.linearise(joints)
            if force is not None:
                force_from_base = matvec(base[..., :3, :3].mT, force)
                torque = torque + matvec(jacobian[:, :3].mT, force_from_base)
            if singularity:
                singularity_usage = self._singularity_usage(jacobian)
        return np.column_stack([self._torque_usage(torque), self._clearance_usage(measured.room), singularity_usage])

    def at_knots(self, u: Array, base: Array, frame: Array, singularity: bool = True) -> UsageAtKnots:
        """`measure` for one placement, as a function of the joints and of indices into the knots `u`."""
        return lambda joints, knot: self.measure(joints, u[knot], base, frame, singularity)

    def _with_scene(self, joints: Array, u: Array) -> Array:
        """(sample, joint): the arm's `joints`, and then the world's others as they are at `u`."""
        scene = self.path.scene(u)
        if scene is None:
            scene = np.tile(self.world.model.qpos0[self.world.size :], (len(u), 1))
        return np.column_stack([joints, scene])

    @cached_property
    def _torque_limit(self) -> Array:
        return np.nan_to_num(self.world.limits.torque, nan=np.inf)

    def _torque_usage(self, torque: Array) -> Array:
        """(sample,). An overload grows slowly, so that a hopeless one is not eased by breaking every other limit."""
        load = (np.abs(torque) / self._torque_limit).max(axis=1)
        overload = np.maximum(load - 1, 0)
        return np.minimum(load, 1) + _OVERLOAD_SCALE * np.log1p(overload / _OVERLOAD_SCALE)

    def _singularity_usage(self, jacobian: Array) -> Array:
        """(sample,). Turning the tool counts only where the path asks for it and the arm has the six joints for it."""
        if self.arm.fixed == POSITION or self.arm.size < 6:
            jacobian = jacobian[:, :3]
        return 1 - smallest_singular_value(jacobian) / DEXTEROUS

    def _clearance_usage(self, room: Array) -> Array:
        """(sample,) from `room` (sample, pair): 0 with the surroundings out of sight, and 1 at the clearance.

        A pair that is close by design counts only in its last millimetre, or it would hide what a search can change.
        """
        model = self.collision_model
        resting = np.abs(room - RESTING) < _RESTING_BAND
        close_by_design = self._always_close | (resting & (model.standing | model.lies_on_support))
        last_stretch = np.where(model.standing | resting, _RESTING_STRETCH, RESTING)

        share = np.minimum(room / SIGHT, 1)
        worth = _FIRST_GAP_WORTH + (1 - _FIRST_GAP_WORTH) * np.maximum(share, 0)
        usage = np.where(close_by_design & (room > 0), 1 - room / last_stretch, 1 - share * worth)
        return usage[:, self._counted].max(axis=1, initial=0)

    @cached_property
    def _always_close(self) -> Array:
        """(pair,): the arm's own; a base that is bolted down already; a tool that the path poses beside a shape."""
        model = self.collision_model
        close = ~model.is_outer
        if self.moves != "base":
            close = close | model.standing
        if self.path.fixed >= AXIS and self.moves == "task":  # only the scene's shapes move along with the path
            close = close | (model.is_carried & model.in_scene)
        elif self.path.fixed >= AXIS:
            close = close | model.is_carried
        return close

    @cached_property
    def _counted(self) -> Array:
        """(pair,). What the tool touches is part of the path, unless the path is being placed among those surfaces."""
        model = self.collision_model
        if self.moves == "task":
            return ~model.touches | ~model.in_scene
        return ~model.touches


def speed_shares(arm: Arm, jacobian: Array, motion: Array) -> Array:
    """(sample, joint): the least-norm shares of the speed limits with which the tool makes `motion` in `LOOK_AHEAD`."""
    return least_norm(jacobian * arm.speed, motion / LOOK_AHEAD, _SPEED_DAMPING)
