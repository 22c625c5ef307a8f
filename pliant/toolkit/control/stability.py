"""How stiff a contact the admittance can press without bouncing, from an exact linear model of the sampled loop.

In contact, F = k x. A reading of F drives the admittance, whose output the position loop follows, so the loop gain is
k L(z). The loop first becomes unstable where L is real and negative, at k = -1 / L. The scene's own damping, which
helps at the frequencies in question, is left out.
"""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from pliant.arrays import Array
from pliant.errors import UnstableError
from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings

SAFETY = 0.9
"""The share of the linear limit that is reported as stable."""
MARGIN = 1.25
"""M and B are chosen for a contact this many times as stiff as the stiffest expected."""


@dataclass(frozen=True)
class Loop:
    """The position loop under an admittance: x'' = kp (target - x) + kd (wanted speed - x'), sampled every `period`."""

    period: float
    substeps: int
    gains: tuple[float, float]
    delay: int
    feeds_velocity: bool

    @classmethod
    def of_servo(cls, servo: ServoSettings) -> Self:
        return cls(1 / servo.rate_hz, servo.substeps, servo.gains, servo.delay, False)

    def stiffest(self, mass: float, damping: float, stiffness: Array | tuple[float, ...]) -> float:
        """The stiffest contact, in N/m, that is stable for every K between the least and most of `stiffness`."""
        K = np.geomspace(min(stiffness), max(stiffness), 8)[:, None]
        z = np.exp(1j * np.geomspace(1e-4, np.pi, 2000))
        rate = (1 - 1 / z) / self.period  # backward Euler's s
        gain = self._following(z, rate) * z**-self.delay / (mass * rate**2 + damping * rate + K)
        before, after = gain[:, :-1], gain[:, 1:]
        crossing = (before.imag * after.imag <= 0) & (before.real < 0)
        return float(SAFETY / np.maximum(-before.real, -after.real)[crossing].max(initial=1e-12))

    def _following(self, z: Array, rate: Array) -> Array:
        """From the command to the position, as MuJoCo's semi-implicit Euler steps it under a held command."""
        (kp, kd), h = self.gains, self.period / self.substeps
        step = np.array([[1 - h * h * kp, h * (1 - h * kd), h * h], [-h * kp, 1 - h * kd, h], [0, 0, 1]])
        (a, b, u), (c, d, v), _ = np.linalg.matrix_power(step, self.substeps)
        return ((z - d) * u + b * v) / ((z - a) * (z - d) - b * c) * (kp + self.feeds_velocity * kd * rate)

    def damping_for(self, contact: float, mass: float, stiffness: Array | tuple[float, ...]) -> float:
        """The least B, in N·s/m, at which a contact of `contact` N/m is stable."""
        low, high = 1e-2, 1e8
        while high / low > 1.002:
            middle = np.sqrt(low * high)
            low, high = (low, middle) if self.stiffest(mass, middle, stiffness) >= contact else (middle, high)
        return float(high)


@dataclass(frozen=True)
class Stability:
    """What the linear model says of one set-up. M and B are given for each compliant axis."""

    mass: list[float]
    damping: list[float]
    contact_n_per_m: float
    stiffest_n_per_m: float
    damping_needed: float

    @classmethod
    def of(cls, loop: Loop, admittance: Admittance, contact: float) -> Self:
        axes = {*zip(admittance.mass, admittance.damping, strict=True)}
        stiffest = min(loop.stiffest(mass, damping, admittance.bounds) for mass, damping in axes)
        needed = loop.damping_for(contact, admittance.mass.max(), admittance.bounds)
        return cls(admittance.mass.tolist(), admittance.damping.tolist(), contact, stiffest, needed)

    @property
    def ok(self) -> bool:
        return self.contact_n_per_m <= self.stiffest_n_per_m

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}

    def __str__(self) -> str:
        mass, damping = (
            "/".join(f"{value:g}" for value in dict.fromkeys(values)) for values in (self.mass, self.damping)
        )
        return (
            f"M = {mass} kg and B = {damping} N·s/m are stable on contacts up to {self.stiffest_n_per_m:,.0f} N/m; "
            f"one of {self.contact_n_per_m:,.0f} N/m needs B ≥ {np.ceil(self.damping_needed):.0f}"
        )

    def require(self) -> None:
        if not self.ok:
            raise UnstableError(
                f"The admittance would be unstable and bounce: {self}. "
                "Raise admittance.damping, or leave it out to have it chosen."
            )


def tuned(loop: Loop, admittance: Admittance, forced: AdmittanceSettings, contact: float) -> Admittance:
    """`admittance` if it copes with `contact` by the margin. Otherwise M is halved and B raised until it does.

    A lighter M lags less, and so needs less B; B is what a skill feels. What the user has set stays as it is.
    """
    if Stability.of(loop, admittance, MARGIN * contact).ok:
        return admittance
    if forced.mass is None:
        admittance = admittance._replace(mass=admittance.mass / 2)
    if forced.damping is None:
        needed = np.ceil(Stability.of(loop, admittance, MARGIN * contact).damping_needed)
        admittance = admittance._replace(damping=np.maximum(admittance.damping, needed))
    return admittance
