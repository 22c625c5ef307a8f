"""Joint controllers as pure array functions, batched over leading axes, on NumPy or JAX."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, matvec, namespace
from pliant.settings import Section, setting

SERVO_STEP = 1e-3
"""The longest physics step under a position servo, in seconds."""
_ROUNDING = 1e-9
"""Keeps a period that is a whole number of steps from being rounded up to one more."""


@dataclass(frozen=True)
class ServoSettings(Section):
    """A robot that takes joint positions only. The defaults stand for the iiwa and are not measured."""

    section = "servo"
    rate_hz: float = setting(175.0, 25, 2000, "Hz")
    bandwidth_hz: float = setting(10.0, 0.5, 50, "Hz")
    """Every joint answers as a critically damped second-order system of this natural frequency."""
    delay: int = setting(1, 0, 50, "samples")
    """The age of the force reading."""

    @property
    def gains(self) -> tuple[float, float]:
        """kp and kd, per unit of inertia."""
        omega = 2 * np.pi * self.bandwidth_hz
        return omega**2, 2 * omega

    @property
    def substeps(self) -> int:
        """How many physics steps make one period."""
        return int(np.ceil(1 / (self.rate_hz * SERVO_STEP) - _ROUNDING))


class Dynamics(NamedTuple):
    """An arm's state and MuJoCo's account of it. Each is (..., joint), but `inertia` (..., joint, joint)."""

    position: Array
    velocity: Array
    inertia: Array
    bias: Array
    """C + G + JᵀF: the torque that would keep the joints from accelerating."""


def computed_torque(arm: Dynamics, error: Array, velocity: Array | float, gains: tuple[float, float]) -> Array:
    """The torque of Eq. 2, for the position error q_d - q and the wanted velocity."""
    kp, kd = gains
    return matvec(arm.inertia, kp * error + kd * (velocity - arm.velocity)) + arm.bias


def servo_torque(arm: Dynamics, target: Array, gains: tuple[float, float], limit: Array) -> Array:
    """The torque of a position servo, which knows no wanted velocity, rejects gravity and loads, and saturates."""
    torque = computed_torque(arm, target - arm.position, 0.0, gains)
    return namespace(target).clip(torque, -limit, limit)
