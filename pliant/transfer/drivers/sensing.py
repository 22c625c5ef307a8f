"""From what a robot reports to the tool point and the force that the tool applies, in the world."""

from dataclasses import dataclass
from typing import Self

from pliant import poses
from pliant.arrays import Array, matvec
from pliant.models.world import TIP, World
from pliant.toolkit.kinematics import Chain
from pliant.transfer.drivers.settings import SensorSettings


@dataclass(frozen=True, eq=False)
class Flange:
    """The arm up to its flange, and the tool that is fixed to it."""

    chain: Chain
    """From the world to the flange."""
    base: Array
    """The pose of the robot's base in the world."""
    tip: Array
    """The tool point in the flange frame."""
    axis: Array
    """The tool's z in the flange frame."""
    com: Array
    """The tool's centre of mass in the flange frame."""
    weight: Array
    """Of the tool, in the world. A robot that is told of no mass reads this as an external force."""

    @classmethod
    def of(cls, world: World) -> Self:
        data = world.posed()
        tool = world.model.body("tool/body")
        to_tip = Chain.of(world).on(world.base)

        T_flange_world = poses.inverse(poses.pose(data.xpos[tool.id], data.xquat[tool.id]))
        T_tip_flange = poses.inverse(T_flange_world @ to_tip.forward(world.home))
        without_joints = world.slides[:0]
        return cls(
            chain=to_tip.then(Chain(T_tip_flange[None], without_joints)),
            base=world.base,
            tip=poses.apply(T_flange_world, data.site(TIP).xpos),
            axis=T_tip_flange[2, :3],
            com=poses.apply(T_flange_world, data.subtree_com[tool.id]),
            weight=tool.subtreemass[0] * world.model.opt.gravity,
        )

    def point(self, joints: Array) -> Array:
        """The tool point (..., 3) in the world."""
        return poses.apply(self.chain.forward(joints), self.tip)

    def sense(self, joints: Array, raw: Array, sensor: SensorSettings) -> tuple[Array, Array]:
        """The tool point and the force (..., 3), without the tool's weight but not yet zeroed."""
        T_world_flange = self.chain.forward(joints)
        T_world_sensor = T_world_flange if sensor.axes == "flange" else self.base
        reading = matvec(T_world_sensor[..., :3, :3], raw)
        applied = -reading if sensor.acts_on == "robot" else reading
        return poses.apply(T_world_flange, self.tip), self.weight + applied
