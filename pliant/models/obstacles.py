"""Telling a robot from the obstacles that its file holds beside it.

The robot begins at its base: the first body on the way from the world to the flange that has a shape, a mass or a
joint. Whatever branches off before that body is part of the cell, and stays put when the base is placed.
"""

import mujoco
import numpy as np

from pliant.models import mjcf, remarks, shapes

_OFF_AXIS = 0.1
_WIDEST_BASE = 0.3
"""Metres. In a file with no base body, a shape is the base if its centre is that near to the first joint's vertical,
no higher than that above the joint, and if it reaches no further than this to any side."""


def split_off_obstacles(spec: mujoco.MjSpec, model: mujoco.MjModel, first_joint: int) -> mujoco.MjSpec | None:
    """Take the obstacles out of a robot's `spec`, which `model` is compiled from. Returns them, if there are any."""
    solid = shapes.is_solid(model)
    way = mjcf.bodies_to(model, model.jnt_bodyid[first_joint])
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    shaped = model.geom_bodyid[solid & ~is_plane]
    base = next(body for body in way if body in shaped or model.body_mass[body] > mjcf.NO_MASS or body == way[-1])

    on_robot = np.array([base in mjcf.bodies_to(model, body) for body in model.geom_bodyid], bool)
    if not np.isin(way[:-1], shaped).any():
        on_robot |= _under(model, first_joint)
    on_robot &= ~is_plane
    if on_robot.all():
        return None

    obstacles = spec.copy()
    names = [model.geom(geom).name for geom in np.flatnonzero(~on_robot)]
    _keep_only(obstacles, set(names))
    _keep_only(spec, {geom.name for geom in spec.geoms} - set(names))
    mjcf.strip(obstacles)
    for text in obstacles.texts:
        obstacles.delete(text)
    counted = [model.geom(geom).name for geom in np.flatnonzero(~on_robot & solid)]
    if counted:
        remarks.assume(spec, f"Taken as obstacles that stay put, from the robot's file: {remarks.listed(counted)}.")
    return obstacles


def _under(model: mujoco.MjModel, joint: int) -> np.ndarray:
    """(geom,): whether each is a fixed shape that looks like the base under this joint."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    offset = data.geom_xpos - data.xanchor[joint]
    half_size = np.einsum("gij,gj->gi", np.abs(data.geom_xmat.reshape(-1, 3, 3)), model.geom_aabb[:, 3:])
    return (
        (model.body_weldid[model.geom_bodyid] == 0)
        & (np.hypot(offset[:, 0], offset[:, 1]) <= _OFF_AXIS)
        & (offset[:, 2] <= _OFF_AXIS)
        & (half_size[:, :2].max(axis=1) <= _WIDEST_BASE)
    )


def _keep_only(spec: mujoco.MjSpec, geoms: set[str]) -> None:
    """Delete every other geom, with the pairs, contact marks and meshes that are then of no use."""
    for pair in spec.pairs:
        if not {pair.geomname1, pair.geomname2} <= geoms:
            spec.delete(pair)
    dropped = {geom.name for geom in spec.geoms} - geoms
    for numeric in spec.numerics:
        if numeric.name.startswith("contact/") and numeric.name.removeprefix("contact/") in dropped:
            spec.delete(numeric)
    for name in dropped:
        spec.delete(spec.geom(name))
    used = {element.meshname for element in (*spec.geoms, *spec.sites)}
    for mesh in spec.meshes:
        if mesh.name not in used:
            spec.delete(mesh)
