"""The copy of a user's task that travels with its runs and plans, and the rule for when that copy is executed.

A run or a plan is data that anybody may have made, and a task is Python. So the copy is executed only if this user has
trained the same bytes, which `trust` records. Otherwise the user names a file, which must have the same bytes.
"""

import json
import tempfile
import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Self

import numpy as np

from pliant import storage
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.loading import load_model
from pliant.outputs import TASK_FOLDER
from pliant.toolkit.tasks.catalogue import TASKS
from pliant.toolkit.tasks.contact.admittance_task import AdmittanceTask
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.tasks.task import Task
from pliant.toolkit.tasks.user import trust
from pliant.toolkit.tasks.user.loading import (
    TaskLike,
    class_in,
    class_in_file,
    class_of,
    definition_of,
    load_definition,
    source_of,
    split_name,
    stored_name,
)
from pliant.toolkit.tasks.user.source import TaskSource, read_code

_SCENE = "scene.mjz"
"""A scene that the task names as a file is kept as one archive, with what it includes and its meshes."""
_TRAITS = ("duration", "target_force", "axes", "tool_axis", "start_stiffness", "state_scale", "action_scale")
_REFERENCE_POINTS = 25
"""At so many times the reference is one of the traits."""
_SAME_NUMBER = 1e-9
"""Numbers may differ in their last digits from one computer to the next."""

_trained_here: dict[str, type[ContactTask]] = {}
"""By digest, the classes that this process has trained. One from a notebook can be found nowhere else."""


@dataclass(frozen=True, eq=False)
class TaskCopy:
    name: str
    """`FILE.py:Class`, where the task was when it was trained."""
    files: dict[str, bytes]
    """Its source, which a task from a notebook lacks, and its scene if that is a file."""
    traits: dict[str, list[float] | str]
    """What the task asks of the arm at its default settings. It shows a change that no source file does."""
    kind: type[ContactTask] | None = None
    """The class, once the task may be executed and has been."""

    @classmethod
    def of(cls, task: ContactTask) -> Self:
        """The copy of a task that the user has written and named."""
        kind = type(task)
        source = source_of(kind)
        files = dict(source.files) if source else {}
        if not mjcf.is_text(task.scene):
            files[_SCENE] = _archive_of(task.scene)
        copy = cls(stored_name(kind), files, {})._with_class(kind)
        assert copy.kind is not None
        return replace(copy, traits=_traits_of(copy.kind))

    @cached_property
    def digest(self) -> str:
        """The hash by which `trust` knows this copy."""
        return storage.sha256(json.dumps(self.described(), sort_keys=True).encode())

    @property
    def code(self) -> dict[str, bytes]:
        """The Python files, by their paths from the task's folder."""
        return {name: contents for name, contents in self.files.items() if name != _SCENE}

    @property
    def _path(self) -> Path:
        """Of the task's file when it was trained, perhaps on another kind of computer."""
        file = split_name(self.name)[0]
        return Path(file) if Path(file).name in self.files else Path(PureWindowsPath(file).name)

    def record_training(self) -> None:
        """From now on this user's commands may execute the copy."""
        assert self.kind is not None
        _trained_here[self.digest] = self.kind
        trust.grant(self.digest)

    def opened(self, named: TaskLike | None, folder: Path | None) -> Self:
        """With its class: from `named`, if the user has named the task, and otherwise from the copy in `folder`."""
        if named is not None:
            return self._checked(self._named_class(named))
        if self.kind is not None:
            return self
        if trust.is_granted(self.digest) and self.digest in _trained_here:
            return self._checked(_trained_here[self.digest])
        if not self.code:
            raise InputError(
                f"The task {class_name(self.name)} was defined in a notebook, so there is no file of it. Pass its "
                "class as task=, or put it in a file and name that with --task FILE."
            )
        if not trust.is_granted(self.digest):
            kept = Path(folder or "", TASK_FOLDER)
            raise InputError(
                f"This needs the Python code of the task {class_name(self.name)}, which you did not train, so it was "
                f"not executed. Read {', '.join(self.code)} in {kept} and, if you trust that code, give "
                f"--task {kept / self._path.name}."
            )
        return self._checked(class_in(TaskSource(self._path, self.code), class_name(self.name)))

    def _named_class(self, named: TaskLike) -> type[ContactTask]:
        """Nothing of a named file is executed before it has been compared with the copy."""
        if not isinstance(named, str | Path) or not self.code:
            kind = _class_named(named, self.name)
            if self.code and (source := source_of(kind)):
                self._require_same_code(source.path, source.files)
            return kind
        file, wanted = split_name(str(named))
        path = Path(file).resolve()
        self._require_same_code(path, {})
        code = {path.name if name == self._path.name else name: contents for name, contents in self.code.items()}
        kind = class_in(TaskSource(path, code), wanted or class_name(self.name))
        return _class_named(kind, self.name)

    def _require_same_code(self, path: Path, executed: dict[str, bytes]) -> None:
        """Of the task file at `path` and its modules: as they were `executed` or, if they were not, as they are now."""
        for name, contents in self.code.items():
            file = path if name == self._path.name else path.parent / name
            found = executed.get(file.relative_to(path.parent).as_posix()) or read_code(file)
            if found != contents:
                raise InputError(
                    f"{file} has changed: its hash is not that of the code that was trained. Name that code, of which "
                    f"the run or plan has a copy in its folder {TASK_FOLDER}, or train again."
                )

    def _checked(self, kind: type[ContactTask]) -> Self:
        """The copy with this class. Raises if that does not have the traits that were trained."""
        copy = self._with_class(kind)
        assert copy.kind is not None
        load_definition(copy.kind)  # refuses one that is incomplete
        found = _traits_of(copy.kind)
        for name, trained in self.traits.items():
            if not _alike(found.get(name), trained):
                raise InputError(
                    f"The task {kind.__name__} has changed since it was trained: its {name} differs. Restore its "
                    "definition and the files that it reads, or train again."
                )
        return copy

    def _with_class(self, kind: type[ContactTask]) -> Self:
        """A scene that is a file is taken from the copy, since the original may have moved or changed."""
        if _SCENE in self.files:
            scratch = tempfile.TemporaryDirectory()
            scene = Path(scratch.name, _SCENE)
            scene.write_bytes(self.files[_SCENE])
            kind = type(kind.__name__, (kind,), {"scene": scene, "__module__": kind.__module__})
            weakref.finalize(kind, scratch.cleanup)
        return replace(self, kind=kind)

    def described(self) -> dict[str, object]:
        """What a manifest says of the copy."""
        hashes = {name: storage.sha256(contents) for name, contents in self.files.items()}
        return {"name": self.name, "files": hashes, "traits": self.traits}

    def write(self, folder: Path) -> None:
        """Put the files into the folder of a run or plan."""
        for name, contents in self.files.items():
            file = folder / TASK_FOLDER / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(contents)

    @classmethod
    def read(cls, folder: Path, manifest: storage.Manifest) -> Self | None:
        """The copy in a run's or plan's folder, if there is one. Compare `described()` with the manifest's."""
        if manifest.get("task_copy") is None:
            return None
        described, files = storage.entry(manifest, "task_copy", dict), {}
        for name in storage.entry(described, "files", dict):
            if Path(name).anchor or ".." in Path(name).parts:
                raise ValueError(f"{name} lies outside the copy of the task")
            file = folder / TASK_FOLDER / name
            files[name] = file.read_bytes() if name == _SCENE else read_code(file)
        return cls(storage.entry(described, "name", str), files, storage.entry(described, "traits", dict))


def copy_of(task: Task) -> TaskCopy | None:
    """The copy that a run keeps of a task that the user has named. None if the task is built in."""
    if task.name in TASKS:
        return None
    return TaskCopy.of(definition_of(task))


def open_task(name: str, copy: TaskCopy | None, named: TaskLike | None, folder: Path | None) -> TaskCopy | None:
    """The copy, with its class, of the task that a run or plan calls `name`. None if the task is built in."""
    if not name or name in TASKS:
        if named is not None:
            raise InputError("--task does not apply: this was not made from a task file. Leave it out.")
        return None
    if copy is not None:
        return copy.opened(named, folder)
    if named is None:
        raise InputError(
            f"This was stored without a copy of its task, {name}, so that file was not executed. If you trust it, and "
            "it is as it was trained, name it with --task FILE."
        )
    return TaskCopy.of(load_definition(_class_named(named, name)))


def task_of(name: str, copy: TaskCopy | None, folder: Path | None) -> Task:
    """The task that a run or plan calls `name`, at its default settings. Raises unless it may be executed."""
    if name in TASKS:
        return TASKS[name]
    opened = open_task(name, copy, None, folder)
    if opened is None or opened.kind is None:
        raise InputError(f"{name!r} is no task. Name a run or plan of one.")
    return AdmittanceTask(name, opened.kind())


def stored_task(name: str, copy: TaskCopy | None, folder: Path | None) -> ContactTask:
    """As `task_of`, but the definition of a contact task."""
    return definition_of(task_of(name, copy, folder))


def class_name(name: str) -> str:
    """`Wipe` of `wipe.py:Wipe`. A built-in task's name is returned as it is."""
    return name.rpartition(":")[2].rpartition(".")[2]


def _class_named(named: TaskLike, name: str) -> type[ContactTask]:
    """The class that the user has named, which must be called as the one in `name` is."""
    if isinstance(named, str | Path):
        named = class_in_file(str(named), class_name(name))
    kind = class_of(named)
    if kind.__name__ != class_name(name):
        raise InputError(f"The task that was trained is {class_name(name)}, not {kind.__name__}. Name that one.")
    return kind


def _archive_of(scene: str | Path) -> bytes:
    """A scene's file as a MuJoCo archive, whose bytes do not depend on the date."""
    spec, model = load_model(scene, "scene")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, _SCENE)
        spec.encode(str(path), model=model)
        storage.undate(path)
        return path.read_bytes()


def _traits_of(kind: type[ContactTask]) -> dict[str, list[float] | str]:
    task = kind()
    numbers = {name: getattr(task, name) for name in _TRAITS}
    numbers["reference"] = task.reference(np.linspace(0, task.duration, _REFERENCE_POINTS))
    traits: dict[str, list[float] | str] = {name: np.ravel(values).tolist() for name, values in numbers.items()}
    if mjcf.is_text(task.scene):
        traits["scene"] = storage.sha256(str(task.scene).encode())
    traits["configured scene"] = task.scene_digest()
    return traits


def _alike(found: list[float] | str | None, trained: list[float] | str) -> bool:
    if not (isinstance(found, list) and isinstance(trained, list)):
        return found == trained
    return len(found) == len(trained) and np.allclose(found, trained, rtol=_SAME_NUMBER, atol=_SAME_NUMBER)
