"""The emulator's iiwa: a MuJoCo arm in the plan's scene, whose joints follow a wanted speed."""

import itertools
from collections import deque

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, cross, norm
from pliant.models.world import LATCH, World
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.plant import Configure, Plant
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.drivers.settings import EmulatorSettings

_OBSTACLE = 3000.0
"""N/m of the thing that the fault `contact` puts in the tool's way."""
_CATCH_ALONG, _CATCH_ACROSS, _RELEASE = 0.001, 0.012, 0.01
"""Metres. A latch catches a tool that comes this near, and lets go of one that is drawn this far back."""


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
        self.world, self.timestep = world, 1 / servo.rate_hz / servo.substeps
        self.flange, self._settings, self._withdrawal = Flange.of(world), settings, withdrawal
        self._plant = plant = Plant(world, 1, self.timestep)
        plant.reset([configure], start)
        self.joints = plant.dynamics().position[0]
        """A live view."""
        self.torque, self.peak_force = plant.dynamics().bias[0], 0.0
        self._gain, self._substeps, self._steps = servo.gains[1], servo.substeps, 0
        self._forces = deque([np.zeros(3)], max(round((servo.delay + 0.5) * servo.substeps), 1))
        self._rng = np.random.default_rng(0)
        self._obstacle: tuple[Array, Array] | None = None
        self._latched_at: tuple[Array, Array] | None = None
        self._handle = plant.batch.site(LATCH).xpos[0] if world.latched else None
        self._R_world_flange = plant.batch.site("probe").xmat.reshape(3, 3)
        self._bias = world.base[:3, :3] @ settings.force_bias

    def move(self, velocity: Array) -> None:
        """One physics step. Like the joint servo, it rejects gravity and loads up to the torque limits."""
        plant, limit = self._plant, self.world.limits.torque
        arm = plant.dynamics()
        wanted = arm.inertia[0] @ (self._gain * (velocity - arm.velocity[0])) + arm.bias[0]
        self.torque = np.fmin(np.fmax(wanted, -limit), limit)
        plant.step(self.torque)
        force = plant.force[0]
        if self._obstacle is not None:
            point, normal = self._obstacle
            force = force + _OBSTACLE * max((plant.position[0] - point) @ normal, 0) * normal
        self._forces.append(force)
        self.peak_force = max(self.peak_force, float(force @ force) ** 0.5)
        self._steps += 1
        if self._handle is not None and self._steps % self._substeps == 0:
            self._work_latch(self._handle)

    def obstruct(self) -> bool:
        """Put a springy plane across the tool's way. Returns False if the tool is going nowhere yet."""
        velocity = self._plant.velocity[0]
        if norm(velocity) > 1e-3:
            self._obstacle = self._plant.position[0].copy(), velocity / norm(velocity)
        return self._obstacle is not None

    def _sensed(self) -> Array:
        """The mean over one period: a bare sample would always catch the same phase of the ripple that targets make."""
        period = list(itertools.islice(self._forces, self._substeps))
        return sum(period, np.zeros(3)) / len(period)

    def reading(self) -> Array:
        """The force on the robot in the flange's axes: late, biased, noisy, and with the tool's weight in it."""
        force = self.flange.weight + self._bias - self._sensed()
        return force @ self._R_world_flange + self._settings.force_noise * self._rng.standard_normal(3)

    def moment(self) -> Array:
        """On the robot, about the flange and in its axes."""
        weight, contact = np.array([self.flange.weight, -self._sensed()]) @ self._R_world_flange
        return cross(self.flange.com, weight) + cross(self.flange.tip, contact)

    def external_torque(self) -> Array:
        wrench = np.array([self.reading(), self.moment()]) @ self._R_world_flange.T
        return wrench.ravel() @ self.flange.chain.linearise(self.joints)[1]

    def flange_pose(self) -> Array:
        return poses.inverse(self.world.base) @ self.flange.chain.forward(self.joints)

    def require_sound(self) -> None:
        self._plant.require_sound()

    def _work_latch(self, handle: Array) -> None:
        """The server knows nothing of a task's times, so the latch goes by where the tool is."""
        plant, tool = self._plant, self._plant.position[0]
        if self._latched_at is None:
            axis = self._R_world_flange @ self.flange.axis
            along = (handle - tool) @ axis
            if abs(along) < _CATCH_ALONG and norm(handle - tool - along * axis) < _CATCH_ACROSS:
                self._latched_at = tool.copy(), axis
                plant.latch(True)
        elif (self._latched_at[0] - tool) @ self._latched_at[1] > self._withdrawal + _RELEASE:
            model = self.world.model
            floating = (model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE) & (model.jnt_stiffness == 0)
            floating &= np.abs(self.world.posed().xaxis @ self._latched_at[1]) > 0.99
            if not self._withdrawal:  # a handle that is free along the tool's axis drops back to its place
                plant.batch.qpos[0, floating], plant.batch.qvel[0, floating] = 0, 0
            self._latched_at = None
            plant.latch(False)
