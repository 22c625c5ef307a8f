"""The ServoModel type: how a make's servo follows its targets, and what to send so that the arm is on time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from pliant.arrays import Array
from pliant.models.limits import Limits
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop
from pliant.transfer.drivers.settings import LagSettings

_TRUSTED_ERROR, _TRUSTED_MISFIT = 0.05, 0.15
"""A fit is trusted if its standard error and its misfit are below these shares."""


class ServoHistory(Protocol):
    """The columns of a log that tell of the servo. Each has time as its first axis."""

    @property
    def t(self) -> Array: ...

    @property
    def sent(self) -> Array: ...

    @property
    def measured(self) -> Array: ...

    @property
    def fresh(self) -> Array: ...


class LagFit(NamedTuple):
    time_constant: float
    error: float
    """Its standard error."""
    misfit: float
    """The share of the motion that the model leaves unexplained."""

    @property
    def trustworthy(self) -> bool:
        return self.error < _TRUSTED_ERROR * self.time_constant and self.misfit < _TRUSTED_MISFIT


@dataclass(frozen=True)
class ServoModel(ABC):
    """Pure computation: it needs no connection. Joints and targets are (time, joint), one row a period."""

    lag: LagSettings
    servo: ServoSettings

    name: ClassVar[str] = "the servo"
    """What holds the arm back, for the message that a plan is too fast for it."""
    rest: ClassVar[float] = 0.0
    """Seconds for which a motion must rest at both ends, while its lead rises and fades."""

    @property
    def period(self) -> float:
        return 1 / self.servo.rate_hz

    @abstractmethod
    def lead(self, joints: Array, limits: Limits) -> Array:
        """What to add to `joints` so that the arm passes through them on time. The sum keeps the limits."""

    @abstractmethod
    def followed(self, targets: Array, limits: Limits) -> Array:
        """Where the arm is expected to be as each of `targets` is sent."""

    @abstractmethod
    def loop(self) -> Loop:
        """The position loop under an admittance, by which its stability is judged."""

    @abstractmethod
    def describe(self) -> str:
        """What is assumed of the lag, for the operator."""

    def settling_lead(self, error: Array) -> Array:
        """(joint,): the lead that takes out the `error` of an arm at rest. It runs in every period, so it is cheap."""
        return np.zeros_like(error)

    def fit_lag(self, history: ServoHistory, limits: Limits) -> LagFit | None:
        """The time constant that explains `history`. None if that says too little, or the model has no such thing."""
        return None

    def refitted(self, history: ServoHistory, limits: Limits) -> Self | None:
        """The model with what a playback has shown so far. None if there is no reason to change it."""
        return None
