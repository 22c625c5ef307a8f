"""`pliant stability`."""

from pathlib import Path

from pliant.errors import InputError
from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Stability
from pliant.transfer.drivers.registry import stability_loop
from pliant.transfer.drivers.settings import LagSettings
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
    options = Options(gather(settings, config, "stability"))
    forced = options[AdmittanceSettings]
    axes = max((len(values) for values in (forced.mass, forced.damping) if values), default=1)
    middle_stiffness = sum(forced.stiffness_range) / 2
    admittance = Admittance.of(forced, axes, middle_stiffness)
    return Prediction.of(stability_loop(options[LagSettings], options[ServoSettings]), admittance, contact)
