"""A world as a run or a plan stores it: a MuJoCo archive, and in the manifest what MJCF's six digits would round."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.models import mjcf
from pliant.models.limits import Limits
from pliant.models.world import TIP, World

_Limit = float | Annotated[str, msgspec.Meta(pattern="^(nan|inf|-inf)$")]
"""JSON has no number for an unknown or an endless limit."""
_DIGITS = 12
"""Decimals of the tool's pose, beyond which there is only round-off."""


class _Pose(msgspec.Struct):
    position: tuple[float, float, float]
    quaternion: tuple[float, float, float, float]

    def matrix(self) -> Array:
        if not (np.isfinite(self.position).all() and np.isclose(np.linalg.norm(self.quaternion), 1)):
            raise ValueError("a pose is not finite, or its quaternion is not of length 1")
        return poses.pose(self.position, self.quaternion)


class _StoredWorld(msgspec.Struct):
    """What is read back. The tool is described for people, and is in the archive."""

    robot: str
    joints: list[str]
    base: _Pose
    task_frame: _Pose
    limits: dict[str, list[_Limit]]
    home: list[float]
    waived: tuple[str, ...] = ()


def save_world(world: World, path: Path) -> dict[str, object]:
    """Write the model with its meshes as .mjz. Returns the world's part of a manifest."""
    spec = world.placed_spec()
    spec.encode(str(path), model=spec.compile())
    limits = {
        name: [value if np.isfinite(value) else str(value) for value in values.tolist()]
        for name, values in vars(world.limits).items()
    }
    return {
        "robot": world.robot,
        "joints": world.joints,
        **_describe_tool(world),
        "base": poses.to_json(world.base),
        "task_frame": poses.to_json(world.frame),
        "limits": limits,
        "home": world.home.tolist(),
        "waived": list(world.waived),
    }


def _describe_tool(world: World) -> dict[str, object]:
    """Its tip, its mass and its centre of mass, in the flange frame."""
    data = world.placed(np.eye(4)).posed()
    tool, tip = world.model.body("tool/body"), data.site(TIP)
    T_flange_base = poses.inverse(poses.pose(data.xpos[tool.id], data.xquat[tool.id]))
    T_flange_tip = T_flange_base @ poses.pose(tip.xpos, data.site_xquat[tip.id])
    mass = float(tool.subtreemass[0])
    centre = data.subtree_com[tool.id] if mass > mjcf.NO_MASS else tip.xpos
    return {
        "tool": T_flange_tip[:3, 3].round(_DIGITS).tolist(),
        "tool_quaternion": poses.quaternion(T_flange_tip).round(_DIGITS).tolist(),
        "tool_mass": round(mass, 9),
        "tool_com": poses.apply(T_flange_base, centre).round(_DIGITS).tolist(),
    }


def load_world(path: Path, manifest: object) -> World:
    """The world in the archive at `path`. Raises ValueError or TypeError if the `manifest` does not describe it."""
    stored = msgspec.convert(manifest, _StoredWorld)
    limits = Limits(**{name: np.array(values, float) for name, values in stored.limits.items()})
    home = np.array(stored.home)
    if any(values.shape != (len(stored.joints),) for values in (home, *vars(limits).values())):
        raise ValueError(f"home and each of the limits should have a value for each of {len(stored.joints)} joints")
    if not np.isfinite(home).all():
        raise ValueError("home is not finite")

    spec = mjcf.read(path, "model")
    for name in ("base", "task"):
        mjcf.set_pose(spec.body(name), np.eye(4))
    model = mjcf.build(spec, f"model in {path}")
    world = World(
        stored.robot, spec, model, limits, home, stored.base.matrix(), stored.task_frame.matrix(), stored.waived
    )
    if world.joints != stored.joints:
        raise ValueError(f"the joints are not those of {path.name}")
    return world
