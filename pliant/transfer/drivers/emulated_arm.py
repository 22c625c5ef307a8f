"""The arm behind every emulator: a MuJoCo arm in the plan's scene, whose joints follow a wanted speed."""

import itertools
from collections import deque
from typing import NamedTuple

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, cross, norm
from pliant.models.scene import LATCH
from pliant.models.world import World
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.plant import Configure, Plant
from pliant.toolkit.tasks.contact.plant_model import PROBE
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.drivers.settings import EmulatorSettings

_OBSTACLE_STIFFNESS = 3000.0
"""N/m of the thing that the fault `contact` puts in the tool's way."""
_MOVING = 1e-3
"""m/s from which the tool has a way for that to be put in."""
_CATCH_ALONG, _CATCH_ACROSS, _RELEASE = 0.001, 0.012, 0.01
"""Metres. A latch catches a tool that comes this near, and lets go of one that is drawn this far back."""
_ARRIVED, _STOPPED = 2e-5, 1e-4
"""It waits until the tool is within these metres, or slower than these m/s. It would otherwise jerk the handle."""
_PARALLEL = 0.99
"""The cosine from which two axes count as one."""


class _Plane(NamedTuple):
    point: Array
    normal: Array

    def depth(self, point: Array) -> float:
        """Metres by which `point` is beyond the plane, along its normal."""
        return float((point - self.point) @ self.normal)


class EmulatedArm:
    """`withdrawal` is how far the task itself draws the tool back along its axis, which does not open a latch."""

    def __init__(
        self,
        world: World,
        configure: Configure,
        start: Array,
        servo: ServoSettings,
        settings: EmulatorSettings,
        withdrawal: float = 0.0,
    ) -> None:
        self.world = world
        self.flange = Flange.of(world)
        self.timestep = 1 / servo.rate_hz / servo.substeps
        self._plant = plant = Plant(world, 1, self.timestep)
        plant.reset([configure], start)
        self.joints = plant.dynamics().position[0]
        """A live view."""
        self.torque = plant.dynamics().bias[0]
        self.peak_force = 0.0
        """The largest true force so far, at any physics step."""

        self._speed_gain = servo.gains[1]
        self._substeps = servo.substeps
        self._steps = 0
        self._R_world_flange = plant.batch.site(PROBE).xmat.reshape(3, 3)
        """A live view."""

        # The oldest period's worth of these is read, so their mean is as old as the reading's delay.
        remembered = max(round((servo.delay + 0.5) * servo.substeps), 1)
        self._forces = deque([np.zeros(3)], remembered)
        self._bias = world.base[:3, :3] @ settings.force_bias
        self._noise = settings.force_noise
        self._rng = np.random.default_rng(0)
        self._obstacle: _Plane | None = None

        self._withdrawal = withdrawal
        self._handle = plant.batch.site(LATCH).xpos[0] if world.latched else None
        """A live view."""
        self._caught_at: _Plane | None = None
        """Through the tool point and across its axis, as they were when the latch caught."""

    def move(self, velocity: Array) -> None:
        """One physics step. Like the joint servo, it rejects gravity and loads up to the torque limits."""
        plant, limit = self._plant, self.world.limits.torque
        arm = plant.dynamics()
        acceleration = self._speed_gain * (velocity - arm.velocity[0])
        wanted = arm.inertia[0] @ acceleration + arm.bias[0]
        self.torque = np.fmin(np.fmax(wanted, -limit), limit)
        plant.step(self.torque)

        force = plant.force[0]
        if self._obstacle is not None:
            depth = max(self._obstacle.depth(plant.position[0]), 0)
            force = force + _OBSTACLE_STIFFNESS * depth * self._obstacle.normal
        self._forces.append(force)
        self.peak_force = max(self.peak_force, float(force @ force) ** 0.5)

        self._steps += 1
        if self._handle is not None and self._steps % self._substeps == 0:
            self._work_latch(self._handle)

    def obstruct(self) -> bool:
        """Put a springy plane across the tool's way. Returns False if the tool is going nowhere yet."""
        velocity = self._plant.velocity[0]
        if norm(velocity) > _MOVING:
            self._obstacle = _Plane(self._plant.position[0].copy(), velocity / norm(velocity))
        return self._obstacle is not None

    def reading(self) -> Array:
        """The force on the robot in the flange's axes: late, biased, noisy, and with the tool's weight in it."""
        force = self.flange.weight + self._bias - self._sensed()
        return force @ self._R_world_flange + self._noise * self._rng.standard_normal(3)

    def moment(self) -> Array:
        """The moment on the robot, about the flange and in its axes."""
        weight = self.flange.weight @ self._R_world_flange
        contact = -self._sensed() @ self._R_world_flange
        return cross(self.flange.com, weight) + cross(self.flange.tip, contact)

    def external_torque(self) -> Array:
        """The joint torques of that force and moment."""
        wrench = np.array([self.reading(), self.moment()]) @ self._R_world_flange.T
        J = self.flange.chain.linearise(self.joints)[1]
        return wrench.ravel() @ J

    def flange_pose(self) -> Array:
        """In the robot's base."""
        return poses.inverse(self.world.base) @ self.flange.chain.forward(self.joints)

    def require_sound(self) -> None:
        """Raise if the simulation has diverged."""
        self._plant.require_sound()

    def _sensed(self) -> Array:
        """The force that the tool applies, as a mean over one period.

        A bare sample would always catch the same phase of the ripple that targets make.
        """
        period = list(itertools.islice(self._forces, self._substeps))
        return sum(period, np.zeros(3)) / len(period)

    def _work_latch(self, handle: Array) -> None:
        """A robot knows nothing of a task's times, so the latch goes by where the tool is."""
        tool = self._plant.position[0]
        if self._caught_at is None:
            axis = self._R_world_flange @ self.flange.axis
            along = (handle - tool) @ axis
            across = norm(handle - tool - along * axis)
            has_arrived = along < _ARRIVED or self._plant.velocity[0] @ axis < _STOPPED
            if has_arrived and abs(along) < _CATCH_ALONG and across < _CATCH_ACROSS:
                self._caught_at = _Plane(tool.copy(), axis)
                self._plant.latch(True)
        elif -self._caught_at.depth(tool) > self._withdrawal + _RELEASE:
            if not self._withdrawal:
                self._drop_handle(self._caught_at.normal)
            self._caught_at = None
            self._plant.latch(False)

    def _drop_handle(self, tool_axis: Array) -> None:
        """A handle that slides freely along the tool's axis goes back to its place."""
        model = self.world.model
        free_slides = (model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE) & (model.jnt_stiffness == 0)
        dropped = free_slides & (np.abs(self.world.posed().xaxis @ tool_axis) > _PARALLEL)
        self._plant.batch.qpos[0, dropped] = 0
        self._plant.batch.qvel[0, dropped] = 0
