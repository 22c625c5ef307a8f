"""A batch of one robot in many versions of a scene: torques in; motion and the force at the tool point out."""

import itertools
from collections.abc import Callable, Sequence

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, matvec
from pliant.models.scene import Scene
from pliant.models.world import World
from pliant.toolkit import physics
from pliant.toolkit.control.servo import Dynamics, ServoSettings, servo_torque
from pliant.toolkit.tasks.contact import plant_model
from pliant.toolkit.tasks.contact.task import Trace

Configure = Callable[[Scene], None]
"""Writes one version's settings into a scene."""

TOOL_POINT, FORCE, JOINTS = slice(0, 3), slice(3, 6), slice(6, None)
"""The columns of a sample. The joints are the arm's and then the scene's."""


class Plant:
    """Only the tool point touches the scene: keeping the arm clear of everything is the checker's job."""

    def __init__(self, world: World, count: int, timestep: float) -> None:
        self.world = world
        self.timestep = timestep
        self._spec = plant_model.instrumented(world, timestep)
        model = plant_model.compiled(self._spec.copy())
        self.batch = physics.new_batch(model, count, persistent=True)
        self._inertia_index, self._inertia_mask = physics.mass_matrix_index(model, world.size)
        self._latches = plant_model.latches(model)
        self._torque_limit = np.nan_to_num(world.limits.torque, nan=np.inf)

        # Each of these is a live view of the batch, with the simulation as its first axis.
        arm = slice(world.size)
        self._qpos = self.batch.bind("qpos")
        self._joints = self._qpos[:, arm]
        self.speeds = self.batch.bind("qvel")[:, arm]
        self._applied = self.batch.bind("qfrc_applied")[:, arm]
        self._bias = self.batch.bind("qfrc_bias")[:, arm]
        self._constraint = self.batch.bind("qfrc_constraint")[:, arm]
        self._sparse_inertia = self.batch.bind("M")
        self.axes = self.batch.bind("xaxis")[:, arm]
        self.anchors = self.batch.bind("xanchor")[:, arm]
        self._R_world_tool = self.batch.site(plant_model.PROBE).xmat.reshape(count, 3, 3)
        sensors = self.batch.bind("sensordata")
        self.position = sensors[:, :3]
        self.velocity = sensors[:, 3:6]
        """Of the tool point, in the world, as `position` is."""
        self._force_in_tool = sensors[:, 6:]

    def reset(self, scenes: Sequence[Configure], joints: Array) -> None:
        """At rest and unlatched, each simulation in its own scene. Equal neighbours share one compiled model."""
        models = []
        for configure, alike in itertools.groupby(scenes):
            spec = self._spec.copy()
            configure(Scene(spec))
            model = plant_model.compiled(spec)
            models.extend(model for _ in alike)
        self.batch.set_models(models)
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._joints[:] = joints
        self.batch.forward()
        self._applied[:] = self.dynamics().bias  # so that the first reading is of an arm that holds still
        self.batch.forward()

    def latch(self, closed: bool) -> None:
        """Tie the tool point to the scene's latch, if it has one, or let go."""
        self.batch.eq_active[:, self._latches] = closed

    @property
    def force(self) -> Array:
        """(sim, 3) that the tool applies to the scene, in the world's axes."""
        return matvec(self._R_world_tool, self._force_in_tool)

    def dynamics(self) -> Dynamics:
        inertia = self._sparse_inertia[:, self._inertia_index] * self._inertia_mask
        return Dynamics(self._joints, self.speeds, inertia, self._bias - self._constraint)

    def step(self, torque: Array) -> None:
        """One physics step. Everything that is read afterwards, forces too, belongs to the new state."""
        self._applied[:] = torque
        physics.step(self.batch, 1, mujoco.mjtStage.mjSTAGE_ACC)

    def hold(self, target: Array, servo: ServoSettings) -> None:
        """Follow one sample of joint positions for one period of the servo."""
        for _ in range(servo.substeps):
            self.step(servo_torque(self.dynamics(), target, servo.gains, self._torque_limit))

    def sample(self) -> Array:
        """(sim, column): the present moment, for `trace`."""
        return np.concatenate([self.position, self.force, self._qpos], axis=1)

    def require_sound(self) -> None:
        """Raise if a simulation has diverged."""
        physics.require_sound(self.batch, "Check the scene's masses and stiffness, and the admittance's M and B.")

    def trace(self, t: Array, samples: Array, stiffness: Array) -> Trace:
        """Samples (sim, time, column), seen from the task frame. Raises if a simulation has diverged."""
        self.require_sound()
        T_task_world = poses.inverse(self.world.frame)
        R_task_world = T_task_world[:3, :3]
        position = samples[..., TOOL_POINT] @ R_task_world.T + T_task_world[:3, 3]
        force = samples[..., FORCE] @ R_task_world.T
        joints, size = samples[..., JOINTS], self.world.size
        scene = {name: joints[..., column] for column, name in enumerate(self.world.scene_joints, size)}
        return Trace(t, position, force, stiffness, joints[..., :size], scene)
