"""Loading the `ContactTask` that a user has written, from a file or a class, and refusing one that is incomplete."""

import dataclasses
import inspect
import sys
import weakref
from pathlib import Path

import numpy as np

from pliant.errors import InputError, unknown
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.task import Task
from pliant.toolkit.tasks.user.source import TaskSource

TaskLike = str | Path | ContactTask | type[ContactTask] | Task
"""What a user may give as a task; or a task that has been found already."""

_REQUIRED = ("section", "scene", "duration", "axes", "tool_axis")
_NO_SETTINGS = {"section", "scene", "axes", "tool_axis", "robot"}
"""Attributes that are read from the class, so that a field of the same name would be ignored."""
_SHORTEST, _LONGEST = 0.1, 120
"""Seconds that an episode may last."""
_TRIAL_TIMES = 50
"""At so many times the reference is tried."""

_sources = weakref.WeakKeyDictionary[type[ContactTask], TaskSource]()
"""The bytes that were executed to make each class that came from a file."""


def load_definition(named: str | Path | ContactTask | type[ContactTask]) -> ContactTask:
    """The task of `FILE.py`, of `FILE.py:Class`, or of a class or an instance. This executes the file."""
    if isinstance(named, str | Path):
        named = class_in_file(str(named))
    kind = class_of(named)
    for field in dataclasses.fields(kind):
        if field.default is dataclasses.MISSING:
            raise InputError(f"The setting {kind.__name__}.{field.name} has no default. Give every setting one.")
    task = named() if isinstance(named, type) else named
    _require_complete(task)
    _require_sound(task)
    return task


def definition_of(task: Task) -> ContactTask:
    """The `ContactTask` behind a task. Raises if there is none."""
    if not isinstance(task.own_settings, ContactTask):
        raise InputError(f"{task.name!r} is no contact task. Name one, or a run or plan of one.")
    return task.own_settings


def class_of(task: ContactTask | type[ContactTask] | Task) -> type[ContactTask]:
    """The class itself, or that of an instance."""
    if isinstance(task, Task):
        return type(definition_of(task))
    return task if isinstance(task, type) else type(task)


def stored_name(kind: type[ContactTask]) -> str:
    """`FILE.py:Class`, as a run stores it."""
    return f"{_file_of(kind) or 'notebook.py'}:{kind.__qualname__}"


def is_file_name(name: str) -> bool:
    """Whether this is `FILE.py` or `FILE.py:Class`."""
    _, suffix, rest = name.rpartition(".py")
    return bool(suffix) and rest[:1] in ("", ":")


def split_name(name: str) -> tuple[str, str]:
    """The file and the class of `FILE.py:Class`. The class is empty for `FILE.py`."""
    if not is_file_name(name):
        raise unknown("task", name, ["FILE.py", "FILE.py:Class"])
    stem, _, rest = name.rpartition(".py")
    return f"{stem}.py", rest.removeprefix(":")


def files_named(named: TaskLike | None) -> list[Path]:
    """The Python file behind what the user has given as a task, and its own modules. Nothing is executed."""
    if isinstance(named, Task):
        named = named.name
    if named is None:
        return []
    if isinstance(named, str | Path):
        stem, suffix, _ = str(named).rpartition(".py")
        file = Path(f"{stem}.py") if suffix else None
    else:
        file = _file_of(class_of(named))
    if file is None or not file.is_file():
        return []
    return [file.parent / name for name in TaskSource.read(file).files]


def source_of(kind: type[ContactTask]) -> TaskSource | None:
    """The code that defines a class. None if it is in no file, as in a notebook."""
    if kind in _sources:
        return _sources[kind]
    file = _file_of(kind)
    return None if file is None else TaskSource.read(file)


def class_in_file(name: str, default_class: str = "") -> type[ContactTask]:
    """Execute the file of `FILE.py[:Class]`, and return its task of that name, or else of `default_class`."""
    file, wanted = split_name(name)
    return class_in(TaskSource.read(Path(file).resolve()), wanted or default_class)


def class_in(source: TaskSource, name: str) -> type[ContactTask]:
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


def _file_of(kind: type[ContactTask]) -> Path | None:
    if kind in _sources:
        return _sources[kind].path
    module = sys.modules.get(kind.__module__)
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix == ".py" and file.is_file():
        return file.resolve()
    return None


def _require_complete(task: ContactTask) -> None:
    """The class must define all that has no default, and its settings must be fields."""
    kind = type(task)
    missing = [key for key in _REQUIRED if not hasattr(task, key)]
    if kind.reference is ContactTask.reference:
        missing.append("reference")
    if missing:
        raise InputError(f"The task {kind.__name__} does not define {', '.join(missing)}. See docs/custom.md.")
    annotated = set(inspect.get_annotations(kind))
    fields = set(vars(kind).get("__dataclass_fields__", ()))
    if annotated - fields:
        raise InputError(f"The task {kind.__name__} has settings, so decorate it with @dataclass(frozen=True).")
    for field in dataclasses.fields(task):
        if field.name in _NO_SETTINGS:
            raise InputError(f"{kind.__name__}.{field.name} is no setting: write it without a type annotation.")


def _require_sound(task: ContactTask) -> None:
    """Its axes, scales, duration and reference must fit together."""
    name = type(task).__name__
    axes = np.array(task.axes, float)
    if axes.shape not in ((1, 3), (2, 3)) or not np.allclose(axes @ axes.T, np.eye(len(axes)), atol=1e-6):
        raise InputError(f"{name}.axes must hold one or two orthogonal unit vectors, as in ((0, 0, -1),).")
    states = 3 * len(axes) + 1  # position, velocity and force along each axis, and a constant
    actions = 2 * len(axes) - 1  # the size of K; with two axes, its shape and orientation too
    if (len(task.state_scale), len(task.action_scale)) != (states, actions):
        raise InputError(f"With {len(axes)} axes, {name} needs {states} state_scale and {actions} action_scale values.")
    if not _SHORTEST <= task.duration <= _LONGEST:
        raise InputError(f"{name}.duration is {task.duration} s. pliant takes {_SHORTEST} to {_LONGEST} s.")
    if type(task).scores is ContactTask.scores and task.settling >= task.duration:
        raise InputError(
            f"{name} lasts {task.duration:g} s, and its force is scored from settling = {task.settling:g} s on. "
            "Give it an earlier settling."
        )
    points = np.asarray(task.reference(np.linspace(0, task.duration, _TRIAL_TIMES)))
    if points.shape != (_TRIAL_TIMES, 3) or not np.isfinite(points).all():
        raise InputError(f"{name}.reference(t) must return finite points of shape (len(t), 3), not {points.shape}.")
