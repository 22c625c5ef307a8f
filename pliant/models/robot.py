"""Loading an arm: a built-in one by name, or any fixed-base serial arm from MJCF or URDF."""

from dataclasses import dataclass, field
from pathlib import Path

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError, unknown
from pliant.models import mjcf, remarks, shapes
from pliant.models.drives import absorb_drives
from pliant.models.limits import Limits, LimitSettings
from pliant.models.loading import load_model
from pliant.models.obstacles import split_off_obstacles
from pliant.settings import Section

BUILT_IN = ("two-link", "iiwa14", "iiwa7", "gantry", "humanoid-arm")
MAX_JOINTS = 32
MASSES_UNKNOWN = "masses_unknown"
"""A numeric of this name marks a model that cannot be simulated."""
_LONGEST_LINK = 20.0
"""Metres. A model with a longer link is in millimetres."""
_FLANGE_NAMES = ("flange", "attachment_site", "tool0", "ee_site", "ee_link", "ee", "end_effector", "tcp")


@dataclass(frozen=True)
class RobotSettings(Section):
    section = "robot"
    flange: float | None = None
    """Wrist to flange face of a built-in iiwa: 126 or 152 mm, given in millimetres or metres."""
    fingers: dict[str, float] = field(default_factory=dict)
    """By name, the positions of the robot's and the tool's joints that do not lead to the flange."""


@dataclass(frozen=True, eq=False)
class Robot:
    """An arm whose `joints` lead to the site `flange`. Its other joints are fingers."""

    name: str
    spec: mujoco.MjSpec
    joints: list[str]
    flange: str
    limits: Limits
    home: Array
    obstacles: mujoco.MjSpec | None
    """What its file holds beside it."""
    fingers: dict[str, float]
    """The positions that were set."""


def load_robot(
    source: str | Path,
    site: str | None = None,
    settings: RobotSettings | None = None,
    limits: LimitSettings | None = None,
) -> Robot:
    """`site` names the flange: a site or a body. It may be left out where the model leaves no doubt."""
    built_in = str(source) in BUILT_IN
    path = mjcf.ASSETS / f"{source}.xml" if built_in else Path(source)
    if not path.suffix and not path.is_file():
        raise unknown("robot", str(source), [*BUILT_IN, "the path of an MJCF or URDF file"])
    settings = settings or RobotSettings()
    spec, _ = load_model(path, "robot")
    flange = _flange(spec, site, source)
    if settings.flange is not None:
        _set_flange_length(spec, settings.flange)
    model = mjcf.build(spec, f"robot in {source}")
    joints = _joints_to(model, flange)
    names = [model.joint(joint).name for joint in joints]
    link_lengths = _link_lengths(model, flange)
    if link_lengths.max() > _LONGEST_LINK:
        longest = link_lengths.max()
        raise InputError(f"A link of {source} is {longest:g} m long, which looks like millimetres. Give it in metres.")
    # MuJoCo attaches to a site as if the site's angles were in the units of the model that it ends up in.
    site_pose = poses.pose(model.site(flange).pos, model.site(flange).quat)
    mjcf.set_pose_in_body(spec.site(flange), site_pose)
    home = None if spec.key("home") is None else np.array(model.key("home").qpos[model.jnt_qposadr[joints]])

    obstacles = None
    if not built_in:
        absorb_drives(spec, model, joints)
        _doubt_missing_parts(spec, model, joints, flange)
        _doubt_unread_limits(spec)
    mjcf.strip(spec, keep_joints=True)
    if not built_in:
        obstacles = split_off_obstacles(spec, model, joints[0], link_lengths.sum())
        model = mjcf.build(spec, f"robot in {source}")
    spec.add_text(name="flange", data=flange)

    stated = Limits.of(model, [model.joint(name).id for name in names])
    in_force = stated.changed(limits or LimitSettings())
    home = stated.middle if home is None else home
    return Robot(path.stem, spec, names, flange, in_force, home, obstacles, settings.fingers)


def _link_lengths(model: mujoco.MjModel, flange: str) -> Array:
    """The distances from each moving body to the next on the way to the flange, and from the last to the flange."""
    way = mjcf.bodies_to(model, model.site(flange).bodyid[0])
    moved = [body for body in way if model.body_weldid[model.body_parentid[body]]]
    return norm(np.vstack([model.body_pos[moved], model.site(flange).pos]))


def _doubt_missing_parts(spec: mujoco.MjSpec, model: mujoco.MjModel, joints: list[int], flange: str) -> None:
    """A link without a mass leaves the torque unchecked, and one without a shape the collisions."""
    massless = shapes.massless_links(model, joints)
    if massless:
        spec.add_numeric(name=MASSES_UNKNOWN, data=[1], size=1)
        reason = f"These links have no mass: {remarks.listed(massless)}. Give each an <inertial>."
        remarks.leave_unchecked(spec, "torque", reason)
    bare = shapes.bare_links(spec, [model.joint(joint).name for joint in joints], flange)
    if bare:
        reason = f"These links have no shape: {remarks.listed(bare)}. Give each a <collision> or a geom."
        remarks.leave_unchecked(spec, "collision", reason)


def _doubt_unread_limits(spec: mujoco.MjSpec) -> None:
    """A numeric that is named like `velocity_limit`, for another kind of limit, is not read."""
    kinds: dict[str, remarks.Check] = {"position": "position", "torque": "torque", "effort": "torque", "jerk": "jerk"}
    kinds["speed"] = "velocity"
    for word, check in kinds.items():
        if spec.numeric(f"{word}_limit") is not None:
            reason = f"The numeric {word}_limit is not read. Remove it, and state the limit as docs/custom.md says."
            remarks.leave_unchecked(spec, check, reason)


def _flange(spec: mujoco.MjSpec, name: str | None, source: str | Path) -> str:
    """The name of a site at the flange, which is added if the flange is a body."""
    sites = [site.name for site in spec.sites if site.name]
    bodies = [body.name for body in spec.bodies[1:]]
    if name is None:
        # ROS-Industrial's link "flange" has x pointing out, and its "tool0" has z; pliant's tools go along z.
        usual = [n for n in _FLANGE_NAMES if n in sites] + [n for n in ("tool0", *_FLANGE_NAMES) if n in bodies]
        tips = [body for body in spec.bodies[1:] if not body.bodies]
        on_tip = [site.name for site in tips[0].sites if site.name] or [tips[0].name] if len(tips) == 1 else []
        if not usual and len(on_tip) != 1:
            raise InputError(f"Name the flange of {source} with --site. It has: {', '.join(sites + bodies)}.")
        name = str((usual or on_tip)[0])
    if name in sites:
        return name
    if name not in bodies:
        raise unknown("site or body", name, sites + bodies)
    return spec.body(name).add_site(name=name).name


def _joints_to(model: mujoco.MjModel, flange: str) -> list[int]:
    way = mjcf.bodies_to(model, model.site(flange).bodyid[0])
    joints = np.flatnonzero(np.isin(model.jnt_bodyid, way)).tolist()
    for joint in joints:
        if model.jnt_type[joint] not in (mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value):
            name = model.joint(joint).name
            raise InputError(f"{name} is neither a hinge nor a slide. pliant takes fixed-base arms: make it fixed.")
    if not 1 <= len(joints) <= MAX_JOINTS:
        raise InputError(f"{len(joints)} joints lead to {flange}; pliant takes 1 to {MAX_JOINTS}. Check --site.")
    return joints


def _set_flange_length(spec: mujoco.MjSpec, length: float) -> None:
    if spec.numeric("flange_lengths") is None:
        raise InputError(
            "robot.flange is for the built-in iiwas. Put this arm's flange into its model, or into --tool."
        )
    lengths = np.array(spec.numeric("flange_lengths").data)
    chosen = lengths[np.isclose(lengths, length) | np.isclose(lengths * 1000, length)]
    if not chosen.size:
        raise unknown("robot.flange", f"{length:g}", [f"{1000 * option:g}" for option in lengths])
    extra, site = chosen[0] - lengths[0], spec.site("flange")
    site.pos[2] += extra
    site.parent.geoms[0].pos[2] += extra / 2
    site.parent.geoms[0].size[1] += extra / 2
