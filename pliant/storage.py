"""Folders and files that appear whole or not at all, and the versioned JSON that describes them."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import DivergenceError, InputError

FORMAT = 1
_MANIFESTS = ("run.json", "plan.json", "report.html")
_OURS = re.compile(
    r"(run|plan)(\.json)?|report\.html|model\.mjz|floor_map\.svg|(joints|poses|metrics)\.csv"
    r"|(weights|record|arrays)\.safetensors|(curves|errors)\.png"
)
"""The names that pliant writes into its folders. A folder that holds any other is never replaced."""


def require_free(path: str | Path, overwrite: bool) -> None:
    """Refuse an output folder that would lose data. Call it before long work; `new_folder` asks again."""
    path = Path(path)
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Name a new folder for the output.")
    existing = next(folder for folder in path.absolute().parents if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot create {path}: {existing} is not a writable folder. Choose another place.")
    if Path.cwd().is_relative_to(path.resolve()):
        raise InputError(f"{path} holds the working directory. Name a new folder for the output.")
    if path.exists() and any(path.iterdir()):
        foreign = next((entry for entry in path.rglob("*") if not _OURS.fullmatch(entry.name)), None)
        if foreign or not any((path / name).exists() for name in _MANIFESTS):
            example = foreign or next(path.iterdir())
            raise InputError(f"{path} holds {example}, which would be lost. Move that, or name a new folder.")
        if not overwrite:
            raise InputError(f"{path} exists already. Name a new folder, or pass --overwrite to replace it.")


@contextmanager
def new_folder(path: str | Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` if the block finishes, and vanishes if it does not."""
    path = Path(path).resolve()
    require_free(path, overwrite)
    with _scratch(path) as scratch:
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        yield new
        require_free(path, overwrite)
        try:
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


@contextmanager
def new_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch file that replaces `path` if the block finishes."""
    path = Path(path).resolve()
    with _scratch(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def _scratch(beside: Path) -> Iterator[Path]:
    beside.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{beside.name}.", dir=beside.parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_manifest(path: Path, contents: Mapping[str, Any]) -> None:
    path.write_text(json.dumps({"format": FORMAT, **contents}, indent=2, allow_nan=False) + "\n", "utf-8")


@contextmanager
def reading(folder: str | Path, kind: str) -> Iterator[dict[str, Any]]:
    """Yield the manifest of a "run" or "plan" folder. Damage met inside the block becomes an `InputError`."""
    path = Path(folder) / f"{kind}.json"
    if not path.is_file():
        inner = Path(folder) / kind
        remedy = f"Try {inner}." if inner.is_dir() else f"Name a folder that holds a {kind}.json."
        raise InputError(f"{folder} is not a {kind}. {remedy}")
    try:
        manifest = json.loads(path.read_text("utf-8"))
        if manifest["format"] != FORMAT:
            raise InputError(f"{path} has format {manifest['format']}; this pliant reads {FORMAT}. Upgrade pliant.")
        yield manifest
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The {kind} in {folder} is damaged ({error!r}). Copy or make it again.") from None


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    from safetensors.numpy import save

    require_finite(arrays, f"the data for {path.name}")
    path.write_bytes(save({name: np.asarray(array, order="C") for name, array in arrays.items()}))


def read_arrays(path: Path) -> dict[str, Array]:
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        arrays = load(path.read_bytes())
        require_finite(arrays, path.name)
    except (SafetensorError, DivergenceError) as error:
        raise ValueError(f"{path.name}: {error}") from None
    return arrays


def write_csv(path: Path, columns: Mapping[str, Array]) -> None:
    """Named columns at full precision."""
    require_finite(columns, f"the data for {path.name}")
    rows = np.column_stack(list(columns.values())).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + "\n")
        file.writelines(",".join(map(repr, row)) + "\n" for row in rows)


def require_finite(arrays: Mapping[str, Array], where: str) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise DivergenceError(f"{name} is not finite in {where}.")
