"""`pliant rehearse`."""

from pathlib import Path
from typing import Any, cast

from pliant.errors import InputError, PliantError, unknown
from pliant.outputs import require_new_file, require_new_log
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.rigging import rig_up
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.sunrise.serving import SimulatedLink
from pliant.transfer.plan import Plan
from pliant.transfer.playback import gates
from pliant.transfer.playback.acceptance import judge_playback
from pliant.transfer.playback.rehearsal import play_on_servo
from pliant.transfer.playback.settings import GuardSettings
from pliant.workflows.emulating import emulator_for
from pliant.workflows.evaluating import write_trace
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, overridden, plan_inputs, task_options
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
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
) -> Rehearsal | Played:
    """Check a plan again, and play it on the simulated joint servo or, as `play` would, on the emulator.

    The task's settings change the scene that the plan meets, and not the plan. `trace` names a CSV file for the motion.
    `mode`, `speed`, `air` and `log` are those of `play`, and need the emulator. `task` names the plan's task file, if
    this user did not train it. The result is `ok` only if the path, the force and the task's scores were acceptable.
    """
    plan, given = open_plan(plan), gather(settings, config, "rehearse")
    if log is not None:
        require_new_log(log)
    if trace is not None:
        require_new_file(trace, overwrite, [*plan_inputs(plan, task), config])
    if log is not None and trace is not None and Path(log).resolve() == Path(trace).resolve():
        raise InputError(f"--log and --trace both name {log}. Give each a file of its own.")
    plan = plan.with_task(task)
    if via == "emulator":
        playing = Playing.of(plan, given, mode, speed, air)
        result = playing.perform(lambda: SimulatedLink(emulator_for(plan, given, at_start=True)), log, "the emulator")
    elif via != "servo":
        raise unknown("way to rehearse", via, ["servo", "emulator"])
    elif (mode, speed, air, log) != ("trajectory", 1.0, False, None):
        raise InputError("--mode, --speed, --air and --log are for the emulator. Add --via emulator.")
    else:
        result = on_servo(plan, given)
    if trace is not None and result.playback:
        write_trace(trace, task_options(plan, given)[1], result.playback.trace)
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
    violations = judge_playback(plan, playback, task, force_guard=options[GuardSettings].force)
    return Rehearsal(plan, verdict, playback.scores(plan, task), playback, violations)


def on_emulator(plan: Plan, verdict: Verdict) -> Played | None:
    """For a report: what `play` would do with a new plan, be that a refusal. None if `play` is not for this plan."""
    if gates.why_not_streamed(plan, verdict):
        return None
    try:
        return cast(Played, rehearse(plan, via="emulator"))
    except PliantError as error:
        return Played(plan, verdict, "the emulator", str(error))
