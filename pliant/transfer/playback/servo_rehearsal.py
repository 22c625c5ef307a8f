"""A whole rehearsal on the simulated servo: check the plan, play it, and judge what the arm did."""

from dataclasses import dataclass, field

from pliant.settings import Values
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.rigging import rig_up
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.overrides import overridden
from pliant.transfer.plan import Plan
from pliant.transfer.playback.acceptance import judge_playback
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.transfer.playback.rehearsal import Playback, play_on_servo
from pliant.transfer.playback.settings import GuardSettings


@dataclass(frozen=True, eq=False)
class ServoRehearsal:
    plan: Plan
    """With the limits in force."""
    verdict: Verdict
    """The plan's check. A plan with violations is not rehearsed, and has no scores."""
    scores: dict[str, float] = field(default_factory=dict)
    playback: Playback | None = None
    violations: list[Violation] = field(default_factory=list)
    """What was wrong with the path, the force or the task's scores."""

    @property
    def ok(self) -> bool:
        return self.verdict.ok and not self.violations


def rehearse_on_servo(plan: Plan, given: Values) -> ServoRehearsal:
    """The rehearsal of `plan` with `given` over its own settings. Those of its task change the scene that it meets."""
    plan = overridden(plan, given)
    verdict = plan.check()
    if verdict.violations:
        return ServoRehearsal(plan, verdict)
    settings = PlanSettings.of(plan, given)
    task, servo = settings.task, settings[ServoSettings]
    if task is None:
        playback = play_on_servo(plan, servo, lambda scene: None)
    else:
        # This refuses an M and B that were forced and would bounce.
        rig_up(task, plan.world, settings[AdmittanceSettings], settings[SimulationSettings], servo)
        playback = play_on_servo(plan, servo, task.configure)
    violations = judge_playback(plan, playback, task, force_guard=settings[GuardSettings].force)
    return ServoRehearsal(plan, verdict, playback.scores(plan, task), playback, violations)
