"""`pliant rehearse`."""

from dataclasses import replace
from pathlib import Path

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.toolkit.admittance import AdmittanceSettings
from pliant.toolkit.catalogue import find_task
from pliant.toolkit.control import ServoSettings
from pliant.toolkit.rigging import rig_up
from pliant.toolkit.simulation import SimulationSettings
from pliant.toolkit.task import ContactTask
from pliant.transfer.plan import Plan
from pliant.transfer.rehearsal import play_on_servo
from pliant.workflows.checking import overridden
from pliant.workflows.evaluating import write_trace
from pliant.workflows.options import Options, Settings, gather
from pliant.workflows.results import Rehearsal


def rehearse(
    plan: str | Path | Plan,
    *,
    via: str = "servo",
    trace: str | Path | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
) -> Rehearsal:
    """Check a plan again, and play its samples on the simulated joint servo.

    The task's settings change the scene that the plan meets, and not the plan. `trace` names a CSV file for the motion.
    """
    if via != "servo":
        raise unknown("way to rehearse", via, ["servo"])
    plan, given = plan if isinstance(plan, Plan) else Plan.load(plan), gather(settings, config)
    plan = overridden(plan, given)
    verdict = plan.check()
    if verdict.violations:
        return Rehearsal(verdict, {}, None)
    skill = plan.notes.get("skill")
    options = Options(given, skill and find_task(skill["task"]), plan.notes["settings"])
    task, servo = options[ContactTask] if skill else None, options[ServoSettings]
    if servo.rate_hz != plan.rate_hz:
        raise InputError(f"The plan's samples are at {plan.rate_hz:g} Hz. For another servo.rate_hz, transfer again.")
    if task:  # refuses an M and B that were forced and would bounce
        rig_up(task, plan.world, options[AdmittanceSettings], options[SimulationSettings], servo)
    playback = play_on_servo(plan, servo, task.configure if task else lambda scene: None)
    scores = {"path_deviation_mm": 1000 * playback.path_deviation, "tracking_error_mm": 1000 * playback.tracking_error}
    if task:
        during = playback.trace.between(*plan.task)
        during = replace(during, t=during.t / plan.notes["slow_down"])
        scores |= {name: float(value) for name, value in task.scores(during).items()}
    storage.require_finite(scores, "the rehearsal")  # pyright: ignore[reportArgumentType]
    if trace is not None:
        write_trace(trace, task, playback.trace)
    return Rehearsal(verdict, scores, playback)
