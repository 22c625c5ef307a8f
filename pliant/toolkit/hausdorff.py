"""The distance between two polylines.

Measuring every point against every segment takes quadratic time. The segments at a point's nearest few corners bound
its distance from above, and are nearly always the nearest. So only the points with the largest bounds are measured
against the whole line, until no bound that is left exceeds the largest distance found.
"""

import numpy as np
from scipy.spatial import KDTree

from pliant.arrays import Array, norm

_CORNERS = 4
"""How many of the nearest corners give a point's bound."""
_RESOLUTION = 1e-9
"""Metres. A bound that exceeds the largest distance by less is not looked into."""
_TINY = 1e-30
"""m². Keeps a segment of no length from dividing by zero."""


def hausdorff(first: Array, second: Array) -> float:
    """The two-way Hausdorff distance between two polylines (point, 3), from the points of each to the other's lines."""
    return max(_furthest(first, second), _furthest(second, first))


def _furthest(points: Array, line: Array) -> float:
    """The largest distance of any of `points` from `line`."""
    starts, steps = line[:-1], np.diff(line, axis=0)
    _, corners = KDTree(line).query(points, k=min(_CORNERS, len(line)))
    corners = np.reshape(corners, (len(points), -1))
    nearby = np.clip(np.hstack([corners - 1, corners]), 0, len(starts) - 1)
    bounds = _distance(points, starts[nearby], steps[nearby])

    furthest = 0.0
    for index in np.argsort(-bounds):
        if bounds[index] <= furthest + _RESOLUTION:
            break
        furthest = max(furthest, float(_distance(points[index], starts, steps)))
    return furthest


def _distance(points: Array, starts: Array, steps: Array) -> Array:
    """(...): from each point (..., 3) to the nearest of its segments (..., segment, 3)."""
    away = points[..., None, :] - starts
    share = (away * steps).sum(-1) / ((steps * steps).sum(-1) + _TINY)
    return norm(away - share.clip(0, 1)[..., None] * steps).min(axis=-1)
