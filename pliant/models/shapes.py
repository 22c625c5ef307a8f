"""Which of a model's geoms count in a collision, and whether they cover the things that the model describes.

A geom that collides in MuJoCo is solid. One that is only drawn is for looks if solid ones stand in for it, and is
made solid if they do not: leaving it out would pass a motion through something that the user can see.
"""

import itertools
from collections.abc import Sequence

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.models import mjcf, remarks

NO_FLOOR = "floor"
"""A cell's geom of this name that does not collide says that there is no floor."""
HAIRLINE = 1e-7
"""Metres. The radius of a point or a line, since MuJoCo takes no size of zero."""
_SOLID_ONLY_TO_THE_CHECK = 1 << 20
"""A collision mask that matches no other, so that a simulation runs as before."""
_OWN_STAND_IN = 0.03
"""Metres by which a drawn geom may stick out of the solid ones, if its own body has some: they were made for it."""
_OTHER_STAND_IN = 0.005
"""The same if its body has none, or is the world."""
_LIGHT = 0.1
"""Kilograms. A lighter body without a shape is a frame, given a token mass to please a simulator."""
_NO_LENGTH = 1e-3
"""Metres. A link that is shorter is part of a joint of several axes."""
_FLAT = 1e-4
"""Metres of half thickness."""
_HIDDEN_GROUP = 3
"""Of geoms, which viewers do not draw."""
_DIRECTIONS = np.array([each for each in itertools.product((-1, 0, 1), repeat=3) if any(each)])


def is_solid(model: mujoco.MjModel) -> Array:
    """(geom,): whether each counts in a collision."""
    return (model.geom_contype | model.geom_conaffinity) != 0


def make_solid(geom: mujoco.MjsGeom) -> None:
    if not (geom.contype or geom.conaffinity):
        geom.conaffinity = _SOLID_ONLY_TO_THE_CHECK


def add_point(body: mujoco.MjsBody, name: str) -> mujoco.MjsGeom:
    """A weightless geom without size, from which distances can be measured. It undoes the model's defaults."""
    point = body.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_SPHERE, size=[HAIRLINE, 0, 0], mass=0)
    point.contype = point.conaffinity = 0
    point.meshname, point.fromto = "", [np.nan, 0, 0, 0, 0, 0]
    return point


class PointProbe:
    """Measures from points to the geoms of a spec, in the pose in which that is modelled."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        spec = spec.copy()
        add_point(spec.worldbody.add_body(mocap=True), "")
        self.model = mjcf.build(spec, "model")
        self.data = mujoco.MjData(self.model)
        self.geoms = np.arange(self.model.ngeom - 1)
        """The spec's own, numbered as when it is compiled alone."""
        mujoco.mj_kinematics(self.model, self.data)

    def near(self, points: Array, geoms: Array, distance: float) -> bool:
        """Whether each of `points` (point, 3) is within `distance` of one of `geoms`."""
        model, data, probe = self.model, self.data, self.model.ngeom - 1
        radii = np.where(model.geom_type[geoms] == mujoco.mjtGeom.mjGEOM_PLANE, np.inf, model.geom_rbound[geoms])
        for point in points:
            data.geom_xpos[probe] = point
            candidates = geoms[norm(data.geom_xpos[geoms] - point) < radii + distance]
            gaps = (mujoco.mj_geomDistance(model, data, probe, geom, 2 * distance, None) for geom in candidates)
            if not any(gap <= distance for gap in gaps):
                return False
        return True

    def outermost_points(self, geom: int) -> Array:
        """(point, 3) on a geom's surface, in the world, that reach furthest in each of several directions."""
        model = self.model
        centre, half_size = model.geom_aabb[geom].reshape(2, 3)
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            mesh = model.mesh(model.geom_dataid[geom])
            vertices = model.mesh_vert[mesh.vertadr[0] : mesh.vertadr[0] + mesh.vertnum[0]]
            points = vertices[(vertices @ _DIRECTIONS.T).argmax(axis=0)]
        elif model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_BOX:
            points = centre + half_size * _DIRECTIONS
        elif model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_CYLINDER:
            points = centre + half_size * _DIRECTIONS[np.abs(_DIRECTIONS[:, :2]).sum(axis=1) <= 1]
        else:
            points = centre + half_size * _DIRECTIONS / norm(_DIRECTIONS)[:, None]
        return self.data.geom_xpos[geom] + points @ self.data.geom_xmat[geom].reshape(3, 3).T


def solidify_drawn(spec: mujoco.MjSpec, what: str) -> None:
    """Make solid each drawn geom that no solid one stands in for, and each that the model means to be touched."""
    for pair in spec.pairs:
        make_solid(spec.geom(pair.geomname1))
        make_solid(spec.geom(pair.geomname2))
    for numeric in spec.numerics:
        if numeric.name.startswith("contact/") and (geom := spec.geom(numeric.name.removeprefix("contact/"))):
            make_solid(geom)
    drawn = [geom for geom in spec.geoms if not (geom.contype or geom.conaffinity)]
    drawn = [geom for geom in drawn if geom.rgba[3] > 0 and geom.name != NO_FLOOR]
    if not drawn:
        return

    probe = PointProbe(spec)
    bare = [geom for geom in drawn if not _has_stand_in(probe, probe.model.geom(geom.name).id)]
    for geom in bare:
        make_solid(_boxed_if_flat(geom, probe.model))
    if bare:
        names = remarks.listed([geom.name for geom in bare])
        remarks.assume(spec, f"Taken as solid, though the {what} only draws them: {names}.")


def _boxed_if_flat(geom: mujoco.MjsGeom, model: mujoco.MjModel) -> mujoco.MjsGeom:
    """The geom itself; or a new, weightless box around a mesh that is too flat to have a convex hull."""
    compiled = model.geom(geom.name)
    centre, half_size = model.geom_aabb[compiled.id].reshape(2, 3)
    if geom.type != mujoco.mjtGeom.mjGEOM_MESH or half_size.min() > _FLAT:
        return geom
    box = add_point(geom.parent, f"{geom.name}.box")
    box.type, box.size, box.group = mujoco.mjtGeom.mjGEOM_BOX, np.maximum(half_size, _FLAT), _HIDDEN_GROUP
    mjcf.set_pose(box, poses.pose(compiled.pos, compiled.quat) @ poses.pose(centre))
    return box


def _has_stand_in(probe: PointProbe, geom: int) -> bool:
    model = probe.model
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE:
        return False
    body, bodies = model.geom_bodyid[geom], model.geom_bodyid[probe.geoms]
    solids = probe.geoms[is_solid(model)[probe.geoms] & (model.body_weldid[bodies] == model.body_weldid[body])]
    has_own = body != 0 and (model.geom_bodyid[solids] == body).any()
    return probe.near(probe.outermost_points(geom), solids, _OWN_STAND_IN if has_own else _OTHER_STAND_IN)


def bare_links(spec: mujoco.MjSpec, arm: Sequence[str], flange: str) -> list[str]:
    """The names of the moving bodies that take up room, by their length or their mass, where no shape is."""
    probe = PointProbe(spec)
    model, data = probe.model, probe.data
    joints = [model.joint(name).id for name in arm]
    link = mjcf.link_numbers(model, joints)
    solids = probe.geoms[is_solid(model)[probe.geoms]]
    ends = np.vstack([data.xanchor[joints], data.site(flange).xpos])
    to_flange = mjcf.bodies_to(model, model.site(flange).bodyid[0])

    bare = []
    for body in np.flatnonzero(link):
        number = link[body]
        on_link = solids[link[model.geom_bodyid[solids]] == number]
        is_heavy = model.body_mass[body] > _LIGHT
        is_first = body == model.jnt_bodyid[joints[number - 1]]
        if len(on_link):
            is_covered = is_first or (model.geom_bodyid[on_link] == body).any()
            points = [data.xipos[body]]
            if number == len(joints) and body in to_flange:
                points.append(ends[-1])
            is_bare = is_heavy and not is_covered and not probe.near(np.array(points), on_link, _OWN_STAND_IN)
        else:
            has_length = norm(ends[number] - ends[number - 1]) > _NO_LENGTH
            is_bare = (is_first and has_length) or (is_heavy and (number == len(joints) or not is_first))
        if is_bare:
            bare.append(model.body(body).name)
    return bare


def doubt_bare_masses(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Leave collisions unchecked if a tool or a cell has a heavy body with no shape on it, below it or around it."""
    shaped = {ancestor for body in model.geom_bodyid[is_solid(model)] for ancestor in mjcf.bodies_to(model, body)}
    suspects = [body for body in np.flatnonzero(model.body_mass > _LIGHT) if body not in shaped]
    suspects = [body for body in suspects if not model.body_geomnum[body]]  # a drawn geom has been looked at already
    if not suspects:
        return
    probe = PointProbe(spec)
    solids = np.flatnonzero(is_solid(model) & (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE))
    bare = [
        model.body(body).name for body in suspects if not probe.near(probe.data.xipos[[body]], solids, _OWN_STAND_IN)
    ]
    if bare:
        reason = f"These bodies have a mass and no shape: {remarks.listed(bare)}. Give each a <collision> or a geom."
        remarks.leave_unchecked(spec, "collision", reason)


def massless_links(model: mujoco.MjModel, arm: list[int]) -> list[str]:
    """The names of the moving rigid bodies that have a shape and no mass; or all, if the arm has no mass at all."""
    link = mjcf.link_numbers(model, arm)
    first_bodies = np.unique(model.body_weldid[link > 0])
    masses = np.bincount(model.body_weldid, model.body_mass)[first_bodies]
    has_shape = np.isin(first_bodies, model.body_weldid[model.geom_bodyid[is_solid(model)]])
    weightless = masses < mjcf.NO_MASS
    if not weightless.all():
        weightless &= has_shape
    return [model.body(body).name for body in first_bodies[weightless]]
