"""A run: what training leaves behind, and its folder."""

import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pliant import storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.stored_world import load_world
from pliant.models.world import World
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.user.stored_copy import TaskCopy, class_name, open_task, stored_task

WEIGHTS, RECORD, MODEL = "weights.safetensors", "record.safetensors", "model.mjz"
_PLAIN = {"task": str, "algo": str, "robot": str, "seed": int, "settings": dict, "summary": dict}
_FORMAT_1_KEYS = {"format", *_PLAIN, "versions", "world"}


@dataclass(frozen=True, eq=False)
class Run:
    task: str
    """A built-in task's name, or `FILE.py:Class`."""
    algo: str
    robot: str
    seed: int
    settings: dict[str, Any]
    """All that were in force, by key."""
    summary: dict[str, Any]
    """The budget spent and the scores reached."""
    weights: dict[str, Array]
    """The policy, and nothing else."""
    record: dict[str, Array]
    """The learning curve, the learner's state, and what else the algorithm keeps."""
    world: World | None = None
    """The robot as it was placed, unless it is the task's own."""
    task_copy: TaskCopy | None = None
    """Of a user's task. A run of format 1 has none."""
    folder: Path | None = None
    """Where the run is stored, if it is."""

    def __repr__(self) -> str:
        return f"<Run of {self.task} by {self.algo} on {self.robot}, seed {self.seed}>"

    def with_task(self, named: TaskLike | None = None) -> Self:
        """The run with a user's task executed: the one that is `named`, or else its own copy if that is trusted."""
        return replace(self, task_copy=open_task(self.task, self.task_copy, named, self.folder))

    def contact_task(self) -> ContactTask:
        """The task at its default settings. Raises if it is a user's that may not be executed."""
        return stored_task(self.task, self.task_copy, self.folder)

    def continued(self, task: str, algo: str, copy: TaskCopy | None) -> Self:
        """The run as the start of more training on the task that the user has named, of which `copy` is the copy.

        That task's file may have moved or changed. This run's own copy is not executed.
        """
        if (class_name(self.task), self.algo) != (class_name(task), algo):
            raise InputError(f"That is a run of {self.task} by {self.algo}. Name one of {task} by {algo}.")
        return replace(self, task=task, task_copy=copy)

    def write(self, folder: Path) -> None:
        """Fill a folder that `storage.new_folder` gave."""
        world = self.world and self.world.save(folder / MODEL)
        storage.write_arrays(folder / WEIGHTS, self.weights)
        storage.write_arrays(folder / RECORD, self.record)
        if self.task_copy:
            self.task_copy.write(folder)
        write_sealed(folder / "run.json", self.manifest(world, folder))

    def manifest(self, world: storage.Manifest | None, folder: Path) -> storage.Manifest:
        """What run.json says of this run, whose files are in `folder`. `world` is what `World.save` returned."""
        libraries = {name: version(name) for name in ("pliant", "mujoco", "jax", "numpy", "optax")}
        files = (WEIGHTS, RECORD, MODEL) if world else (WEIGHTS, RECORD)
        return {
            **{key: getattr(self, key) for key in _PLAIN},
            "versions": {"python": platform.python_version(), **libraries},
            "world": world,
            "task_copy": self.task_copy and self.task_copy.described(),
            "files": {name: [storage.sha256((folder / name).read_bytes())] for name in files},
        }

    @classmethod
    def load(cls, folder: str | Path, task: TaskLike | None = None) -> Self:
        """The run in `folder`. No code is executed, unless `task` names the run's task file or class."""
        folder = Path(folder)
        with storage.reading(folder, "run") as manifest:
            task_copy = TaskCopy.read(folder, manifest)
            if manifest["format"] == 1 and set(manifest) <= _FORMAT_1_KEYS:
                _require_whole(manifest)
            else:
                _require_unedited(folder, manifest, task_copy)
            run = cls(
                **{key: storage.entry(manifest, key, kind) for key, kind in _PLAIN.items()},
                weights=storage.read_arrays(folder / WEIGHTS),
                record=storage.read_arrays(folder / RECORD),
                world=None if manifest["world"] is None else load_world(folder / MODEL, manifest["world"]),
                task_copy=task_copy,
                folder=folder.absolute(),
            )
            if "posture" in run.record and not run.world:
                raise ValueError("it does not say on which robot it was trained")
        return run if task is None else run.with_task(task)


def write_sealed(path: Path, manifest: storage.Manifest) -> None:
    """Write run.json with the hash of all that it says, which includes the hashes of the other files."""
    storage.write_manifest(path, manifest | {"hash": storage.sha256(storage.canonical(manifest))})


def _require_unedited(folder: Path, manifest: storage.Manifest, task_copy: TaskCopy | None) -> None:
    """A file has two hashes while a checkpoint replaces it, and either will do."""
    edited = []
    if manifest["hash"] != storage.sha256(storage.canonical(manifest)):
        edited.append("run.json")
    elif task_copy and task_copy.described() != manifest["task_copy"]:
        edited.append("the copy of its task")
    else:
        for name in (WEIGHTS, RECORD, MODEL) if manifest["world"] else (WEIGHTS, RECORD):
            if storage.sha256((folder / name).read_bytes()) not in manifest["files"][name]:
                edited.append(name)
    if edited:
        raise InputError(
            f"The run in {folder} was edited or damaged: {edited[0]} does not match its hash. Copy it again, or train "
            "again. To change a setting, use --set."
        )


def _require_whole(manifest: storage.Manifest) -> None:
    """Format 1 has no hash, so what later commands take from its manifest is looked at here."""
    settings, summary = (storage.entry(manifest, key, dict) for key in ("settings", "summary"))
    if storage.entry(manifest, "algo", str) == "enac":
        storage.entry(summary, "episodes", int)
        storage.entry(summary, "episodes_before", int)
        storage.entry(settings, "enac.episodes", int)
        storage.number(settings, "enac.final_kl")
    else:
        storage.entry(summary, "steps", int)
