"""Random rows of a joint file."""

import numpy as np
from scipy.interpolate import make_interp_spline

from .description import Motion
from .draws import chance, pick

MOTIONS = {"two rows": 2, "sparse": 2, "uneven": 2, "sampled": 1, "dense": 3, "velocities": 2, "accelerations": 1}


def random_motion(rng, kind, arm):
    """Return a motion of this kind that stays about within the arm's ranges."""
    if kind == "two rows":
        motion = Motion(kind, np.array([0, pick(rng, [0.5, 1, 2, 3, 5])]), _waypoints(rng, arm, 2))
    elif kind == "sparse":
        rows = rng.integers(3, 9)
        motion = Motion(kind, pick(rng, [0.25, 0.5, 1, 2]) * np.arange(rows), _waypoints(rng, arm, rows))
    elif kind == "uneven":
        rows = rng.integers(3, 9)
        motion = Motion(kind, np.cumsum([0, *rng.uniform(0.3, 2, rows - 1)]).round(2), _waypoints(rng, arm, rows))
    elif kind == "sampled":
        motion = _sampled(rng, kind, arm, pick(rng, [0.0125, 0.02, 0.05, 0.1]))
    elif kind == "dense":
        motion = _sampled(rng, kind, arm, pick(rng, [0.001, 0.002, 0.004, 0.008, 0.01, 0.01]))
    else:
        motion = _sampled(rng, kind, arm, pick(rng, [0.004, 0.01, 0.05, 0.1, 0.25, 0.5, 0.5, 1.0]))
    if chance(rng, 0.15):
        motion.t = (motion.t + pick(rng, [1, 12.5])).round(6)
    if chance(rng, 0.3):
        motion.load = _load(rng, motion.t)
    return motion


def _waypoints(rng, arm, rows):
    """Return (row, joint) positions with three decimals, in which some joints stand still and some rows repeat."""
    lower = np.maximum(arm.limits.lower, -2 * np.pi)
    upper = np.minimum(arm.limits.upper, 2 * np.pi)
    span = upper - lower
    start = lower + span * rng.uniform(0.25, 0.75, len(span))
    stride = np.minimum(span, 4) * rng.uniform(0.03, 0.3)
    moves = rng.random(len(span)) < 0.8
    moves[rng.integers(len(span))] = True
    q = start + moves * stride * rng.uniform(-1, 1, (rows, len(span)))
    if rows > 3 and chance(rng, 0.2):
        q[2] = q[1]
    return q.round(3)


def _sampled(rng, kind, arm, period):
    """Return rows of a smooth curve about a period apart, which may start or end in motion."""
    duration = pick(rng, [1, 2, 3])
    if period < 0.004:
        duration = 1
    t = np.arange(round(duration / period) + 1) * period
    if chance(rng, 0.25):
        t[1:] = np.cumsum(period * rng.uniform(0.6, 1, len(t) - 1))
    t = t.round(6)

    knots = rng.integers(2, 5)
    first = pick(rng, [0, 0, 0, -0.2]) * t[-1]
    last = pick(rng, [1, 1, 1, 1.2]) * t[-1]
    waypoints = _waypoints(rng, arm, knots)
    still = np.zeros(waypoints.shape[1])
    rest = [(1, still), (2, still)]
    curve = make_interp_spline(np.linspace(first, last, knots), waypoints - waypoints[0], k=5, bc_type=(rest, rest))

    motion = Motion(kind, t, (waypoints[0] + curve(t)).round(12))
    if kind in ("velocities", "accelerations"):
        motion.v = curve(t, 1).round(9)
        if period >= 0.25 and chance(rng, 0.3):
            motion.v = np.zeros_like(motion.q)  # a stop at every row
    elif period >= 0.004 and chance(rng, 0.3):
        motion.q = motion.q.round(6)
    if kind == "accelerations":
        motion.a = curve(t, 2).round(9)
    return motion


def _load(rng, t):
    """Return a force (row, xyz) that is constant or changes along the way."""
    forces = rng.uniform(-80, 80, (pick(rng, [1, 2, 5]), 3))
    times = np.linspace(t[0], t[-1], len(forces))
    return np.column_stack([np.interp(t, times, component) for component in forces.T]).round(2)
