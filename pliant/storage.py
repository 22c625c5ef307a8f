"""Folders and files that appear whole or not at all, and the versioned JSON that describes them."""

import csv
import hashlib
import json
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from pliant.arrays import Array
from pliant.errors import DivergenceError, InputError
from pliant.outputs import require_free

FORMAT = 2
"""Of the runs and plans that are written. Every earlier one is read too."""
Manifest = dict[str, Any]
"""The contents of run.json or plan.json. `entry` takes a value out with its type checked."""
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
"""A number that is neither infinite nor NaN, both of which Python's JSON reader lets in."""
_DAMAGE = (OSError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
"""What reading a damaged folder may raise. msgspec's errors are among the ValueErrors."""
T = TypeVar("T")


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
            if old.exists() and not path.exists():  # interrupted between the two renames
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
    """Yield a hidden folder on the same file system as `beside`, so that a rename out of it is one step."""
    beside.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{beside.name}.", dir=beside.parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_manifest(path: Path, contents: Mapping[str, Any]) -> None:
    """Write `contents` as JSON, after the number of the format."""
    text = json.dumps({"format": FORMAT, **contents}, indent=2, allow_nan=False)
    path.write_text(text + "\n", "utf-8")


@contextmanager
def reading(folder: str | Path, kind: str) -> Iterator[Manifest]:
    """Yield the manifest of a "run" or "plan" folder. Damage met inside the block becomes an `InputError`."""
    path = Path(folder) / f"{kind}.json"
    if not path.is_file():
        inner = Path(folder) / kind
        remedy = f"Try {inner}." if inner.is_dir() else f"Name a folder that holds a {kind}.json."
        raise InputError(f"{folder} is not a {kind}. {remedy}")
    try:
        manifest = json.loads(path.read_text("utf-8-sig"))
        if not isinstance(manifest, dict):
            raise TypeError(f"{path.name} holds no JSON object")
        stored = entry(manifest, "format", int)
        if not 1 <= stored <= FORMAT:
            raise InputError(f"{path} has format {stored}; this pliant reads 1 to {FORMAT}. Upgrade pliant.")
        yield manifest
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"The {kind} in {folder} is damaged: {cause}. Copy or make it again.") from None


def entry(table: Manifest, key: str, kind: type[T]) -> T:
    """`table[key]` as any type that msgspec knows, such as `list[float]`. For use inside `reading`."""
    try:
        return msgspec.convert(table[key], kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{key} cannot be {table[key]!r:.60} ({error})") from None


def sha256(contents: bytes) -> str:
    """The hash, in hexadecimal."""
    return hashlib.sha256(contents).hexdigest()


def canonical(manifest: Manifest) -> bytes:
    """What a manifest's hash covers: all that it says but its format and that hash, however the file is laid out."""
    described = {key: value for key, value in manifest.items() if key not in ("format", "hash")}
    return json.dumps(described, sort_keys=True).encode()


def undate(archive: Path) -> None:
    """Take the time of writing out of a zip file, so that the same contents always have the same hash."""
    with zipfile.ZipFile(archive) as dated:
        members = {name: dated.read(name) for name in dated.namelist()}
    with zipfile.ZipFile(archive, "w") as undated:
        for name, contents in members.items():
            undated.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Write named arrays as a safetensors file. Raises if one is not finite."""
    from safetensors.numpy import save

    require_finite(arrays, f"the data for {path.name}")
    path.write_bytes(save({name: np.asarray(array, order="C") for name, array in arrays.items()}))


def read_arrays(path: Path) -> dict[str, Array]:
    """The arrays in a safetensors file, by name. For use inside `reading`."""
    from safetensors import SafetensorError
    from safetensors.numpy import load

    try:
        arrays = load(path.read_bytes())
        require_finite(arrays, path.name)
    except (SafetensorError, DivergenceError) as error:
        raise ValueError(f"{path.name}: {error}") from None
    return arrays


def write_csv(path: Path, columns: Mapping[str, Array]) -> None:
    """Write named columns at full precision. Raises if one is not finite."""
    require_finite(columns, f"the data for {path.name}")
    rows = np.column_stack(list(columns.values())).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(columns)
        file.writelines(",".join(map(repr, row)) + "\n" for row in rows)


def require_finite(arrays: Mapping[str, Array], where: str) -> None:
    """Raise a `DivergenceError` that names the first array with a NaN or an infinity."""
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise DivergenceError(f"{name} is not finite in {where}.")
