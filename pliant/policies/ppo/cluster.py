"""Meeting the other processes of a training on several hosts."""

import os

import jax
from jax.experimental import multihost_utils

from pliant.errors import InputError, PliantError
from pliant.policies.ppo.settings import ClusterSettings

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


def join_cluster(cluster: ClusterSettings, task_runs_on_jax: bool) -> None:
    """Meet the other processes, if there are any. JAX allows this only before its first computation."""
    if cluster.processes == 1 or jax.distributed.is_initialized():
        return
    if not task_runs_on_jax:
        raise InputError("Only reaching tasks train on several hosts. Leave out the cluster settings.")
    try:
        jax.distributed.initialize(
            cluster.coordinator,
            cluster.processes,
            cluster.process,
            cluster_detection_method="deactivate",
            coordinator_bind_address=cluster.coordinator,
        )
    except RuntimeError as error:
        raise PliantError(f"Cannot join the cluster at {cluster.coordinator}: {error}") from None
    _first_exchange()


def _first_exchange() -> None:
    """On CPUs it greets on standard output, from C++, which would spoil --json. So that goes to standard error."""
    output = os.dup(_STANDARD_OUTPUT)
    os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)
    try:
        multihost_utils.sync_global_devices("pliant")
    finally:
        os.dup2(output, _STANDARD_OUTPUT)
        os.close(output)
