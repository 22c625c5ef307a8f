"""`pliant rehearse`."""

from pathlib import Path

from pliant import storage
from pliant.errors import InputError, PliantError, unknown
from pliant.outputs import require_new_file, require_new_log
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.task import trace_columns
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.plan import Plan
from pliant.transfer.playback.gates import why_not_streamed
from pliant.transfer.playback.servo_rehearsal import rehearse_on_servo
from pliant.workflows.options import Settings, gather
from pliant.workflows.plans import open_plan, plan_inputs, playback_settings, task_options
from pliant.workflows.playback import EMULATOR, play_on_emulator
from pliant.workflows.played import Played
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
    plan = open_plan(plan)
    given = gather(settings, config, "rehearse")
    _require_new_outputs(log, trace, overwrite, [*plan_inputs(plan, task), config])
    plan = plan.with_task(task)
    if via == "emulator":
        result = play_on_emulator(plan, given, mode, speed, air, log)
    elif via != "servo":
        raise unknown("way to rehearse", via, ["servo", "emulator"])
    elif mode != "trajectory" or speed != 1 or air or log is not None:
        raise InputError("--mode, --speed, --air and --log are for the emulator. Add --via emulator.")
    else:
        result = on_servo(plan, given)
    if trace is not None and result.playback:
        _, scene_task = task_options(plan, given)
        with storage.new_file(trace) as file:
            storage.write_csv(file, trace_columns(result.playback.trace, scene_task))
    return result


def on_servo(plan: Plan, given: Values) -> Rehearsal:
    """The rehearsal on the simulated servo, under a command's settings."""
    return Rehearsal(**vars(rehearse_on_servo(plan, playback_settings(plan, given))))


def on_emulator(plan: Plan, verdict: Verdict) -> Played | None:
    """For a report: what `play` would do with a new plan, be that a refusal. None if that cannot be emulated."""
    if why_not_streamed(plan, verdict) or not driver_for(plan.world).has_emulator:
        return None
    try:
        return play_on_emulator(plan, {})
    except PliantError as error:
        return Played(plan, verdict, EMULATOR, str(error))


def _require_new_outputs(
    log: str | Path | None, trace: str | Path | None, overwrite: bool, inputs: list[object]
) -> None:
    if log is not None:
        require_new_log(log)
    if trace is not None:
        require_new_file(trace, overwrite, inputs)
    if log is not None and trace is not None and Path(log).resolve() == Path(trace).resolve():
        raise InputError(f"--log and --trace both name {log}. Give each a file of its own.")
