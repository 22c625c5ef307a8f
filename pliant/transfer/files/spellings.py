"""The headings that pliant reads, as people, ROS, PlotJuggler, RTDE and pandas spell them.

A heading is matched by its `key`, so `force.x`, `force x` and `/force/x` are all `force_x`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

POSITION = ("x", "y", "z")
QUATERNION = ("qw", "qx", "qy", "qz")
ROTATION_VECTOR = ("TCP_pose_3", "TCP_pose_4", "TCP_pose_5")
"""Only RTDE's: under other headings, three angles may follow any convention."""
FORCE = ("fx", "fy", "fz")
CLOCKS = ("t", "time from start", "header stamp", "time", "arrival time")
"""The kinds of time column. Of several in a file, the earliest here is used."""
DERIVATIVES = ("position", "velocity", "acceleration")
FINGER_WORDS = re.compile(r"grip|finger|jaw|knuckle|thumb|hand(?!le)|width|opening|aperture|claw|greifer")

_GAP = re.compile(r"[\s_./:\[\]()]+|(?<=\w)-(?=\w)|(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])")
_SOURCE = r"(?:(?:field|msg|actual|target|measured|desired|commanded|command|cmd|reference)_)*"
_TOOL = _SOURCE + r"(?:(?:pose|transform|tcp|tool|ee|eef)_?)*"
_CLOCKS = {
    "t": "t",
    "time from start": r"(?:field_)?(?:points?_)?time_?from_?start",
    "header stamp": r"(?:field_|msg_)?header_stamp",
    "time": r"(?:field_)?(?:time|time_?stamp|stamp|date_?time|timedelta|elapsed|elapsed_?time|time_?elapsed|seconds"
    r"|secs?|[nu]secs?|nanos|(?:nano|micro)sec(?:ond)?s?)",
}
_ARRIVAL = ("%time", "__time", "rosbagtimestamp")
"""When a message was received, which jitters more than its own stamp."""
_POSES = {
    "{}": (_TOOL + r"(?:(?:p|pos|position|point|translation)_?)?([xyz])", r"([xyz])_pos(?:ition)?"),
    "q{}": (_TOOL + r"(?:q|quat|quaternion|orientation|ori)_?([wxyz])", _SOURCE + r"transform_rotation_([wxyz])"),
}
_FORCES = (_TOOL + r"(?:wrench_)*(?:f|force)_?([xyz])", r"([xyz])_?force")
_RTDE_POSE = re.compile(_SOURCE + r"tcp_pose_([0-5])")
_RTDE_FORCE = re.compile(_SOURCE + r"tcp_force_([0-2])")

_DERIVATIVE_WORDS = (
    r"q|qpos|pos|positions?|angles?",
    r"v|vel|velocity|velocities|speed|omega|qd|dq|qvel|q_?dot|dot",
    r"a|acc|accel|accelerations?|qdd|ddq|qacc|q_?ddot|ddot",
)
_ANY_DERIVATIVE = "|".join(_DERIVATIVE_WORDS)
_JOINT_SOURCE = _SOURCE + r"(?:joint_?states?_)?"
_NUMBERED = re.compile(r"(?:(?:lbr|iiwa|kuka|panda|fr|arm|robot)_(?:\d+_)?)*(?:q|j|a|joint|joint_a|axis)_(\d+)")
_NUMBERED_IN_ROS = re.compile(r"(?:.*_)?(?:j|a|joint|axis)_(\d+)")
_INDEXED = re.compile(rf"{_JOINT_SOURCE}(?:joint_?)?({_ANY_DERIVATIVE})_(\d+)")
_DERIVATIVE_LAST = re.compile(rf"{_JOINT_SOURCE}(.+?)_({_ANY_DERIVATIVE})")
_DERIVATIVE_FIRST = re.compile(rf"{_JOINT_SOURCE}({_ANY_DERIVATIVE})_(.+)")


def key(heading: str) -> str:
    """A heading's words and numbers in lower case, joined by underscores."""
    return _GAP.sub("_", heading.lower().lstrip("%")).strip("_")


def time_or_force(heading: str) -> str | None:
    """Which of `CLOCKS` or `FORCE` a lower-case heading is, if any."""
    if heading in _ARRIVAL:
        return "arrival time"
    for spelling in _keys(heading):
        for name, pattern in _CLOCKS.items():
            if re.fullmatch(pattern, spelling):
                return name
        if axis := _axis(_FORCES, spelling):
            return f"f{axis}"
        if component := _RTDE_FORCE.fullmatch(spelling):
            return FORCE[int(component[1])]
    return None


def pose_part(heading: str) -> str | None:
    """Which of `POSITION`, `QUATERNION` or `ROTATION_VECTOR` a lower-case heading is, if any."""
    for spelling in _keys(heading):
        for name, patterns in _POSES.items():
            if axis := _axis(patterns, spelling):
                return name.format(axis)
        if component := _RTDE_POSE.fullmatch(spelling):
            return (POSITION + ROTATION_VECTOR)[int(component[1])]
    return None


@dataclass(frozen=True)
class JointHeading:
    """What a heading says of a joint. `joint_2` has both a name and a number if the model has such a joint."""

    order: int
    """The index in `DERIVATIVES`."""
    name: str | None
    """The model's name for the joint or finger."""
    number: int | None


class JointSpellings:
    """Recognises the joints of one model."""

    def __init__(self, names: Iterable[str]) -> None:
        names = list(names)
        self._exact = {name.lower(): name for name in names}
        self._by_key = {key(name): name for name in names}

    def read(self, heading: str) -> JointHeading | None:
        """What a lower-case heading says of a joint, if anything."""
        for spelling in _keys(heading):
            found = self._joint(0, self._exact.get(heading), spelling) or self._derivative(spelling)
            if found:
                return found
        if heading.startswith("/") and heading.count("/") > 2:
            joint, derivative = heading.split("/")[-2:]
            if re.fullmatch(_ANY_DERIVATIVE, derivative):
                return self.named(_order(derivative), joint)
        return None

    def named(self, order: int, joint: str) -> JointHeading | None:
        """The joint that a ROS message calls `joint`. A number at its end counts under any robot's prefix."""
        spelling = key(joint)
        found = self._joint(order, self._exact.get(joint.lower()), spelling)
        numbered = _NUMBERED_IN_ROS.fullmatch(spelling)
        if found is None and numbered and not FINGER_WORDS.search(spelling):
            return JointHeading(order, None, int(numbered[1]))
        return found

    def _derivative(self, spelling: str) -> JointHeading | None:
        """Reads `v1`, `q1_vel` and `vel_elbow`."""
        if indexed := _INDEXED.fullmatch(spelling):
            return JointHeading(_order(indexed[1]), None, int(indexed[2]))
        last = _DERIVATIVE_LAST.fullmatch(spelling)
        if last and last[2] not in ("v", "a"):  # after a joint, those are volts and amperes
            return self._joint(_order(last[2]), None, last[1])
        if leading := _DERIVATIVE_FIRST.fullmatch(spelling):
            return self._joint(_order(leading[1]), None, leading[2])
        return None

    def _joint(self, order: int, name: str | None, spelling: str) -> JointHeading | None:
        name = name or self._by_key.get(spelling)
        numbered = _NUMBERED.fullmatch(spelling)
        if name is None and numbered is None:
            return None
        return JointHeading(order, name, int(numbered[1]) if numbered else None)


def _keys(heading: str) -> list[str]:
    """The heading's key and, for PlotJuggler's `/topic/field/x`, its keys without more and more of the topic."""
    if not heading.startswith("/"):
        return [key(heading)]
    parts = heading.split("/")
    return [key("/".join(parts[start:])) for start in range(len(parts) - 1)]


def _axis(patterns: Iterable[str], spelling: str) -> str | None:
    for pattern in patterns:
        if match := re.fullmatch(pattern, spelling):
            return match[1]
    return None


def _order(word: str) -> int:
    return next(order for order, words in enumerate(_DERIVATIVE_WORDS) if re.fullmatch(words, word))
