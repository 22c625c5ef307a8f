"""Playing a plan's exact samples on the simulated joint servo."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from pliant import poses, storage
from pliant.arrays import Array, norm
from pliant.models.world import World
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.plant import Configure, Plant
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.transfer.plan import Plan

_SETTLING = 0.5
"""Seconds for which the last sample is held, so that the arm gets to the end of the path."""


@dataclass(frozen=True, eq=False)
class Playback:
    trace: Trace
    planned: Array
    """The tool point (time, 3) wanted at each time of the trace, in the task frame."""
    world: World
    """With the scene as it was met, where that is known."""

    @property
    def path_deviation(self) -> float:
        return hausdorff(self.planned, self.trace.position)

    @property
    def tracking_error(self) -> float:
        return float(norm(self.planned - self.trace.position).max())

    def during(self, plan: Plan) -> Trace:
        """The task's part of the trace, whose times are the plan's, in the task's own time."""
        start, end = np.array(plan.task_span) / plan.rate_hz
        first, after = np.searchsorted(self.trace.t, [start - 1e-6, end + 1e-6])
        part = self.trace.between(first, after - 1)
        return replace(part, t=part.t / (plan.slow_down or 1))

    def scores(self, plan: Plan, task: ContactTask | None) -> dict[str, float]:
        scores = {"path_deviation_mm": 1000 * self.path_deviation, "tracking_error_mm": 1000 * self.tracking_error}
        scores |= {name: float(value) for name, value in (task.scores(self.during(plan)) if task else {}).items()}
        storage.require_finite({name: np.array(value) for name, value in scores.items()}, "the playback")
        return scores


def play_on_servo(plan: Plan, servo: ServoSettings, configure: Configure) -> Playback:
    """`servo` must run at the plan's rate. `configure` may make the scene differ from the plan's."""
    plant = Plant(plan.world, 1, 1 / servo.rate_hz / servo.substeps)
    held = np.minimum(np.arange(len(plan.trajectory.t) + round(_SETTLING * servo.rate_hz)), len(plan.trajectory.t) - 1)
    plant.reset([configure], plan.trajectory.joints[0])
    samples = []
    for index, target in enumerate(plan.trajectory.joints[held]):
        samples.append(plant.sample())
        if index in plan.task_span:
            plant.latch(index == plan.task_span[0])
        plant.hold(target, servo)
    trace = plant.trace(np.arange(len(held)) / servo.rate_hz, np.stack(samples, 1), np.zeros((1, len(held), 1, 1)))
    planned = poses.apply(poses.inverse(plan.world.frame), plan.poses[held, :3, 3])
    return Playback(trace.episode(0), planned, plan.world.configured(configure))


def hausdorff(first: Array, second: Array) -> float:
    """The two-way Hausdorff distance between two polylines (point, 3), from the points of each to the other's lines."""
    return max(_furthest(first, second), _furthest(second, first))


def _furthest(points: Array, line: Array) -> float:
    """The segments at the nearest few corners bound each distance from above; the largest are then made exact."""
    start, along = line[:-1], np.diff(line, axis=0)

    def distance(point: Array, segments: Array | slice) -> Array:
        away, step = point[..., None, :] - start[segments], along[segments]
        share = np.clip((away * step).sum(-1) / ((step * step).sum(-1) + 1e-30), 0, 1)
        return norm(away - share[..., None] * step).min(axis=-1)

    corners = np.reshape(KDTree(line).query(points, k=min(4, len(line)))[1], (len(points), -1))
    bounds = distance(points, np.clip(np.hstack([corners - 1, corners]), 0, len(start) - 1))
    worst = 0.0
    for index in np.argsort(-bounds):
        if bounds[index] <= worst + 1e-9:
            break
        worst = max(worst, float(distance(points[index], slice(None))))
    return worst
