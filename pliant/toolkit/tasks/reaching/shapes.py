"""From a world's collision shapes: poses that are free of collisions, and the guard that keeps the arm so."""

import itertools
from dataclasses import replace

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.world import World
from pliant.toolkit.collision.own_pairs import own_pairs, solid_geoms, widest_gaps
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.physics import new_batch
from pliant.toolkit.tasks.reaching.guard import Guard

MAX_PAIRS = 400
SHARE = 0.9
"""Starts and goals are drawn over this middle share of every range."""
_TOUCHING = 1e-6
"""Metres. A shape that never rises further above the floor stands on it."""
_EARTH = 1000.0
"""To the guard the floor is a ball of this radius, which strays from a plane by 0.5 mm at 1 m from the base."""


def _link(world: World, geom: int) -> int:
    """The number of the robot's joints that move a geom."""
    model = world.model
    body = model.body_weldid[model.geom_bodyid[geom]]
    return int(model.body_jntadr[body] + model.body_jntnum[body]) if model.body_jntnum[body] else 0


def _pairs(world: World) -> Array:
    """(pair, 2) geoms that must stay apart: the checker's own pairs, and what moves against the floor."""
    model, parts = world.model, solid_geoms(world.model)
    down = [(geom, floor) for geom in parts["robot"] + parts["tool"] for floor in parts["cell"] if _link(world, geom)]
    clears = widest_gaps(world, model, down, _TOUCHING) > _TOUCHING
    return np.array([*own_pairs(world, model, 0.0), *itertools.compress(down, clears)], int).reshape(-1, 2)


def colliding_only(world: World, pairs: Array, margin: float = 0.0) -> mujoco.MjSpec:
    """The world's spec, in which these pairs of geoms touch without friction, and no others."""
    spec = world.placed_spec()
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0
    for pair in pairs:
        first, second = (world.model.geom(geom).name for geom in pair)
        spec.add_pair(geomname1=first, geomname2=second, condim=1, margin=margin, solref=[0.04, 1])
    return spec


class Collisions:
    """MuJoCo's own verdict on whether joint poses have `clearance` between the shapes of every pair."""

    def __init__(self, world: World, pairs: Array, clearance: float = 0.0) -> None:
        self._limits = world.limits
        self._batch = new_batch(mjcf.build(colliding_only(world, pairs, clearance), "robot"), 4096)
        self._contacts = self._batch.bind("ncon")

    def free(self, joints: Array) -> Array:
        """(...) from (..., joint)."""
        flat, verdicts = joints.reshape(-1, joints.shape[-1]), []
        for start in range(0, len(flat), self._batch.nsim):
            part = flat[start : start + self._batch.nsim]
            self._batch.qpos[: len(part)] = part
            self._batch.forward(np.arange(len(part)), mujoco.mjtStage.mjSTAGE_POS)
            verdicts.append(self._contacts[: len(part)] == 0)
        return np.concatenate(verdicts).reshape(joints.shape[:-1])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """(count, joint), uniform over the free poses in the middle of the ranges."""
        found: list[Array] = []
        while sum(map(len, found)) < count:
            joints = self._limits.draw(rng, (2048,), SHARE)
            found.append(joints[self.free(joints)])
            if len(found[-1]) < 20:
                raise InputError(
                    "Over 99% of this arm's poses collide with itself or the floor. Stand it on z = 0, and add an "
                    "<exclude> to its model for links whose shapes overlap by design."
                )
        return np.concatenate(found)[:count]


def _enclose(model: mujoco.MjModel, geom: int) -> tuple[Array, Array, float, float, float]:
    """Centre, axis, half length, ball and disc that hold a geom, in the geom's frame."""
    kinds, kind, size = mujoco.mjtGeom, mujoco.mjtGeom(model.geom_type[geom]), model.geom_size[geom]
    origin, z = np.zeros(3), np.eye(3)[2]
    exact = {
        kinds.mjGEOM_PLANE: (-_EARTH * z, z, 0.0, _EARTH, 0.0),
        kinds.mjGEOM_SPHERE: (origin, z, 0.0, size[0], 0.0),
        kinds.mjGEOM_CAPSULE: (origin, z, size[1], size[0], 0.0),
        kinds.mjGEOM_CYLINDER: (origin, z, size[1], 0.0, size[0]),
    }
    if kind in exact:
        return exact[kind]
    centre, half = model.geom_aabb[geom].reshape(2, 3)
    points = half[None]
    if kind == kinds.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]] - centre
    radii = np.array([norm(np.delete(points, axis, -1)).max() for axis in range(3)])
    best = np.argmin(radii**2 * half)
    return centre, np.eye(3)[best], half[best], 0.0, radii[best]


def build_guard(world: World, chain: Chain, margin: float) -> tuple[Guard, Array]:
    """The guard, and its pairs of geoms: those that can come near each other."""
    pairs, rng = _pairs(world), np.random.default_rng(0)
    if len(pairs) > MAX_PAIRS:
        raise InputError(
            f"The arm has {len(pairs)} pairs of collision shapes; reaching takes {MAX_PAIRS}. Give each link one shape."
        )
    data, zero = world.posed(np.zeros(world.size)), np.stack(chain.frames(np.zeros(world.size)))[:, 0]
    shapes = []
    for geom in range(world.model.ngeom):
        link, (centre, axis, *sizes) = _link(world, geom), _enclose(world.model, geom)
        T_link_geom = poses.inverse(zero[link]) @ poses.pose(data.geom_xpos[geom], data.geom_xquat[geom])
        shapes.append((link, poses.apply(T_link_geom, centre), T_link_geom[:3, :3] @ axis, *sizes))

    def guard(pairs: Array, margins: Array) -> Guard:
        return Guard(*(np.array(column)[pairs.T] for column in zip(*shapes, strict=True)), margin=margins)  # type: ignore

    def gaps(of: Guard, joints: Array) -> Array:
        return of.gaps(np.stack(chain.frames(joints), 1), chain.slides)[0]

    anywhere = gaps(guard(pairs, np.zeros(len(pairs))), world.limits.draw(rng, (4096,)))
    pairs = pairs[anywhere.min(0) < 2 * margin]
    bare = guard(pairs, np.zeros(len(pairs)))
    # The margin gives way where an enclosure is so loose, or a pair so close by design, that it shuts out free poses.
    usual = np.quantile(gaps(bare, Collisions(world, pairs).draw(rng, 2048)), 0.03, axis=0)
    return replace(bare, margin=np.minimum(margin, usual)), pairs
