"""What is measured along a course, once, for all the rules to judge: torques, distances and singularities."""

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, matvec, norm
from pliant.models.limits import Limits
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.collision.sweeping import Proximity
from pliant.toolkit.kinematics import POSE, POSITION, Chain, smallest_singular_value
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.interpolation import Course

ROUND_OFF = 1e-12
"""What arithmetic adds to a value that is exactly zero, or exactly at its limit."""
_STRIDE = 16
"""Samples from one Jacobian whose singular values are always worked out to the next."""
_INSTANT = 1e-6
"""Seconds before and after a sample at which the direction of a joint that stands still there is read."""


@dataclass(frozen=True, eq=False)
class Evidence:
    world: World
    trajectory: Trajectory
    """The rows, as they were given."""
    course: Course
    """What a controller makes of them. The arrays below are at its samples."""
    collision_model: CollisionModel
    limits: Limits
    """The world's, but no wider than its model states."""
    torque: Array
    """(time, joint): the largest size, the load included."""
    load: Array
    """(time, joint): the part of the torque that holds the tool's wrench."""
    singularity: Array
    """(time,): the Jacobian's smallest singular value, or infinity where that cannot be the least of all."""
    proximity: Proximity

    def standing_torque(self, sample: int) -> Array:
        """(joint,): what it would take to stand still at a sample, under its load."""
        measurement = self.collision_model.measure(self.course.joints[[sample]], self.world.base, self.world.frame)
        return measurement.torque[0] + self.load[sample]


def gather_evidence(
    world: World, trajectory: Trajectory, course: Course, collision_model: CollisionModel, from_rest: bool
) -> Evidence:
    """Measure all along `course`. If it is `from_rest`, the arm also stands at its ends, clear of the task's scene."""
    chain, count = Chain.of(world).on(world.base), len(course.t)
    coordinates = POSE if world.size >= POSE else POSITION
    torque, load = np.empty((count, world.size)), np.empty((count, world.size))
    singularity = np.full(count, np.inf)
    proximity = Proximity(world, collision_model, count)

    step = collision_model.chunk - 1  # chunks share a sample, so that every interval lies in one
    for start in range(0, max(count - 1, 1), step):
        rows = slice(start, start + collision_model.chunk)
        joints, force = course.joints[rows], course.wrench[rows, :3]
        velocity, acceleration = course.velocity[rows], course.acceleration[:, rows]
        measurement = collision_model.measure(joints, world.base, world.frame, velocity, acceleration, force)
        proximity.add(start, joints, force, measurement)

        _, J = chain.linearise(joints[:, : world.size])
        load[rows] = matvec(J.mT, course.wrench[rows])
        torque[rows] = _with_friction(world, measurement.torque + load[rows], velocity, acceleration)
        singularity[rows] = _singularity(J[:, :coordinates], least=singularity[:start].min(initial=np.inf))

    if from_rest:
        ends = np.array([0, count - 1])
        standing = collision_model.measure(course.joints[ends], world.base, world.frame)
        torque[ends] = np.maximum(torque[ends], np.abs(standing.torque + load[ends]))
        proximity.require_clear_of_scene(ends, standing.distance)
    limits = world.limits.within(world.stated_limits)
    return Evidence(world, trajectory, course, collision_model, limits, torque, load, singularity, proximity)


def _with_friction(world: World, torque: Array, velocity: Array, acceleration: Array) -> Array:
    """(time, joint): the largest size of `torque` (side, time, joint), once dry friction is overcome as well.

    Friction acts from the instant of setting off to that of stopping, and jumps where a joint turns round.
    """
    friction = world.model.dof_frictionloss[: world.size]
    after_and_before = np.array([_INSTANT, -_INSTANT])[: len(acceleration), None, None]
    speed = velocity + after_and_before * acceleration
    direction = np.where(np.abs(speed) > ROUND_OFF, np.sign(speed), 0)
    largest = np.abs(torque + friction * direction).max(axis=0)

    sample, joint = np.nonzero((direction[0, :-1] * direction[-1, 1:] < 0) & (friction > 0))
    speed_before, speed_after = speed[0, sample, joint], speed[-1, sample + 1, joint]
    before, after = torque[0, sample, joint], torque[-1, sample + 1, joint]
    on_turning = before + (after - before) * speed_before / (speed_before - speed_after)
    largest[sample, joint] = np.maximum(largest[sample, joint], np.abs(on_turning) + friction[joint])
    return largest


def _singularity(J: Array, least: float) -> Array:
    """(time,): the smallest singular value of each Jacobian that could have the least of all, and infinity elsewhere.

    It differs between two matrices by no more than their distance, so every _STRIDE-th one rules out most others.
    """
    sampled = smallest_singular_value(J[::_STRIDE])
    before = np.arange(len(J)) // _STRIDE
    change = norm((J - J[before * _STRIDE]).reshape(len(J), -1))
    could_be_least = sampled[before] - change <= min(least, sampled.min())
    values = np.full(len(J), np.inf)
    values[could_be_least] = smallest_singular_value(J[could_be_least])
    return values
