"""A plan: the exact samples to play, with all that is needed to check and play them elsewhere; and its folder."""

import hashlib
import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from pliant import poses, storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import World
from pliant.transfer.check import check
from pliant.transfer.files import read_joints, read_poses
from pliant.transfer.gauge import Gauge
from pliant.transfer.motion import Motion
from pliant.transfer.settings import UnitSettings
from pliant.transfer.verdict import Verdict, Violation

_AS_WRITTEN = UnitSettings("m", "rad")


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

    def __repr__(self) -> str:
        return f"<Plan for {self.world.robot}: {len(self.motion.t):,} samples over {self.motion.t[-1]:.2f} s>"

    def check(self) -> Verdict:
        """Judge the samples afresh. A plan that was edited never passes."""
        verdict = check(self.world, self.motion, Gauge(self.world, self.clearance))
        if not self.intact:
            remedy = "The plan's files do not match its hash. Transfer again, or check joints.csv as a file of its own."
            verdict.violations.append(Violation("edited", None, 0.0, 1.0, 0.0, "changed plan", remedy))
        return verdict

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
        _undate(folder / "model.mjz")
        storage.write_manifest(folder / "plan.json", manifest | {"hash": (digest := _hash(folder, manifest))})
        return digest

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        with storage.reading(folder, "plan") as manifest:
            world = World.load(folder / "model.mjz", manifest)
            motion = read_joints(folder / "joints.csv", world, _AS_WRITTEN)
            wanted = read_poses(folder / "poses.csv", _AS_WRITTEN)
            arrays = storage.read_arrays(folder / "arrays.safetensors")
            if len(wanted.position) != len(motion.t) or len(arrays.get("scene", motion.t)) != len(motion.t):
                raise InputError(f"joints.csv and poses.csv in {folder} differ in length. Copy or make the plan again.")
            first, last = (round(time * manifest["rate_hz"]) for time in manifest["phases"]["task"])
            return cls(
                world,
                Motion(motion.t, motion.joints, wanted.force, arrays.pop("scene", None)),
                poses.pose(wanted.position, wanted.quaternion),
                manifest["rate_hz"],
                (first, last),
                manifest["clearance"],
                {
                    key: manifest[key]
                    for key in ("check", "slow_down", "placement", "skill", "settings")
                    if key in manifest
                },
                arrays,
                manifest["hash"] == _hash(folder, manifest),
                manifest["hash"],
            )


def _undate(archive: Path) -> None:
    """Take the time of writing out of a zip file, so that one plan always has one hash."""
    with zipfile.ZipFile(archive) as dated:
        members = {name: dated.read(name) for name in dated.namelist()}
    with zipfile.ZipFile(archive, "w") as undated:
        for name, contents in members.items():
            undated.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)


def _hash(folder: Path, manifest: dict[str, Any]) -> str:
    """SHA-256 of the manifest and of the four files. Line ends do not count, since git may change them."""
    described = {key: value for key, value in manifest.items() if key not in ("format", "hash")}
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
    for name in ("joints.csv", "poses.csv", "model.mjz", "arrays.safetensors"):
        contents = (folder / name).read_bytes()
        digest.update(hashlib.sha256(contents.replace(b"\r", b"") if name.endswith(".csv") else contents).digest())
    return digest.hexdigest()
