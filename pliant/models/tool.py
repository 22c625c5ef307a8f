"""Loading a tool: a bare pose in the flange frame, or an MJCF file with its shape, mass and tip."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import norm
from pliant.errors import InputError
from pliant.models import mjcf, remarks, shapes
from pliant.models.loading import load_model
from pliant.settings import Section, setting

ROD = mjcf.ASSETS / "rod.xml"
_LONGEST = 5.0
"""Metres. A tool that reaches further from the flange is given in millimetres."""


@dataclass(frozen=True)
class ToolSettings(Section):
    section = "tool"
    mass: float | None = setting(None, 0, 1000, "kg")
    """Of the tool and its payload together. It replaces the mass in a tool's file."""
    com: tuple[float, float, float] | None = setting(None, -5, 5, "m")
    """The centre of that mass in the flange frame: by default the file's own, or else the tool point."""


def load_tool(source: poses.PoseLike | Path | None = None, settings: ToolSettings | None = None) -> mujoco.MjSpec:
    """A tool in one body, modelled in the flange frame, with a site `tip`. None is the flange itself."""
    settings = settings or ToolSettings()
    if (isinstance(source, str) and ("," not in source or Path(source).is_file())) or isinstance(source, Path):
        part, is_file = _from_file(source), True
    else:
        part, is_file = _from_pose(source), False

    spec = _in_one_body(part)

    model = mjcf.build(spec, "tool")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    if norm(np.vstack([data.site("tip").xpos, data.geom_xpos])).max() > _LONGEST:
        raise InputError(f"The tool {source} is over {_LONGEST:g} m long. Give it in metres, not millimetres.")
    is_weightless = model.body_subtreemass[0] < mjcf.NO_MASS
    if is_weightless and settings.mass is None and settings.com is not None:
        raise InputError("tool.com is set, and the tool has no mass to put there. Set tool.mass too.")
    if is_weightless and settings.mass is None and is_file:
        remarks.leave_unchecked(spec, "torque", "The tool has a shape and no mass. Set tool.mass.")
    if not is_weightless and settings.mass is not None:
        own = model.body_subtreemass[0]
        remarks.assume(
            spec, f"Tool and payload weigh tool.mass, {settings.mass:g} kg, in place of the file's {own:.3g} kg."
        )
    if settings.mass is not None or settings.com is not None:
        _set_load(spec, model, data, settings)
    return spec


def _from_file(source: str | Path) -> mujoco.MjSpec:
    spec, model = load_model(source, "tool")
    if not shapes.is_solid(model).any():
        raise InputError(f"The tool in {source} has no shape. Add its geoms, or give its tip as a pose with tool.mass.")
    shapes.doubt_bare_masses(spec, model)
    mjcf.strip(spec, keep_joints=True)
    if spec.site("tip") is None:
        if len(spec.sites) != 1:
            raise InputError(f'The tool in {source} needs a site at its tool point: <site name="tip" pos=.../>.')
        spec.sites[0].name = "tip"
    return spec


def _from_pose(source: poses.PoseLike | None) -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    T_flange_tip = np.eye(4) if source is None else poses.parse(source, "The tool")
    mjcf.set_pose(spec.worldbody.add_site(name="tip"), T_flange_tip)
    return spec


def _in_one_body(part: mujoco.MjSpec) -> mujoco.MjSpec:
    """The tool inside a body named `body`, so that the geoms of its file's worldbody have mass too."""
    spec = mujoco.MjSpec()
    spec.compiler.boundmass = spec.compiler.boundinertia = mjcf.LEAST_MASS
    for pair in part.pairs:
        part.delete(pair)
    prefix = "part/"
    mjcf.attach(spec, part, prefix, frame=spec.worldbody.add_body(name="body").add_frame())
    for element in (*spec.sites, *spec.geoms, *spec.joints):  # which users know by their own names
        element.name = element.name.removeprefix(prefix)
    for tie in spec.equalities:
        if tie.objtype != mujoco.mjtObj.mjOBJ_BODY:
            tie.name1, tie.name2 = tie.name1.removeprefix(prefix), tie.name2.removeprefix(prefix)
    return spec


def _set_load(spec: mujoco.MjSpec, model: mujoco.MjModel, data: mujoco.MjData, settings: ToolSettings) -> None:
    """Scale the tool to its mass, and move its centre of mass. What has no mass of its own becomes a point mass."""
    own = model.body_subtreemass[0]
    mass = own if settings.mass is None else settings.mass
    if own < mjcf.NO_MASS:
        centre = data.site("tip").xpos if settings.com is None else np.array(settings.com)
        mjcf.set_inertial(spec.body("body"), mass, centre, np.array([1, 0, 0, 0]), np.zeros(3))
        return
    shift = np.zeros(3) if settings.com is None else settings.com - data.subtree_com[0]
    for body in spec.bodies[1:]:
        part = model.body(body.name)
        centre = part.ipos + shift @ data.body(body.name).xmat.reshape(3, 3)
        mjcf.set_inertial(body, part.mass[0] * mass / own, centre, part.iquat, part.inertia * mass / own)
