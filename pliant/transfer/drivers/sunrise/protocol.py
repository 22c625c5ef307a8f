"""The text on the wire of the KUKA Sunrise Toolbox 1.7, for both of its ends. Lengths there are in millimetres."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import World

PORT = 30001
JOINTS = 7
DONE, NAK = "done", "nak"
_JAVA = re.compile(r"[+-]?(?:NaN|Infinity|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[dDfF]?)")


def speaks(world: World) -> bool:
    """Whether the protocol can drive this arm."""
    return world.size == JOINTS and not world.slides.any()


def require_speaks(world: World) -> None:
    if not speaks(world):
        raise InputError(
            f"The Sunrise Toolbox drives an iiwa, with {JOINTS} hinges; {world.robot} is another kind of arm. "
            "Transfer to iiwa14 or iiwa7, or use `pliant export`."
        )


def java_text(number: float) -> str:
    """As Java prints a double: plainly from 0.001 up to 1e7, and otherwise as in 9.9E-4."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    exact = Decimal(repr(number))
    digits = "".join(map(str, exact.as_tuple().digits)).rstrip("0")
    return f"{'-' * (number < 0)}{digits[0]}.{digits[1:] or 0}E{exact.adjusted()}"


def java_number(text: str) -> float:
    """Raises ValueError for what Java's parser refuses, such as `nan` or `0,5`."""
    if not _JAVA.fullmatch(text := text.strip()):
        raise ValueError(text)
    return float(text.rstrip("dDfF"))


def reply(numbers: Iterable[float]) -> str:
    return "".join(f"{java_text(float(number))}_" for number in numbers)


def request(command: str, joints: Array) -> str:
    """The server takes NaN for a target, and a short list for the leading joints, so neither gets past here."""
    values = joints.tolist()
    if len(values) != JOINTS or not all(map(math.isfinite, values)):
        raise ValueError(f"{values} is no joint target")
    return command + "".join(f"_{value:.9f}" for value in values) + "_"


def to_pose(values: Array) -> Array:
    """From x, y, z in millimetres and A, B, C, where R = Rz(A) Ry(B) Rx(C)."""
    z, y, x = (poses.turn(axis, angle) for axis, angle in zip(np.eye(3)[::-1], values[3:], strict=True))
    return poses.pose(values[:3] / 1000) @ z @ y @ x


def from_pose(T: Array) -> list[float]:
    A = math.atan2(T[1, 0], T[0, 0])
    rest = poses.turn([0, 0, 1], -A) @ T  # this stays exact where B is a quarter turn and A is arbitrary
    return [*(1000 * T[:3, 3]), A, math.atan2(-rest[2, 0], rest[0, 0]), math.atan2(-rest[1, 2], rest[1, 1])]
