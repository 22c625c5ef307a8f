"""An emulated robot in a plan's scene."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.scene import Scene
from pliant.models.world import World
from pliant.settings import Sections
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.plant import Configure
from pliant.transfer.drivers.driver import Emulator, Stop
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.drivers.settings import EmulatorSettings, LagSettings
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.first_move import first_move
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.transfer.playback.prepared import planner_for
from pliant.transfer.playback.settings import ProbeSettings


def emulator_in(world: World, settings: Sections) -> Emulator:
    """An emulator of the arm in `world`, at `emulator.start` or else at home."""
    driver_for(world)
    return _emulator(world, settings, _given_start(world, settings, world.home), _as_modelled, 0.0)


def emulator_for(plan: Plan, settings: PlanSettings, world: World | None = None, at_start: bool = False) -> Emulator:
    """An emulator for playing `plan`, in the scene that the settings of its task describe.

    `world` may hold another robot than the plan's. The arm stands at `emulator.start`; or else at home, unless the
    playback's first pose cannot be reached from there or `at_start` asks for that pose.
    """
    world = world or plan.world
    driver_for(world)
    start = world.home
    if settings[EmulatorSettings].start is None:
        start = _default_start(plan, world, settings, at_start)
    configure = settings.task.configure if settings.task else _as_modelled
    withdrawal = _withdrawal(plan) if world.latched else 0.0
    return _emulator(world, settings.sections, _given_start(world, settings.sections, start), configure, withdrawal)


def _emulator(world: World, sections: Sections, start: Array, configure: Configure, withdrawal: float) -> Emulator:
    settings = sections[EmulatorSettings]
    if settings.time_constant is None:
        settings = replace(settings, time_constant=sections[LagSettings].assumed)
    arm = EmulatedArm(world, configure, start, sections[ServoSettings], settings, withdrawal)
    return driver_for(world).emulator(arm, settings)


def _as_modelled(scene: Scene) -> None:
    """Leaves the scene as it is."""


def _given_start(world: World, settings: Sections, default: Array) -> Array:
    """The joints of `emulator.start`, or `default` if that is not set."""
    given = settings[EmulatorSettings].start
    if given is None:
        return default
    start = np.array(given)
    if len(start) != world.size or (start < world.limits.lower).any() or (start > world.limits.upper).any():
        raise InputError(f"emulator.start takes {world.size} joint angles in radians, each within its range.")
    return start


def _default_start(plan: Plan, world: World, settings: PlanSettings, at_start: bool) -> Array:
    """Home if `play` could go from there to its first pose, and otherwise that pose."""
    planner = planner_for(plan, settings)
    contact = Contact.of(plan)
    first = plan.trajectory.joints[0]
    with suppress(Stop):
        if contact:
            first = contact.plan_probe(plan, planner, settings[ProbeSettings]).search.joints[0]
        if not at_start:
            first_move(planner, world.home, first, 1.0, settings[ProbeSettings].reach)
            return world.home
    return first


def _withdrawal(plan: Plan) -> float:
    """Metres, to the millimetre, by which the task itself draws the tool back along its axis."""
    first, last = plan.task_span
    points = plan.poses[first : last + 1, :3, 3]
    tool_axis = plan.poses[first, :3, 2]
    return float(((points[0] - points) @ tool_axis).max().round(3))
