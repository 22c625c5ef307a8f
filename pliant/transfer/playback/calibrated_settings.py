"""Which of a calibration's estimates become settings, and whether the scene then counts as measured.

It does only if every quantity of the scene is determined, and is either written as a setting or found as planned.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tomli_w

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.settings import Section, Sections, Values, by_section
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.drivers.settings import LagSettings, SensorSettings
from pliant.transfer.plan import Plan
from pliant.transfer.playback.calibration import Estimate, LogFindings
from pliant.transfer.playback.measured_scene import scene_digest

_AS_PLANNED = {"contact.offset": 0.001, "contact.stiffness": 0.1}
"""How near to the plan a quantity without a setting must be: in metres, and as a share."""
_DECIMALS = 6
"""A micrometre, or a microsecond."""


class CalibratedSettings(NamedTuple):
    values: dict[str, object]
    """By key."""
    notes: list[str]
    """Sentences on what was left out, and why."""


def calibrated_settings(plan: Plan, task: ContactTask | None, findings: LogFindings) -> CalibratedSettings:
    """The settings that `findings` determine. `task` is the plan's, as it was planned."""
    sections: list[Section] = [LagSettings()] if task is None else [LagSettings(), task]
    values: dict[str, object] = {}
    notes = []
    accounted_for = set()
    for key, estimate in findings.estimates.items():
        if estimate.value is None or not estimate.determined:
            continue
        value = np.round(estimate.value, _DECIMALS).tolist()
        if note := _objection(key, value, estimate, sections):
            notes.append(note)
            continue
        accounted_for.add(key)
        if key not in _AS_PLANNED:
            values[key] = value

    if findings.sensor:
        values |= findings.sensor.values()
        if findings.sensor != SensorSettings():
            notes.append("The force reading is not as the server's source suggests; sensor.* says how it is.")
    if not values:
        return CalibratedSettings({}, [*notes, "This log determines nothing, so nothing was written. Play for longer."])

    of_scene = {key for key in findings.estimates if not LagSettings().takes(key)}
    if of_scene:
        measured = of_scene <= accounted_for
        values["scene.measured"] = measured
        values["scene.base"] = _numbers(plan.world.base)
        values["scene.task_frame"] = _numbers(plan.world.frame)
        values["scene.digest"] = scene_digest(plan, None if task is None else task.changed(values))
        if not measured:
            notes.append("The scene is not wholly determined, so it does not count as measured.")
    return CalibratedSettings(values, notes)


def as_toml(values: Values, estimates: Mapping[str, Estimate]) -> str:
    """The text of a file for `--config`, which opens with each estimate as a comment."""
    comments = []
    for key, estimate in estimates.items():
        on_one_line = repr(key)[1:-1]  # a user's task names its own section
        comments.append(f"# {on_one_line}: {estimate}\n")
    return f"{''.join(comments)}\n{tomli_w.dumps(by_section(values))}"


def _objection(key: str, value: float | list[float], estimate: Estimate, sections: list[Section]) -> str | None:
    """Why a determined estimate cannot be used, as a note. None if it can."""
    if key in _AS_PLANNED:
        allowed = _AS_PLANNED[key] * np.abs(estimate.planned or 1)
        if np.any(np.abs(np.subtract(value, estimate.planned)) > allowed):
            return f"{key} is not as planned, and has no setting: correct the scene or its pose."
        return None
    if not any(section.takes(key) for section in sections):
        return f"Not written: there is no setting {key}. Correct the scene or its pose."
    try:
        Sections(sections, {key: value})
    except InputError as error:
        cause, _, _remedy = str(error).rpartition(". ")
        return f"Not written: {cause}. Correct the scene or its pose."
    return None


def _numbers(T: Array) -> list[float]:
    """A pose as x, y, z, qw, qx, qy, qz."""
    return [*T[:3, 3].tolist(), *poses.quaternion(T).tolist()]
