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


def dot(a: Array, b: Array) -> Array:
    """Over the last axis, which is short. XLA fuses a written-out sum with its neighbours, and a reduction not."""
    if namespace(a, b) is np:
        return np.einsum("...i,...i->...", a, b)
    products = a * b
    return sum((products[..., i] for i in range(1, products.shape[-1])), products[..., :1].sum(-1))


def norm(vectors: Array) -> Array:
    """Euclidean length over the last axis."""
    return namespace(vectors).sqrt(dot(vectors, vectors))


def matvec(matrices: Array, vectors: Array) -> Array:
    """(..., i, j) times (..., j), with the leading axes broadcast."""
    return dot(matrices, vectors[..., None, :])


def matmul(a: Array, b: Array) -> Array:
    """`a @ b` for stacks of small matrices. XLA fuses sums of products, where its batched product is slow."""
    if namespace(a, b) is np:
        return a @ b
    return sum((a[..., :, k, None] * b[..., None, k, :] for k in range(1, a.shape[-1])), a[..., :1] * b[..., :1, :])


def cross(a: Array, b: Array) -> Array:
    """Cross product over the last axis, without the overhead of `numpy.cross` on small arrays."""
    ax, ay, az, bx, by, bz = a[..., 0], a[..., 1], a[..., 2], b[..., 0], b[..., 1], b[..., 2]
    return namespace(a, b).stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], axis=-1)
