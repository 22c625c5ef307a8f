"""A plan: the exact samples to play, with all that is needed to check and play them elsewhere; and its folder."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np

from pliant import poses, storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.stored_world import load_world, save_world
from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.user.stored_copy import TaskCopy, open_task, stored_task
from pliant.toolkit.trajectory import TASK, Phase, Trajectory
from pliant.transfer.checks.checker import check
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.files import read_joints, read_poses
from pliant.transfer.files.settings import UnitSettings

_AS_WRITTEN = UnitSettings("m", "rad")
_POSE_COLUMNS = ("x", "y", "z", "qw", "qx", "qy", "qz")
_FORCE_COLUMNS = ("fx", "fy", "fz")
_POLICY_PREFIX = "policy."


@dataclass(frozen=True, eq=False)
class PlannedSkill:
    """The contact skill that a plan performs, as far as its feedback modes need it."""

    task: str
    """A built-in task's name, or `FILE.py:Class`."""
    algo: str
    stability: Stability
    """With the M and B that were chosen for the simulated servo."""
    schedule: Array
    """K (action period, axis, axis)."""


@dataclass(frozen=True, eq=False)
class Plan:
    world: World
    trajectory: Trajectory
    poses: Array
    """The tool pose (time, 4, 4) wanted at each sample."""
    rate_hz: float
    clearance: float
    settings: storage.Manifest
    """All that were in force, by key."""
    slow_down: float | None = None
    """The factor by which a timed path or a policy's motion was stretched. None if pliant chose the timing."""
    skill: PlannedSkill | None = None
    weights: dict[str, Array] = field(default_factory=dict)
    """Of the policy that the plan was made from, if there is one."""
    goal_room: Mapping[str, float] = field(default_factory=dict)
    """How much of a goal's tolerance in `position`, `orientation` or `joints` the plan's end leaves unused."""
    findings: storage.Manifest = field(default_factory=dict)
    """The `check` and the `placement` at the time of planning. They are for people to read, and decide nothing."""
    intact: bool = True
    """Whether the folder that it came from matched its hash."""
    hash: str | None = None
    """The one stated in that folder, by which a log names its plan."""
    task_copy: TaskCopy | None = None
    """Of the user's task whose skill this plan performs. A plan of format 1 has none."""
    folder: Path | None = None
    """Where the plan is stored, if it is."""

    def __repr__(self) -> str:
        return f"<Plan for {self.world.robot}: {len(self.trajectory.t):,} samples over {self.trajectory.t[-1]:.2f} s>"

    def check(self) -> Verdict:
        """Judge the samples afresh. A plan that was edited never passes."""
        verdict = check(self.world, self.trajectory, CollisionModel(self.world, self.clearance))
        if not self.intact:
            remedy = "The plan's files do not match its hash. Transfer again, or check joints.csv as a file of its own."
            verdict.violations.append(Violation("edited", None, 0.0, 1.0, 0.0, "changed plan", remedy))
        return verdict

    @property
    def task_name(self) -> str:
        """Of the contact task whose skill this plan performs; empty for any other plan."""
        return self.skill.task if self.skill else ""

    @property
    def task_span(self) -> tuple[int, int]:
        """The first and last sample of the task. The approach comes before them, and the retreat after."""
        return self.trajectory.span(TASK)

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
        self._write_samples(folder)
        manifest = {
            **save_world(self.world, folder / "model.mjz"),
            "rate_hz": self.rate_hz,
            "phases": _phase_times(self.trajectory),
            "clearance": self.clearance,
            **self.findings,
            "slow_down": self.slow_down,
        }
        if self.skill:
            manifest["skill"] = msgspec.to_builtins(
                _StoredSkill(self.skill.task, self.skill.algo, self.skill.stability)
            )
        if self.goal_room:
            manifest["reach"] = dict(self.goal_room)
        manifest["settings"] = self.settings
        if self.task_copy:
            self.task_copy.write(folder)
            manifest["task_copy"] = self.task_copy.described()
        storage.undate(folder / "model.mjz")
        digest = _hash(folder, manifest)
        storage.write_manifest(folder / "plan.json", manifest | {"hash": digest})
        return digest

    def _write_samples(self, folder: Path) -> None:
        trajectory = self.trajectory
        joints = {f"q{number}": column for number, column in enumerate(trajectory.joints.T, 1)}
        storage.write_csv(folder / "joints.csv", {"t": trajectory.t, **joints})

        quaternions = poses.without_sign_flips(poses.quaternion(self.poses))
        columns: dict[str, Array] = dict(
            zip(_POSE_COLUMNS, np.hstack([self.poses[:, :3, 3], quaternions]).T, strict=True)
        )
        if trajectory.force is not None:
            columns |= dict(zip(_FORCE_COLUMNS, trajectory.force.T, strict=True))
        storage.write_csv(folder / "poses.csv", {"t": trajectory.t, **columns})

        arrays = {_POLICY_PREFIX + name: array for name, array in self.weights.items()}
        optional = {
            "scene": trajectory.scene,
            "moment": trajectory.moment,
            "schedule": self.skill and self.skill.schedule,
        }
        arrays |= {name: array for name, array in optional.items() if array is not None}
        storage.write_arrays(folder / "arrays.safetensors", arrays)

    @classmethod
    def load(cls, folder: str | Path, task: TaskLike | None = None) -> Self:
        """The plan in `folder`. No code is executed, unless `task` names the plan's task file or class."""
        folder = Path(folder)
        with storage.reading(folder, "plan") as manifest:
            stored = msgspec.convert(manifest, _StoredPlan)
            world = load_world(folder / "model.mjz", manifest)
            arrays = storage.read_arrays(folder / "arrays.safetensors")
            trajectory, tool_poses = _read_samples(folder, world, stored, arrays)
            skill = None
            if stored.skill:
                skill = PlannedSkill(stored.skill.task, stored.skill.algo, stored.skill.stability, arrays["schedule"])
            weights = {
                name.removeprefix(_POLICY_PREFIX): array
                for name, array in arrays.items()
                if name.startswith(_POLICY_PREFIX)
            }
            task_copy = TaskCopy.read(folder, manifest)
            same_task = task_copy is None or task_copy.described() == manifest["task_copy"]
            plan = cls(
                world,
                trajectory,
                tool_poses,
                stored.rate_hz,
                stored.clearance,
                stored.settings,
                stored.slow_down,
                skill,
                weights,
                stored.reach,
                findings={key: manifest[key] for key in ("check", "placement") if key in manifest},
                intact=same_task and stored.hash == _hash(folder, manifest),
                hash=stored.hash,
                task_copy=task_copy,
                folder=folder.absolute(),
            )
        return plan if task is None else plan.with_task(task)


class _StoredSkill(msgspec.Struct):
    task: str
    algo: str
    stability: Stability


class _StoredPlan(msgspec.Struct):
    """What plan.json says beside its world."""

    rate_hz: Annotated[float, msgspec.Meta(ge=1, le=1e6)]
    clearance: Annotated[float, msgspec.Meta(ge=0, le=1)]
    phases: dict[str, list[float]]
    """By name, the times at which each phase of that name begins and ends: [from, to, from, to, ...]."""
    settings: dict[str, object]
    hash: str
    slow_down: Annotated[float, msgspec.Meta(gt=0)] | None = None
    skill: _StoredSkill | None = None
    reach: dict[str, float] = {}


def _phase_times(trajectory: Trajectory) -> dict[str, list[float]]:
    """As `_StoredPlan.phases` holds them."""
    times: dict[str, list[float]] = {}
    for name, first, last in trajectory.phases:
        times.setdefault(name, []).extend(trajectory.t[[first, last]].tolist())
    return times


def _read_phases(stored: _StoredPlan, count: int) -> tuple[Phase, ...]:
    """The phases of a plan with `count` samples."""
    phases = []
    for name, times in stored.phases.items():
        samples = [round(time * stored.rate_hz) for time in times]
        phases += [Phase(name, first, last) for first, last in zip(samples[::2], samples[1::2], strict=True)]
    if not any(phase.name == TASK for phase in phases):
        raise ValueError("it has no phase named task")
    if not all(0 <= phase.first <= phase.last < count for phase in phases):
        raise ValueError("a phase lies outside the samples")
    return tuple(sorted(phases, key=lambda phase: (phase.first, phase.last)))


def _read_samples(
    folder: Path, world: World, stored: _StoredPlan, arrays: dict[str, Array]
) -> tuple[Trajectory, Array]:
    """The trajectory, and the tool poses (time, 4, 4)."""
    samples = read_joints(folder / "joints.csv", world, _AS_WRITTEN)
    wanted = read_poses(folder / "poses.csv", _AS_WRITTEN)
    if wanted.quaternion is None:
        raise ValueError("poses.csv has no quaternions")
    scene, moment = arrays.get("scene"), arrays.get("moment")
    if any(values is not None and len(values) != len(samples.t) for values in (wanted.position, scene, moment)):
        raise InputError(f"joints.csv and poses.csv in {folder} differ in length. Copy or make the plan again.")
    phases = _read_phases(stored, len(samples.t))
    trajectory = Trajectory(samples.t, samples.joints, wanted.force, scene, moment=moment, phases=phases)
    return trajectory, poses.pose(wanted.position, wanted.quaternion)


def _hash(folder: Path, manifest: storage.Manifest) -> str:
    """SHA-256 of the manifest and of the four files. Line ends do not count, since git may change them."""
    digest = hashlib.sha256(storage.canonical(manifest))
    for name in ("joints.csv", "poses.csv", "model.mjz", "arrays.safetensors"):
        contents = (folder / name).read_bytes()
        digest.update(hashlib.sha256(contents.replace(b"\r", b"") if name.endswith(".csv") else contents).digest())
    return digest.hexdigest()
