"""Telling a robot from the obstacles that its file holds beside it.

The robot begins at its base: the first body on the way from the world to the flange that has a shape, a mass or a
joint. Whatever branches off before that body is part of the cell, and stays put when the base is placed. So is
furniture, however it is attached: a table that the base stands on, or a wall that hangs from the base's link.
What hangs from the base may also be a mast that goes with it. The file does not say which, so it counts as both.
"""

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.models import mjcf, remarks, shapes

_OFF_AXIS = 0.1
_WIDEST_BASE = 0.3
"""Metres. In a file with no base body, a shape is the base if its centre is that near to the first joint's vertical,
no higher than that above the joint, and if it reaches no further than this to any side."""
_FURNITURE = 0.75
"""Metres. A fixed body that reaches further than this, and half the arm, from the first joint is furniture."""


def split_off_obstacles(
    spec: mujoco.MjSpec, model: mujoco.MjModel, first_joint: int, length: float
) -> mujoco.MjSpec | None:
    """Take the obstacles out of a robot's `spec`, which `model` is compiled from. Returns them, if there are any.

    `length` is the arm's, in metres.
    """
    solid = shapes.is_solid(model)
    way = mjcf.bodies_to(model, model.jnt_bodyid[first_joint])
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    shaped = model.geom_bodyid[solid & ~is_plane]
    offset, half_size = _about_joint(model, first_joint)
    sideways = (np.abs(offset) + half_size)[:, :2].max(axis=1)
    furniture = _furniture(model, first_joint, solid & (sideways > max(_FURNITURE, length / 2)))
    own = [body for body in way if body not in furniture]
    base = next(body for body in own if body in shaped or model.body_mass[body] > mjcf.NO_MASS or body == way[-1])

    on_robot = np.zeros(model.ngeom, bool)
    for geom, body in enumerate(model.geom_bodyid):
        ancestors = mjcf.bodies_to(model, body)
        on_robot[geom] = base in ancestors and furniture.isdisjoint(ancestors[ancestors.index(base) :])
    is_fixed = model.body_weldid[model.geom_bodyid] == 0
    is_narrow = half_size[:, :2].max(axis=1) <= _WIDEST_BASE
    is_under = (np.hypot(offset[:, 0], offset[:, 1]) <= _OFF_AXIS) & (offset[:, 2] <= _OFF_AXIS)
    looks_like_base = is_fixed & is_narrow & is_under
    if not np.isin(own[:-1], shaped).any():
        on_robot |= looks_like_base
    is_table_top = solid & ~is_narrow & (np.abs(offset) <= half_size)[:, :2].all(axis=1)
    without_top = [body for body in way if body not in model.geom_bodyid[is_table_top]]
    on_robot |= looks_like_base & np.isin(model.geom_bodyid, without_top)  # a base with a mast is no table
    on_robot |= mjcf.link_numbers(model, [first_joint])[model.geom_bodyid] > 0
    on_robot &= ~is_plane

    is_aside = np.hypot(offset[:, 0], offset[:, 1]) > _WIDEST_BASE
    carried = np.flatnonzero(on_robot & solid & is_aside & is_fixed)
    if len(carried):
        names = remarks.listed([model.geom(geom).name for geom in carried])
        remarks.assume(spec, f"Taken as part of the base, which moves with it: {names}.")
    if on_robot.all():
        return None

    obstacles = spec.copy()
    names = [model.geom(geom).name for geom in np.flatnonzero(~on_robot)]
    _keep_only(obstacles, set(names))
    hanging = ~on_robot & solid & ~is_plane & _hangs_from(model, {*model.geom_bodyid[on_robot].tolist(), base}, way)
    both = [model.geom(geom).name for geom in np.flatnonzero(hanging)]
    _keep_only(spec, ({geom.name for geom in spec.geoms} - set(names)) | set(both))
    mjcf.strip(obstacles)
    for text in obstacles.texts:
        obstacles.delete(text)
    counted = [model.geom(geom).name for geom in np.flatnonzero(~on_robot & solid)]
    if counted:
        remarks.assume(spec, f"Taken as obstacles that stay put, from the robot's file: {remarks.listed(counted)}.")
    if both:
        remarks.assume(
            spec, f"The arm also keeps clear of these as if they moved with its base: {remarks.listed(both)}."
        )
    return obstacles


def _hangs_from(model: mujoco.MjModel, robot_bodies: set[int], way: list[int]) -> Array:
    """(geom,): whether each is on, or below, one of the robot's bodies on the `way` to its first joint."""
    base_bodies = robot_bodies.intersection(way)
    return np.array([not base_bodies.isdisjoint(mjcf.bodies_to(model, body)) for body in model.geom_bodyid], bool)


def _about_joint(model: mujoco.MjModel, joint: int) -> tuple[Array, Array]:
    """Each geom's centre as seen from the joint, and its half size, both (geom, 3) along the world's axes."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    half_size = np.einsum("gij,gj->gi", np.abs(data.geom_xmat.reshape(-1, 3, 3)), model.geom_aabb[:, 3:])
    return data.geom_xpos - data.xanchor[joint], half_size


def _furniture(model: mujoco.MjModel, first_joint: int, reaches_far: Array) -> set[int]:
    """The fixed bodies that have one of the geoms that `reaches_far` (geom,). A rail is the robot's, however long."""
    is_bounded = model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE
    bodies = {int(body) for body in model.geom_bodyid[reaches_far & is_bounded] if model.body_weldid[body] == 0}
    if model.jnt_type[first_joint] == mujoco.mjtJoint.mjJNT_SLIDE:
        carrying = [body for body in mjcf.bodies_to(model, model.jnt_bodyid[first_joint]) if body in bodies]
        return bodies - set(carrying[-1:])
    return bodies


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
