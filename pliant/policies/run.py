"""A run: what training leaves behind, and its folder."""

import platform
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self

import msgspec

from pliant import storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.stored_world import load_world, save_world
from pliant.models.world import World
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.reaching import assumptions
from pliant.toolkit.tasks.user.stored_copy import TaskCopy, class_name, open_task, stored_task

WEIGHTS, RECORD, MODEL = "weights.safetensors", "record.safetensors", "model.mjz"
_LIBRARIES = ("pliant", "mujoco", "jax", "numpy", "optax")
_FORMAT_1_KEYS = {"format", "task", "algo", "robot", "seed", "settings", "summary", "versions", "world"}


@dataclass(frozen=True, eq=False)
class Run:
    task: str
    """A built-in task's name, or `FILE.py:Class`."""
    algo: str
    robot: str
    seed: int
    settings: storage.Manifest
    """All that were in force, by key."""
    summary: storage.Manifest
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
        world = None
        if self.world:
            world = save_world(assumptions.as_trained(self.world, self.world), folder / MODEL)
        storage.write_arrays(folder / WEIGHTS, self.weights)
        storage.write_arrays(folder / RECORD, self.record)
        if self.task_copy:
            self.task_copy.write(folder)
        write_sealed(folder / "run.json", self.manifest(world, folder))

    def manifest(self, world: storage.Manifest | None, folder: Path) -> storage.Manifest:
        """What run.json says of this run, whose files are in `folder`. `world` is what `save_world` returned."""
        stored = _StoredRun(
            task=self.task,
            algo=self.algo,
            robot=self.robot,
            seed=self.seed,
            settings=self.settings,
            summary=self.summary,
            versions={"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
            world=world,
            task_copy=self.task_copy.described() if self.task_copy else None,
            files={name: [storage.sha256((folder / name).read_bytes())] for name in _hashed_files(world)},
        )
        return msgspec.structs.asdict(stored)

    @classmethod
    def load(cls, folder: str | Path, task: TaskLike | None = None) -> Self:
        """The run in `folder`. No code is executed, unless `task` names the run's task file or class."""
        folder = Path(folder)
        with storage.reading(folder, "run") as manifest:
            task_copy = TaskCopy.read(folder, manifest)
            is_format_1 = manifest["format"] == 1 and set(manifest) <= _FORMAT_1_KEYS
            if not is_format_1 and manifest["hash"] != storage.sha256(storage.canonical(manifest)):
                raise _edited(folder, "run.json")
            stored = msgspec.convert(manifest, _StoredRun)
            if is_format_1:
                msgspec.convert(manifest, _EnacFormat1 if stored.algo == "enac" else _PpoFormat1)
            else:
                _require_files_unedited(folder, stored, task_copy)

            weights = storage.read_arrays(folder / WEIGHTS)
            record = storage.read_arrays(folder / RECORD)
            world = None
            if stored.world is not None:
                world = assumptions.migrated(load_world(folder / MODEL, stored.world))
            elif "posture" in record:
                raise ValueError("it does not say on which robot it was trained")
        described = stored.task, stored.algo, stored.robot, stored.seed, stored.settings, stored.summary
        run = cls(*described, weights, record, world, task_copy, folder.absolute())
        return run if task is None else run.with_task(task)


class _StoredRun(msgspec.Struct, kw_only=True):
    """What run.json says beside its format and its hash."""

    task: str
    algo: str
    robot: str
    seed: int
    settings: storage.Manifest
    summary: storage.Manifest
    versions: object = None
    """Of Python and the libraries, for people to read."""
    world: storage.Manifest | None
    task_copy: storage.Manifest | None = None
    files: dict[str, list[str]] = {}
    """The hashes of each file. It has two while a checkpoint replaces it, and either will do."""


# Format 1 has no hash, so what later commands take from its settings and its summary is checked by type.


class _EnacBudget(msgspec.Struct):
    episodes: int = msgspec.field(name="enac.episodes")
    final_kl: storage.Finite = msgspec.field(name="enac.final_kl")


class _EnacSpent(msgspec.Struct):
    episodes: int
    episodes_before: int


class _EnacFormat1(msgspec.Struct):
    settings: _EnacBudget
    summary: _EnacSpent


class _PpoSpent(msgspec.Struct):
    steps: int


class _PpoFormat1(msgspec.Struct):
    summary: _PpoSpent


def write_sealed(path: Path, manifest: storage.Manifest) -> None:
    """Write run.json with the hash of all that it says, which includes the hashes of the other files."""
    storage.write_manifest(path, manifest | {"hash": storage.sha256(storage.canonical(manifest))})


def _hashed_files(world: storage.Manifest | None) -> tuple[str, ...]:
    return (WEIGHTS, RECORD, MODEL) if world else (WEIGHTS, RECORD)


def _require_files_unedited(folder: Path, stored: _StoredRun, task_copy: TaskCopy | None) -> None:
    if task_copy and task_copy.described() != stored.task_copy:
        raise _edited(folder, "the copy of its task")
    for name in _hashed_files(stored.world):
        if storage.sha256((folder / name).read_bytes()) not in stored.files[name]:
            raise _edited(folder, name)


def _edited(folder: Path, part: str) -> InputError:
    return InputError(
        f"The run in {folder} was edited or damaged: {part} does not match its hash. Copy it again, or train again. "
        "To change a setting, use --set."
    )
