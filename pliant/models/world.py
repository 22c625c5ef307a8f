"""A world: a robot and its tool, in a cell, with a task's scene.

Names in the assembled model begin with `robot/`, `tool/`, `cell/` or `scene/`. The robot hangs from the mocap body
`base` and the scene from the mocap body `task`, so a batch can try many placements of one compiled model. The robot's
joints come first in `qpos`; then come any fingers that move, and the scene's joints.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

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
from pliant.models.tool import load_tool

TIP = "tool/tip"
LATCH = "scene/latch"
OWN_OBSTACLES = "cell/robot/"
"""Begins the names of the obstacles that came in the robot's file."""


class Scene:
    """The task's part of a spec, by the names in its own MJCF: `scene.geom("wall")`, `scene.joint("hinge")`."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        self._spec = spec

    def __getattr__(self, kind: str) -> Callable[[str], Any]:
        def find(name: str) -> Any:
            element = getattr(self._spec, kind)(f"scene/{name}")
            if element is None:
                raise InputError(f"The task's scene has no {kind} named {name!r}. Add it to the scene's MJCF.")
            return element

        return find

    @property
    def contacts(self) -> dict[str, Any]:
        """The `contact/GEOM` numerics of the scene and the cell, by the name of the geom that the tool may touch."""
        found = {n.name.replace("/contact/", "/"): n for n in self._spec.numerics if "/contact/" in n.name}
        for name, numeric in found.items():
            if self._spec.geom(name) is None:
                raise InputError(f"The numeric {numeric.name} names no geom. Correct the name after contact/.")
            if not (len(numeric.data) and 0 < numeric.data[0] < np.inf):
                raise InputError(f'The numeric {numeric.name} gives no stiffness. Write data="N/m N·s/m", above 0.')
        return found

    @property
    def _springs(self) -> list[Any]:
        """The slides between the latch and the ground."""
        slides, site = [], self._spec.site(LATCH)
        body = site and site.parent
        while body is not None and body.name != "task":
            slides += [joint for joint in body.joints if joint.type == mujoco.mjtJoint.mjJNT_SLIDE]
            body = body.parent
        return slides

    def stiffest(self) -> float:
        """The stiffest thing that the tool meets, in N/m."""
        stated = [numeric.data[0] for numeric in self.contacts.values()]
        return float(max([*stated, *(joint.stiffness[0] for joint in self._springs)], default=0))

    def stiffen(self, factor: float) -> None:
        for numeric in self.contacts.values():
            numeric.data = [factor * numeric.data[0], *list(numeric.data)[1:]]
        for joint in self._springs:
            joint.stiffness[0] *= factor

    def shift(self, offset: Array) -> None:
        """Move the scene by `offset` in the task frame. A latch stays where it was, and so grips another point."""
        task, site = self._spec.body("task"), self._spec.site(LATCH)
        if site is not None:
            model = mjcf.build(self._spec, "scene")
            data = mujoco.MjData(model)
            mujoco.mj_kinematics(model, data)
            site.pos -= data.body("task").xmat.reshape(3, 3) @ offset @ data.body(site.parent.name).xmat.reshape(3, 3)
        task.pos += poses.pose(quaternion=task.quat)[:3, :3] @ offset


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

    def save(self, path: Path) -> dict[str, Any]:
        """Write the model with its meshes as .mjz. Return what MJCF's six digits would round, for a manifest."""
        spec = self.placed_spec()
        spec.encode(str(path), model=spec.compile())
        data, tool = self.placed(np.eye(4)).posed(), self.model.body("tool/body")
        T_base_flange = poses.pose(data.xpos[tool.id], data.xquat[tool.id])
        T_flange_tip = poses.inverse(T_base_flange) @ poses.pose(
            data.site(TIP).xpos, data.site_xquat[data.site(TIP).id]
        )
        com = data.subtree_com[tool.id] if tool.subtreemass[0] > 1e-9 else data.site(TIP).xpos
        return {
            "robot": self.robot,
            "joints": self.joints,
            "tool": T_flange_tip[:3, 3].round(12).tolist(),
            "tool_quaternion": poses.quaternion(T_flange_tip).round(12).tolist(),
            "tool_mass": round(float(tool.subtreemass[0]), 9),
            "tool_com": poses.apply(poses.inverse(T_base_flange), com).round(12).tolist(),
            "base": poses.to_json(self.base),
            "task_frame": poses.to_json(self.frame),
            "limits": self.limits.to_json(),
            "home": self.home.tolist(),
            "waived": list(self.waived),
        }

    @classmethod
    def load(cls, path: Path, manifest: dict[str, Any]) -> Self:
        spec = mjcf.read(path, "model")
        for name in ("base", "task"):
            mjcf.set_pose(spec.body(name), np.eye(4))
        base, frame = poses.pose(**manifest["base"]), poses.pose(**manifest["task_frame"])
        limits, home = Limits.from_json(manifest["limits"]), np.array(manifest["home"])
        model, waived = mjcf.build(spec, f"model in {path}"), tuple(manifest.get("waived", ()))
        return cls(manifest["robot"], spec, model, limits, home, base, frame, waived)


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
