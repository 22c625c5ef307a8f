"""Between the trees of arrays that training works on, and the named arrays of a checkpoint."""

from typing import TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.policies.ppo.run_folder import Checkpoint

Tree = TypeVar("Tree")


def gathered(tree: Tree) -> Tree:
    """The tree in NumPy, with the parts that other hosts hold."""

    def gather(leaf: Array | jax.Array) -> Array:
        if isinstance(leaf, np.ndarray) or leaf.is_fully_addressable:
            return np.asarray(leaf)
        return np.asarray(multihost_utils.process_allgather(leaf, tiled=True))

    return jax.tree.map(gather, tree)


def named(part: str, tree: object) -> Checkpoint:
    """The tree's arrays by their dotted paths, which begin with `part`."""
    leaves, _ = jax.tree.flatten_with_path({part: tree})
    return {jax.tree_util.keystr(path, simple=True, separator="."): leaf for path, leaf in leaves}


def restored(part: str, fresh: Tree, earlier: Checkpoint) -> Tree:
    """The tree that `earlier` holds as `part`, or `fresh` if it holds none; in NumPy."""
    fresh = gathered(fresh)
    if not any(name.startswith(f"{part}.") for name in earlier):
        return fresh
    wanted = named(part, fresh)
    if any(name not in earlier or earlier[name].shape != leaf.shape for name, leaf in wanted.items()):
        raise InputError(f"The stored {part} is for another arm or network. Keep both as they were trained.")
    return jax.tree.unflatten(jax.tree.structure(fresh), [earlier[name] for name in wanted])
