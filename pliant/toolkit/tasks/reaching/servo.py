"""The seam between a reaching task and its physics: an arm under PD control, on `Batch` or on MJX.

A back end is a pure function that JAX can trace. It keeps no state between calls, so a checkpoint needs none of it.
"""

import contextlib
import io
import threading
import time
from typing import NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from mujoco.batch import Batch

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.toolkit.physics import new_batch


class ArmVariation(NamedTuple):
    """Factors on the model's own values, for each arm."""

    mass: Array
    """(arm, body). Gravity is compensated for the model's masses, not for these."""
    gains: Array
    """(arm, 2): kp and kd."""


class ServoResponse(NamedTuple):
    path: Array
    """(arm, substep, joint) positions after each physics step."""
    velocity: Array
    torque: Array
    """(arm, joint) of the last physics step, gravity compensation included."""


def _varied(model: mujoco.MjModel, variation: ArmVariation) -> dict[str, Array]:
    """The model's fields (arm, ...) that a variation changes."""
    is_kd = np.arange(model.actuator_biasprm.shape[1]) == 2  # the gain is [kp, ...], the bias [0, -kp, -kd, ...]
    gains = variation.gains[:, None, is_kd.astype(int)]
    mass = variation.mass
    return {
        "body_mass": mass * model.body_mass,
        "body_inertia": mass[..., None] * model.body_inertia,
        "body_gravcomp": model.body_gravcomp / mass,
        "actuator_gainprm": gains * model.actuator_gainprm,
        "actuator_biasprm": gains * model.actuator_biasprm,
    }


class BatchServo:
    """MuJoCo's C engine on a thread pool, called from inside JAX's computation."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        self.seconds = 0.0
        """Spent in physics so far."""
        self._batches: dict[int, tuple[Batch, Array]] = {}
        """By the number of arms: a batch, and the factors that its models have now."""
        self._lock = threading.Lock()  # each of JAX's devices calls from a thread of its own

    def __call__(self, variation: ArmVariation, q: Array, qd: Array, targets: Array) -> ServoResponse:
        """The response to `targets` (arm, substep, joint), one for each physics step."""
        shapes = jax.eval_shape(ServoResponse, targets, qd, qd)
        return jax.pure_callback(self._step, shapes, jnp.concatenate(variation, -1), q, qd, targets)

    def _step(self, factors: Array, q: Array, qd: Array, targets: Array) -> ServoResponse:
        factors, q, qd, targets = map(np.asarray, (factors, q, qd, targets))
        with self._lock:
            began = time.perf_counter()
            batch = self._batch_with(factors)
            batch.qpos = q
            batch.qvel = qd
            torque = batch.bind("qfrc_actuator")
            warnings_before = batch.warning[..., 1].copy()
            path = batch.rollout(targets.shape[1], targets)["qpos"]
            diverged = (batch.warning[..., 1] != warnings_before).any(-1)
            path[diverged] = np.nan  # MuJoCo would hide a divergence by a reset
            response = ServoResponse(*(values.astype(q.dtype) for values in (path, batch.qvel, torque)))
            self.seconds += time.perf_counter() - began
        return response

    def _batch_with(self, factors: Array) -> Batch:
        """A batch with these factors (arm, body + 2) on its masses and gains. Only the arms that differ are set."""
        if len(factors) not in self._batches:
            self._batches[len(factors)] = new_batch(self.model, len(factors)), np.zeros_like(factors)
        batch, in_force = self._batches[len(factors)]
        changed = np.flatnonzero((factors != in_force).any(-1))
        in_force[changed] = factors[changed]
        variation = ArmVariation(in_force[changed, :-2], in_force[changed, -2:])
        for name, values in _varied(self.model, variation).items():
            batch.expand(name)[changed] = values
        return batch


class MjxServo:
    """MuJoCo's JAX engine, for accelerators."""

    def __init__(self, model: mujoco.MjModel) -> None:
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # it prints that Warp, which is not used here, is absent
                from mujoco import mjx
        except ImportError:
            raise InputError(
                "Physics on an accelerator needs MJX, which is in pliant's `gpu` extra: pip install mujoco-mjx. "
                "Or set reach.backend=batch."
            ) from None

        self.model = model
        self._mjx = mjx
        try:
            self._model = mjx.put_model(model, impl="jax")
        except NotImplementedError as error:
            raise InputError(f"MJX cannot simulate this arm: {error} Set reach.backend=batch.") from None
        self._data = mjx.make_data(model, impl="jax")

    def __call__(self, variation: ArmVariation, q: Array, qd: Array, targets: Array) -> ServoResponse:
        with jax.default_matmul_precision("highest"):  # a GPU's default keeps three digits
            return jax.vmap(self._step)(_varied(self.model, variation), q, qd, targets)

    def _step(self, fields: dict[str, Array], q: Array, qd: Array, targets: Array) -> ServoResponse:
        model = self._model.replace(**fields)

        def substep(state: tuple[Array, Array], target: Array) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
            data = self._mjx.step(model, self._data.replace(qpos=state[0], qvel=state[1], ctrl=target))
            return (data.qpos, data.qvel), (data.qpos, data.qfrc_actuator)

        (_, qd), (path, torques) = jax.lax.scan(substep, (q, qd), targets)
        return ServoResponse(path, qd, torques[-1])


def new_servo(model: mujoco.MjModel, backend: str) -> BatchServo | MjxServo:
    on_cpu = backend == "batch" or (backend == "auto" and jax.default_backend() == "cpu")
    return BatchServo(model) if on_cpu else MjxServo(model)
