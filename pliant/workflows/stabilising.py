"""`pliant stability`."""

from pathlib import Path

from pliant.errors import InputError
from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Stability
from pliant.transfer.drivers.sunrise.lag import LimitedLoop
from pliant.transfer.playback.settings import LagSettings
from pliant.workflows.options import Options, Settings, gather
from pliant.workflows.showing import Shown


class Prediction(Stability, Shown):
    """Of the linear model."""


def stability(contact: float, *, settings: Settings = None, config: str | Path | None = None) -> Prediction:
    """Whether the admittance, in the loop that `play` uses, is stable on a contact of this stiffness in N/m.

    M, B and the range of K are `admittance.*`, by default the paper's; the loop is set by `servo.*` and `lag.*`.
    """
    if not 1 <= contact <= 1e9:
        raise InputError(f"The contact's stiffness is {contact}. Give it in N/m, from 1 to 1e9.")
    options = Options(gather(settings, config))
    forced = options[AdmittanceSettings]
    axes = max(len(forced.mass or "1"), len(forced.damping or "1"))
    admittance = Admittance.of(forced, axes, sum(forced.stiffness_range) / 2)
    loop = LimitedLoop.of(options[LagSettings], options[ServoSettings])
    return Prediction.of(loop, admittance, contact)
