"""Loading an arm: a built-in one by name, or any fixed-base serial arm from MJCF or URDF."""

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, unknown
from pliant.models import mjcf
from pliant.models.limits import Limits, LimitSettings
from pliant.models.urdf import Urdf
from pliant.settings import Section

BUILT_IN = ("two-link", "iiwa14", "iiwa7", "gantry", "humanoid-arm")
MAX_JOINTS = 32
_FLANGE_NAMES = ("flange", "attachment_site", "tool0", "ee_site", "ee_link", "ee", "end_effector", "tcp")


@dataclass(frozen=True)
class RobotSettings(Section):
    section = "robot"
    flange: float | None = None
    """Wrist to flange face of a built-in iiwa: 126 or 152 mm, given in millimetres or metres."""


@dataclass(frozen=True, eq=False)
class Robot:
    """An arm whose only joints lead to the site `flange`. Other joints, such as fingers, are welded as modelled."""

    name: str
    spec: mujoco.MjSpec
    flange: str
    limits: Limits
    home: Array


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
    is_urdf = path.is_file() and re.search(rb"<(robot|mujoco)\b|$", path.read_bytes())[1] == b"robot"  # type: ignore
    urdf = Urdf(path) if is_urdf else None
    spec = urdf.spec if urdf else mjcf.read(path, "robot")
    spec.compiler.fusestatic = False
    spec.compiler.boundmass = spec.compiler.boundinertia = 1e-12  # links without mass still have kinematics
    mjcf.name_all(spec)
    flange = _flange(spec, site, source)
    if settings and settings.flange is not None:
        _set_flange_length(spec, settings.flange)
    model = mjcf.build(spec, f"robot in {source}")
    joints = _joints_to(model, flange)
    names = [model.joint(joint).name for joint in joints]
    coupled = [tie.name1 for tie in spec.equalities if tie.type == mujoco.mjtEq.mjEQ_JOINT]
    if tied := set(names) & {*coupled, *(urdf.mimics if urdf else ())}:
        raise InputError(f"{tied.pop()} is coupled to another joint. Name a flange (--site) before that joint.")

    own = Limits.of(model, joints)
    if urdf:
        own = dataclasses.replace(own, velocity=np.array([urdf.velocity.get(name) or np.nan for name in names]))
    if (urdf and not urdf.has_masses) or model.body_subtreemass[model.jnt_bodyid[joints[0]]] < 1e-6:
        spec.add_numeric(name="masses_unknown", data=[1], size=1)
    has_home = spec.key("home") is not None
    home = np.array(model.key("home").qpos[model.jnt_qposadr[joints]]) if has_home else own.middle
    mjcf.strip(spec, names)
    for geom in spec.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE:  # a demonstration scene's floor is no part of the arm
            spec.delete(geom)
    name = str(source) if built_in else path.stem
    return Robot(name, spec, flange, own.changed(limits or LimitSettings()), home)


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
    joints, body = [], model.site(flange).bodyid[0]
    while body:
        joints[:0] = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        body = model.body_parentid[body]
    for joint in joints:
        if model.jnt_type[joint] not in (mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value):
            name = model.joint(joint).name
            raise InputError(f"{name} is a free or ball joint. pliant takes fixed-base arms of hinges and slides.")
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
