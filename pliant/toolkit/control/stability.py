"""How stiff a contact the admittance can press without bouncing, from an exact linear model of the sampled loop.

In contact, F = k x. A reading of F drives the admittance, whose output the position loop follows, so the loop gain is
k L(z). The loop first becomes unstable where L is real and negative, at k = -1 / L. The scene's own damping, which
helps at the frequencies in question, is left out.
"""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array
from pliant.errors import UnstableError
from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings

SAFETY = 0.9
"""The share of the linear limit that is reported as stable."""
MARGIN = 1.25
"""M and B are chosen for a contact this many times as stiff as the stiffest expected."""
_STIFFNESSES = 8
"""How many values of K are tried across its range."""
_FREQUENCIES = np.geomspace(1e-4, np.pi, 2000)
"""In radians a sample, up to the Nyquist frequency, at which L is evaluated."""
_LEAST_GAIN = 1e-12
"""m/N. It stands in for -L where that is never positive, and no contact would bounce."""
_DAMPINGS = (1e-2, 1e8)
"""N·s/m, between which the B that a contact needs is looked for."""
_DAMPING_RATIO = 1.002
"""That search ends when its bounds are within this ratio."""


@dataclass(frozen=True)
class Loop:
    """The position loop under an admittance: x'' = kp (target - x) + kd (wanted speed - x'), sampled every `period`."""

    period: float
    substeps: int
    """Physics steps in a period."""
    gains: tuple[float, float]
    """kp and kd."""
    delay: int
    """The age of the force reading, in samples."""
    feeds_velocity: bool
    """Whether the loop is told the wanted speed, as computed torque is and a position servo is not."""

    @classmethod
    def of_servo(cls, servo: ServoSettings) -> Self:
        return cls(1 / servo.rate_hz, servo.substeps, servo.gains, servo.delay, feeds_velocity=False)

    def stiffest(self, mass: float, damping: float, stiffness: Array | tuple[float, ...]) -> float:
        """The stiffest contact, in N/m, that is stable for every K between the least and most of `stiffness`."""
        K = np.geomspace(min(stiffness), max(stiffness), _STIFFNESSES)[:, None]
        z = np.exp(1j * _FREQUENCIES)
        s = (1 - 1 / z) / self.period  # as backward Euler has it
        L = self._following(z, s) * z**-self.delay / (mass * s**2 + damping * s + K)
        before, after = L[:, :-1], L[:, 1:]
        crosses_negative_axis = (before.imag * after.imag <= 0) & (before.real < 0)
        gains = np.maximum(-before.real, -after.real)[crosses_negative_axis]
        return float(SAFETY / gains.max(initial=_LEAST_GAIN))

    def _following(self, z: Array, s: Array) -> Array:
        """The response of the position to the command, as MuJoCo's semi-implicit Euler steps a held command."""
        kp, kd = self.gains
        h = self.period / self.substeps
        # One physics step of [x, x', input], where the input is kp target + kd wanted speed.
        step = np.array([[1 - h * h * kp, h * (1 - h * kd), h * h], [-h * kp, 1 - h * kd, h], [0, 0, 1]])
        (a, b, u), (c, d, v), _ = np.linalg.matrix_power(step, self.substeps)
        from_input = ((z - d) * u + b * v) / ((z - a) * (z - d) - b * c)
        if self.feeds_velocity:
            return from_input * (kp + kd * s)
        return from_input * kp

    def damping_for(self, contact: float, mass: float, stiffness: Array | tuple[float, ...]) -> float:
        """The least B, in N·s/m, at which a contact of `contact` N/m is stable."""
        low, high = _DAMPINGS
        while high / low > _DAMPING_RATIO:
            middle = np.sqrt(low * high)
            if self.stiffest(mass, middle, stiffness) >= contact:
                high = middle
            else:
                low = middle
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
        """Of `admittance` over `loop`, on a contact of `contact` N/m."""
        axes = set(zip(admittance.mass, admittance.damping, strict=True))
        stiffest = min(loop.stiffest(mass, damping, admittance.bounds) for mass, damping in axes)
        needed = loop.damping_for(contact, admittance.mass.max(), admittance.bounds)
        return cls(admittance.mass.tolist(), admittance.damping.tolist(), contact, stiffest, needed)

    @property
    def ok(self) -> bool:
        return self.contact_n_per_m <= self.stiffest_n_per_m

    def to_json(self) -> dict[str, object]:
        return {"ok": self.ok, **asdict(self)}

    def __str__(self) -> str:
        mass, damping = _distinct(self.mass), _distinct(self.damping)
        return (
            f"M = {mass} kg and B = {damping} N·s/m are stable on contacts up to {self.stiffest_n_per_m:,.0f} N/m; "
            f"one of {self.contact_n_per_m:,.0f} N/m needs B ≥ {np.ceil(self.damping_needed):.0f}"
        )

    def require(self) -> None:
        """Raise unless the contact is stable."""
        if not self.ok:
            raise UnstableError(
                f"The admittance would be unstable and bounce: {self}. "
                "Raise admittance.damping, or leave it out to have it chosen."
            )


def _distinct(values: list[float]) -> str:
    """The values as text, each once: `1` or `1/2`."""
    return "/".join(f"{value:g}" for value in dict.fromkeys(values))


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
