"""How a planned skill would fare in the modes that feed the force back, and whether it works at all."""

from collections.abc import Mapping
from dataclasses import dataclass

from pliant.settings import Values
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.tasks.contact.rigging import rig_up
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.motion import TaskMotion
from pliant.toolkit.tasks.task import Task
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.drivers.registry import stability_loop
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.plan import Plan
from pliant.transfer.playback.acceptance import missed_bounds
from pliant.transfer.playback.robustness import Study, study
from pliant.transfer.playback.tuning import admittance_for_play


@dataclass(frozen=True, eq=False)
class FeedbackReview:
    study: Study | None = None
    """None without a plan at the task's own pace, which is the one at which the policy and the schedule run."""
    stability: Stability | None = None
    """Of the admittance as `play` would run it."""
    duration: float = 0.0
    """Seconds that an episode lasts."""


def review_feedback(motion: TaskMotion, plan: Plan | None, seed: int, values: Values) -> FeedbackReview:
    """The review of a motion and its plan, under the settings `values`. It is empty without feedback modes."""
    feedback = motion.feedback
    if feedback is None:
        return FeedbackReview()
    task = feedback.definition
    forced = AdmittanceSettings().changed(values)
    servo = ServoSettings().changed(values)
    robustness = None
    if plan is not None and plan.slow_down == 1:
        first, last = plan.task_span
        posture = plan.trajectory.joints[first : last + 1]
        rig, _ = rig_up(task, plan.world, forced, SimulationSettings().changed(values), servo, posture)
        robustness = study(task, feedback.skill, rig, seed)
    loop = stability_loop(LagSettings().changed(values), servo, motion.world)
    admittance = admittance_for_play(task, feedback.stability, forced, loop)
    stability = Stability.of(loop, admittance, feedback.stability.contact_n_per_m)
    return FeedbackReview(robustness, stability, task.duration)


def judge_skill(task: Task, trained: Mapping[str, float], review: FeedbackReview) -> list[Violation]:
    """The bounds that a skill misses in its nominal scene: as it was `trained`, or in its best mode on the target."""
    scores = dict(trained)
    if review.study is not None:
        score = review.study.score
        scores[score] = max(scores[score], review.study.error_as_planned)
    remedy = "Train for longer, or check that the task can be done with these settings."
    return missed_bounds(task.bounds, scores, remedy, review.duration)
