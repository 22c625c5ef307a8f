"""How hard a configuration is on the arm, beyond its joint ranges: torque under load, singularity and clearance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pliant.arrays import Array, matvec
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import AXIS, smallest_singular_value
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.refinement import Strains
from pliant.transfer.planning.path import ToolPath

DEXTEROUS = 0.25
"""The smallest singular value that counts as a full margin to singularity; about the best that an iiwa has."""
_TORQUE, _CLEARANCE, _SINGULARITY = range(3)


@dataclass(frozen=True, eq=False)
class Strain:
    """Usages, with 1 at the limit, along `path` in the task's frame. The torque is that of standing still."""

    world: World
    collision_model: CollisionModel
    arm: Arm
    path: ToolPath
    moves: Literal["base", "task"] | None
    """What a search places."""

    def along(self, u: Array, base: Array, frame: Array, singularity: bool = True) -> Strains:
        """At the knots `u`, for one placement."""
        return lambda joints, knot: self(joints, u[knot], base, frame, singularity)

    def __call__(self, joints: Array, u: Array, base: Array, frame: Array, singularity: bool = True) -> Array:
        """(sample, 3) for joints (sample, joint) at the path's u (sample,). Poses are (4, 4) or (sample, 4, 4)."""
        scene, force = self.path.scene(u), self.path.force(u)
        scene = np.tile(self.world.model.qpos0[self.world.size :], (len(u), 1)) if scene is None else scene
        force = None if force is None else matvec(frame[..., :3, :3], force)
        pressing = force if self.moves == "task" else None  # the only search in which contact counts
        _, room, torque = self.collision_model.measure(np.column_stack([joints, scene]), base, frame, force=pressing)
        usage = np.zeros((len(joints), 3))
        if force is not None or singularity:
            J = self.arm.chain.linearise(joints)[1]
            if force is not None:
                torque += matvec(J[:, :3].mT, matvec(base[..., :3, :3].mT, force))
            if singularity:
                rows = J if min(self.arm.fixed, self.arm.size) > 3 and self.arm.size >= 6 else J[:, :3]
                usage[:, _SINGULARITY] = 1 - smallest_singular_value(rows) / DEXTEROUS
        load = (np.abs(torque) / np.nan_to_num(self.world.limits.torque, nan=np.inf)).max(axis=1)
        # An overload grows slowly, so that a hopeless one is not eased by breaking every other limit.
        usage[:, _TORQUE] = np.minimum(load, 1) + 0.05 * np.log1p(np.maximum(load - 1, 0) / 0.05)
        usage[:, _CLEARANCE] = self.collision_model.crowding(room, self.moves, self.path.fixed >= AXIS)
        return usage
