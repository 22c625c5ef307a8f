"""Whether what a rehearsal or a playback measured is acceptable: its path, its force, and the task's own scores.

The checker judges the samples that are to be sent. This judges what came of sending them, in simulation or on a robot.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.ndimage import maximum_filter1d

from pliant import poses
from pliant.arrays import Array, norm
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.tasks.bounds import ScoreBound
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import PRESSING, planned_force
from pliant.transfer.playback.plan_segment import EARLY_OR_LATE
from pliant.transfer.playback.rehearsal import Playback

PATH_TOLERANCE = 0.005
"""Metres by which the tool may leave the path: the clearance that the checker keeps around a plan by default."""
_LEAST_SHARE = 0.5
"""A planned force counts as met if this share of it is measured."""


def judge_playback(
    plan: Plan,
    playback: Playback,
    task: ContactTask | None,
    *,
    force_guard: float | None,
    in_air: bool = False,
    yielding: float = 0.0,
) -> list[Violation]:
    """All that is wrong with a playback that ran to its end, in order of time.

    `force_guard` is the newtons allowed above the planned load, or None if a guard has watched the force already.
    `yielding` is the metres by which a feedback mode may leave the path on purpose.
    """
    found = [_off_path(plan, playback, yielding), *_short_of_goal(plan, playback)]
    if force_guard is not None:
        found.append(_too_much_force(plan, playback, force_guard))
    if not in_air and task is None:  # a task's own scores say how much force is enough
        found.append(_too_little_force(plan, playback))
    if not in_air and task is not None:
        remedy = "The scene is not as planned, or the skill is poor. Calibrate and transfer again, or train for longer."
        task_end = plan.task_span[1] / plan.rate_hz
        found += missed_bounds(task.acceptance_bounds(), playback.scores(plan, task), remedy, task_end)
    violations = [violation for violation in found if violation is not None]
    return sorted(violations, key=lambda violation: violation.time)


def missed_bounds(
    bounds: Iterable[ScoreBound], scores: Mapping[str, float], remedy: str, time: float
) -> list[Violation]:
    """One violation for each of a task's bounds that an episode's scores miss. `time` is when the episode ends."""
    missed = []
    for bound in bounds:
        if bound.if_scored and bound.score not in scores:
            continue
        score = scores[bound.score]
        if not bound.is_met(score):
            missed.append(Violation("task", None, time, score, bound.limit, bound.unit, f"{bound.failure} {remedy}"))
    return missed


def allowed_deviation(plan: Plan) -> float:
    """Metres: the path tolerance, and the corner that a sound servo cuts at the plan's own accelerations.

    A critically damped servo of natural frequency w follows late and, apart from that, is off by the acceleration over
    w². The default w counts here, so a sluggish servo earns no allowance.
    """
    joints, chain = plan.trajectory.joints, Chain.of(plan.world)
    acceleration = np.diff(joints, 2, axis=0) * plan.rate_hz**2
    frequency_squared, _ = ServoSettings().gains
    smoothed = joints[1:-1] + acceleration / frequency_squared
    cut = norm(chain.forward(smoothed)[:, :3, 3] - chain.forward(joints[1:-1])[:, :3, 3])
    return PATH_TOLERANCE + float(cut.max(initial=0))


def _off_path(plan: Plan, playback: Playback, yielding: float) -> Violation | None:
    deviation, allowed = playback.path_deviation, allowed_deviation(plan) + yielding
    if deviation <= allowed:
        return None
    worst = norm(playback.planned - playback.trace.position).argmax()
    remedy = (
        "The tool left the path that was checked: something is in its way, or the servo cannot keep up. "
        "Check the scene, or go slower."
    )
    return Violation("path", None, float(playback.trace.t[worst]), 1000 * deviation, 1000 * allowed, "mm", remedy)


def _too_much_force(plan: Plan, playback: Playback, force_guard: float) -> Violation | None:
    """Compares each sample with the largest load that is planned near its time."""
    window = 1 + 2 * round(EARLY_OR_LATE * plan.rate_hz)
    load = maximum_filter1d(norm(planned_force(plan)), window)
    allowed = load[_samples(plan, playback)] + force_guard
    force = norm(playback.trace.force)
    if (force <= allowed).all():
        return None
    worst = (force - allowed).argmax()
    remedy = (
        f"That is more than guard.force, {force_guard:g} N, above the planned load, so a robot would be stopped. "
        "Transfer again for the scene as it is."
    )
    began = playback.trace.t[(force > allowed).argmax()]
    return Violation("force", None, float(began), float(force[worst]), float(allowed[worst]), "N", remedy)


def _too_little_force(plan: Plan, playback: Playback) -> Violation | None:
    """Compares the peaks. A simulation in which nothing pushes back has not tried the plan's load at all."""
    planned, measured = norm(planned_force(plan)), float(norm(playback.trace.force).max())
    least = _LEAST_SHARE * float(planned.max())
    if planned.max() <= PRESSING or measured >= least:
        return None
    remedy = (
        f"The plan presses with {planned.max():.3g} N, and met less than half of that. Give the cell the surface that "
        'it presses, marked by <numeric name="contact/GEOM" data="N/m N·s/m"/>. A load that is carried is tool.mass.'
    )
    return Violation("force", None, float(plan.trajectory.t[planned.argmax()]), measured, least, "N", remedy)


def _short_of_goal(plan: Plan, playback: Playback) -> list[Violation]:
    """A reaching plan notes how much of each tolerance it leaves unused. The arm must end that near to its end."""
    ends = np.array([plan.trajectory.joints[-1], playback.trace.joints[-1]])
    planned, reached = Chain.of(plan.world).forward(ends)
    half_turn_cosine = abs(poses.quaternion(poses.inverse(planned) @ reached)[0])
    misses = {
        "position": (float(norm(reached[:3, 3] - planned[:3, 3])), "m"),
        "orientation": (float(2 * np.arccos(min(half_turn_cosine, 1))), "rad"),
        "joints": (float(np.abs(ends[1] - ends[0]).max()), "rad"),
    }
    violations = []
    for name, room in plan.goal_room.items():
        miss, unit = misses[name]
        if miss > room:
            remedy = f"The arm stops too far from the plan's last {name} to be within the goal's tolerance. Go slower."
            violations.append(Violation("task", None, float(plan.trajectory.t[-1]), miss, room, unit, remedy))
    return violations


def _samples(plan: Plan, playback: Playback) -> Array:
    """The plan's sample at each time of the playback, which goes on a little after the last."""
    return np.rint(playback.trace.t * plan.rate_hz).astype(int).clip(0, len(plan.poses) - 1)
