"""`pliant rehearse`."""

from pathlib import Path
from typing import Any, cast

from pliant.errors import InputError, PliantError, unknown
from pliant.toolkit.admittance import AdmittanceSettings
from pliant.toolkit.control import ServoSettings
from pliant.toolkit.rigging import rig_up
from pliant.toolkit.simulation import SimulationSettings
from pliant.transfer.hardware import protocol
from pliant.transfer.hardware.serving import SimulatedLink
from pliant.transfer.plan import Plan
from pliant.transfer.rehearsal import play_on_servo
from pliant.workflows.checking import open_plan, overridden, task_options
from pliant.workflows.emulating import emulator_for
from pliant.workflows.evaluating import write_trace
from pliant.workflows.options import Settings, gather
from pliant.workflows.playing import Played, Playing
from pliant.workflows.results import Rehearsal


def rehearse(
    plan: str | Path | Plan,
    *,
    via: str = "servo",
    mode: str = "trajectory",
    speed: float = 1.0,
    air: bool = False,
    log: str | Path | None = None,
    trace: str | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
) -> Rehearsal | Played:
    """Check a plan again, and play it on the simulated joint servo or, as `play` would, on the emulator.

    The task's settings change the scene that the plan meets, and not the plan. `trace` names a CSV file for the motion.
    `mode`, `speed`, `air` and `log` are those of `play`, and need the emulator.
    """
    plan, given = open_plan(plan), gather(settings, config)
    if via == "emulator":
        playing = Playing.of(plan, given, mode, speed, air)
        result = playing.perform(lambda: SimulatedLink(emulator_for(plan, given, at_start=True)), log, "the emulator")
        task = playing.task
    elif via != "servo":
        raise unknown("way to rehearse", via, ["servo", "emulator"])
    elif (mode, speed, air, log) != ("trajectory", 1.0, False, None):
        raise InputError("--mode, --speed, --air and --log are for the emulator. Add --via emulator.")
    else:
        result, task = on_servo(plan, given), task_options(plan, given)[1]
    if trace is not None and result.playback:
        write_trace(trace, task, result.playback.trace)
    return result


def on_servo(plan: Plan, given: dict[str, Any]) -> Rehearsal:
    plan = overridden(plan, given)
    verdict = plan.check()
    if verdict.violations:
        return Rehearsal(plan, verdict, {}, None)
    options, task = task_options(plan, given)
    servo = options[ServoSettings]
    if task:  # refuses an M and B that were forced and would bounce
        rig_up(task, plan.world, options[AdmittanceSettings], options[SimulationSettings], servo)
    playback = play_on_servo(plan, servo, task.configure if task else lambda scene: None)
    return Rehearsal(plan, verdict, playback.scores(plan, task), playback)


def on_emulator(plan: Plan) -> Played | None:
    """For a report: what `play` would do with a new plan, be that a refusal. None if `play` is not for this arm."""
    if not protocol.speaks(plan.world):
        return None
    try:
        return cast(Played, rehearse(plan, via="emulator"))
    except PliantError as error:
        return Played(plan, plan.check(), "the emulator", str(error))
