"""Demonstrations for the hard goals: what training may know and the policy never sees.

Steering straight at a pose ends against a joint limit in about one episode of five, and the way out is seconds long and
leads away from the goal, so random exploration does not find it. Training knows several joint poses for each of its
goals. A demonstration is an observation somewhere on the way to the nearest of them, with the action that continues
there. It needs no physics, and each has a new start and goal, where a whole episode shows only one. The settings call
a demonstration a lesson.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.batch import GoalPool
from pliant.toolkit.tasks.reaching.control_law import JOINTS, Setpoint
from pliant.toolkit.tracing import traced

_GOALS_AT_ONCE = 1024
_NEWTON_STEPS, _NEWTON_DAMPING = 16, 1e-4
_SOLUTION_SHARE = 0.93
"""Of each range, within which solutions are sought: a little more than goals are drawn from."""
_STUCK_SHARE = 0.3
"""The share of demonstrations that begin where steering straight got stuck."""
_WAY_SHARE = 0.25
"""Of the remaining way, which a demonstrated action covers in one period unless that is too fast."""


class SolvedPool(NamedTuple):
    pool: GoalPool
    """With several joint poses for each goal."""
    stuck: Array
    """(goal, joint): for each goal, a pose where steering straight at it got stuck, or else a random one."""


def solve_pool(arm: ReachingArm, pool: GoalPool, rng: np.random.Generator, attempts: int) -> SolvedPool:
    """The pool with more joint poses for each goal: the results of Newton's method from `attempts` random poses."""
    if arm.fixed == JOINTS:
        return SolvedPool(pool, pool.starts)
    limits, goal = arm.world.limits, pool.goals.goal
    room = np.minimum(_SOLUTION_SHARE * limits.half_range, np.pi)

    @jax.jit
    def solve(q: Array, goal: Array) -> tuple[Array, Array]:
        def newton_step(_: int, q: Array) -> jax.Array:
            moved = arm.chain.newton(q, goal, arm.fixed, _NEWTON_DAMPING)
            return jnp.clip(moved, limits.middle - room, limits.middle + room)

        with jax.default_matmul_precision("highest"):
            q = jax.lax.fori_loop(0, _NEWTON_STEPS, newton_step, q)
            return q, arm.errors(q, goal) < arm.tolerance

    chunks = [slice(start, start + _GOALS_AT_ONCE) for start in range(0, len(goal), _GOALS_AT_ONCE)]
    solutions = [pool.goals.joints[:, 0]]
    stuck = pool.starts
    for _ in range(attempts):
        seeds = rng.permutation(pool.starts)
        parts = [solve(seeds[chunk], goal[chunk]) for chunk in chunks]
        q, within_tolerance = (np.concatenate(column) for column in zip(*parts, strict=True))
        solved = (within_tolerance.all(-1) & arm.collisions.free(q))[:, None]
        solutions.append(np.where(solved, q, solutions[-1]))
        stuck = np.where(solved, stuck, q)
    return SolvedPool(GoalPool(pool.starts, Goals(goal, np.stack(solutions, 1))), stuck)


def demonstrate(key: jax.Array, arm: ReachingArm, solved: SolvedPool, count: int) -> tuple[Array, Array]:
    """Observations (count, feature), and the actions (count, joint) that they call for."""
    law, pool = arm.law, solved.pool
    pool_key, share_key, velocity_key = jax.random.split(key, 3)
    start_index, goal_index = jax.random.randint(pool_key, (2, count), 0, len(pool.starts))
    chance, share_left, speed_share = traced(jax.random.uniform(share_key, (3, count, 1)))
    start = traced(jnp.where(chance < _STUCK_SHARE, solved.stuck[goal_index], pool.starts[start_index]))
    goals = Goals(pool.goals.goal[goal_index], pool.goals.joints[goal_index])
    whole_way = arm.way(start, goals)
    q = start + (1 - share_left) * whole_way
    way = share_left * whole_way

    # A velocity that led along the way would give the answer away, and the policy would learn to coast.
    direction = jax.random.uniform(velocity_key, q.shape, minval=-1)
    velocity = traced(direction * speed_share * jnp.minimum(norm(way), 1)[:, None] * law.speed)
    with jax.default_matmul_precision("highest"):
        percept = law.sense(q, velocity, goals.goal, Setpoint(q, velocity))
    action = _WAY_SHARE * way / (law.speed * law.period * percept.scale)
    return percept.observation, action / jnp.maximum(1, jnp.abs(action).max(-1, keepdims=True))
