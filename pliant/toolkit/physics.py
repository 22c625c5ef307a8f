"""The seam to MuJoCo's batched physics on a CPU."""

import os

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError

from pliant.arrays import Array
from pliant.errors import DivergenceError

_SIMS_PER_THREAD = 16
"""Below this, handing work to another thread costs more than it saves."""


def new_batch(model: mujoco.MjModel, count: int, persistent: bool = False) -> Batch:
    """`count` simulations of `model`, on as many threads as pay."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = max(1, min(cores, count // _SIMS_PER_THREAD))
    return Batch(model, count, threads, persistent)


def step(batch: Batch, steps: int = 1, stage: mujoco.mjtStage = mujoco.mjtStage.mjSTAGE_NONE) -> None:
    """Advance every simulation, then compute the new state's stages up to `stage`."""
    try:
        batch.step(None, steps, stage)
    except SimulationError as error:
        raise DivergenceError(str(error)) from None


def require_sound(batch: Batch, remedy: str) -> None:
    """Raise if MuJoCo has warned in any simulation: left alone, it would reset that one and carry on."""
    counts = batch.warning[..., 1]
    if counts.any():
        sim, kind = np.argwhere(counts)[0]
        cause = mujoco.mju_warningText(kind, batch.warning[sim, kind, 0])
        raise DivergenceError(f"Simulation {sim} diverged. MuJoCo: {cause} {remedy}")


def mass_matrix_index(model: mujoco.MjModel, size: int) -> tuple[Array, Array]:
    """(index, mask): `M[..., index] * mask` is the dense inertia of the first `size` joints, from MuJoCo's sparse M."""
    index = np.zeros((size, size), int)
    mask = np.zeros((size, size))
    for row in range(size):
        for entry in range(model.M_rowadr[row], model.M_rowadr[row] + model.M_rownnz[row]):
            column = model.M_colind[entry]
            index[row, column] = index[column, row] = entry
            mask[row, column] = mask[column, row] = 1
    return index, mask
