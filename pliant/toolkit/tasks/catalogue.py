"""Finding a contact task that the user has named: a built-in one, one in a Python file, or a class."""

import dataclasses
import inspect
import sys
import weakref
from pathlib import Path

import numpy as np

from pliant.errors import InputError, unknown
from pliant.toolkit.tasks.contact.door import Door
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.toolkit.tasks.reaching.settings import KINDS
from pliant.toolkit.tasks.user.source import Source

BUILT_IN: dict[str, type[ContactTask]] = {"wall": Wall, "door": Door}
TaskLike = str | Path | ContactTask | type[ContactTask]
_sources = weakref.WeakKeyDictionary[type[ContactTask], Source]()
"""The bytes that were executed to make each class that came from a file."""


def find_task(named: TaskLike) -> ContactTask:
    """The task `wall`, `door`, `FILE.py` or `FILE.py:Class`, or of a class or instance.

    This executes the file. The name in a run or plan is not the user's word, and goes to `task_copy` instead.
    """
    if isinstance(named, str | Path):
        named = BUILT_IN.get(str(named)) or _from_file(str(named))
    kind = named if isinstance(named, type) else type(named)
    if bare := [field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING]:
        raise InputError(f"The setting {kind.__name__}.{bare[0]} has no default. Give every setting one.")
    task = named() if isinstance(named, type) else named
    _require_complete(task)
    return task


def reference(task: ContactTask) -> str:
    """The name that a run stores: a built-in task's own, or `FILE.py:Class`."""
    kind = type(task)
    if kind in BUILT_IN.values():
        return kind.section
    return f"{_file_of(kind) or 'notebook.py'}:{kind.__qualname__}"


def split_name(name: str) -> tuple[str, str]:
    """The file and the class of `FILE.py:Class`. The class is empty for `FILE.py`."""
    stem, found, rest = name.rpartition(".py")
    if not found or rest[:1] not in ("", ":"):
        raise unknown("task", name, [*BUILT_IN, *KINDS, "FILE.py"])
    return f"{stem}.py", rest[1:]


def file_named(named: TaskLike | None) -> Path | None:
    """The Python file behind what the user has given as a task, if there is one. Nothing is executed."""
    if isinstance(named, str | Path):
        stem, found, _ = str(named).rpartition(".py")
        return Path(f"{stem}.py") if found else None
    return named and _file_of(named if isinstance(named, type) else type(named))


def source_of(kind: type[ContactTask]) -> Source | None:
    """The code that defines a class. None if it is in no file, as in a notebook."""
    if kind in _sources:
        return _sources[kind]
    file = _file_of(kind)
    return file and Source.read(file)


def task_in(source: Source, name: str) -> type[ContactTask]:
    """Execute `source`, and return its task of this name or, if the name is empty, its only task."""
    module, path = source.execute(), source.path
    tasks = {
        key: kind
        for key, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, ContactTask) and kind.__module__ == module.__name__
    }
    if not name and len(tasks) != 1:
        raise InputError(f"{path} defines {len(tasks)} subclasses of pliant.ContactTask. Name one: {path}:Class.")
    if name and name not in tasks:
        raise InputError(
            f"{path} defines no task {name!r} at its top level, only {list(tasks)}. Name one of those or, in Python, "
            "pass the class."
        )
    kind = tasks[name] if name else next(iter(tasks.values()))
    _sources[kind] = source
    return kind


def _from_file(name: str) -> type[ContactTask]:
    file, wanted = split_name(name)
    return task_in(Source.read(Path(file).resolve()), wanted)


def _file_of(kind: type[ContactTask]) -> Path | None:
    if kind in _sources:
        return _sources[kind].path
    file = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    return file.resolve() if file.suffix == ".py" and file.is_file() else None


def _require_complete(task: ContactTask) -> None:
    name = type(task).__name__
    missing = [key for key in ("section", "scene", "duration", "axes", "tool_axis") if not hasattr(task, key)]
    if type(task).reference is ContactTask.reference:
        missing.append("reference")
    if missing:
        raise InputError(f"The task {name} does not define {', '.join(missing)}. See docs/custom.md.")
    if set(inspect.get_annotations(type(task))) - {*vars(type(task)).get("__dataclass_fields__", ())}:
        raise InputError(f"The task {name} has settings, so decorate it with @dataclass(frozen=True).")
    axes = np.array(task.axes, float)
    if axes.shape not in ((1, 3), (2, 3)) or not np.allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-6):
        raise InputError(f"{name}.axes must hold one or two orthogonal unit vectors, as in ((0, 0, -1),).")
    states, actions = 3 * len(axes) + 1, 2 * len(axes) - 1
    if (len(task.state_scale), len(task.action_scale)) != (states, actions):
        raise InputError(f"With {len(axes)} axes, {name} needs {states} state_scale and {actions} action_scale values.")
    if not 0.1 <= task.duration <= 120:
        raise InputError(f"{name}.duration is {task.duration} s. pliant takes 0.1 to 120 s.")
    points = np.asarray(task.reference(np.linspace(0, task.duration, 50)))
    if points.shape != (50, 3) or not np.isfinite(points).all():
        raise InputError(f"{name}.reference(t) must return finite points of shape (len(t), 3), not {points.shape}.")
    if clash := {field.name for field in dataclasses.fields(task)} & {"section", "scene", "axes", "tool_axis", "robot"}:
        raise InputError(f"{name}.{clash.pop()} is no setting: write it without a type annotation.")
