"""A setting's value, as a user gave it, converted to the type of its field.

It takes what people type on a command line: `.5` and `1e3` for numbers, `True` for true, `a,b` for a list, and a single
value for a list of one.
"""

import math
import types
import typing

import numpy as np

from pliant.errors import InputError, unknown


def convert(value: object, kind: object, key: str) -> object:
    """`value` as the annotated type `kind`, or as it is for a type that is not known here. `key` is for messages."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # X | None
        return None if value is None else convert(value, arguments[0], key)
    if origin is dict and isinstance(value, dict):
        return {name: convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
    if origin is typing.Literal and value not in arguments:
        raise unknown(f"value of {key}", str(value), arguments)
    if origin is tuple:
        return _to_tuple(value, arguments, key)
    if kind is bool:
        return _to_bool(value, key)
    if kind is int:
        return _to_int(value, key)
    if kind is float:
        return _to_float(value, key)
    if kind is str:
        return str(value)
    return value


def _to_tuple(value: object, item_types: tuple[object, ...], key: str) -> tuple[object, ...]:
    if isinstance(value, str):
        items = _split(value)
    elif isinstance(value, list | tuple):
        items = value
    else:
        items = [value]
    any_length = item_types[-1] is Ellipsis
    if not any_length and len(items) != len(item_types):
        raise InputError(f"{key} takes a list of {len(item_types)} numbers, not {value!r}.")
    return tuple(convert(item, item_types[0], key) for item in items)


def _split(text: str) -> list[str]:
    """The items of a list that was written without TOML's quotes, as `a,b` or `[a, b]`."""
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    return [item.strip() for item in text.split(",")]


def _to_bool(value: object, key: str) -> bool:
    word = str(value).lower()
    if word not in ("true", "false"):
        raise InputError(f"{key} is true or false, not {value!r}.")
    return word == "true"


def _to_int(value: object, key: str) -> int:
    number = _number(value)
    if not number.is_integer():
        raise InputError(f"{key} takes a whole number, not {value!r}.")
    return int(number)


def _to_float(value: object, key: str) -> float:
    number = _number(value)
    if not math.isfinite(number):
        raise InputError(f"{key} takes a finite number, not {value!r}.")
    return number


def _number(value: object) -> float:
    """NaN for what is no number, which includes true and false."""
    if isinstance(value, bool) or not isinstance(value, str | typing.SupportsFloat):
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
