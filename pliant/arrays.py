"""Array types, for code that runs on NumPy and on JAX."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def namespace(*arrays: Any) -> Any:
    """`jax.numpy` if any argument is a JAX array, else `numpy`. It never imports JAX."""
    for array in arrays:
        if not isinstance(array, np.ndarray | np.generic | float | int):
            return array.__array_namespace__()
    return np


def norm(vectors: Array) -> Array:
    """Euclidean length over the last axis."""
    xp = namespace(vectors)
    return xp.sqrt(xp.einsum("...i,...i->...", vectors, vectors))


def matvec(matrices: Array, vectors: Array) -> Array:
    """(..., i, j) times (..., j), with the leading axes broadcast."""
    return namespace(matrices, vectors).einsum("...ij,...j->...i", matrices, vectors)


def cross(a: Array, b: Array) -> Array:
    """Cross product over the last axis, without the overhead of `numpy.cross` on small arrays."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return namespace(a, b).stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], axis=-1)
