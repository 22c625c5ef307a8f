"""From what the robot reports to the tool point and the force that the tool applies, in the world."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, matvec
from pliant.models.world import TIP, World
from pliant.toolkit.kinematics import Chain
from pliant.transfer.playback.settings import SensorSettings


@dataclass(frozen=True, eq=False)
class Flange:
    chain: Chain
    """From the world to the flange."""
    base: Array
    tip: Array
    """The tool point in the flange frame."""
    axis: Array
    """The tool's z there."""
    com: Array
    weight: Array
    """Of the tool, in the world. The server is told of no mass, so the robot reads this as an external force."""

    @classmethod
    def of(cls, world: World) -> Self:
        data, tool = world.posed(), world.model.body("tool/body")
        T_flange_world = poses.inverse(poses.pose(data.xpos[tool.id], data.xquat[tool.id]))
        chain = Chain.of(world).on(world.base)
        T_tip_flange = poses.inverse(T_flange_world @ chain.forward(world.home))
        tip, com = poses.apply(T_flange_world, np.array([data.site(TIP).xpos, data.subtree_com[tool.id]]))
        chain = chain.then(Chain(T_tip_flange[None], world.slides[:0]))
        return cls(chain, world.base, tip, T_tip_flange[2, :3], com, tool.subtreemass[0] * world.model.opt.gravity)

    def point(self, joints: Array) -> Array:
        return poses.apply(self.chain.forward(joints), self.tip)

    def sense(self, joints: Array, raw: Array, sensor: SensorSettings) -> tuple[Array, Array]:
        """The tool point and the force (..., 3), without the tool's weight but not yet zeroed."""
        T = self.chain.forward(joints)
        force = matvec((T if sensor.axes == "flange" else self.base)[..., :3, :3], raw)
        return poses.apply(T, self.tip), (self.weight - force if sensor.acts_on == "robot" else self.weight + force)
