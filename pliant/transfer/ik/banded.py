"""Least squares over the knots of paths, where a cost joins a knot with at most the next two.

The normal equations of such a problem are banded, so solving them takes time linear in the length of the path.
Variables are arrays (path, knot, variable); several paths are solved at once, and do not affect each other.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.linalg import solveh_banded

from pliant.arrays import Array

_DIAGONAL_LIFT = 1 + 1e-13
"""The diagonal is raised by this factor, so that rounding cannot make a matrix of such different scales indefinite."""


@dataclass(frozen=True, eq=False)
class Stencil:
    """A finite difference along the knots, divided by a scale for each variable."""

    coefficients: tuple[Array, ...]
    """Each (row, variable) or (row, 1). The first multiplies a row's own knot, the second the next, and so on."""

    @classmethod
    def value(cls, knots: int, scale: Array) -> Self:
        """The variables themselves."""
        return cls((np.ones((knots, 1)) / scale,))

    @classmethod
    def first_derivative(cls, t: Array, scale: Array | float = 1.0) -> Self:
        """Between each two of the knots, which are at `t`."""
        rate = 1 / (np.diff(t)[:, None] * scale)
        return cls((-rate, rate))

    @classmethod
    def second_derivative(cls, t: Array, scale: Array | float = 1.0) -> Self:
        """At each inner one of the knots, which are at `t`."""
        steps = np.diff(t)[:, None]
        before, after = steps[:-1], steps[1:]
        factor = 2 / ((before + after) * scale)
        return cls((factor / before, -factor / before - factor / after, factor / after))

    def apply(self, x: Array) -> Array:
        """The differences (path, row, variable) of `x` (path, knot, variable)."""
        rows = len(self.coefficients[0])
        total = self.coefficients[0] * x[:, :rows]
        for offset, coefficient in enumerate(self.coefficients[1:], 1):
            total += coefficient * x[:, offset : offset + rows]
        return total


class NormalEquations:
    """The Hessian and the gradient of a sum of costs, to which more can be added before the step is solved for."""

    def __init__(self, blocks: Array, gradient: Array) -> None:
        """Begin with costs of single knots: their Hessians (path, knot, variable, variable) and their gradient."""
        self._gradient = gradient
        self._width = blocks.shape[-1]
        self._band = np.zeros((*gradient.shape, 2 * self._width + 1))
        """[path, knot, i, d] is the Hessian's entry d rows below the diagonal, in the column of that variable."""
        rows, columns = _lower_triangle(self._width)
        self._band[..., columns, rows - columns] = blocks[..., rows, columns]

    def damp(self, amount: Array, variables: slice = slice(None)) -> None:
        """Shorten the step of `variables`, by adding `amount` to their part of the diagonal."""
        self._band[:, :, variables, 0] += amount

    def add(self, stencil: Stencil, slope: Array, curvature: Array | float, variables: slice = slice(None)) -> None:
        """Add a cost of the stencil's differences of `variables`, given its slope and curvature in them."""
        gradient = self._gradient[..., variables]
        coupling = self._band[:, :, variables, :: self._width]  # [..., k] joins a variable with itself k knots on
        rows = len(stencil.coefficients[0])
        for offset, first in enumerate(stencil.coefficients):
            knots = slice(offset, offset + rows)
            gradient[:, knots] += first * slope
            for apart, second in enumerate(stencil.coefficients[offset:]):
                coupling[:, knots, :, apart] += first * second * curvature

    def add_squares(self, stencil: Stencil, x: Array, weight: float, variables: slice = slice(None)) -> None:
        """Add half of `weight` times the squares of the stencil's differences of `variables`, which are now at `x`."""
        self.add(stencil, weight * stencil.apply(x[..., variables]), weight, variables)

    def solve(self) -> Array:
        """The Gauss-Newton step (path, knot, variable)."""
        self._band[..., 0] *= _DIAGONAL_LIFT
        bands = self._band.reshape(self._gradient.size, -1).T
        step = solveh_banded(bands, -self._gradient.ravel(), lower=True, check_finite=False)
        return step.reshape(self._gradient.shape)


@cache
def _lower_triangle(size: int) -> tuple[Array, Array]:
    """The rows and the columns of a square matrix's entries on and below its diagonal."""
    return np.tril_indices(size)
