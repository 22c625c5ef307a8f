"""A world: a robot and its tool, in a cell, with a task's scene.

Names in the assembled model begin with `robot/`, `tool/`, `cell/` or `scene/`. The robot hangs from the mocap body
`base` and the scene from the mocap body `task`, so a batch can try many placements of one compiled model. The robot's
joints come first in `qpos`; then come any fingers that move, and the scene's joints.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.cell import add_floor, load_cell, load_scene
from pliant.models.fingers import Finger, hold_fingers, with_coupled
from pliant.models.limits import Limits
from pliant.models.robot import Robot
from pliant.models.scene import LATCH, Scene
from pliant.models.tool import load_tool

TIP = "tool/tip"
OWN_OBSTACLES = "cell/robot/"
"""Begins the names of the obstacles that came in the robot's file."""


@dataclass(frozen=True, eq=False)
class World:
    """`base` and `frame` are the poses of the robot and the task. The model has both at the origin."""

    robot: str
    spec: mujoco.MjSpec
    model: mujoco.MjModel
    limits: Limits
    home: Array
    base: Array
    frame: Array
    waived: tuple[str, ...] = ()
    """The checks that the user knowingly does without."""
    fingers: dict[str, Finger] = field(default_factory=dict)

    def placed(self, base: Array | None = None, frame: Array | None = None) -> Self:
        return replace(self, base=self.base if base is None else base, frame=self.frame if frame is None else frame)

    def configured(self, configure: Callable[[Scene], None]) -> Self:
        """A copy whose scene `configure` has changed."""
        spec = self.spec.copy()
        configure(Scene(spec))
        return replace(self, spec=spec, model=mjcf.build(spec, "scene"))

    @property
    def size(self) -> int:
        """The number of the robot's joints."""
        return len(self.home)

    @cached_property
    def joints(self) -> list[str]:
        return [self.model.joint(joint).name.removeprefix("robot/") for joint in range(self.size)]

    @cached_property
    def scene_joints(self) -> list[str]:
        return [self.model.joint(joint).name.removeprefix("scene/") for joint in range(self.size, self.model.njnt)]

    @property
    def flange(self) -> str:
        """The name, in the robot's own model, of the site or body that carries the tool."""
        stated = self.spec.text("robot/flange")
        if stated is not None:
            return stated.data
        return self.spec.body("tool/body").parent.name.removeprefix("robot/")

    @cached_property
    def stated_limits(self) -> Limits:
        """Those of the model itself, before any setting."""
        return Limits.of(self.model, list(range(self.size)), "robot/")

    def finger_motion(self, given: dict[str, Array]) -> Array:
        """(time, joint) of the fingers that move, from the positions (time,) of those that a file gives."""
        positions = with_coupled(self.fingers, given)
        return np.column_stack([positions[name.partition("/")[2]] for name in self.scene_joints])

    @property
    def slides(self) -> Array:
        return self.model.jnt_type[: self.size] == mujoco.mjtJoint.mjJNT_SLIDE

    @cached_property
    def contacts(self) -> list[str]:
        """The geoms that the tool may touch."""
        return list(Scene(self.spec).contacts)

    @property
    def latched(self) -> bool:
        return self.spec.site(LATCH) is not None

    def posed(self, joints: Array | None = None) -> mujoco.MjData:
        """Data with the robot at `joints` (home by default), placed, after `mj_forward`'s kinematics."""
        data = mujoco.MjData(self.model)
        data.qpos[: self.size] = self.home if joints is None else joints
        placement = np.stack([self.base, self.frame])
        data.mocap_pos, data.mocap_quat = placement[:, :3, 3], poses.quaternion(placement)
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_comPos(self.model, data)
        return data

    def placed_spec(self) -> mujoco.MjSpec:
        """A copy of the spec with the robot and the task where they stand."""
        spec = self.spec.copy()
        mjcf.set_pose(spec.body("base"), self.base)
        mjcf.set_pose(spec.body("task"), self.frame)
        return spec


def assemble(
    robot: Robot,
    tool: mujoco.MjSpec | None = None,
    cell: str | Path | None = None,
    scene: str | Path | None = None,
    moving_fingers: Collection[str] = (),
) -> World:
    """Any robot with any tool, cell and scene, all at the origin. `cell` and `scene` are files or MJCF text."""
    spec = mujoco.MjSpec()
    spec.modelname = robot.name
    spec.compiler.degree = False
    spec.compiler.boundmass = spec.compiler.boundinertia = mjcf.LEAST_MASS
    base, task = (spec.worldbody.add_body(name=name, mocap=True) for name in ("base", "task"))
    mjcf.attach(spec, robot.spec.copy(), "robot/", frame=base.add_frame())
    mjcf.attach(spec, load_tool() if tool is None else tool.copy(), "tool/", site=spec.site(f"robot/{robot.flange}"))
    arm = [f"robot/{name}" for name in robot.joints]
    fingers = hold_fingers(spec, arm, robot.fingers, moving_fingers)
    if scene is not None:
        mjcf.attach(spec, load_scene(scene), "scene/", frame=task.add_frame())
    if cell is not None:
        mjcf.attach(spec, load_cell(cell), "cell/", frame=spec.worldbody.add_frame())
    if robot.obstacles is not None:
        mjcf.attach(spec, robot.obstacles.copy(), OWN_OBSTACLES, frame=spec.worldbody.add_frame())
    add_floor(spec)

    model = mjcf.build(spec, "robot, tool and cell together")
    first = [model.joint(joint).name for joint in range(len(arm))]
    if first != arm:
        name = next(name for name in first if name not in arm).partition("/")[2]
        raise InputError(
            f"The file moves {name}, which branches off before the arm's last joint. Hold it with "
            f"--set robot.fingers.{name}=VALUE, and name its column in columns.ignore."
        )
    return World(robot.name, spec, model, robot.limits, robot.home, np.eye(4), np.eye(4), fingers=fingers)
