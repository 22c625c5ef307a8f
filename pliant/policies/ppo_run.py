"""A PPO run's folder, which is a whole run from its first checkpoint on and is brought up to date in place."""

import tempfile
import weakref
from pathlib import Path

from pliant import storage
from pliant.arrays import Array
from pliant.models.world import World
from pliant.policies.run import Run

Checkpoint = dict[str, Array]
"""All that training needs to go on: `learner.*`, the environments' `state.*`, and the learning curve's `curve.*`."""


def curve_of(record: Checkpoint) -> dict[str, Array]:
    """The columns of the learning curve, `steps` first."""
    names = sorted((name for name in record if name.startswith("curve.")), key=lambda n: (n != "curve.steps", n))
    return {name.removeprefix("curve."): record[name] for name in names}


def write_run(run: Run, folder: Path) -> None:
    run.write(folder)
    storage.write_csv(folder / "metrics.csv", curve_of(run.record))


def refresh_run(run: Run, folder: Path) -> None:
    """Each file is replaced whole, and the record alone is enough to resume, so a kill at any moment loses nothing."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
        write_run(run, Path(scratch))
        for name in ("record.safetensors", "weights.safetensors", "metrics.csv", "run.json"):
            (Path(scratch) / name).replace(folder / name)


def as_stored(world: World) -> World:
    """MJCF rounds its numbers. Training on the rounded model makes a resumed run the same as an unbroken one."""
    scratch = tempfile.TemporaryDirectory()
    path = Path(scratch.name) / "model.mjz"
    stored = World.load(path, world.save(path))
    weakref.finalize(stored, scratch.cleanup)  # the spec reads its meshes from the file whenever it is compiled
    return stored
