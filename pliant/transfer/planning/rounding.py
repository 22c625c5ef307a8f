"""Taking a file's rounding out of dense poses, since an arm would follow it as a tremor."""

import itertools

import numpy as np
from scipy.linalg import solveh_banded

from pliant.arrays import Array

_FEWEST_ROWS = 20
"""Fewer poses than this are not samples of a curve."""
_COARSEST = 1.01e-4
"""Metres. Numbers with a coarser last decimal were typed, and are meant as they stand."""
_WEIGHTS = 4.0 ** np.arange(6, -3, -1)
"""Of smoothness against closeness, from the smoothest."""


def unrounded(points: Array, rounding: Array, u: Array, furthest: float) -> Array:
    """`points` (row, column) at `u`, with each column as smooth as it can be within its `rounding` and `furthest`."""
    count = len(points)
    columns = np.flatnonzero((rounding > 0) & (rounding <= _COARSEST))
    if count < _FEWEST_ROWS or not len(columns):
        return points
    step = np.diff(u) / np.median(np.diff(u))
    second_difference = np.stack([1 / step[:-1], -1 / step[:-1] - 1 / step[1:], 1 / step[1:]])
    roughness = np.zeros((3, count))  # the lower bands of that operator's square
    for i, j in itertools.combinations_with_replacement(range(3), 2):
        roughness[j - i, i : count - 2 + i] += second_difference[i] * second_difference[j]
    identity = np.array([[1], [0], [0]])

    points = points.copy()
    for column in columns:
        for weight in _WEIGHTS:
            smooth = solveh_banded(weight * roughness + identity, points[:, column], lower=True)
            if np.abs(smooth - points[:, column]).max() <= min(rounding[column], furthest):
                points[:, column] = smooth
                break
    return points
