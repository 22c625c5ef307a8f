"""Variable-stiffness admittance, M e'' + B e' + K e = F, along a task's compliant axes. Runs on NumPy or JAX.

Everything here is in those axes, so that turning the task frame turns M, B and K together.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, matvec, namespace
from pliant.errors import InputError
from pliant.settings import Section, setting

PAPER_MASS, PAPER_DAMPING = 1.0, 100.0
"""In kg and N·s/m."""


@dataclass(frozen=True)
class AdmittanceSettings(Section):
    """M and B take one value, or one per compliant axis. Left out, they are chosen for the robot."""

    section = "admittance"
    mass: tuple[float, ...] | None = setting(None, 1e-3, 1e4, "kg")
    damping: tuple[float, ...] | None = setting(None, 1e-3, 1e6, "N·s/m")
    stiffness: float | None = setting(None, 1, 1e6, "N/m")
    """K at the start of an episode; by default the task's own."""
    stiffness_range: tuple[float, float] = setting((20.0, 5000.0), 1, 1e6, "N/m")


class Admittance(NamedTuple):
    """M and B, each (axis,), and the start and bounds of K."""

    mass: Array
    damping: Array
    start: float
    bounds: tuple[float, float]

    @classmethod
    def of(cls, settings: AdmittanceSettings, axes: int, start: float) -> "Admittance":
        """With the paper's M and B where the settings give none."""
        start = settings.stiffness or start
        low, high = settings.stiffness_range
        if not low < start < high:
            raise InputError(
                f"K starts at {start:g} N/m, which must lie inside admittance.stiffness_range {low, high}."
            )
        mass = settings.mass or (PAPER_MASS,)
        damping = settings.damping or (PAPER_DAMPING,)
        if len(mass) not in (1, axes) or len(damping) not in (1, axes):
            raise InputError(f"admittance.mass and admittance.damping take one value, or one for each of {axes} axes.")
        return cls(np.full(axes, mass), np.full(axes, damping), start, (low, high))

    @property
    def actions(self) -> int:
        """How many numbers set K: one for one axis; size, shape and orientation of the ellipse for two."""
        return 1 if len(self.mass) == 1 else 3

    def stiffness(self, action_sum: Array) -> Array:
        """K (..., axis, axis) after actions that add up to `action_sum` (..., action).

        Each principal stiffness is a sigmoid between the logarithms of the bounds, which no sample can leave.
        """
        xp = namespace(action_sum)
        low, high = np.log(self.bounds)
        start_logit = np.log((np.log(self.start) - low) / (high - np.log(self.start)))

        def principal(level: Array) -> Array:
            sigmoid = (1 + xp.tanh((start_logit + level) / 2)) / 2
            return xp.exp(low + (high - low) * sigmoid)

        if self.actions == 1:
            return principal(action_sum)[..., None]
        size, shape, angle = action_sum[..., 0], action_sum[..., 1], action_sum[..., 2]
        major = principal(size + shape)[..., None, None]
        minor = principal(size - shape)[..., None, None]
        along = xp.stack([xp.cos(angle), xp.sin(angle)], axis=-1)
        return minor * np.eye(2) + (major - minor) * along[..., :, None] * along[..., None, :]

    def transition(self, K: Array, period: float) -> Array:
        """(..., 2 axis, 3 axis): the matrix that takes [e, e', F] to the next [e, e'], by backward Euler.

        With a period h, (M + h B + h² K) next e' = -h K e + M e' + h F, and next e = e + h next e'.
        """
        xp = namespace(K)
        axes = len(self.mass)
        gain = xp.linalg.inv(np.eye(axes) * (self.mass + period * self.damping) + period**2 * K)
        next_rate = xp.concatenate([-period * gain @ K, gain * self.mass, period * gain], axis=-1)
        next_deflection = np.eye(axes, 3 * axes) + period * next_rate
        return xp.concatenate([next_deflection, next_rate], axis=-2)


def advance(transition: Array, deflection: Array, force: Array) -> Array:
    """The next [e, e'] (..., 2 axis), for the force (..., axis) that the tool applies to the scene."""
    xp = namespace(transition, deflection, force)
    return matvec(transition, xp.concatenate([deflection, force], axis=-1))
