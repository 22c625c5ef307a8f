"""Refusing an output that would lose data. Commands ask before they do any work."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from pliant.errors import InputError

TASK_FOLDER = "task"
"""Where a run or a plan keeps its copy of a user's task."""
_CONTENTS = {
    "run.json": ("weights.safetensors", "record.safetensors", "model.mjz", "metrics.csv", "curves.png", "errors.png"),
    "plan.json": ("joints.csv", "poses.csv", "model.mjz", "arrays.safetensors", "floor_map.svg"),
}
"""The files that pliant writes beside each manifest."""
_MODEL_SUFFIXES = (".xml", ".mjcf", ".urdf", ".xacro", ".mjz", ".stl", ".obj", ".dae", ".msh", ".ply")
"""No output is a model or a mesh, and any model that a command reads may include one."""


def files_among(*arguments: object) -> list[object]:
    """Those of a command's arguments that name files, and not a built-in robot, a pose or nothing."""
    return [argument for argument in arguments if isinstance(argument, str | Path) and os.path.isfile(argument)]


def require_free(path: str | Path, overwrite: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse an output folder that holds an input or a file that pliant did not write, or is replaced unasked."""
    path = Path(path)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Name a new folder for the output.")
    _require_safe_place(path, inputs)
    if Path.cwd().is_relative_to(path.resolve()):
        raise InputError(f"{path} holds the working directory. Name a new folder for the output.")
    if not path.exists() or not any(path.iterdir()):
        return
    written_by_pliant = _written_by_pliant(path)
    for entry in path.rglob("*"):
        if entry not in written_by_pliant:
            raise InputError(f"{path} holds {entry}, which would be lost. Move that, or name a new folder.")
    if not overwrite:
        raise InputError(f"{path} exists already. Name a new folder, or pass --overwrite to replace it.")


def require_new_file(path: str | Path, overwrite: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse an output file that is an input or a part of a run or plan, or is replaced unasked."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a new file for the output.")
    _require_safe_place(path, inputs)
    if path.exists() and path.resolve().suffix.lower() in _MODEL_SUFFIXES:
        raise InputError(f"{path} is a model or a mesh, which would be lost. Name a new file for the output.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already. Name a new file, or pass --overwrite to replace it.")


def require_new_log(path: str | Path) -> None:
    """A log is the only record of what a robot did, so not even --overwrite replaces one."""
    if os.path.lexists(path):
        raise InputError(f"The log {path} exists already, and is never overwritten. Name a new file with --log.")
    _require_safe_place(Path(path), ())


def require_new_bag(path: Path, overwrite: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse the folder for a ROS 2 bag, unless it is new or holds an earlier bag that may be replaced."""
    _require_safe_place(path, inputs)
    if not path.exists():
        return
    is_bag = path.is_dir() and {entry.name for entry in path.iterdir()} == {"metadata.yaml", f"{path.name}.db3"}
    if not is_bag:
        raise InputError(f"{path} exists already, and is no bag that pliant wrote. Name a new folder.")
    if not overwrite:
        raise InputError(f"{path} exists already. Name a new folder, or pass --overwrite to replace it.")


def _require_safe_place(path: Path, inputs: Iterable[object]) -> None:
    """Refuse an output that holds an input, is part of a run or plan, or cannot be created."""
    for source in inputs:
        if isinstance(source, str | Path) and _holds(path, source):
            raise InputError(
                f"{path} is or holds {source}, an input of this command, which would be lost. "
                "Name another place for the output."
            )
    real = Path(os.path.realpath(path))  # unlike Path.resolve, this does not raise on a loop of links
    for folder in real.parents:
        if real in _parts_of(folder):
            raise InputError(f"{path} is part of the run or plan in {folder}. Name a new file or folder elsewhere.")
    existing = next(folder for folder in real.parents if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot create {path}: {existing} is not a writable folder. Choose another place.")


def _holds(output: Path, source: str | Path) -> bool:
    """Whether replacing `output` would take away `source`, or a link by which it is reached."""
    if not (os.path.exists(output) and os.path.exists(source)):
        return False
    for spelling in (Path(os.path.abspath(source)), Path(source).resolve()):
        if any(place.exists() and place.samefile(output) for place in (spelling, *spelling.parents)):
            return True
    return False


def _parts_of(folder: Path) -> set[Path]:
    """The paths that belong to the run or plan in `folder`; none if it holds neither."""
    parts: set[Path] = set()
    for manifest, names in _CONTENTS.items():
        if not os.path.isfile(folder / manifest):
            continue
        parts |= {folder / name for name in (manifest, *names)}
        for name in _task_files(folder / manifest):
            file = Path(TASK_FOLDER, name)
            subfolders = file.parents[:-1]
            parts |= {folder / part for part in (file, *subfolders)}
    return parts


def _task_files(manifest: Path) -> list[str]:
    """The names in the manifest's copy of a task; none if it has no copy, or is too damaged to say."""
    try:
        task_copy = json.loads(manifest.read_bytes())["task_copy"]
        return list(task_copy["files"].keys())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []


def _written_by_pliant(folder: Path) -> set[Path]:
    """The paths in the folder of a run, of a plan, or of `pliant run`, which holds one of each and a report."""
    run, plan = folder / "run", folder / "plan"
    if (run / "run.json").is_file() and (folder / "report.html").is_file():
        return {run, plan, folder / "report.html"} | _parts_of(run) | _parts_of(plan)
    return _parts_of(folder)
