"""Settings: frozen dataclasses that check themselves, changed by dotted keys such as `wall.stiffness`."""

import dataclasses
import math
import tomllib
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pliant.errors import InputError, unknown


def setting(default: Any, low: float = -math.inf, high: float = math.inf, unit: str = "") -> Any:
    """A dataclass field whose value, or each of whose values, must lie in [low, high]."""
    return dataclasses.field(default=default, metadata={"range": (low, high, unit)})


class Section:
    """Base of the frozen dataclasses whose fields are settings. A user's key is `section.field`."""

    section: typing.ClassVar[str]
    __dataclass_fields__: typing.ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if "range" in field.metadata and value is not None:
                low, high, unit = field.metadata["range"]
                if not all(low <= item <= high for item in (value if isinstance(value, tuple) else [value])):
                    allowed = f"{low:g} to {high:g} {unit}".strip()
                    raise InputError(f"{self.key(field.name)} = {value} is outside {allowed}. Choose a value inside.")

    @classmethod
    def key(cls, field: str) -> str:
        return f"{cls.section}.{field}" if cls.section else field

    def values(self) -> dict[str, Any]:
        """Every setting by its key. A field that is a dict holds one setting for each of its names."""
        return flatten({self.key(field.name): getattr(self, field.name) for field in dataclasses.fields(self)})

    def changed(self, values: Mapping[str, Any]) -> typing.Self:
        """A copy with those of `values` that belong to this section."""
        changes = {}
        for field in dataclasses.fields(self):
            key, current = self.key(field.name), getattr(self, field.name)
            if isinstance(current, dict):
                named = {each.removeprefix(f"{key}."): values[each] for each in values if each.startswith(f"{key}.")}
                if named:
                    changes[field.name] = current | named
            elif key in values:
                changes[field.name] = values[key]
        if not changes:
            return self
        hints = typing.get_type_hints(type(self))
        converted = {name: _convert(value, hints[name], self.key(name)) for name, value in changes.items()}
        return dataclasses.replace(self, **converted)

    def keys(self) -> list[str]:
        """The keys that it takes, as a message shows them."""
        return [
            self.key(field.name) + (".NAME" if isinstance(getattr(self, field.name), dict) else "")
            for field in dataclasses.fields(self)
        ]


def require_known(values: Mapping[str, Any], sections: Iterable[Section]) -> None:
    """Refuse a key that belongs to none of `sections`, and a value that its section does not take."""
    sections = list(sections)
    valid = {key for section in sections for key in section.changed(values).values()}
    for key in values:
        if key not in valid:
            raise unknown("setting", key, [each for section in sections for each in section.keys()])  # noqa: SIM118


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def read_config(path: str | Path) -> dict[str, Any]:
    try:
        return flatten(tomllib.loads(Path(path).read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}. Give a UTF-8 TOML file.") from None


def _split(text: str) -> list[str]:
    """The items of a list that was written without TOML's quotes, as `a,b` or `[a, b]`."""
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    return [item.strip() for item in text.split(",")]


def _convert(value: Any, kind: Any, key: str) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # X | None
        return None if value is None else _convert(value, arguments[0], key)
    if origin is dict:
        return {name: _convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
    if origin is typing.Literal:
        if value not in arguments:
            raise unknown(f"value of {key}", str(value), arguments)
        return value
    if origin is tuple:
        items = _split(value) if isinstance(value, str) else value
        items = items if isinstance(items, list | tuple) else [items]
        if arguments[-1] is not Ellipsis and len(items) != len(arguments):
            raise InputError(f"{key} takes a list of {len(arguments)} numbers, not {value!r}.")
        return tuple(_convert(item, arguments[0], key) for item in items)
    if kind is bool:
        if str(value).lower() not in ("true", "false"):
            raise InputError(f"{key} is true or false, not {value!r}.")
        return str(value).lower() == "true"
    if kind in (float, int):
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number) or kind(number) != number:
            raise InputError(f"{key} takes a {'whole' if kind is int else 'finite'} number, not {value!r}.")
        return kind(number)
    return str(value) if kind is str else value
