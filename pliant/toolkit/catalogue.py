"""Finding a contact task by its name, or in a user's Python file, and naming it so that it can be found again."""

import dataclasses
import importlib.util
import inspect
import sys
from pathlib import Path

import numpy as np

from pliant.errors import InputError, unknown
from pliant.toolkit.door import Door
from pliant.toolkit.reaching.settings import KINDS
from pliant.toolkit.task import ContactTask
from pliant.toolkit.wall import Wall

BUILT_IN: dict[str, type[ContactTask]] = {"wall": Wall, "door": Door}
TaskLike = str | Path | ContactTask | type[ContactTask]
_seen: dict[str, type[ContactTask]] = {}
"""Users' tasks by their references, so that one defined in a notebook or a running script is found again."""


def find_task(source: TaskLike) -> ContactTask:
    """`wall`, `door`, `FILE.py`, `FILE.py:Class`, or a task or its class."""
    if isinstance(source, str | Path):
        source = BUILT_IN.get(str(source)) or _seen.get(str(source)) or _from_file(str(source))
    kind = source if isinstance(source, type) else type(source)
    if bare := [field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING]:
        raise InputError(f"The setting {kind.__name__}.{bare[0]} has no default. Give every setting one.")
    task = source() if isinstance(source, type) else source
    _require_complete(task)
    _seen[reference(task)] = type(task)
    return task


def reference(task: ContactTask) -> str:
    kind = type(task)
    if kind in BUILT_IN.values():
        return kind.section
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return f"{Path(file).resolve() if file else 'notebook.py'}:{kind.__qualname__}"


def _from_file(source: str) -> type[ContactTask]:
    file, found, name = source.rpartition(".py")
    if not found or name[:1] not in ("", ":"):
        raise unknown("task", source, [*BUILT_IN, *KINDS, "FILE.py"])
    path = Path(file + ".py").resolve()
    if not path.is_file():
        raise InputError(f"The task is defined in {path}, which does not exist. Put the file there.")
    spec = importlib.util.spec_from_file_location(f"pliant_task_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{path} failed to load: {error!r}. Run it with Python to see where.") from error
    classes = inspect.getmembers(module, inspect.isclass)
    tasks = {key: kind for key, kind in classes if issubclass(kind, ContactTask) and kind.__module__ == spec.name}
    if not name and len(tasks) != 1:
        raise InputError(f"{path} defines {len(tasks)} subclasses of pliant.ContactTask. Name one: {path}:Class.")
    if name and name[1:] not in tasks:
        raise unknown(f"task in {path}", name[1:], tasks)
    return tasks[name[1:]] if name else next(iter(tasks.values()))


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
