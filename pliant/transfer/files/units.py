"""The units that a file's columns may be in, each with the factor that takes it to SI."""

import math
import re

LENGTH = {"m": 1.0, "mm": 1e-3, "cm": 1e-2, "in": 0.0254}
ANGLE = {"rad": 1.0, "deg": math.pi / 180}
TIME = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
FORCE = {"n": 1.0, "kn": 1e3}
OTHER_LOADS = ("nm", "knm", "nmm", "kg", "g", "lb", "lbs", "lbf", "kgf", "dan", "mn")
"""Not read, but a column in one of these is a load."""

_KNOWN = {*LENGTH, *ANGLE, *TIME, *FORCE, *OTHER_LOADS, "ft", "um", "h", "hz", "rev", "rpm", "°c", "%"}
_SYNONYMS = {
    "m": "meters?|metres?",
    "mm": "millimeters?|millimetres?",
    "in": "inch|inches",
    "rad": "radians?",
    "deg": "degs|degrees?|°|º",
    "s": "secs?|seconds?",
    "ms": "msecs?|millis|millisecs?|milliseconds?",
    "us": "[µμ]s|usecs?|micros|microsecs?|microseconds?",
    "ns": "nsecs?|nanos|nanosecs?|nanoseconds?",
    "min": "minutes?",
    "n": "newtons?",
    "nm": r"n[ .·*]m",
}
_RATE = re.compile(r"(.+?)(?:[ _]per[ _]|\s*/\s*|_)(s|sec|min)(\^?2|²)?")
_IN_BRACKETS = re.compile(r"(.+?)[\s_]*[(\[]\s*(?!\d+[)\]])([^()\[\]]*?)\s*[)\]]")
"""But a number in brackets, as in q[0], is an index."""
_BEFORE_UNIT = re.compile(r"[\s_/.]+(?:in[\s_])?|(?=°)")


def unit_name(text: str) -> str:
    """The one spelling of a unit that the tables here use: `deg/s2` for `°/s²`."""
    text = text.lower()
    rate = _RATE.fullmatch(text)
    if rate:
        return f"{unit_name(rate[1])}/{unit_name(rate[2])}{'2' if rate[3] else ''}"
    for name, spellings in _SYNONYMS.items():
        if re.fullmatch(spellings, text):
            return name
    return text


def is_unit(name: str) -> bool:
    """Whether a result of `unit_name` is a unit at all, be it one that pliant does not read."""
    numerator, _, denominator = name.partition("/")
    if denominator:
        return denominator in ("s", "s2", "min") and numerator in {*LENGTH, *ANGLE, "rev"}
    return name in _KNOWN


def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit in `x_mm`, `x [mm]` or `v1 (deg/s)`. The unit is "" if the heading has none."""
    bracketed = _IN_BRACKETS.fullmatch(heading)
    if bracketed:
        return bracketed[1], "" if bracketed[2] == "-" else unit_name(bracketed[2])
    for gap in _BEFORE_UNIT.finditer(heading, 1):
        unit = unit_name(heading[gap.end() :])
        if is_unit(unit):
            return heading[: gap.start()], unit
    return heading, ""


def per_second(units: dict[str, float], order: int) -> dict[str, float]:
    """The units of a velocity (`order` 1) or an acceleration (2), from those of a position (0)."""
    return {name + ("", "/s", "/s2")[order]: factor for name, factor in units.items()}
