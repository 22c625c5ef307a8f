"""Which of an arm's own shapes must stay apart."""

import itertools
from typing import Any

import mujoco
import numpy as np

from pliant.models.world import World

Pair = tuple[int, int]


def solid_geoms(model: mujoco.MjModel) -> dict[str, list[int]]:
    """The geoms that collide, as opposed to those for looks, by the part of the world that they belong to."""
    parts: dict[str, list[int]] = {"robot": [], "tool": [], "cell": [], "scene": []}
    for geom in np.flatnonzero(model.geom_contype | model.geom_conaffinity).tolist():
        parts[model.geom(geom).name.partition("/")[0]].append(geom)
    return parts


def own_pairs(world: World, clearance: float, model: Any = None) -> list[Pair]:
    """Pairs of geoms of the robot and tool, numbered as in `model` (by default the world's own).

    Left out are shapes on one link, the robot's shapes on neighbouring links, the model's `<exclude>`s, and shapes
    that are too close in every pose. Collision masks leave nothing out: models set them for speed, not for safety.
    """
    model = world.model if model is None else model
    parts, body = solid_geoms(model), model.geom_bodyid
    link = model.body_weldid[body]
    parent = model.body_weldid[model.body_parentid[link]]
    excluded = {frozenset(divmod(signature, 1 << 16)) for signature in model.exclude_signature.tolist()}
    pairs = [
        (a, b)
        for a, b in itertools.combinations(parts["robot"] + parts["tool"], 2)
        if link[a] != link[b]
        and (b in parts["tool"] or (link[a] != parent[b] and link[b] != parent[a]))
        and frozenset((body[a], body[b])) not in excluded
    ]
    always = set(always_close(world, model, mujoco.MjData(model), pairs, clearance))
    return [pair for pair in pairs if pair not in always]


def always_close(
    world: World, model: mujoco.MjModel, data: mujoco.MjData, pairs: list[Pair], clearance: float
) -> list[Pair]:
    """Those of `pairs` that are within `clearance`, or touch, in each of many random poses."""
    for joints in world.limits.draw(np.random.default_rng(0), (64,)):
        data.qpos[: world.size] = joints
        mujoco.mj_kinematics(model, data)
        pairs = [(a, b) for a, b in pairs if mujoco.mj_geomDistance(model, data, a, b, 1, None) < clearance + 1e-6]
        if not pairs:
            break
    return pairs
