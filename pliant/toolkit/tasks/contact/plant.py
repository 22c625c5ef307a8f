"""A batch of one robot in many versions of a scene: torques in; motion and the force at the tool point out."""

import itertools
from collections.abc import Callable, Sequence

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, matvec
from pliant.models import mjcf
from pliant.models.world import LATCH, TIP, Scene, World
from pliant.toolkit import physics
from pliant.toolkit.control.servo import Dynamics, ServoSettings, servo_torque
from pliant.toolkit.tasks.contact.task import Trace

Configure = Callable[[Scene], None]

# MuJoCo's contacts are scaled by mass. At the smallest impedance d that it allows, a contact is a plain spring and
# damper, f = -(solref · [r, r']) / ((1 - d) w), where w is a constant of the two bodies; `_compiled` divides it out.
_IMPEDANCE = 1e-4
# Friction rises at _SLIP x _IMPRATIO N·s/m up to its cone. A small _SLIP keeps sliding from lifting the tool.
_SLIP, _IMPRATIO = 0.3, 1000.0


class Plant:
    """Only the tool point touches the scene: keeping the arm clear of everything is the checker's job."""

    def __init__(self, world: World, count: int, timestep: float) -> None:
        self.world, self.timestep = world, timestep
        self._spec = _instrumented(world, timestep)
        model = _compiled(self._spec.copy())
        self.batch = physics.new_batch(model, count, persistent=True)
        self._inertia_index = physics.mass_matrix_index(model, world.size)
        self._latch = [model.equality("latch").id] if world.latched else []
        self._torque_limit = np.nan_to_num(world.limits.torque, nan=np.inf)
        self._qpos, self._qvel, self._applied, self._M, self._bias, self._constraint, self._sensors = (
            self.batch.bind(name)
            for name in ("qpos", "qvel", "qfrc_applied", "M", "qfrc_bias", "qfrc_constraint", "sensordata")
        )
        self._R_world_tool = self.batch.site("probe").xmat.reshape(count, 3, 3)
        self.axes, self.anchors = (self.batch.bind(name)[:, : world.size] for name in ("xaxis", "xanchor"))
        self.position, self.velocity = self._sensors[:, :3], self._sensors[:, 3:6]
        """Live views (sim, 3) of the tool point, in the world."""

    def reset(self, scenes: Sequence[Configure], joints: Array) -> None:
        """At rest and unlatched, each simulation in its own scene. Equal neighbours share one compiled model."""
        models = []
        for configure, alike in itertools.groupby(scenes):
            spec = self._spec.copy()
            configure(Scene(spec))
            models += [_compiled(spec)] * len(list(alike))
        self.batch.set_models(models)
        self.batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        self._qpos[:, : self.world.size] = joints
        self.batch.forward()
        self._applied[:, : self.world.size] = self.dynamics().bias
        self.batch.forward()

    def latch(self, closed: bool) -> None:
        self.batch.eq_active[:, self._latch] = closed

    @property
    def force(self) -> Array:
        """(sim, 3) that the tool applies to the scene, in the world's axes."""
        return matvec(self._R_world_tool, self._sensors[:, 6:])

    def dynamics(self) -> Dynamics:
        n, (index, mask) = self.world.size, self._inertia_index
        bias = self._bias[:, :n] - self._constraint[:, :n]
        return Dynamics(self._qpos[:, :n], self._qvel[:, :n], self._M[:, index] * mask, bias)

    def step(self, torque: Array) -> None:
        """One physics step. Everything that is read afterwards, forces too, belongs to the new state."""
        self._applied[:, : self.world.size] = torque
        physics.step(self.batch, 1, mujoco.mjtStage.mjSTAGE_ACC)

    def hold(self, target: Array, servo: ServoSettings) -> None:
        """Follow one sample of joint positions for one period of the servo."""
        for _ in range(servo.substeps):
            self.step(servo_torque(self.dynamics(), target, servo.gains, self._torque_limit))

    def sample(self) -> Array:
        """(sim, column): the present moment, for `trace`."""
        return np.concatenate([self.position, self.force, self._qpos], axis=1)

    def require_sound(self) -> None:
        physics.require_sound(self.batch, "Check the scene's masses and stiffness, and the admittance's M and B.")

    def trace(self, t: Array, samples: Array, stiffness: Array) -> Trace:
        """Samples (sim, time, column), seen from the task frame. Raises if a simulation has diverged."""
        self.require_sound()
        T_task_world, n = poses.inverse(self.world.frame), self.world.size
        position = samples[..., :3] @ T_task_world[:3, :3].T + T_task_world[:3, 3]
        scene = {name: samples[..., 6 + n + index] for index, name in enumerate(self.world.scene_joints)}
        return Trace(t, position, samples[..., 3:6] @ T_task_world[:3, :3].T, stiffness, samples[..., 6 : 6 + n], scene)


def _instrumented(world: World, timestep: float) -> mujoco.MjSpec:
    """The world with a weightless probe at the tool point, which touches, latches and senses."""
    spec = world.placed_spec()
    spec.option.timestep, spec.option.impratio = timestep, _IMPRATIO
    spec.memory = 1 << 20  # a batch keeps one arena for each simulation
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.disableflags = int(mujoco.mjtDisableBit.mjDSBL_ISLAND) | int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
    for joint in spec.joints[: world.size]:  # what a controller would cancel exactly is left out
        joint.damping[:], joint.stiffness[:], joint.frictionloss = 0, 0, 0
        joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
    for body in spec.bodies:
        if not body.name.startswith("scene/"):
            body.gravcomp = 0
    for pair in spec.pairs:
        if not pair.geomname1.startswith("scene/"):
            spec.delete(pair)
    for geom in spec.geoms:
        if not geom.name.startswith("scene/"):
            geom.contype = geom.conaffinity = 0
    tip, data = world.model.site(TIP), world.posed()
    holder = data.body("tool/body")
    probe = spec.body("tool/body").add_body(name="probe")
    probe.pos = holder.xmat.reshape(3, 3).T @ (data.site_xpos[tip.id] - holder.xpos)
    probe.add_site(name="probe")
    probe.add_geom(name="probe", size=[1e-7, 0, 0], mass=0, contype=0, conaffinity=0)
    for kind in ("FRAMEPOS", "FRAMELINVEL", "FORCE"):
        sensor = getattr(mujoco.mjtSensor, f"mjSENS_{kind}")
        spec.add_sensor(type=sensor, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="probe")
    for name in world.contacts:
        pair = spec.add_pair(name=name, geomname1="probe", geomname2=name, condim=min(spec.geom(name).condim, 3))
        pair.solimp = [_IMPEDANCE, _IMPEDANCE, 1e-3, 0.5, 2]
    if world.latched:
        tie = spec.add_equality(name="latch", type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE)
        tie.name1, tie.name2, tie.active = "probe", LATCH, False
        tie.solref, tie.solimp = [0.004, 1], [0.9999, 0.9999, 1e-3, 0.5, 2]
    return spec


def _compiled(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """Each contact gets the N/m and N·s/m of its `contact/` numeric, whichever robot presses it. Uses up `spec`."""
    spec.body("base").mocap = spec.body("task").mocap = False
    spec.compiler.fusestatic = True
    contacts = {name: np.array(numeric.data) for name, numeric in Scene(spec).contacts.items()}
    model = mjcf.build(spec, "scene")
    for index in range(model.npair):
        pair = model.pair(index)
        stated = contacts.get(pair.name)
        if stated is not None:
            bodies = model.geom_bodyid[[pair.geom1[0], pair.geom2[0]]]
            scale = (1 - _IMPEDANCE) * model.body_invweight0[bodies, 0].sum()
            pair.solref = -scale * np.maximum([stated[0], stated[1:].sum()], 1e-9)
            model.pair_friction[index, :2] = max(model.geom(pair.name).friction[0], mujoco.mjMINMU)
            model.pair_solreffriction[index] = [0, -scale * _SLIP]
    return model
