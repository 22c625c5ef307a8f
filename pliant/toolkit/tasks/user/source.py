"""The Python source of a user's task: reading it once, and executing those very bytes.

A task's source is its file, and the modules that it imports from its own folder or below. Both are executed from
memory, so what was hashed is what runs, whatever happens to the files meanwhile.
"""

import ast
import builtins
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Self

from pliant.errors import InputError


@dataclass(frozen=True)
class TaskSource:
    path: Path
    """Of the task's file. It is the `__file__` that the code sees, and need not exist."""
    files: dict[str, bytes]
    """That file and its modules, by their paths from its folder."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """The file at `path`, and every module of its own that it imports, directly or not. Nothing is executed."""
        files, pending = {}, [path.name]
        while pending:
            name = pending.pop()
            if name not in files:
                files[name] = read_code(path.parent / name)
                pending += _own_modules(files[name], name, path.parent)
        return cls(path, files)

    def execute(self) -> ModuleType:
        """The task's module. A script that trains its own task is executed only up to that call."""
        importer = _Importer(self)
        module = ModuleType(f"pliant_task_{self.path.stem}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # dataclasses look their module up there
        try:
            with importer.serving(), suppress(_TrainingReached):
                importer.exec_module(module)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.path} failed to load: {error!r}. Run it with Python to see where.") from error
        return module


class _TrainingReached(BaseException):
    """Ends the loading of a script. It is no `Exception`, so that the script's own handlers let it through."""


def stop_if_loading() -> None:
    """Call before training. A script that is being loaded for its task has defined it by then, and must not go on."""
    if any(isinstance(finder, _Importer) for finder in sys.meta_path):
        raise _TrainingReached


def read_code(path: Path) -> bytes:
    """A file's bytes with Unix line ends: Python sees no difference, and git may change them."""
    try:
        return path.read_bytes().replace(b"\r\n", b"\n")
    except OSError as error:
        raise InputError(f"Cannot read the task's file {path}: {error.strerror}. Put the file there.") from None


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Serves the imports of a source's own modules from its bytes."""

    def __init__(self, source: TaskSource) -> None:
        self._folder, self._files = source.path.parent, source.files
        self._modules = [name for name in source.files if name != source.path.name]
        self._executed: dict[str, ModuleType] = {}

    @contextmanager
    def serving(self) -> Generator[None]:
        """Within this, the names of the source's modules mean those. Outside it, they mean what they did before."""
        if self in sys.meta_path:
            yield
            return
        hidden = self._take_modules()  # of the same names, but perhaps of another task or of older bytes
        sys.modules.update(self._executed)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self._executed = self._take_modules()
            sys.modules.update(hidden)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """The source's `__import__`. An import inside a method happens long after the file was executed."""
        is_own = level > 0 or self._file_of(name) is not None
        with self.serving() if is_own else nullcontext():
            return builtins.__import__(name, globals, locals, fromlist, level)

    def _take_modules(self) -> dict[str, ModuleType]:
        """Remove from `sys.modules`, and return, every module that has the name of one of the source's."""
        return {name: sys.modules.pop(name) for name in list(sys.modules) if self._file_of(name)}

    def _file_of(self, module: str) -> str | None:
        """The path, from the source's folder, of the module of this dotted name. None if it is not the source's."""
        stem = module.replace(".", "/")
        if any(name.startswith(f"{stem}/") for name in self._modules):
            return f"{stem}/__init__.py"
        return f"{stem}.py" if f"{stem}.py" in self._modules else None

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        name = self._file_of(fullname)
        if name is None:
            return None
        file = self._folder / name
        package = [str(file.parent)] if file.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(fullname, file, loader=self, submodule_search_locations=package)

    def exec_module(self, module: ModuleType) -> None:
        file = Path(str(module.__file__))
        code = self._files.get(file.relative_to(self._folder).as_posix(), b"")  # a package need have no __init__.py
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        exec(compile(code, file, "exec", dont_inherit=True), vars(module))


def _own_modules(code: bytes, name: str, folder: Path) -> Iterator[str]:
    """The files under `folder` that the code of the file `name` imports."""
    for module in _imports(code, name):
        parts = module.split(".")
        for depth in range(1, len(parts) + 1):
            stem = "/".join(parts[:depth])
            for file in (f"{stem}.py", f"{stem}/__init__.py"):
                if (folder / file).is_file() and not _is_library(parts[0], folder):
                    yield file


def _imports(code: bytes, name: str) -> Iterator[str]:
    """The dotted name of everything that the code imports, be it a module or a name in one."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):  # executing it will say where
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = PurePosixPath(name).parts[: -node.level] if node.level else ()
            origin = [*package, node.module] if node.module else [*package]
            yield from (".".join([*origin, alias.name]) for alias in node.names)


def _is_library(module: str, folder: Path) -> bool:
    """Whether this top-level name is pliant, or is something that Python finds outside `folder`."""
    if module == "pliant" or module in sys.stdlib_module_names:
        return True
    spec = importlib.machinery.PathFinder.find_spec(module)
    return bool(spec and spec.origin and not Path(spec.origin).resolve().is_relative_to(folder))
