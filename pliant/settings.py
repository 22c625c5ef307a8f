"""Settings: frozen dataclasses that check themselves, changed by dotted keys such as `wall.stiffness`.

Each part of pliant declares a `Section` beside the code that reads it. A user's values travel as a flat mapping from
key to value, and `Section.changed` picks out and converts those that are its own.
"""

import dataclasses
import math
import tomllib
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from pliant.conversion import convert
from pliant.errors import InputError, suggestion

Values = Mapping[str, object]
"""Settings by dotted key."""
T = TypeVar("T")
S = TypeVar("S", bound="Section")


def setting(default: T, low: float = -math.inf, high: float = math.inf, unit: str = "") -> T:
    """A dataclass field whose value, or each of whose values, must lie in [low, high]."""
    return dataclasses.field(default=default, metadata={"range": (low, high, unit)})


class Section:
    """Base of the frozen dataclasses whose fields are settings. A user's key is `section.field`.

    A field that is a dict holds one setting for each of its names, as in `robot.fingers.left`.
    """

    section: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]  # how type checkers know a dataclass

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if "range" in field.metadata:
                _require_in_range(self.key(field.name), getattr(self, field.name), *field.metadata["range"])

    @classmethod
    def key(cls, field: str) -> str:
        """The dotted key of a field."""
        return f"{cls.section}.{field}" if cls.section else field

    def keys(self) -> list[str]:
        """The keys that it takes, as a message shows them."""
        return [f"{key}.NAME" if isinstance(value, dict) else key for key, value in self._by_key().items()]

    def takes(self, key: str) -> bool:
        """Whether `key` names one of its settings."""
        for own, value in self._by_key().items():
            if key.startswith(f"{own}.") if isinstance(value, dict) else key == own:
                return True
        return False

    def values(self) -> dict[str, object]:
        """Every setting by its key."""
        return flatten(self._by_key())

    def changed(self, values: Values) -> Self:
        """A copy with those of `values` that belong to this section. Raises for a value that it does not take."""
        changes = {}
        for field in dataclasses.fields(self):
            key, current = self.key(field.name), getattr(self, field.name)
            if isinstance(current, dict):
                if entries := _entries_under(key, values):
                    changes[field.name] = current | entries
            elif key in values:
                changes[field.name] = values[key]
        if not changes:
            return self
        types = typing.get_type_hints(type(self))
        converted = {name: convert(value, types[name], self.key(name)) for name, value in changes.items()}
        return dataclasses.replace(self, **converted)

    def differences(self, values: Values) -> list[str]:
        """The keys of those of its settings to which `values` give another value."""
        own = self.values()
        return [key for key, value in self.changed(values).values().items() if key not in own or value != own[key]]

    def _by_key(self) -> dict[str, object]:
        return {self.key(field.name): getattr(self, field.name) for field in dataclasses.fields(self)}


class Sections:
    """Several sections, each with `values` applied. `sections[Kind]` is the one of that class."""

    def __init__(self, sections: Iterable[Section], values: Values | None = None) -> None:
        self._sections = [section.changed(values or {}) for section in sections]

    def __getitem__(self, kind: type[S]) -> S:
        for section in self._sections:
            if isinstance(section, kind):
                return section
        raise KeyError(kind.__name__)

    def values(self) -> dict[str, object]:
        """Every setting of every section, by its key."""
        return {key: value for section in self._sections for key, value in section.values().items()}


def unknown_key(key: str, sections: list[Section], offered: list[Section]) -> InputError:
    """The error for a key that none of `sections` takes.

    It gives the nearest key, and the keys of the section that was named. If there is no such section, it gives the
    names of those `offered`.
    """
    prefix = key.partition(".")[0]
    named = [section for section in sections if section.section == prefix]
    candidates = [each for section in named or sections for each in section.keys()]  # noqa: SIM118
    message = f"Unknown setting {key!r}.{suggestion(key, candidates)}"
    if named:
        return InputError(f"{message} Choose from: {', '.join(candidates)}.")
    names = [f"{section.section}.*" if section.section else ", ".join(section.keys()) for section in offered]
    return InputError(f"{message} This command uses: {', '.join(names)}.")


def flatten(tables: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    """Nested tables as dotted keys."""
    flat: dict[str, object] = {}
    for key, value in tables.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def by_section(values: Values) -> dict[str, dict[str, object]]:
    """Dotted keys as one table for each section, which is how a TOML file shows them."""
    tables: dict[str, dict[str, object]] = {}
    for key, value in values.items():
        section, _, name = key.partition(".")
        tables.setdefault(section, {})[name] = value
    return tables


def read_config(path: str | Path) -> dict[str, object]:
    """The settings in a TOML file, by dotted key."""
    try:
        return flatten(tomllib.loads(Path(path).read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}. Give a UTF-8 TOML file.") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """The settings in texts of the form `KEY=VALUE`, by key."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} sets nothing. Write KEY=VALUE, as in wall.stiffness=2000.")
        values[key.strip()] = _parse_value(text.strip())
    return values


def _parse_value(text: str) -> object:
    """A TOML value. What TOML does not take stays text, for the setting's own type to judge."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
    if isinstance(value, float) and not math.isfinite(value):  # TOML reads the words nan and inf as numbers
        return text
    return value


def _entries_under(key: str, values: Values) -> dict[str, object]:
    """The values of the keys `key.NAME`, by name."""
    prefix = f"{key}."
    return {each.removeprefix(prefix): value for each, value in values.items() if each.startswith(prefix)}


def _require_in_range(key: str, value: float | tuple[float, ...] | None, low: float, high: float, unit: str) -> None:
    if value is None:
        return
    numbers = value if isinstance(value, tuple) else (value,)
    if not all(low <= number <= high for number in numbers):
        allowed = f"{low:g} to {high:g} {unit}".strip()
        raise InputError(f"{key} = {value} is outside {allowed}. Choose a value inside.")
