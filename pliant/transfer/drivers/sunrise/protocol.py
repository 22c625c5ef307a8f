"""The text on the wire of the KUKA Sunrise Toolbox 1.7, for both of its ends. Lengths there are in millimetres."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from pliant import poses
from pliant.arrays import Array

PORT = 30001
JOINTS = 7
DONE, NAK = "done", "nak"
_JAVA_NUMBER = re.compile(r"[+-]?(?:NaN|Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[dDfF]?)")


def java_text(number: float) -> str:
    """The number as Java prints a double: plainly from 0.001 up to 1e7, and otherwise as in 9.9E-4."""
    if math.isnan(number):
        return "NaN"
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    sign = "-" if number < 0 else ""
    if math.isinf(number):
        return f"{sign}Infinity"
    exact = Decimal(repr(number))
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    return f"{sign}{digits[0]}.{digits[1:] or 0}E{exact.adjusted()}"


def java_number(text: str) -> float:
    """The number as Java reads it. Raises ValueError for what its parser refuses, such as `nan` or `0,5`."""
    text = text.strip()
    if not _JAVA_NUMBER.fullmatch(text):
        raise ValueError(text)
    return float(text.rstrip("dDfF"))


def reply(numbers: Iterable[float]) -> str:
    """The server's line for these numbers."""
    return "".join(f"{java_text(float(number))}_" for number in numbers)


def read_reply(line: str, count: int) -> Array:
    """The numbers in a line from the server. Raises ValueError unless it holds just `count` of them."""
    *fields, rest = line.split("_")
    if rest or len(fields) != count:
        raise ValueError(line)
    return np.array([java_number(field) for field in fields])


def request(command: str, joints: Array) -> str:
    """The line for a target. The server would take NaN, and a short list for the leading joints, so these raise."""
    values = joints.tolist()
    if len(values) != JOINTS or not all(map(math.isfinite, values)):
        raise ValueError(f"{values} is no joint target")
    return command + "".join(f"_{value:.9f}" for value in values) + "_"


def to_pose(values: Array) -> Array:
    """The pose (4, 4) of x, y, z in millimetres and A, B, C, where R = Rz(A) Ry(B) Rx(C)."""
    A, B, C = values[3:]
    return (
        poses.pose(values[:3] / 1000) @ poses.turn([0, 0, 1], A) @ poses.turn([0, 1, 0], B) @ poses.turn([1, 0, 0], C)
    )


def from_pose(T: Array) -> list[float]:
    """The values that `to_pose` takes."""
    A = math.atan2(T[1, 0], T[0, 0])
    rest = poses.turn([0, 0, 1], -A) @ T  # this stays exact where B is a quarter turn and A is arbitrary
    B = math.atan2(-rest[2, 0], rest[0, 0])
    C = math.atan2(-rest[1, 2], rest[1, 1])
    return [*(1000 * T[:3, 3]), A, B, C]
