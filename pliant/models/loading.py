"""Reading a user's model, in MJCF or URDF, and refusing what no check could honour."""

import re
from pathlib import Path

import mujoco
import numpy as np

from pliant.arrays import norm
from pliant.errors import InputError
from pliant.models import mjcf, remarks, shapes
from pliant.models.urdf import read_urdf

_GRAVITY = 9.81
_THICKEST = 5.0
"""Metres. Nothing near an arm measures twice this in every direction; something in millimetres does."""
_DENSEST_AIR, _THICKEST_AIR = 2.0, 1e-3
"""A density in kg/m³ and a viscosity in Pa·s, up to which drag is as slight as that of air."""
_UNMEASURABLE = {mujoco.mjtGeom.mjGEOM_HFIELD: "a height field", mujoco.mjtGeom.mjGEOM_SDF: "a signed distance field"}


def load_model(source: str | Path, what: str) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    """The spec in a file or in MJCF text, with everything named and every mass written out; and its compiled model.

    `what` is its role, for messages. pliant's own models are taken as they are.
    """
    spec = read_urdf(Path(source)) if _is_urdf(source) else mjcf.read(source, what)
    described = what if mjcf.is_text(source) else f"{what} in {source}"
    spec.compiler.fusestatic = spec.compiler.discardvisual = False
    # Links without mass still have kinematics.
    spec.compiler.boundmass = max(spec.compiler.boundmass, mjcf.LEAST_MASS)
    spec.compiler.boundinertia = max(spec.compiler.boundinertia, mjcf.LEAST_MASS)
    mjcf.name_all(spec)
    if isinstance(source, Path) and source.parent == mjcf.ASSETS:
        return spec, mjcf.build(spec, described)

    for mesh in spec.meshes:
        mesh.maxhullvert = -1  # a hull of fewer corners is smaller than its mesh
    _require_measurable(spec, described)
    _require_earth(spec, described)
    mjcf.build(spec, described)  # so that MuJoCo's complaints name this file
    shapes.solidify_drawn(spec, what)
    model = mjcf.build(spec, described)
    _require_metres(model, described)
    if what in ("robot", "tool"):
        _write_out_masses(spec, model, described)
    return spec, model


def _is_urdf(source: str | Path) -> bool:
    if mjcf.is_text(source) or not Path(source).is_file():
        return False
    without_comments = re.sub(rb"<!--.*?-->", b"", Path(source).read_bytes(), flags=re.DOTALL)
    root = re.search(rb"<(robot|mujoco)\b", without_comments)
    return root is not None and root[1] == b"robot"


def _require_measurable(spec: mujoco.MjSpec, described: str) -> None:
    remedy = "pliant cannot measure the distance to it. Replace it by boxes or convex meshes that enclose it."
    if spec.flexes:
        raise InputError(f"The {described} has the flex {spec.flexes[0].name}, and {remedy}")
    for geom in spec.geoms:
        if geom.type in _UNMEASURABLE:
            raise InputError(f"In the {described}, {geom.name} is {_UNMEASURABLE[geom.type]}, and {remedy}")
    if any(body.plugin.active for body in spec.bodies):
        remarks.leave_unchecked(spec, "torque", f"A plugin acts on a body of the {described}. Remove it.")


def _require_earth(spec: mujoco.MjSpec, described: str) -> None:
    """pliant's world has its own gravity. A model that switches gravity off still has to bear it on a real robot."""
    gravity = np.array(spec.option.gravity)
    if gravity.any() and norm(gravity - [0, 0, -_GRAVITY]) > 0.05 * _GRAVITY:
        raise InputError(
            f"The {described} sets gravity to {gravity.tolist()}; pliant's is {_GRAVITY} m/s² along -z. Remove that, "
            "model it in metres with z up, and turn a robot on a wall or ceiling with --base."
        )
    if spec.option.density > _DENSEST_AIR or spec.option.viscosity > _THICKEST_AIR or np.any(spec.option.wind):
        reason = f"The {described} sets a wind, or a medium thicker than air, whose drag pliant leaves out."
        remarks.leave_unchecked(spec, "torque", reason)


def _require_metres(model: mujoco.MjModel, described: str) -> None:
    bounded = shapes.is_solid(model) & (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)
    huge = np.flatnonzero(bounded & (model.geom_aabb[:, 3:].min(axis=1) > _THICKEST))
    if len(huge):
        size = " x ".join(f"{2 * half:.4g}" for half in model.geom_aabb[huge[0], 3:])
        raise InputError(
            f"In the {described}, {model.geom(huge[0]).name} measures {size} m, which looks like millimetres. "
            'Give lengths in metres, and a mesh in millimetres scale="0.001 0.001 0.001".'
        )


def _write_out_masses(spec: mujoco.MjSpec, model: mujoco.MjModel, described: str) -> None:
    """The file's own compiler settings decide its masses, and those settings do not survive its being attached."""
    if any(np.any(frame.scale != 1) or frame.massscale > 0 for frame in spec.frames):
        raise InputError(f"The {described} scales a <frame>. Save it with MuJoCo first, which writes out the sizes.")
    for body in spec.bodies[1:]:
        compiled = model.body(body.name)
        mjcf.set_inertial(body, compiled.mass[0], compiled.ipos, compiled.iquat, compiled.inertia)
    for joint in spec.joints:
        if np.all(joint.springdamper > 0):
            compiled = model.joint(joint.name)
            joint.stiffness[0], joint.damping[0] = compiled.stiffness[0], compiled.damping[0]
            joint.springdamper = [0, 0]
    spec.compiler.settotalmass = -1
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO
