"""Choosing the branch for a whole path, with its end in view.

Each of a few knots along the path has many IK solutions. They are the nodes of a layered graph, in which an edge joins
every solution to every one at the next knot. A node costs more the nearer it is to a limit, and an edge the further
the joints move. Dynamic programming finds the cheapest route, which is one solution for each knot. Nothing is
forbidden outright, so there always is a route, and for an impossible path it shows what is wrong.

Costs have no unit. Their scale is set by the edges: a step of d radians costs d² + d⁴, so that an ordinary step of
0.2 rad costs 0.04, and a flip of half a turn over 100.

A quick search has few solutions and looks for a wide margin. A thorough one follows when that has failed: it has many
solutions, and takes any route that passes.
"""

import numpy as np

from pliant.arrays import Array, norm
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.closed_form import ELBOW
from pliant.transfer.ik.refinement import UsageAtKnots
from pliant.transfer.planning.path import ToolPath

# Nodes.
_QUICK_MARGIN_COST, _THOROUGH_MARGIN_COST = 0.2, 0.01
"""The cost of a node at the reference usage: as much as a few ordinary steps, or less than one."""
_USAGE_SCALE = 0.1
"""That cost falls by a factor of e for each so much less usage."""
_VIOLATION_COST = 20
"""For each unit of usage beyond a limit. A slight violation is cheaper than a flip, since refinement may mend it."""
_MISS_COST = 300
"""For each metre or radian by which a solution misses its pose."""

# Edges.
_STRAIGHT_ELBOW = 0.004
"""Radians. An elbow that is bent less than this is on neither side."""
_ELBOW_SIDE_DISTANCE = 1.5
"""Radians from a straight elbow to either side, so that a change that the path does not ask for is as bad as a flip."""
_POSES_PER_SOLUTION = 0.5
"""For each knot and solution, the elbow's side is looked at in so many poses."""
_NEIGHBOURS = 1.5
"""Square radians. Solutions further apart than this count as too fast without being looked at."""
_FREE_SPEED = 0.9
"""The share of a joint's speed limit that costs nothing."""
_SPEED_COST, _MOST_SPEED_COST = 5, 20
"""Square radians added to a step for each unit of usage above that, and at most."""
_TRACK_CHANGE_COST = 3
"""Without redundancy, tracks meet only in singularities, where changing from one to another is a kink."""

# Routes.
_SAME_BRANCH, _SAME_POSTURE = 0.01, 3
"""Radians within which two routes end alike: without redundancy, and with it, where refinement would merge them."""


def cheapest_routes(
    arm: Arm, path: ToolPath, u: Array, cell_usage: UsageAtKnots | None, *, solutions: int, count: int, thorough: bool
) -> Array:
    """Up to `count` distinct routes (route, knot, joint) through the knots `u` of a path in the base's frame.

    The cheapest comes first. `solutions` is how many the arm is asked for at each knot.
    """
    joints, errors = arm.solutions_along(path.poses(u), solutions)
    node_costs = _node_costs(arm, joints, errors, cell_usage, thorough)
    points = _points(arm, joints)
    if arm.closed_form is not None:
        dense_u = np.linspace(u[0], u[-1], int(len(u) * solutions * _POSES_PER_SOLUTION))
        sides = np.sign(np.interp(u, dense_u, arm.closed_form.elbow_sides(path.poses(dense_u))))
        points = _with_elbow_side(points, joints, sides)
    # Only in a thorough search do solutions lie close enough to tell speeds by.
    times = u if path.timed and thorough else None
    totals, predecessors = _search(node_costs, _Edges(arm, joints, points, times))

    chosen = _distinct_ends(totals, points[-1], count, _SAME_BRANCH if arm.discrete else _SAME_POSTURE)
    routes = np.empty((len(chosen), len(u), arm.size))
    for knot in reversed(range(len(u))):
        routes[:, knot] = joints[knot, chosen]
        chosen = predecessors[knot, chosen]
    return _unwrapped(arm, routes)


def _node_costs(arm: Arm, joints: Array, errors: Array, cell_usage: UsageAtKnots | None, thorough: bool) -> Array:
    """(knot, solution): the cost of each of `joints` (knot, solution, joint)."""
    knots, width, size = joints.shape
    usage = arm.usage(joints)
    reference = 1.0
    if cell_usage is not None:
        by_kind = cell_usage(joints.reshape(-1, size), np.arange(knots).repeat(width))
        usage = np.maximum(usage, by_kind.max(axis=1).reshape(knots, width))
        if not thorough:
            best_possible = usage.min(axis=1).max()
            reference = min(1, best_possible + _USAGE_SCALE)

    above_reference = np.minimum(np.minimum(usage, 1) - reference, _USAGE_SCALE)
    weight = _THOROUGH_MARGIN_COST if thorough else _QUICK_MARGIN_COST
    margin_cost = weight * np.exp(above_reference / _USAGE_SCALE)
    failure_cost = _VIOLATION_COST * np.maximum(usage - 1, 0) + _MISS_COST * errors
    return margin_cost + failure_cost


def _points(arm: Arm, joints: Array) -> Array:
    """(knot, solution, coordinate): points whose distances say how far the arm moves between solutions.

    A slow joint counts for more. A joint of several turns lies on a circle, since its solutions are wrapped.
    """
    weights = (np.median(arm.speed) / arm.speed[~arm.multi_turn]) ** 0.5
    angles = joints[..., arm.multi_turn]
    return np.concatenate([joints[..., ~arm.multi_turn] * weights, np.cos(angles), np.sin(angles)], axis=-1)


def _with_elbow_side(points: Array, joints: Array, sides: Array) -> Array:
    """`points` with one more coordinate, which stays the same while the elbow changes side just as `sides` does."""
    side = np.tanh(joints[..., ELBOW, None] / _STRAIGHT_ELBOW) * sides[:, None, None]
    return np.concatenate([points, _ELBOW_SIDE_DISTANCE * side], axis=-1)


class _Edges:
    """The costs of the steps between solutions. They are the bulk of the work, and so in single precision."""

    def __init__(self, arm: Arm, joints: Array, points: Array, times: Array | None) -> None:
        self._arm = arm
        self._joints = joints
        self._times = times
        # |a - b|² = a · (-2 b) + 1 |b|² + |a|² 1, so all the distances between two knots are one matrix product.
        squares = norm(points)[..., None] ** 2
        ones = np.ones_like(squares)
        self._arriving = np.concatenate([points, ones, squares], axis=-1).astype(np.float32)
        self._leaving = np.concatenate([-2 * points, squares, ones], axis=-1).mT.astype(np.float32)

    def into(self, knot: int) -> Array:
        """(solution at `knot`, solution at the knot before): the cost of each step."""
        costs = self._arriving[knot] @ self._leaving[knot - 1]
        if self._times is not None:
            self._add_speed(costs, knot, self._times[knot] - self._times[knot - 1])
        costs *= costs + 1  # the fourth power of the distance rules out flips
        if self._arm.discrete:
            costs += _TRACK_CHANGE_COST * (1 - np.eye(len(costs)))
        return costs

    def _add_speed(self, squared_distances: Array, knot: int, seconds: float) -> None:
        """Lengthen, in place, the steps into `knot` that are too fast to be made in `seconds`."""
        arm = self._arm
        near = squared_distances < _NEIGHBOURS
        after, before = np.nonzero(near)
        moves = np.abs(self._joints[knot, after] - self._joints[knot - 1, before])
        seconds_needed = (moves / arm.speed)[:, ~arm.multi_turn].max(axis=1, initial=0)
        excess = np.maximum(seconds_needed / seconds - _FREE_SPEED, 0)
        squared_distances[~near] += _MOST_SPEED_COST
        squared_distances[after, before] += np.minimum(_SPEED_COST * excess, _MOST_SPEED_COST)


def _search(node_costs: Array, edges: _Edges) -> tuple[Array, Array]:
    """The cost (solution,) of the cheapest route to each last node, and each node's predecessor (knot, solution)."""
    knots, width = node_costs.shape
    every = np.arange(width)
    predecessors = np.zeros((knots, width), int)
    totals = node_costs[0]
    for knot in range(1, knots):
        through = edges.into(knot)
        through += (totals - totals.min()).astype(np.float32)  # only differences count, and small ones keep precision
        predecessors[knot] = through.argmin(axis=1)
        totals = through[every, predecessors[knot]] + node_costs[knot]
    return totals, predecessors


def _distinct_ends(totals: Array, points: Array, count: int, apart: float) -> Array:
    """The indices of up to `count` last nodes, the cheapest first, whose `points` are at least `apart`."""
    ends = []
    while len(ends) < count and np.isfinite(totals).any():
        cheapest = totals.argmin()
        ends.append(cheapest)
        totals = np.where(norm(points - points[cheapest]) < apart, np.inf, totals)
    return np.array(ends)


def _unwrapped(arm: Arm, routes: Array) -> Array:
    """`routes` without jumps of a whole turn, and as near to the middle of each range as whole turns bring them.

    A route that leaves a range must not come back in at its other end: it is better seen to be out of range.
    """
    routes = np.where(arm.chain.slides, routes, np.unwrap(routes, axis=1))
    centre = (routes.max(axis=1, keepdims=True) + routes.min(axis=1, keepdims=True)) / 2
    return routes + arm.wrapped(centre) - centre
