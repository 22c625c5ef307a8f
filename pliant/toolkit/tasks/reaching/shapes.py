"""The collision model as reaching needs it: which pairs to watch, poses that are free, and the guard.

The pairs and the shapes are those of `toolkit.collision`, so a policy avoids what the checker refuses. Reaching only
leaves out what cannot matter to it: pairs that no joint moves, and pairs that never come near.
"""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.world import World
from pliant.toolkit.collision.own_pairs import widest_gaps
from pliant.toolkit.collision.pairs import MOUNT_POINT, RESTING, shape_pairs, with_reference_shapes
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.physics import new_batch
from pliant.toolkit.tasks.reaching.assumptions import assumptions_of
from pliant.toolkit.tasks.reaching.guard import Guard

NamedPairs: TypeAlias = list[tuple[str, str]]
"""Geoms of `with_reference_shapes`, by name."""

MAX_PAIRS = 400
SHARE = 0.9
"""Starts and goals are drawn over this middle share of every range."""
_TOUCHING = 1e-6
"""Metres. Shapes that are no further apart touch."""
_FLOOR_RADIUS = 1000.0
"""To the guard a plane is a ball of this radius, which strays from it by 0.5 mm at 1 m from the base."""
_CONTACT_SOLREF = [0.04, 1]
"""Critically damped, with a time constant above two of training's physics steps."""
_BATCH_SIZE, _DRAWN_AT_ONCE = 4096, 2048
_FEWEST_FREE = 20
"""Of the poses that are drawn at once: about 1%."""
_SURVEY_POSES = 4096
"""Random poses in which a pair must come near at least once, for the guard to watch it."""
_SHUT_OUT = 0.03
"""The largest share of the free poses that one pair's margin may shut out."""


def colliding_only(spec: mujoco.MjSpec, pairs: NamedPairs, margin: float = 0.0) -> mujoco.MjSpec:
    """`spec`, changed so that these pairs touch without friction, and no others. A geom that it lacks touches none."""
    for geom in spec.geoms:
        geom.contype = geom.conaffinity = 0
    for first, second in pairs:
        if spec.geom(first) and spec.geom(second):
            spec.add_pair(geomname1=first, geomname2=second, condim=1, margin=margin, solref=_CONTACT_SOLREF)
    return spec


class FreePoses:
    """The joint poses in which MuJoCo finds `clearance` between the shapes of every pair."""

    def __init__(self, world: World, pairs: NamedPairs, clearance: float = 0.0) -> None:
        self._limits = world.limits
        spec = colliding_only(with_reference_shapes(world), pairs, clearance)
        self._batch = new_batch(mjcf.build(spec, "robot"), _BATCH_SIZE)
        self._contacts = self._batch.bind("ncon")

    def free(self, joints: Array) -> Array:
        """(...): whether each of `joints` (..., joint) is free."""
        flat = joints.reshape(-1, joints.shape[-1])
        verdicts = []
        for start in range(0, len(flat), _BATCH_SIZE):
            part = flat[start : start + _BATCH_SIZE]
            self._batch.qpos[: len(part)] = part
            self._batch.forward(np.arange(len(part)), mujoco.mjtStage.mjSTAGE_POS)
            verdicts.append(self._contacts[: len(part)] == 0)
        return np.concatenate(verdicts).reshape(joints.shape[:-1])

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """(count, joint), uniform over the free poses in the middle of the ranges."""
        found: list[Array] = []
        while sum(map(len, found)) < count:
            joints = self._limits.draw(rng, (_DRAWN_AT_ONCE,), SHARE)
            found.append(joints[self.free(joints)])
            if len(found[-1]) < _FEWEST_FREE:
                raise InputError(
                    "Over 99% of this arm's poses collide with itself or the floor. Stand it on z = 0, and add an "
                    "<exclude> to its model for links whose shapes overlap by design."
                )
        return np.concatenate(found)[:count]


def build_guard(world: World, chain: Chain, margin: float) -> tuple[Guard, NamedPairs]:
    """The guard that keeps `margin`, and its pairs: those that can come near each other."""
    spec = with_reference_shapes(world)
    measured = replace(world, spec=spec, model=mjcf.build(spec, "world"))
    pairs = _moving_pairs(world, measured)
    if len(pairs) > MAX_PAIRS:
        raise InputError(
            f"The arm has {len(pairs)} pairs of collision shapes; reaching takes {MAX_PAIRS}. Give each link one shape."
        )
    columns = _enclosures_on_links(measured, chain)

    def without_margin(pairs: Array) -> Guard:
        return Guard(**{name: column[pairs.T] for name, column in columns.items()}, margin=np.zeros(len(pairs)))

    def gaps(pairs: Array, joints: Array) -> Array:
        return without_margin(pairs).gaps(np.stack(chain.frames(joints), 1), chain.slides)[0]

    rng = np.random.default_rng(0)
    nearest = gaps(pairs, world.limits.draw(rng, (_SURVEY_POSES,))).min(0)
    pairs = pairs[nearest < 2 * margin]
    names = [(measured.model.geom(first).name, measured.model.geom(second).name) for first, second in pairs]

    # The margin gives way where an enclosure is so loose, or a pair so close by design, that it shuts out free poses.
    free_poses = FreePoses(world, names).draw(rng, _DRAWN_AT_ONCE)
    affordable = np.quantile(gaps(pairs, free_poses), _SHUT_OUT, axis=0)
    return replace(without_margin(pairs), margin=np.minimum(margin, affordable)), names


def _moving_pairs(world: World, measured: World) -> Array:
    """(pair, 2): the collision model's pairs, in its order, whose gap the joints change and can keep open.

    `measured` is the world with its reference shapes, and the geoms are numbered as there.
    """
    model, data = measured.model, measured.posed()
    link = _links(measured)
    mount = model.geom(MOUNT_POINT).id
    pairs = []
    for pair in shape_pairs(world, model, _TOUCHING, "none"):
        if link[pair.first] == link[pair.second]:
            continue
        if pair.needed_on_support is not None:
            from_mount = mujoco.mj_geomDistance(model, data, mount, pair.second, 1, None)
            if abs(from_mount) <= RESTING:  # the link lies in the surface that the base stands on
                continue
        pairs.append((pair.first, pair.second))
    if not assumptions_of(world).all_pairs:
        pairs = _pairs_of_own_model(world, model, pairs)
    return np.array(pairs, int).reshape(-1, 2)


def _pairs_of_own_model(world: World, model: mujoco.MjModel, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The pairs that a run without `all_pairs` knows: none with a reference shape, and none that always touches."""
    pairs = [pair for pair in pairs if all(world.spec.geom(model.geom(geom).name) for geom in pair)]
    widest = widest_gaps(world, model, pairs, _TOUCHING)
    return [pair for pair, gap in zip(pairs, widest, strict=True) if gap > _TOUCHING]


def _links(world: World) -> Array:
    """(geom,): the number of the robot's joints that move each."""
    return mjcf.link_numbers(world.model, list(range(world.size)))[world.model.geom_bodyid]


class _Enclosure(NamedTuple):
    """One shape of the `Guard`."""

    centre: Array
    axis: Array
    half_length: float = 0.0
    ball: float = 0.0
    disc: float = 0.0


def _enclosures_on_links(world: World, chain: Chain) -> dict[str, Array]:
    """The guard's fields (geom, ...) by name, with each shape in the frame of the link that carries it."""
    zero = np.zeros(world.size)
    data = world.posed(zero)
    T_base_link = np.stack(chain.frames(zero))[:, 0]
    links = _links(world)
    enclosures = []
    for geom, link in enumerate(links):
        T_link_geom = poses.inverse(T_base_link[link]) @ poses.pose(data.geom_xpos[geom], data.geom_xquat[geom])
        own = _enclose(world.model, geom)
        centre = poses.apply(T_link_geom, own.centre)
        enclosures.append(own._replace(centre=centre, axis=T_link_geom[:3, :3] @ own.axis))
    columns = {name: np.array([getattr(each, name) for each in enclosures]) for name in _Enclosure._fields}
    return columns | {"link": links}


def _enclose(model: mujoco.MjModel, geom: int) -> _Enclosure:
    """What holds a geom, in the geom's frame. A box, an ellipsoid or a mesh gets the smallest of three cylinders."""
    kind = mujoco.mjtGeom(model.geom_type[geom])
    radius, half_length, _ = model.geom_size[geom]
    origin, z = np.zeros(3), np.eye(3)[2]
    if kind == mujoco.mjtGeom.mjGEOM_PLANE:
        return _Enclosure(-_FLOOR_RADIUS * z, z, ball=_FLOOR_RADIUS)
    if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
        return _Enclosure(origin, z, ball=radius)
    if kind == mujoco.mjtGeom.mjGEOM_CAPSULE:
        return _Enclosure(origin, z, half_length, ball=radius)
    if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        return _Enclosure(origin, z, half_length, disc=radius)

    centre, half_sizes = model.geom_aabb[geom].reshape(2, 3)
    points = half_sizes[None]
    if kind == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]] - centre
    radii = np.array([norm(np.delete(points, axis, -1)).max() for axis in range(3)])
    best = np.argmin(radii**2 * half_sizes)
    return _Enclosure(centre, np.eye(3)[best], half_sizes[best], disc=radii[best])
