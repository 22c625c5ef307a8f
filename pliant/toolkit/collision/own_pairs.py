"""Which of an arm's own shapes must stay apart, and how far."""

import itertools

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.models import mjcf
from pliant.models.shapes import is_solid
from pliant.models.world import World

Pair = tuple[int, int]
_POSES = 64
"""Random poses in which a pair is measured, to tell whether it is close by design."""
_SEAM = 1e-3
"""Metres. Shapes that are never further apart than this meet by design."""


def solid_geoms(model: mujoco.MjModel) -> dict[str, list[int]]:
    """The geoms that collide, as opposed to those for looks, by the part of the world that they belong to."""
    parts: dict[str, list[int]] = {"robot": [], "tool": [], "cell": [], "scene": []}
    for geom in np.flatnonzero(is_solid(model)).tolist():
        parts[model.geom(geom).name.partition("/")[0]].append(geom)
    return parts


def own_pairs(world: World, model: mujoco.MjModel, clearance: float) -> dict[Pair, float]:
    """The distance that each pair of the robot's and the tool's geoms needs, numbered as in `model`.

    Left out are shapes on one link, the robot's shapes on neighbouring links, the model's `<exclude>`s, and shapes
    that meet in every pose. A `<pair>` is in all the same. Collision masks leave nothing out: models set them for
    speed, not for safety. Shapes that never have the clearance between them need only not touch.
    """
    parts = solid_geoms(model)
    link_of_body = mjcf.link_numbers(model, list(range(world.size)))
    link = link_of_body[model.geom_bodyid]
    rank = np.searchsorted(np.unique(link_of_body), link)  # a body with several joints is one step
    excluded = {frozenset(divmod(signature, 1 << 16)) for signature in model.exclude_signature.tolist()}
    demanded = {frozenset(pair) for pair in zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True)}
    has_neighbours = _on_a_link_proper(model, parts["robot"], link)

    def must_stay_apart(a: int, b: int) -> bool:
        if link[a] == link[b]:
            return False
        if frozenset((a, b)) in demanded:
            return True
        are_neighbours = abs(rank[a] - rank[b]) == 1 and a in has_neighbours and b in has_neighbours
        return not are_neighbours and frozenset(model.geom_bodyid[[a, b]].tolist()) not in excluded

    pairs = [pair for pair in itertools.combinations(parts["robot"] + parts["tool"], 2) if must_stay_apart(*pair)]
    needs = {}
    for pair, widest in zip(pairs, widest_gaps(world, model, pairs, clearance + _SEAM), strict=True):
        if widest > _SEAM:
            needs[pair] = clearance if widest > clearance else 0.0
    return needs


def _on_a_link_proper(model: mujoco.MjModel, geoms: list[int], link: Array) -> set[int]:
    """The robot's geoms, but for fixed ones beside its base: the first link can run into a bracket or a second arm."""
    carrying = mjcf.bodies_to(model, model.jnt_bodyid[0])
    is_base = np.isin(model.geom_bodyid, carrying)
    if not is_base[[geom for geom in geoms if link[geom] == 0]].any():  # its shapes are all on bodies of their own
        return set(geoms)
    return {geom for geom in geoms if link[geom] > 0 or is_base[geom]}


def widest_gaps(world: World, model: mujoco.MjModel, pairs: list[Pair], enough: float) -> Array:
    """(pair,): the largest distance of each over random poses, which is looked for only until it passes `enough`.

    The poses span the model's own ranges. Within narrower ones that were set, a collision could look like design.
    """
    data = mujoco.MjData(model)
    widest = np.full(len(pairs), -np.inf)
    for joints in world.stated_limits.draw(np.random.default_rng(0), (_POSES,)):
        undecided = np.flatnonzero(widest <= enough)
        if not len(undecided):
            break
        data.qpos[: world.size] = joints
        mujoco.mj_kinematics(model, data)
        gaps = [mujoco.mj_geomDistance(model, data, *pairs[index], enough + 1, None) for index in undecided]
        widest[undecided] = np.maximum(widest[undecided], gaps)
    return widest
