"""What calibration measures of any scene, and the estimates that a task makes of it."""

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.models.world import World

Quantity = float | tuple[float, float]

_KNOWN_LENGTH = 0.001
"""Metres. A length is determined if it is known this well."""
_KNOWN_SHARE = 0.1
"""Any other quantity is determined if it is known to this share of itself."""


@dataclass(frozen=True)
class Estimate:
    value: Quantity | None
    """None if the log says nothing about it."""
    error: float | None
    """Two standard errors, from the scatter about the fit. It cannot show a bias of the robot's sensors."""
    unit: str
    planned: Quantity

    @property
    def determined(self) -> bool:
        """Whether the value is sure enough to be used as a setting."""
        if self.value is None or self.error is None:
            return False
        if self.unit == "m":
            return bool(self.error <= _KNOWN_LENGTH)
        return bool(self.error <= _KNOWN_SHARE * np.abs(self.value).max())

    def __str__(self) -> str:
        planned = f"(planned: {_shown(self.planned)})"
        if self.value is None:
            return f"not seen in this log {planned}"
        text = f"{_shown(self.value)} ± {self.error:.2g} {self.unit} {planned}"
        return text if self.determined else f"{text}; too uncertain to use"


def _shown(value: Quantity) -> str:
    return ", ".join(f"{number:.5g}" for number in np.ravel(value))


@dataclass(frozen=True, eq=False)
class SceneMeasurement:
    """What a playback's log shows of the scene, whatever the task."""

    world: World
    """As it was planned."""
    stiffness: float | None
    """N/m along the push. None, like the three after it, if no contact was felt."""
    stiffness_error: float | None
    offset: float | None
    """Metres along the push, from where the plan expects the scene to where it was met."""
    offset_error: float | None
    """Each error is two standard errors."""
    planned_stiffness: float
    t: Array
    """(time,) of the readings during the task phase."""
    position: Array
    force: Array
    """Both (time, 3) in the task frame: the tool point, and the force that the tool applies."""

    def stiffness_estimate(self) -> Estimate:
        return Estimate(self.stiffness, self.stiffness_error, "N/m", self.planned_stiffness)

    def position_estimate(self, planned: float) -> Estimate:
        """Where the scene is along the push, if the plan expects it at `planned`."""
        position = None if self.offset is None else planned + self.offset
        return Estimate(position, self.offset_error, "m", planned)

    def contact_estimates(self) -> dict[str, Estimate]:
        """The estimates of a scene that has no settings for them."""
        return {"contact.stiffness": self.stiffness_estimate(), "contact.offset": self.position_estimate(0.0)}
