"""The straight segments between poses, and how far a cubic from one pose to the next departs from its segment.

A point is a position followed by an orientation in metres (see `path.py`), so one distance covers both.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array, dot, norm

NEGLIGIBLE = 2e-6
"""Metres. Running back by less than this is noise in the poses."""
_CORNER = np.radians(35)
"""A sharper turn than this is a corner, and not part of a curve."""
_PROBES = np.linspace(0.1, 0.9, 9)
"""The shares of a segment at which its bow is measured."""
_UNSEEN = 1.03
"""A cubic's bow is at most this much larger between the probes than at them."""
_TINY = 1e-30
"""Added to a divisor that is zero only where its dividend is."""


def unit(vectors: Array) -> Array:
    """The directions of `vectors` (..., axis). That of a zero vector is zero."""
    return vectors / (norm(vectors)[..., None] + _TINY)


@dataclass(frozen=True, eq=False)
class Segments:
    """The segments between points (point, axis) that are passed at the values `u` of a path's parameter."""

    u: Array
    points: Array
    span: Array
    """(segment,): how far u advances along each."""
    length: Array
    direction: Array
    """(segment, axis): unit vectors, or zero where a point is repeated."""

    @classmethod
    def between(cls, u: Array, points: Array) -> Self:
        chord = np.diff(points, axis=0)
        return cls(u, points, np.diff(u), norm(chord), unit(chord))

    @property
    def speed(self) -> Array:
        """(segment,): the mean speed along each."""
        return self.length / self.span

    def corners(self) -> Array:
        """(point,): whether the path turns sharply there. Its ends are not corners."""
        return np.pad(dot(self.direction[:-1], self.direction[1:]) < np.cos(_CORNER), 1)

    def along(self, velocity: Array) -> tuple[Array, Array]:
        """The speeds (segment,) along each segment at its start and its end, given the velocity at each point."""
        return dot(velocity[:-1], self.direction), dot(velocity[1:], self.direction)

    def across(self, velocity: Array) -> tuple[Array, Array]:
        """The velocities (segment, axis) across each segment at its start and its end."""
        leaving, arriving = self.along(velocity)
        return velocity[:-1] - leaving[:, None] * self.direction, velocity[1:] - arriving[:, None] * self.direction

    def bow(self, velocity: Array) -> Array:
        """(segment,): how far to the side the cubics with these velocities at the points go, at most."""
        leaving, arriving = self.across(velocity)
        # At the share s of its span, a cubic is off to the side by span (a leaving - b arriving).
        s = _PROBES[:, None]
        a, b = s * (1 - s) ** 2, s**2 * (1 - s)
        squares = a**2 * dot(leaving, leaving) - 2 * a * b * dot(leaving, arriving) + b**2 * dot(arriving, arriving)
        return _UNSEEN * self.span * np.sqrt(squares.max(axis=0, initial=0))

    def backtrack(self, velocity: Array) -> Array:
        """(segment,): how far those cubics run backwards, which includes coming back from beyond an end."""
        leaving, arriving = (speed * self.span for speed in self.along(velocity))
        # At the share s of its span, a cubic has advanced by leaving s + square s² + cube s³.
        square = 3 * self.length - 2 * leaving - arriving
        cube = leaving + arriving - 2 * self.length
        # It turns round where its slope is zero. This form of the roots also holds where `cube` vanishes.
        root = np.sqrt(np.maximum(square**2 - 3 * cube * leaving, 0))
        pivot = -(square + np.copysign(root, square))
        turns = np.clip([pivot / (3 * cube + _TINY), leaving / (pivot + _TINY)], 0, 1)
        s = np.pad(np.sort(turns, axis=0), ((1, 1), (0, 0)), constant_values=(0, 1))
        advance = s * (leaving + s * (square + s * cube))
        return np.maximum(-np.diff(advance, axis=0), 0).sum(axis=0)
