"""A policy as one Python file that runs with NumPy alone.

The file is a fixed list of pliant's own modules, copied whole, and then the policy's numbers as a NumPy archive. So it
runs the very code that training ran. The modules share one namespace there, which makes their imports from each other
needless, and those lines are left out. A test keeps the names in them apart.
"""

import base64
import dataclasses
import inspect
import io
import re
from collections.abc import Mapping
from types import ModuleType

import numpy as np

from pliant import arrays, errors
from pliant.arrays import Array

BASE_RUNTIME = (arrays, errors)
"""The modules that every export begins with. Those of its policy and of its task follow."""

_NEEDLESS_IMPORT = re.compile(r"^from (pliant[\w.]* import (\([^)]*\)|.*)|typing import Self)\n", re.MULTILINE)
_IMPORTS = """import base64
import io

Self = World = object  # for annotations alone: the first needs Python 3.11, and the second MuJoCo
"""
_DATA = '''_ARCHIVE = """
{archive}"""
_ARRAYS = dict(np.load(io.BytesIO(base64.b64decode(_ARCHIVE)), allow_pickle=False))


def load():
    """A new copy of the policy."""
    return {expression}
'''


def module_text(policy: object, runtime: tuple[ModuleType, ...], usage: str, constants: Mapping[str, object]) -> str:
    """The text of a module whose `load()` rebuilds `policy`, from classes that the modules of `runtime` define.

    `usage` becomes its docstring. The `constants` are numbers, texts and lists of them.
    """
    stored: dict[str, Array] = {}
    expression = _expression(policy, runtime, stored)
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **stored)

    parts = [_docstring(usage), _IMPORTS]
    for module in runtime:
        parts.append(f"# From {module.__name__}\n" + _NEEDLESS_IMPORT.sub("", inspect.getsource(module)))
    parts.append("".join(f"{name} = {value!r}\n" for name, value in constants.items()))
    parts.append(_DATA.format(archive=base64.encodebytes(archive.getvalue()).decode(), expression=expression))
    return "\n\n".join(parts)


def _expression(value: object, runtime: tuple[ModuleType, ...], stored: dict[str, Array]) -> str:
    """Python that rebuilds `value`: dataclasses, named tuples and lists of numbers. Its arrays go into `stored`."""
    fields = getattr(value, "_fields", [])
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value)]
    if fields and inspect.getmodule(type(value)) in runtime:
        arguments = ", ".join(f"{name}={_expression(getattr(value, name), runtime, stored)}" for name in fields)
        return f"{type(value).__name__}({arguments})"
    if not fields and isinstance(value, list | tuple):
        return f"[{', '.join(_expression(item, runtime, stored) for item in value)}]"
    if fields or callable(value):
        raise errors.InputError(
            f"This policy holds a {type(value).__name__}, which cannot be exported. Make the policy a dataclass or a "
            "named tuple of numbers, in one module that needs NumPy alone."
        )
    array = np.asarray(value)
    if array.ndim == 0:
        return repr(array.item())
    name = f"a{len(stored)}"
    stored[name] = array
    return f"_ARRAYS[{name!r}]"


def _docstring(text: str) -> str:
    """A literal whose value is `text`, whatever quotes, backslashes or control characters a name has put there."""
    lines = [line.encode("unicode_escape").decode().replace('"', r"\"") for line in text.split("\n")]
    return '"""' + "\n".join(lines) + '"""\n'
