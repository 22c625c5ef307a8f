"""Loading a cell, whose shapes are obstacles, and a task's scene, whose joints move."""

from pathlib import Path

import mujoco
import numpy as np

from pliant.errors import InputError
from pliant.models import mjcf, remarks, shapes
from pliant.models.loading import load_model

_FLOOR = f"cell/{shapes.NO_FLOOR}"
_LEVEL = 0.99
"""A plane faces up if its normal has at least this much of z."""


def load_cell(source: str | Path) -> mujoco.MjSpec:
    """The cell, with everything fixed where it is modelled."""
    spec, model = load_model(source, "cell")
    removes_floor = spec.geom(shapes.NO_FLOOR) is not None
    if not shapes.is_solid(model).any() and not removes_floor and not remarks.unchecked(spec):
        raise InputError("The cell holds no shape, so it adds nothing to the check. Add its geoms, or leave it out.")
    shapes.doubt_bare_masses(spec, model)
    movable = [body.name for body in spec.bodies if body.joints or body.mocap]
    if movable:
        remarks.assume(
            spec, f"The cell stands still as it is modelled, though these can move: {remarks.listed(movable)}."
        )
    mjcf.strip(spec)
    return spec


def load_scene(source: str | Path) -> mujoco.MjSpec:
    spec, _ = load_model(source, "scene")
    if not all(map(mjcf.is_scalar, spec.joints)):
        raise InputError("A task's scene may have hinges and slides only. Replace its free and ball joints.")
    for element in (*spec.keys, *spec.actuators, *spec.sensors):
        spec.delete(element)
    return spec


def add_floor(world: mujoco.MjSpec) -> None:
    """Give an assembled world a floor, unless its cell has a solid plane that faces up or says that there is none.

    The floor is at z = 0, or else under the cell's own geom named `floor`, which ends where the real one does not.
    """
    named = world.geom(_FLOOR)
    if named is not None and (named.type == mujoco.mjtGeom.mjGEOM_PLANE or not (named.contype or named.conaffinity)):
        return
    planes = [geom for geom in world.geoms if geom.type == mujoco.mjtGeom.mjGEOM_PLANE]
    planes = [plane for plane in planes if plane.name.startswith("cell/") and (plane.contype or plane.conaffinity)]
    name, height = _FLOOR, 0.0
    if planes or named is not None:
        model = mjcf.build(world, "cell")
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        if any(data.geom(plane.name).xmat[8] > _LEVEL for plane in planes):
            return
        if named is not None:
            slab = data.geom(_FLOOR)
            name = "cell/ground under the floor"
            height = slab.xpos[2] - np.abs(slab.xmat[6:]) @ model.geom_aabb[slab.id, 3:]
    world.worldbody.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[3, 3, 0.1], pos=[0, 0, height])
