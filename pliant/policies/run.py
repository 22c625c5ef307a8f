"""A run: what training leaves behind, and its folder."""

import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pliant import storage
from pliant.arrays import Array
from pliant.models.world import World

_PLAIN = {"task": str, "algo": str, "robot": str, "seed": int, "settings": dict, "summary": dict}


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

    def __repr__(self) -> str:
        return f"<Run of {self.task} by {self.algo} on {self.robot}, seed {self.seed}>"

    def write(self, folder: Path) -> None:
        """Fill a folder that `storage.new_folder` gave."""
        manifest = {key: getattr(self, key) for key in _PLAIN}
        libraries = {name: version(name) for name in ("pliant", "mujoco", "jax", "numpy", "optax")}
        manifest["versions"] = {"python": platform.python_version(), **libraries}
        manifest["world"] = self.world and self.world.save(folder / "model.mjz")
        storage.write_arrays(folder / "weights.safetensors", self.weights)
        storage.write_arrays(folder / "record.safetensors", self.record)
        storage.write_manifest(folder / "run.json", manifest)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        with storage.reading(folder, "run") as manifest:
            return cls(
                **{key: kind(manifest[key]) for key, kind in _PLAIN.items()},
                weights=storage.read_arrays(folder / "weights.safetensors"),
                record=storage.read_arrays(folder / "record.safetensors"),
                world=manifest["world"] and World.load(folder / "model.mjz", manifest["world"]),
            )
