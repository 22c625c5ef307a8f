"""A PPO run's folder, which is a whole run from its first checkpoint on and is brought up to date in place."""

import shutil
import tempfile
import weakref
from pathlib import Path

from pliant import storage
from pliant.arrays import Array
from pliant.models.stored_world import load_world, save_world
from pliant.models.world import World
from pliant.policies.run import MODEL, RECORD, WEIGHTS, Run, write_sealed

Checkpoint = dict[str, Array]
"""All that training needs to go on: `learner.*`, the environments' `state.*`, and the learning curve's `curve.*`."""


def curve_of(record: Checkpoint) -> dict[str, Array]:
    """The columns of the learning curve, `steps` first."""
    names = [name for name in record if name.startswith("curve.")]
    names.sort(key=lambda name: (name != "curve.steps", name))
    return {name.removeprefix("curve."): record[name] for name in names}


def write_run(run: Run, folder: Path) -> None:
    """Fill a new folder with the run and its learning curve."""
    run.write(folder)
    storage.write_csv(folder / "metrics.csv", curve_of(run.record))


def refresh_run(run: Run, folder: Path) -> None:
    """Bring the folder of the same run up to date, so that a kill at any moment leaves a run that opens and resumes.

    Each file is replaced whole, and the record alone is enough to resume. Before any is replaced, run.json takes on the
    new hashes beside the old ones.
    """
    with storage.reading(folder, "run") as manifest:
        old = {key: value for key, value in manifest.items() if key != "hash"}
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as name:
        scratch = Path(name)
        storage.write_arrays(scratch / WEIGHTS, run.weights)
        storage.write_arrays(scratch / RECORD, run.record)
        storage.write_csv(scratch / "metrics.csv", curve_of(run.record))
        if old["world"]:
            shutil.copy(folder / MODEL, scratch / MODEL)
        new = run.manifest(old["world"], scratch)

        def publish(manifest: storage.Manifest) -> None:
            write_sealed(scratch / "run.json", manifest)
            (scratch / "run.json").replace(folder / "run.json")

        if "files" in old:  # format 1 has no hashes
            both_hashes = {file: old["files"][file] + new["files"][file] for file in new["files"]}
            publish(old | {"files": both_hashes})
        if run.task_copy and not old.get("task_copy"):
            run.task_copy.write(folder)
        for file in (RECORD, WEIGHTS, "metrics.csv"):
            (scratch / file).replace(folder / file)
        publish(new)


def as_stored(world: World) -> World:
    """The world as a run's folder gives it back, with the numbers that MJCF rounds.

    Training on that makes a resumed run the same as an unbroken one.
    """
    scratch = tempfile.TemporaryDirectory()
    path = Path(scratch.name) / "model.mjz"
    stored = load_world(path, save_world(world, path))
    weakref.finalize(stored, scratch.cleanup)  # the spec reads its meshes from the file whenever it is compiled
    return stored
