"""Length along a polyline."""

import numpy as np

from pliant.arrays import Array, norm


def lengths_along(points: Array, least_step: float = 0.0) -> Array:
    """(point,): the distance from the first of `points` (point, coordinate) to each, along the straight lines.

    A step counts as at least `least_step`. Above 0, that makes the lengths increase even where points repeat.
    """
    steps = np.maximum(norm(np.diff(points, axis=0)), least_step)
    return np.append(0, np.cumsum(steps))
