"""Whether a plan was made for the scene as it has been measured. An export cannot probe, so it must have been."""

import dataclasses

import numpy as np

from pliant import poses, storage
from pliant.errors import PliantError
from pliant.settings import Values
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.transfer.playback.settings import SceneSettings

_SAME_PLACE = 0.0005
"""Metres, or radians, within which a measured scene stands where the planned one does."""
_SAME_SHARE = 0.05
"""Within this share, a measured stiffness or damping is the planned one."""
_CONTACT_DECIMALS = 4
"""A tenth of a millimetre."""
_REMEDY = (
    "Play it, calibrate, and transfer again with --config; or, if you have measured the scene yourself, "
    "--set scene.measured=true."
)


def scene_digest(plan: Plan, task: ContactTask | None) -> str:
    """A hash of what a calibration measures: the task's scene or, without a task, the place that the plan presses."""
    if task is not None:
        return task.scene_digest()
    contact = Contact.of(plan)
    point = [] if contact is None else (contact.point.round(_CONTACT_DECIMALS) + 0.0).tolist()  # without any -0.0
    return storage.sha256(repr(point).encode())


def require_measured(plan: Plan, given: Values) -> None:
    """Raises unless the plan touches nothing, or its scene is the measured one under the settings `given`."""
    in_force = PlanSettings.of(plan, given)
    scene, planned_task = in_force[SceneSettings], PlanSettings.of(plan, {}).task
    if planned_task is None and Contact.of(plan) is None:
        return
    if not scene.measured:
        raise PliantError(
            f"This plan presses on a scene that has not been measured, and an export cannot probe. {_REMEDY}"
        )
    if planned_task is not None and in_force.task is not None:
        _require_same_settings(planned_task, in_force.task)
    is_users_word = "scene.measured" in given and "scene.base" not in given
    if not is_users_word:
        _require_calibration_of(plan, scene, in_force.task)


def _require_calibration_of(plan: Plan, scene: SceneSettings, task: ContactTask | None) -> None:
    """Raises if `scene` says that it was measured with the robot or the task elsewhere, or on something else."""
    for name, measured_at, T in (("task", scene.task_frame, plan.world.frame), ("base", scene.base, plan.world.base)):
        if measured_at is not None and np.abs(poses.parse(measured_at, f"pose of the {name}") - T).max() > _SAME_PLACE:
            raise PliantError(f"The scene was measured with the {name} in another place than this plan's. {_REMEDY}")
    if scene.digest is None and scene.base is not None:
        raise PliantError(
            "The calibration has no scene.digest, so it could be of another scene. Calibrate again from its log and "
            "give that with --config; or, if you know that this is the scene, --set scene.measured=true."
        )
    if scene.digest is not None and scene.digest != scene_digest(plan, task):
        raise PliantError(f"The calibration is of another scene than this plan's. {_REMEDY}")


def _require_same_settings(planned: ContactTask, actual: ContactTask) -> None:
    for field in dataclasses.fields(actual):
        value, was = getattr(actual, field.name), getattr(planned, field.name)
        unit = field.metadata["range"][-1] if "range" in field.metadata else ""
        if value != was and not _is_near(value, was, unit):
            raise PliantError(
                f"The plan was made for {field.name} = {was}, not {value}. Transfer again with these settings."
            )


def _is_near(value: object, was: object, unit: str) -> bool:
    """A setting without a unit may be a length or a stiffness, so it must be near as either."""
    if not (isinstance(value, float | tuple) and isinstance(was, int | float | tuple)):
        return False
    is_near_as_place = np.allclose(value, was, rtol=0, atol=_SAME_PLACE)
    is_near_as_share = np.allclose(value, was, rtol=_SAME_SHARE, atol=0)
    if unit == "m":
        return is_near_as_place
    if unit.startswith("N"):
        return is_near_as_share
    return is_near_as_place and is_near_as_share
