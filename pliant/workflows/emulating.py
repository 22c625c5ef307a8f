"""`pliant emulate`."""

import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from pliant.errors import InputError
from pliant.models.robot import RobotSettings
from pliant.models.tool import ROD
from pliant.models.world import World
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.transfer.drivers.driver import Emulator
from pliant.transfer.drivers.link import LOOPBACK, require_port
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.overrides import overridden
from pliant.transfer.plan import Plan
from pliant.transfer.playback import emulation
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.workflows.options import Options, Settings, Target, gather
from pliant.workflows.plans import open_plan, playback_settings, task_options
from pliant.workflows.showing import Shown


@dataclass(frozen=True)
class Emulation(Shown):
    ok: bool
    """Whether a client came, and left as the robot's protocol asks."""
    seconds: float
    targets: int
    peak_force_n: float
    """The true one, at every physics step."""
    joints: list[float]

    def to_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        ending = "The client ended its session" if self.ok else "No client ended a session"
        return (
            f"{ending}: {self.targets:,} targets in {self.seconds:.1f} s; the force peaked at {self.peak_force_n:.1f} N"
        )


def _announce(port: int) -> None:
    print(f"Emulating on {LOOPBACK}:{port}; waiting for one client.", file=sys.stderr, flush=True)


def emulate(
    plan: str | Path | Plan | None = None,
    *,
    port: int | None = None,
    robot: str | Path | None = None,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    listening: Callable[[int], None] = _announce,
) -> Emulation:
    """Serve one client on loopback, as the robot does, over a simulated arm in the plan's scene.

    The task's settings change that scene, and the client is not told. The port is by default the robot's own; 0 takes a
    free one, and `listening` is given it. `task` names the plan's task file, if this user did not train it.
    """
    require_port(port, 0)
    if plan is None and task is not None:
        raise InputError("--task names the task file of a plan. Give the plan, or leave --task out.")
    if plan is not None:
        plan = open_plan(plan).with_task(task)
    emulator = emulator_for(plan, gather(settings, config, "emulate"), robot)
    arm = emulator.arm
    emulator.serve(driver_for(arm.world).port if port is None else port, listening)
    return Emulation(emulator.ended, emulator.time, len(emulator.targets), arm.peak_force, arm.joints.tolist())


def emulator_for(plan: Plan | None, given: Values, robot: str | Path | None = None, at_start: bool = False) -> Emulator:
    """The emulator that the command's options describe. `at_start` puts the arm at the playback's first pose."""
    if plan is None:
        options = Options(given)
        return emulation.emulator_in(Target(robot).world(options), options)
    settings = PlanSettings.of(plan, playback_settings(plan, given))
    overridden(plan, {key: value for key, value in given.items() if not key.startswith("robot.")})  # the same tool
    return emulation.emulator_for(plan, settings, _true_world(plan, given, robot), at_start)


def _true_world(plan: Plan, given: Values, robot: str | Path | None) -> World:
    """The plan's world, with another robot in it if one is asked for."""
    options, task = task_options(plan, given)
    if robot in (None, plan.world.robot) and options[RobotSettings] == RobotSettings().changed(plan.settings):
        return plan.world
    target = Target(robot or plan.world.robot)
    world = target.world(options) if task is None else target.world(options, ROD, task.scene)
    return world.placed(plan.world.base, plan.world.frame)
