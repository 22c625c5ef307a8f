"""Refusing an output file that would lose data, before any work is done."""

from pathlib import Path

from pliant.errors import InputError


def require_new_file(path: Path, overwrite: bool, *inputs: Path) -> None:
    if path.is_dir() or any(path.resolve() == each.resolve() for each in inputs):
        raise InputError(f"{path} is a folder or an input. Name a new file for the output.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists already. Name a new file, or pass --overwrite to replace it.")
