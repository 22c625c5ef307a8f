"""The world of a run or plan, from a manifest that may be damaged."""

from pathlib import Path

import numpy as np

from pliant import storage
from pliant.models.world import World


def load_world(path: Path, manifest: storage.Manifest) -> World:
    """The world in the model at `path`, with each value of the manifest checked. For use inside `storage.reading`."""
    storage.entry(manifest, "robot", str)
    joints = storage.entry(manifest, "joints", list)
    for name in ("base", "task_frame"):
        pose = storage.entry(manifest, name, dict)
        _require_numbers(pose, "position", 3)
        _require_numbers(pose, "quaternion", 4)
        if not np.isclose(np.linalg.norm(pose["quaternion"]), 1):
            raise ValueError(f"the quaternion of {name} is not of length 1")
    _require_numbers(manifest, "home", len(joints))
    for name, limits in storage.entry(manifest, "limits", dict).items():
        if np.shape(limits) != (len(joints),) or None in limits:
            raise ValueError(f"limits.{name} should have a value for each of {len(joints)} joints")
    world = World.load(path, manifest)
    if world.joints != joints:
        raise ValueError(f"the joints are not those of {path.name}")
    if not all(isinstance(kind, str) for kind in world.waived):
        raise TypeError("waived should be a list of names")
    return world


def _require_numbers(table: storage.Manifest, key: str, count: int) -> None:
    values = np.array(storage.entry(table, key, list))
    if values.shape != (count,) or values.dtype.kind not in "fi" or not np.isfinite(values).all():
        raise ValueError(f"{key} should be a list of {count} numbers")
