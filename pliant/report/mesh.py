"""What a posed model looks like, as triangles, for a page that draws them without OpenGL."""

from typing import NamedTuple

import mujoco
import numpy as np

from pliant.arrays import Array, cross, norm

MAX_TRIANGLES = 60_000
_KINDS = mujoco.mjtGeom


class Mesh(NamedTuple):
    points: Array
    """(vertex, 3) in the world."""
    normals: Array
    rgba: Array
    body: Array
    """(vertex,): what each moves with."""
    triangles: Array
    """(triangle, 3) vertices, anticlockwise from outside."""


Surface = tuple[Array, Array, Array]
"""Points, normals and triangles in a geom's own frame."""


def mesh_of(model: mujoco.MjModel, data: mujoco.MjData) -> Mesh:
    """All that MuJoCo's viewer would show but planes. Beyond `MAX_TRIANGLES`, vertices close together are merged."""
    scene = mujoco.MjvScene(model, model.ngeom + model.nsite)
    mujoco.mjv_addGeoms(model, data, mujoco.MjvOption(), mujoco.MjvPerturb(), mujoco.mjtCatBit.mjCAT_ALL, scene)
    parts, count, sides = [], 0, 24 if scene.ngeom < 100 else 8
    for geom in scene.geoms[: scene.ngeom]:
        if geom.type != _KINDS.mjGEOM_PLANE and geom.rgba[3] > 0:
            points, normals, triangles = _surface(model, geom, sides)
            bodies = model.site_bodyid if geom.objtype == mujoco.mjtObj.mjOBJ_SITE else model.geom_bodyid
            R, every = geom.mat.reshape(3, 3), np.ones(len(points), int)
            looks = np.outer(every, geom.rgba), every * bodies[geom.objid]
            parts.append((points @ R.T + geom.pos, normals @ R.T, *looks, triangles + count))
            count += len(points)
    nothing = (np.zeros((0, 3)), np.zeros((0, 3)), np.zeros((0, 4)), np.zeros(0, int), np.zeros((0, 3), int))
    mesh, cell = Mesh(*map(np.concatenate, zip(nothing, *parts, strict=True))), 0.002
    while len(mesh.triangles) > MAX_TRIANGLES:
        mesh, cell = _coarser(mesh, cell), 1.5 * cell
    return mesh


def _surface(model: mujoco.MjModel, geom: mujoco.MjvGeom, sides: int) -> Surface:
    size, latitude = np.array(geom.size, float), np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 1)
    if geom.type in (_KINDS.mjGEOM_SPHERE, _KINDS.mjGEOM_ELLIPSOID):
        points, normals, triangles = _lathe(np.cos(latitude), np.sin(latitude), latitude, sides)
        return points * size, normals / size / norm(normals / size)[:, None], triangles
    if geom.type == _KINDS.mjGEOM_CAPSULE:
        latitude = np.insert(latitude, sides // 4, 0)
        ends = np.where(np.arange(len(latitude)) > sides // 4, size[2], -size[2])
        return _lathe(size[0] * np.cos(latitude), size[0] * np.sin(latitude) + ends, latitude, sides)
    if geom.type == _KINDS.mjGEOM_CYLINDER:
        radius, height = size[0] * np.array([0, 1, 1, 1, 1, 0]), size[2] * np.array([-1, -1, -1, 1, 1, 1])
        return _lathe(radius, height, np.pi / 2 * np.array([-1, -1, 0, 0, 1, 1]), sides)
    if geom.type in (_KINDS.mjGEOM_MESH, _KINDS.mjGEOM_SDF):
        mesh = model.mesh(model.geom_dataid[geom.objid])
        points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        return _faceted(points[model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]].astype(float))
    centre, half = (0, size) if geom.type == _KINDS.mjGEOM_BOX else model.geom_aabb[geom.objid].reshape(2, 3)
    top = np.array([[[-1, -1, 1], [1, -1, 1], [1, 1, 1]], [[-1, -1, 1], [1, 1, 1], [-1, 1, 1]]])
    three = np.concatenate([np.roll(top, turn, axis=-1) for turn in range(3)])
    return _faceted(centre + half * np.concatenate([three, -three[:, ::-1]]))


def _lathe(radius: Array, height: Array, latitude: Array, sides: int) -> Surface:
    """A profile, from the bottom up, turned about z. `latitude` is that of its normal."""
    around = 2 * np.pi * np.arange(sides) / sides

    def turned(out: Array, up: Array) -> Array:
        x, y = (np.outer(out, wave(around)).ravel() for wave in (np.cos, np.sin))
        return np.column_stack([x, y, up.repeat(sides)])

    corner = np.arange((len(radius) - 1) * sides)
    beside = corner - corner % sides + (corner + 1) % sides
    triangles = np.concatenate([[corner, beside, beside + sides], [corner, beside + sides, corner + sides]], axis=1).T
    return turned(radius, height), turned(np.cos(latitude), np.sin(latitude)), triangles


def _faceted(corners: Array) -> Surface:
    normals = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= norm(normals)[:, None] + 1e-30
    return corners.reshape(-1, 3), normals.repeat(3, axis=0), np.arange(3 * len(corners)).reshape(-1, 3)


def _coarser(mesh: Mesh, cell: float) -> Mesh:
    """One vertex for each body in each cube of this size."""
    key = np.ravel_multi_index(
        (*(np.rint(mesh.points / cell).astype(int).T % 2**16), mesh.body), (2**16,) * 3 + (2**14,)
    )
    _, kept, merged = np.unique(key, return_index=True, return_inverse=True)
    normals, triangles = np.column_stack([np.bincount(merged, axis) for axis in mesh.normals.T]), merged[mesh.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    normals /= norm(normals)[:, None] + 1e-30
    return Mesh(mesh.points[kept], normals, mesh.rgba[kept], mesh.body[kept], triangles)
