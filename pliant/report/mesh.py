"""What a posed model looks like, as triangles, for a page that draws them without OpenGL."""

from typing import NamedTuple

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.report import surfaces

MAX_TRIANGLES = 60_000
_SIDES, _SIDES_IN_A_CROWD, _CROWD = 24, 8, 100
"""Of round shapes; and of those in a scene with this many geoms or more."""
_FIRST_CELL, _CELL_GROWTH = 0.002, 1.5
"""Metres within which vertices are first merged, and the factor for each further try."""
_GRID = (2**16, 2**16, 2**16, 2**14)
"""Cells in x, y and z, and bodies: as many as one integer can number."""
_SHAPE = mujoco.mjtGeom


class Mesh(NamedTuple):
    points: Array
    """(vertex, 3) in the world."""
    normals: Array
    rgba: Array
    body: Array
    """(vertex,): what each moves with."""
    triangles: Array
    """(triangle, 3) vertices, anticlockwise from outside."""


_EMPTY = Mesh(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros((0, 4)), np.zeros(0, int), np.zeros((0, 3), int))


def mesh_of(model: mujoco.MjModel, data: mujoco.MjData) -> Mesh:
    """All that MuJoCo's viewer would show but planes. Beyond `MAX_TRIANGLES`, vertices close together are merged."""
    scene = mujoco.MjvScene(model, model.ngeom + model.nsite)
    mujoco.mjv_addGeoms(model, data, mujoco.MjvOption(), mujoco.MjvPerturb(), mujoco.mjtCatBit.mjCAT_ALL, scene)
    sides = _SIDES if scene.ngeom < _CROWD else _SIDES_IN_A_CROWD
    parts, vertices = [_EMPTY], 0
    for geom in scene.geoms[: scene.ngeom]:
        if geom.type != _SHAPE.mjGEOM_PLANE and geom.rgba[3] > 0:
            parts.append(_placed(model, geom, sides, vertices))
            vertices += len(parts[-1].points)
    mesh = Mesh(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
    cell = _FIRST_CELL
    while len(mesh.triangles) > MAX_TRIANGLES:
        mesh = _coarser(mesh, cell)
        cell *= _CELL_GROWTH
    return mesh


def _placed(model: mujoco.MjModel, geom: mujoco.MjvGeom, sides: int, first_vertex: int) -> Mesh:
    """The mesh of one geom or site in the world, with its vertices numbered from `first_vertex`."""
    points, normals, triangles = _surface(model, geom, sides)
    rotation = geom.mat.reshape(3, 3)
    bodies = model.site_bodyid if geom.objtype == mujoco.mjtObj.mjOBJ_SITE else model.geom_bodyid
    return Mesh(
        points=points @ rotation.T + geom.pos,
        normals=normals @ rotation.T,
        rgba=np.tile(geom.rgba, (len(points), 1)),
        body=np.full(len(points), bodies[geom.objid]),
        triangles=triangles + first_vertex,
    )


def _surface(model: mujoco.MjModel, geom: mujoco.MjvGeom, sides: int) -> surfaces.TriangleSurface:
    """In the geom's own frame. Any other shape, such as a height field, is drawn as its bounding box."""
    size = np.array(geom.size, float)
    if geom.type in (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_ELLIPSOID):
        return surfaces.ellipsoid(size, sides)
    if geom.type == _SHAPE.mjGEOM_CAPSULE:
        return surfaces.capsule(size[0], size[2], sides)
    if geom.type == _SHAPE.mjGEOM_CYLINDER:
        return surfaces.cylinder(size[0], size[2], sides)
    if geom.type == _SHAPE.mjGEOM_BOX:
        return surfaces.box(np.zeros(3), size)
    if geom.type in (_SHAPE.mjGEOM_MESH, _SHAPE.mjGEOM_SDF):
        mesh = model.mesh(model.geom_dataid[geom.objid])
        vertices = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
        return surfaces.faceted(vertices[faces].astype(float))
    centre, half_sizes = model.geom_aabb[geom.objid].reshape(2, 3)
    return surfaces.box(centre, half_sizes)


def _coarser(mesh: Mesh, cell: float) -> Mesh:
    """The mesh with one vertex for each body in each cube of this size, and without the triangles that collapse."""
    cubes = np.rint(mesh.points / cell).astype(int) % _GRID[:3]
    keys = np.ravel_multi_index((*cubes.T, mesh.body), _GRID)
    _, kept, merged_into = np.unique(keys, return_index=True, return_inverse=True)
    normals = np.column_stack([np.bincount(merged_into, axis) for axis in mesh.normals.T])
    triangles = merged_into[mesh.triangles]
    whole = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return Mesh(mesh.points[kept], surfaces.normalised(normals), mesh.rgba[kept], mesh.body[kept], triangles[whole])
