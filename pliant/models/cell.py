"""Loading a cell, whose shapes are obstacles, and a task's scene, whose joints move."""

from pathlib import Path

import mujoco

from pliant.errors import InputError
from pliant.models import mjcf, remarks, shapes
from pliant.models.loading import load_model


def load_cell(source: str | Path) -> mujoco.MjSpec:
    """The cell, with everything fixed where it is modelled."""
    spec, model = load_model(source, "cell")
    removes_floor = spec.geom(shapes.NO_FLOOR) is not None
    if not shapes.is_solid(model).any() and not removes_floor and not remarks.unchecked(spec):
        raise InputError("The cell holds no shape, so it adds nothing to the check. Add its geoms, or leave it out.")
    if spec.joints:
        joints = remarks.listed([joint.name for joint in spec.joints])
        remarks.assume(spec, f"The cell stands still as it is modelled, though it has joints: {joints}.")
    mjcf.strip(spec)
    return spec


def load_scene(source: str | Path) -> mujoco.MjSpec:
    spec, _ = load_model(source, "scene")
    if not all(map(mjcf.is_scalar, spec.joints)):
        raise InputError("A task's scene may have hinges and slides only. Replace its free and ball joints.")
    for element in (*spec.keys, *spec.actuators, *spec.sensors):
        spec.delete(element)
    return spec
