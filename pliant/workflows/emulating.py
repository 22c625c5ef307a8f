"""`pliant emulate`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.robot import RobotSettings
from pliant.models.tool import ROD
from pliant.models.world import World
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.link import require_port
from pliant.transfer.drivers.sunrise import protocol
from pliant.transfer.drivers.sunrise.client import Stop
from pliant.transfer.drivers.sunrise.emulator import Emulator
from pliant.transfer.drivers.sunrise.serving import LOOPBACK, listen, serve
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.first_move import first_move
from pliant.transfer.playback.probe import Probe
from pliant.transfer.playback.segments import Mover
from pliant.transfer.playback.settings import EmulatorSettings, LagSettings, ProbeSettings
from pliant.workflows.checking import open_plan, overridden, task_options
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.showing import Shown


@dataclass(frozen=True)
class Emulation(Shown):
    ok: bool
    """Whether a client came, and left with `end`."""
    seconds: float
    targets: int
    peak_force_n: float
    """The true one, at every physics step."""
    joints: list[float]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        ending = "The client sent end" if self.ok else "No client sent end"
        return (
            f"{ending}: {self.targets:,} targets in {self.seconds:.1f} s; the force peaked at {self.peak_force_n:.1f} N"
        )


def _announce(port: int) -> None:
    print(f"Emulating on {LOOPBACK}:{port}; waiting for one client.", file=sys.stderr, flush=True)


def emulate(
    plan: str | Path | Plan | None = None,
    *,
    port: int = protocol.PORT,
    robot: str | Path | None = None,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    listening: Callable[[int], None] = _announce,
) -> Emulation:
    """Serve one client on loopback, as the robot's application does, over a simulated iiwa in the plan's scene.

    The task's settings change that scene, and the client is not told. Port 0 takes a free one; `listening` is given it.
    `task` names the plan's task file, if this user did not train it.
    """
    require_port(port, 0)
    if plan is None and task is not None:
        raise InputError("--task names the task file of a plan. Give the plan, or leave --task out.")
    plan = None if plan is None else open_plan(plan).with_task(task)
    emulator = emulator_for(plan, gather(settings, config), robot)
    with listen(port) as listener:
        listening(listener.getsockname()[1])
        serve(emulator, listener)
    arm = emulator.arm
    return Emulation(emulator.ended, emulator.time, len(emulator.targets), arm.peak_force, arm.joints.tolist())


def emulator_for(
    plan: Plan | None, given: dict[str, Any], robot: str | Path | None = None, at_start: bool = False
) -> Emulator:
    """The arm starts at `emulator.start`; or else at home, if a plan's start can be reached from there."""
    options, task = task_options(plan, given) if plan else (Options(given), None)
    if plan:  # refuses another tool
        overridden(plan, {key: value for key, value in given.items() if not key.startswith("robot.")})
    settings, withdrawal = options[EmulatorSettings], 0.0
    if plan is None:
        world = Target(robot).world(options)
    elif robot in (None, plan.world.robot) and options[RobotSettings] == RobotSettings().changed(plan.settings):
        world = plan.world
    else:
        other = Target(robot or plan.world.robot).world(options, task and ROD, task and task.scene)
        world = other.placed(plan.world.base, plan.world.frame)
    protocol.require_speaks(world)
    start = world.home
    if settings.start is not None:
        start, limits = np.array(settings.start), world.limits
        if len(start) != world.size or (start < limits.lower).any() or (start > limits.upper).any():
            raise InputError(f"emulator.start takes {world.size} joint angles in radians, each within its range.")
    elif plan:
        start = _start(plan, world, options, at_start)
    if plan and world.latched:
        during = plan.poses[plan.task_span[0] : plan.task_span[1] + 1]
        withdrawal = float(((during[0, :3, 3] - during[:, :3, 3]) @ during[0, :3, 2]).max().round(3))
    configure = task.configure if task else lambda scene: None
    arm = EmulatedArm(world, configure, start, options[ServoSettings], settings, withdrawal)
    return Emulator(arm, settings, settings.time_constant or options[LagSettings].assumed)


def _start(plan: Plan, world: World, options: Options, at_start: bool) -> Array:
    """Home if `play` could go from there to its first pose, and otherwise that pose."""
    mover = Mover(plan.world, plan.clearance, options[LagSettings], options[ServoSettings])
    first, contact, probing = plan.trajectory.joints[0], Contact.of(plan), options[ProbeSettings]
    with suppress(Stop):
        if contact:
            first = Probe.of(plan, contact, mover, probing).search.joints[0]
        if not at_start:
            first_move(mover, world.home, first, 1.0, probing.reach)
            return world.home
    return first
