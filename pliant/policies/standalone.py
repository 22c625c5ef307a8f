"""A policy as one Python file that runs with NumPy alone.

The file holds the very source that training ran, so the two cannot drift apart, and the numbers as a NumPy archive.
"""

import ast
import base64
import dataclasses
import functools
import importlib
import inspect
import io
from typing import Any

import numpy as np

from pliant.arrays import Array

_LOAD = '''
_ARCHIVE = """
{archive}"""
_ARRAYS = dict(np.load(io.BytesIO(base64.b64decode(_ARCHIVE)), allow_pickle=False))


def load():
    """A new copy of the policy."""
    return {expression}
'''


def standalone(policy: Any, usage: str, **constants: Any) -> str:
    """The text of a module whose `load()` rebuilds `policy`: dataclasses and named tuples of arrays and numbers."""
    arrays: dict[str, Array] = {}
    classes: list[type] = []

    def written(value: Any) -> str:
        if dataclasses.is_dataclass(value) or hasattr(value, "_fields"):
            classes.append(type(value))
            names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
            return f"{type(value).__name__}({', '.join(f'{name}={written(getattr(value, name))}' for name in names)})"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(written, value))}]"
        if np.ndim(value):
            arrays[name := f"a{len(arrays)}"] = np.asarray(value)
            return f"_ARRAYS[{name!r}]"
        return repr(np.asarray(value).item())

    expression, archive = written(policy), io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **arrays)
    imports, sources = {"import base64", "import io", "import numpy as np"}, {}
    for kind in classes:
        _collect(kind.__module__, kind.__name__, imports, sources)
    values = "\n".join(f"{name} = {value!r}" for name, value in constants.items())
    load = _LOAD.format(archive=base64.encodebytes(archive.getvalue()).decode(), expression=expression)
    return "\n\n\n".join([_docstring(usage), "\n".join(sorted(imports)), values, *sources.values(), load])


def _docstring(text: str) -> str:
    """A literal whose value is `text`, whatever quotes, backslashes or control characters a name has put there."""
    lines = (line.encode("unicode_escape").decode().replace('"', r"\"") for line in text.split("\n"))
    return '"""' + "\n".join(lines) + '"""'


class _Bare(ast.NodeTransformer):
    """Drops annotations and the class methods that build from a model, which would bring MuJoCo with them."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        node.returns = None
        return None if "classmethod" in map(ast.unparse, node.decorator_list) else self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AnnAssign:
        node.annotation = ast.Name("object")
        return node


def _collect(module: str, name: str, imports: set[str], sources: dict[tuple[str, str], str]) -> None:
    """Add what defines `name` in `module`, after all that it uses. A local or built-in name adds nothing."""
    for node in _statements(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in (alias for alias in node.names if (alias.asname or alias.name) == name):
                origin = getattr(node, "module", None)
                if origin and origin.startswith("pliant"):
                    _collect(origin, alias.name, imports, sources)
                else:
                    imports.add(ast.unparse(ast.ImportFrom(origin, [alias], 0) if origin else ast.Import([alias])))
        elif name in _defined(node) and (key := (module, _defined(node)[0])) not in sources:
            sources[key] = ""  # against recursion
            for used in sorted({part.id for part in ast.walk(node) if isinstance(part, ast.Name)}):
                _collect(module, used, imports, sources)
            del sources[key]
            sources[key] = ast.unparse(node)


@functools.cache
def _statements(module: str) -> list[ast.stmt]:
    return _Bare().visit(ast.parse(inspect.getsource(importlib.import_module(module)))).body


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Assign):
        return [part.id for part in ast.walk(node.targets[0]) if isinstance(part, ast.Name)]
    return [node.name] if isinstance(node, ast.FunctionDef | ast.ClassDef) else []
