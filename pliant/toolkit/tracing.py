"""Types where JAX's own functions meet the code that runs on both NumPy and JAX. Importing this loads JAX."""

from typing import cast

import jax

from pliant.arrays import Array


def traced(array: jax.Array | Array) -> Array:
    """The same array, typed as that code takes it."""
    return cast(Array, array)
