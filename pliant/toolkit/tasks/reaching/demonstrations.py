"""Lessons for the hard goals: what training may know and the policy never sees.

Steering straight at a pose ends against a joint limit in about one episode of five, and the way out is seconds long and
leads away from the goal, so random exploration does not find it. The coach knows several joint poses for each training
goal. A lesson is an observation somewhere on the way to the nearest of them, with the action that continues there.
Lessons need no physics, and each is a new start and goal, where a whole episode shows only one.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.batch import Pool
from pliant.toolkit.tasks.reaching.controller import JOINTS, Command

_CHUNK = 1024
_TRAPPED = 0.3
"""The share of lessons that begin in a trap."""


class Syllabus(NamedTuple):
    pool: Pool
    traps: Array
    """(goal, joint): for each goal, a pose where steering straight at it got stuck, or else a random one."""


def prepare(arm: ReachingArm, pool: Pool, rng: np.random.Generator, attempts: int) -> Syllabus:
    """Add to each goal's joint pose the results of Newton's method from `attempts` random poses."""
    limits, goal = arm.world.limits, pool.goals.goal
    room = np.minimum(0.93 * limits.half_range, np.pi)

    @jax.jit
    def solve(q: Array, goal: Array) -> tuple[Array, Any]:
        def newton(_: int, q: Array) -> Any:
            moved = arm.controller.chain.newton(q, goal, arm.fixed, 1e-4)
            return jnp.clip(moved, limits.middle - room, limits.middle + room)

        with jax.default_matmul_precision("highest"):
            q = jax.lax.fori_loop(0, 16, newton, q)
            return q, (arm.errors(q, goal) < arm.tolerance).all(-1)

    solutions, traps = [pool.goals.joints[:, 0]], pool.starts
    for _ in range(0 if arm.fixed == JOINTS else attempts):
        seeds = rng.permutation(pool.starts)
        parts = [solve(seeds[at : at + _CHUNK], goal[at : at + _CHUNK]) for at in range(0, len(goal), _CHUNK)]
        q, met = (np.concatenate(column) for column in zip(*parts, strict=True))
        met = (met & arm.collisions.free(q))[:, None]
        solutions.append(np.where(met, q, solutions[-1]))
        traps = np.where(met, traps, q)
    return Syllabus(Pool(pool.starts, Goals(goal, np.stack(solutions, 1))), traps)


def lessons(key: Any, arm: ReachingArm, syllabus: Syllabus, count: int) -> tuple[Array, Array]:
    """Observations (count, feature), and the actions (count, joint) that they call for."""
    keys, controller, pool = jax.random.split(key, 3), arm.controller, syllabus.pool
    first, chosen = jax.random.randint(keys[0], (2, count), 0, len(pool.starts))
    trapped, left, haste = jax.random.uniform(keys[1], (3, count, 1))
    start: Any = jnp.where(trapped < _TRAPPED, syllabus.traps[chosen], pool.starts[first])
    goals = Goals(*(field[chosen] for field in pool.goals))
    whole = arm.way(start, goals)
    q, way = start + (1 - left) * whole, left * whole
    # A velocity that led along the way would give the answer away, and the policy would learn to coast.
    velocity = jax.random.uniform(keys[2], q.shape, minval=-1) * haste * jnp.minimum(norm(way), 1)[:, None]
    velocity = velocity * controller.speed
    with jax.default_matmul_precision("highest"):
        percept = controller.sense(q, velocity, goals.goal, Command(q, velocity))  # type: ignore
    action = 0.25 * way / (controller.speed * controller.period * percept.scale)
    return percept.observation, action / jnp.maximum(1, jnp.abs(action).max(-1, keepdims=True))
