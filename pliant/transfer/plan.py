"""A plan: the exact samples to play, with all that is needed to check and play them elsewhere; and its folder."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from pliant import poses, storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import World
from pliant.toolkit.catalogue import TaskLike
from pliant.toolkit.stored_world import load_world
from pliant.toolkit.task import ContactTask
from pliant.toolkit.task_copy import TaskCopy, open_task, stored_task
from pliant.transfer.check import check
from pliant.transfer.files import read_joints, read_poses
from pliant.transfer.gauge import Gauge
from pliant.transfer.motion import Motion
from pliant.transfer.settings import UnitSettings
from pliant.transfer.verdict import Verdict, Violation

_AS_WRITTEN = UnitSettings("m", "rad")
_NOTES = ("check", "slow_down", "placement", "skill", "reach", "settings")


@dataclass(frozen=True, eq=False)
class Plan:
    world: World
    motion: Motion
    poses: Array
    """The tool pose (time, 4, 4) wanted at each sample."""
    rate_hz: float
    task: tuple[int, int]
    """The first and last sample of the task. The approach comes before them, and the retreat after."""
    clearance: float
    notes: dict[str, Any] = field(default_factory=dict)
    """For plan.json: the `settings`, the `check`, the `placement`, and the `skill` of a plan made from a run."""
    arrays: dict[str, Array] = field(default_factory=dict)
    """The stiffness schedule and the policy, if there are any."""
    intact: bool = True
    """Whether the folder that it came from matched its hash."""
    hash: str | None = None
    """The one stated in that folder, by which a log names its plan."""
    task_copy: TaskCopy | None = None
    """Of the user's task whose skill this plan performs. A plan of format 1 has none."""
    folder: Path | None = None
    """Where the plan is stored, if it is."""

    def __repr__(self) -> str:
        return f"<Plan for {self.world.robot}: {len(self.motion.t):,} samples over {self.motion.t[-1]:.2f} s>"

    def check(self) -> Verdict:
        """Judge the samples afresh. A plan that was edited never passes."""
        verdict = check(self.world, self.motion, Gauge(self.world, self.clearance))
        if not self.intact:
            remedy = "The plan's files do not match its hash. Transfer again, or check joints.csv as a file of its own."
            verdict.violations.append(Violation("edited", None, 0.0, 1.0, 0.0, "changed plan", remedy))
        return verdict

    @property
    def task_name(self) -> str:
        """Of the contact task whose skill this plan performs; empty for any other plan."""
        return self.notes["skill"]["task"] if "skill" in self.notes else ""

    def require_intact(self) -> None:
        if not self.intact:
            raise InputError("The plan was edited: its files do not match its hash. Name an unchanged copy.")

    def with_task(self, named: TaskLike | None = None) -> Self:
        """The plan with a user's task executed: the one that is `named`, or else its own copy if that is trusted.

        An edited plan is returned as it is. It passes no check, and nothing of it is executed.
        """
        if not self.intact:
            return self
        return replace(self, task_copy=open_task(self.task_name, self.task_copy, named, self.folder))

    def contact_task(self) -> ContactTask | None:
        """The skill's task at its default settings, if there is a skill. Raises if it may not be executed."""
        self.require_intact()
        return stored_task(self.task_name, self.task_copy, self.folder) if self.task_name else None

    def write(self, folder: Path) -> str:
        """Fill a folder that `storage.new_folder` gave. Returns the hash."""
        motion = self.motion
        joints = {f"q{number}": column for number, column in enumerate(motion.joints.T, 1)}
        storage.write_csv(folder / "joints.csv", {"t": motion.t, **joints})
        quaternion = poses.quaternion(self.poses)
        quaternion *= np.cumprod(np.append(1, np.where((quaternion[1:] * quaternion[:-1]).sum(1) < 0, -1, 1)))[:, None]
        columns = [motion.t, *self.poses[:, :3, 3].T, *quaternion.T, *([] if motion.force is None else motion.force.T)]
        names = ("t", "x", "y", "z", "qw", "qx", "qy", "qz", "fx", "fy", "fz")
        storage.write_csv(folder / "poses.csv", dict(zip(names, columns, strict=False)))
        scene = {} if motion.scene is None else {"scene": motion.scene}
        storage.write_arrays(folder / "arrays.safetensors", self.arrays | scene)
        edges = motion.t[[0, *self.task, -1]].tolist()
        manifest = {
            **self.world.save(folder / "model.mjz"),
            "rate_hz": self.rate_hz,
            "phases": {"approach": edges[:2], "task": edges[1:3], "retreat": edges[2:]},
            "clearance": self.clearance,
            **self.notes,
        }
        if self.task_copy:
            self.task_copy.write(folder)
            manifest["task_copy"] = self.task_copy.described()
        storage.undate(folder / "model.mjz")
        storage.write_manifest(folder / "plan.json", manifest | {"hash": (digest := _hash(folder, manifest))})
        return digest

    @classmethod
    def load(cls, folder: str | Path, task: TaskLike | None = None) -> Self:
        """The plan in `folder`. No code is executed, unless `task` names the plan's task file or class."""
        folder = Path(folder)
        with storage.reading(folder, "plan") as manifest:
            world = load_world(folder / "model.mjz", manifest)
            motion = read_joints(folder / "joints.csv", world, _AS_WRITTEN)
            wanted = read_poses(folder / "poses.csv", _AS_WRITTEN)
            arrays = storage.read_arrays(folder / "arrays.safetensors")
            if len(wanted.position) != len(motion.t) or len(arrays.get("scene", motion.t)) != len(motion.t):
                raise InputError(f"joints.csv and poses.csv in {folder} differ in length. Copy or make the plan again.")
            rate_hz = storage.number(manifest, "rate_hz", least=1)
            first, last = (round(time * rate_hz) for time in manifest["phases"]["task"])
            if not 0 <= first <= last < len(motion.t):
                raise ValueError("the task's phase lies outside the samples")
            task_copy = TaskCopy.read(folder, manifest)
            same_task = task_copy is None or task_copy.described() == manifest["task_copy"]
            plan = cls(
                world,
                Motion(motion.t, motion.joints, wanted.force, arrays.pop("scene", None)),
                poses.pose(wanted.position, wanted.quaternion),
                rate_hz,
                (first, last),
                storage.number(manifest, "clearance", least=0),
                _notes(manifest),
                arrays,
                intact=same_task and manifest["hash"] == _hash(folder, manifest),
                hash=storage.entry(manifest, "hash", str),
                task_copy=task_copy,
                folder=folder.absolute(),
            )
        return plan if task is None else plan.with_task(task)


def _notes(manifest: storage.Manifest) -> storage.Manifest:
    """The manifest's notes, with those parts checked that are used even of an edited plan."""
    storage.entry(manifest, "settings", dict)
    if "skill" in manifest:
        storage.entry(storage.entry(manifest, "skill", dict), "task", str)
    return {key: manifest[key] for key in _NOTES if key in manifest}


def _hash(folder: Path, manifest: storage.Manifest) -> str:
    """SHA-256 of the manifest and of the four files. Line ends do not count, since git may change them."""
    digest = hashlib.sha256(storage.canonical(manifest))
    for name in ("joints.csv", "poses.csv", "model.mjz", "arrays.safetensors"):
        contents = (folder / name).read_bytes()
        digest.update(hashlib.sha256(contents.replace(b"\r", b"") if name.endswith(".csv") else contents).digest())
    return digest.hexdigest()
