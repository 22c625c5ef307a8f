"""Loading a tool: a bare pose in the flange frame, or an MJCF file with its shape, mass and tip."""

from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from pliant import poses
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.settings import Section, setting

ROD = mjcf.ASSETS / "rod.xml"


@dataclass(frozen=True)
class ToolSettings(Section):
    section = "tool"
    mass: float | None = setting(None, 0, 1000, "kg")
    """Of the tool and its payload together. It replaces the mass in a tool's file."""
    com: tuple[float, float, float] | None = setting(None, -5, 5, "m")
    """The centre of that mass in the flange frame: by default the file's own, or else the tool point."""


def load_tool(source: poses.PoseLike | Path | None = None, settings: ToolSettings | None = None) -> mujoco.MjSpec:
    """A rigid tool, modelled in the flange frame, with a site `tip`. None is the flange itself."""
    settings = settings or ToolSettings()
    if isinstance(source, Path) or (isinstance(source, str) and ("," not in source or Path(source).is_file())):
        spec = mjcf.read(source, "tool")
        mjcf.name_all(spec)
        mjcf.strip(spec)
        if spec.site("tip") is None:
            if len(spec.sites) != 1:
                raise InputError(f'The tool in {source} needs a site at its tool point: <site name="tip" pos=.../>.')
            spec.sites[0].name = "tip"
    else:
        spec = mujoco.MjSpec()
        T_flange_tip = np.eye(4) if source is None else poses.parse(source, "The tool")
        if np.abs(T_flange_tip[:3, 3]).max() > 5:
            raise InputError(f"The tool {source} is over 5 m long. Give it in metres, not millimetres.")
        mjcf.set_pose(spec.worldbody.add_site(name="tip"), T_flange_tip)

    held = mujoco.MjSpec()  # in a body, so that geoms of the file's worldbody have mass too
    body = held.worldbody.add_body(name="body")
    held.attach(spec, frame=body.add_frame(), prefix="-")
    if settings.mass is not None or settings.com is not None:
        _set_load(held, settings)
    for element in (*held.sites, *held.geoms):
        element.name = element.name.removeprefix("-")
    return held


def _set_load(spec: mujoco.MjSpec, settings: ToolSettings) -> None:
    """Scale the tool to its mass, and move its centre of mass. What has no shape is a point mass."""
    model = mjcf.build(spec, "tool")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    own = model.body_subtreemass[0]
    mass = own if settings.mass is None else settings.mass
    if not own:
        com = data.site("-tip").xpos if settings.com is None else settings.com
        parts = [(spec.body("body"), mass, com, [1, 0, 0, 0], np.zeros(3))]
    else:
        shift = np.zeros(3) if settings.com is None else settings.com - data.subtree_com[0]
        parts = [
            (
                body,
                part.mass[0] * mass / own,
                part.ipos + shift @ R.reshape(3, 3),
                part.iquat,
                part.inertia * mass / own,
            )
            for body, R in zip(spec.bodies[1:], data.xmat[1:], strict=True)
            for part in [model.body(body.name)]
        ]
    for body, *inertial in parts:
        body.mass, body.ipos, body.iquat, body.inertia = inertial
        body.explicitinertial, body.fullinertia = True, [np.nan, 0, 0, 0, 0, 0]
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
