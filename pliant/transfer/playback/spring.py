"""The spring that readings of position and force show."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, norm
from pliant.toolkit.fitting import standard_error

_ALIGNED = np.cos(np.radians(40))
"""The force must grow within this angle of the direction of the push. Friction accounts for some of it."""
_LEAST_READINGS, _LEAST_TRAVEL = 4, 1e-6
"""A line needs so many readings, over so many metres."""
_SIGNIFICANT = 3
"""Standard errors by which a stiffness must exceed zero."""


class Spring(NamedTuple):
    """Force = stiffness x (depth - offset), where depth is along the push from where the plan expects the scene."""

    stiffness: float
    offset: float
    stiffness_error: float
    offset_error: float
    """Standard errors."""
    alignment: float
    """The cosine of the angle between the push and the direction in which the force grew."""

    @property
    def aligned(self) -> bool:
        return self.alignment > _ALIGNED


def fit_line(depth: Array, forces: Array, push: Array) -> Spring | None:
    """The least-squares spring through depths (time,) and forces (time, 3). None if the force does not clearly grow.

    A force that grows in another direction than `push` is measured along its own, so that it can be reported.
    """
    if len(depth) < _LEAST_READINGS or np.ptp(depth) < _LEAST_TRAVEL:
        return None
    x = depth - depth.mean()
    growth = x @ forces / (x @ x)
    direction = growth / (norm(growth) + 1e-30)
    alignment = np.clip(direction @ push, -1, 1)
    force = forces @ (push if alignment > _ALIGNED else direction)

    stiffness = x @ force / (x @ x)
    force_error = standard_error(force - force.mean() - stiffness * x)
    stiffness_error = force_error / x.std()
    if not stiffness > _SIGNIFICANT * stiffness_error:
        return None
    mean_compression = force.mean() / stiffness
    offset = depth.mean() - mean_compression
    offset_error = np.hypot(force_error, mean_compression * stiffness_error) / stiffness
    return Spring(float(stiffness), float(offset), float(stiffness_error), float(offset_error), float(alignment))


def delayed(values: Array, samples: int) -> Array:
    """`values` (time, ...) as they were `samples` earlier, to go with a force reading of that age."""
    return values[np.maximum(np.arange(len(values)) - samples, 0)]
