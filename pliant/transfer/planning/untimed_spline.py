"""The curve through poses that have no times. Its parameter is the length along their segments."""

import itertools

import numpy as np
from scipy.interpolate import CubicSpline, PPoly

from pliant.arrays import Array
from pliant.transfer.planning.segments import NEGLIGIBLE, Segments


def untimed_spline(u: Array, points: Array, tolerance: float) -> tuple[PPoly, Array]:
    """A curve within `tolerance` of the segments between `points`, and the u of its ends and corners."""
    stops = [0, *np.flatnonzero(Segments.between(u, points).corners()), len(u) - 1]
    spans = [slice(first, last + 1) for first, last in itertools.pairwise(stops)]
    pieces = [_pinned(u[span], points[span], tolerance) for span in spans]
    nodes = np.concatenate([u[:1], *(piece.x[1:] for piece in pieces)])
    coefficients = np.concatenate([piece.c for piece in pieces], axis=1)
    return PPoly.construct_fast(coefficients, nodes), u[stops]


def _pinned(u: Array, points: Array, tolerance: float) -> PPoly:
    """A cubic spline through `points`, pinned to the middle of every segment that it would stray from or go back on."""
    if len(points) == 2:  # a straight line, for which fitting a spline would take most of the time
        zero = np.zeros_like(points[0])
        slope = (points[1] - points[0]) / (u[1] - u[0])
        return PPoly.construct_fast(np.stack([zero, zero, slope, points[0]])[:, None], u)
    while True:
        spline = CubicSpline(u, points)
        segments = Segments.between(u, points)
        velocity = spline(u, 1)
        bow, backtrack = segments.bow(velocity), segments.backtrack(velocity)
        strays = np.flatnonzero((np.hypot(bow, backtrack) > tolerance) | (backtrack > NEGLIGIBLE))
        if not len(strays):
            return spline
        u = np.insert(u, strays + 1, (u[strays] + u[strays + 1]) / 2)
        points = np.insert(points, strays + 1, (points[strays] + points[strays + 1]) / 2, axis=0)
