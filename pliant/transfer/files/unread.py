"""The columns that pliant does not read: which of them are harmless, and which could change the verdict.

In a file that lacks a time, an orientation or a finger, a column of numbers is refused unless its heading shows that it
is something else. Nearly every file lacks a load, so there it takes a sign: the heading, its unit, being one of
three, or a size that would matter under a heading that says nothing else.
"""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.transfer.files import units
from pliant.transfer.files.sheets import Sheet, plain_number
from pliant.transfer.files.spellings import FINGER_WORDS, key, pose_part
from pliant.transfer.files.tables import Column, headings, how_to_ignore


def _words(whole: str, within: str = "(?!)") -> re.Pattern[str]:
    """Finds in a key one of the `whole` words, or one of those that count `within` a longer word as well."""
    return re.compile(rf"(?:^|_)(?:{whole})(?:_|$)|{within}")


_FORCE = _words(
    r"^n$|f[a-z]?|f(?:ext|tcp|tool|norm|normal|mag|res|ref|cmd|des|soll|ist|max)[xyz]?|f[xyz][a-z]+"
    r"|newtons?|lbf|push|pull|sila|kracht",
    r"force|kraft|fuerza|forza|força|thrust|druck|press|tension",
)
_FORCE_IF_LARGE = _words(r"contact|normal|reaction")
"""Up to 1, these are a flag or a direction."""
_OTHER_LOAD = _words(
    r"^m|[mt]_?[xyz]|nm|kg|wt|last$|lasten|charge|carga|carico|peso|poids|masa|couple|coppia|tau|trq|effort|efforts",
    r"force_[345]$|(?<!up)(?<!down)load|mass|weight|gewicht|nutzlast|traglast|belast|moment(?!um)|torque|wrench",
)
_JOINT_TORQUE = _words(r"tau|trq|efforts?|torques?|moments?")
_AT_JOINT = _words(r"joint|[qja]_\d+", r"._effort$")
_AT_TOOL = _words(r"[xyz]$|tcp|tool|flange|ee|ft|sensor|wrench")
_NOT_MECHANICAL = _words(r"cpu|battery|air|ambient")
_TIME = _words(r"t|dt|ts|date|secs?|seconds|clock|duration|period|dwell|delay|wait", r"time|stamp|elapsed|zeit")
_RATE = _words(
    r"v|[va][xyz]|d+[xyzq]|[xyzq]d+|d?dot|vel|acc|rate|omega|twist|gyro|jerk", r"veloc|speed|accel|feed(?!back)"
)
_ORIENTATION = _words(
    r"^[abcwpr]$|^[ijk]$|[rnw]_?[xyz]|r_\d\d|[qe]_\d|roll|pitch|yaw|rpy|alpha|beta|gamma|phi|theta|psi|tilt|axis",
    r"quat|orient|rot(?:$|_|at|vec)|euler|angle|angular|normal|winkel",
)
_PLACE = _words(r"pos|position|pose|tcp|twist|elbow|target|goal|offset")
_STROKE = _words(r"strokes?")
_LAST_WORD = r"(?:^|_)(?:{})(?:_[a-z]|_joint)?(?:_\d+)?$"
"""The last word says what a column is: `motor_current` is a current, and `current_heading` is not."""
_NUMBERING = re.compile(
    _LAST_WORD.format("id|index|idx|seq|sequence|row|line|no|nr|num|number|count|counter|path|layer|segment|waypoint")
)
_COUNTING = re.compile(r"i|n|k|pt|point|pose|step|frame|sample|tick|cycle|unnamed_\d+|level_0")
"""Headings that number the rows only if they hold whole numbers that go up by 1."""
_DIAGNOSTIC = re.compile(
    _LAST_WORD.format(
        "currents?|amps?|volts?|power|din|dout|inputs?|outputs?|bits?|status|state|mode|flags?|valid|enabled?|on"
        "|quality|confidence|score|colou?r|version|label|name|notes?|comments?|tag|type|phase|scaling"
        "|err|errors?"
    )
)
_DIAGNOSTIC_ANYWHERE = _words(
    r"temp|battery|cpu|io|dio|di|do", r"temperat|voltage|digital|analog|humidity|remark|descri|covariance"
)
_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "none", "null", "-")
_COMPONENT = re.compile(r"(.*?)_?[xyz]")
_NUMBER = re.compile(r"\d+(?!.*\d)")
"""The last one in a heading."""
_CODE_LETTER = re.compile(r"^[A-Za-z](?=\d)")
"""As in a program's F600 or v10."""
_HEAVY = 100.0
"""Newtons that an arm would feel. Numbers of this size under an unknown heading may be a force."""
_LEADING_NUMBER = re.compile(r"[\[( ]*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_FEWEST_JOINTS = 4
"""Of a family such as tau1, tau2, ... in a pose file. Three could be a moment at the tool."""


@dataclass(frozen=True)
class Lacks:
    """What a file has no column for, though it could."""

    time: bool = False
    orientation: bool = False
    force: bool = False
    velocity: bool = False
    acceleration: bool = False
    """Though it has velocities."""
    fraction: bool = False
    """Of its times, which are whole numbers."""
    fingers: tuple[str, ...] = ()


def require_harmless(sheet: Sheet, unread: list[Column], lacks: Lacks, joints: int | None) -> None:
    """Refuse the `unread` columns that could be what the file `lacks`. `joints` is None for a file of poses."""
    spellings = [key(_CAMEL_CASE.sub("_", column.stem)) for column in unread]
    families = Counter(_family(spelling) for spelling in spellings)
    suspects: dict[str, list[Column]] = {}
    for column, spelling in zip(unread, spellings, strict=True):
        values = _numbers(sheet, column, coded=bool(_RATE.search(spelling)))
        if len(values) == 0:
            continue
        siblings = families[_family(spelling)] if _family(spelling) is not None else 1
        suspicion = _Unread(spelling, column, values, siblings, joints).could_be(lacks)
        if suspicion is not None:
            suspects.setdefault(suspicion, []).append(column)
    if suspects:
        findings = " ".join(f"{headings(columns)} may be {suspicion}" for suspicion, columns in suspects.items())
        everything = [column for columns in suspects.values() for column in columns]
        raise sheet.refusal(f"{findings} To leave out what does not matter, {how_to_ignore(everything)}.")


@dataclass(frozen=True, eq=False)
class _Unread:
    spelling: str
    column: Column
    values: Array
    siblings: int
    """How many columns, with this one, differ only in a last axis or number."""
    joints: int | None

    def could_be(self, lacks: Lacks) -> str | None:
        """What the column may be, with the remedy; or None if it is harmless."""
        if self._is_joint_torque():
            return None
        if self._may_be_load(lacks):
            return "a load. Give a force as fx,fy,fz and a payload as tool.mass; a moment cannot be checked."
        if self.joints is None and self._says(_STROKE):
            varies = np.ptp(self.values) > 0
            return "the number of a stroke, which is not read. Give each stroke a file of its own." if varies else None
        if lacks.fingers and self._may_be_finger():
            names = ", ".join(lacks.fingers)
            return f"a finger. In a file of joints, give each finger a column with its name: {names}."
        if lacks.velocity and self._may_be_of_every_joint() and not self._is_acceleration():
            return f"the joints' velocities. Name them v1 to v{self.joints}."
        if lacks.acceleration and self._may_be_of_every_joint() and not self._is_speed():
            return f"the joints' accelerations. Name them a1 to a{self.joints}."
        if lacks.fraction and units.unit_name(self.spelling) in units.TIME and np.ptp(self.values) > 0:
            return "a part of the time. Give the whole time in one column t."
        if lacks.orientation and self._may_be_orientation():
            return "an orientation. Give it as qw,qx,qy,qz."
        if lacks.time and self._may_be_time():
            return "the time or a speed. Give the time of each row as t, in seconds."
        if lacks.orientation and not self._is_known():
            return "an orientation or a load. Give them as qw,qx,qy,qz and fx,fy,fz."
        return None

    def _says(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self.spelling) for pattern in patterns)

    def _is_joint_torque(self) -> bool:
        """What the motors did is a result of the motion, and no load on it."""
        is_torque = self._says(_JOINT_TORQUE) or self.column.unit == "nm"
        if not is_torque or self._says(_FORCE, _AT_TOOL):
            return False
        return self._says(_AT_JOINT) or self.siblings >= (self.joints or _FEWEST_JOINTS)

    def _may_be_load(self, lacks: Lacks) -> bool:
        if not self.values.any() or self._says(_NOT_MECHANICAL) or self._counts_rows():
            return False
        if self._says(_OTHER_LOAD) or self.column.unit in units.OTHER_LOADS:
            return True
        if not lacks.force:
            return False
        if self._says(_FORCE) or self.column.unit in units.FORCE:
            return True
        if self._says(_FORCE_IF_LARGE) and np.abs(self.values).max() > 1:
            return True
        if self._is_pose() or self._says(_RATE, _ORIENTATION, _TIME) or self.column.unit:
            return False
        if re.search(r"_[xyz]$|^[xyz]_", self.spelling):
            return True
        in_another_script = not re.search("[a-z]", self.spelling) and any(map(str.isalpha, self.spelling))
        if in_another_script or (self.siblings == 3 and not self._is_bookkeeping()):
            return True
        is_heavy = np.abs(self.values).max() >= _HEAVY and not (np.diff(self.values) == 1).all()
        return bool(is_heavy and self.siblings != self.joints and not self._is_known())

    def _may_be_of_every_joint(self) -> bool:
        """Whether it is one of a set with a column for each joint, or a list of rates, and says nothing else."""
        if self._is_pose() or self._is_bookkeeping():
            return False
        return self.siblings == self.joints or bool(re.search("velocities|speeds|accelerations", self.spelling))

    def _may_be_finger(self) -> bool:
        if self._is_rate():
            return False
        if FINGER_WORDS.search(self.spelling):
            return not re.search(r"temp|current|volt", self.spelling)
        return self.joints is not None and not (self._is_known() or self._is_pose() or self._says(_ORIENTATION))

    def _may_be_orientation(self) -> bool:
        named = self._says(_ORIENTATION) or self.column.unit in units.ANGLE
        return named and not self._counts_rows() and not self._is_rate()

    def _may_be_time(self) -> bool:
        if not self.values.any():
            return False
        if self._is_time() or self._is_rate():
            return True
        if self._is_known() or self._says(_ORIENTATION):
            return False
        return bool((self.values >= 0).all() or (np.diff(self.values) >= 0).all())  # steps, or times

    def _is_known(self) -> bool:
        """Whether the heading says what the column is, and that is no orientation."""
        if self._is_time() or self._is_rate() or self._is_bookkeeping() or self.column.unit in units.LENGTH:
            return True
        return self._says(_FORCE, _OTHER_LOAD, FINGER_WORDS)

    def _is_time(self) -> bool:
        return self._says(_TIME) or self.column.unit in (*units.TIME, "hz")

    def _is_rate(self) -> bool:
        """Whether it is a speed or an acceleration."""
        return self._says(_RATE) or "/s" in self.column.unit or "/min" in self.column.unit

    def _is_speed(self) -> bool:
        return self._is_rate() and not self._is_acceleration()

    def _is_acceleration(self) -> bool:
        return bool(re.search(r"acc|dd|jerk|^a_\d+$", self.spelling)) or self.column.unit.endswith("2")

    def _is_pose(self) -> bool:
        """Whether it is a place, or belongs to the tool's pose or twist."""
        if pose_part(self.column.stem.lower()) is not None:
            return True
        return self._says(_PLACE)

    def _is_bookkeeping(self) -> bool:
        if self._says(_DIAGNOSTIC, _DIAGNOSTIC_ANYWHERE) or self.column.unit == "°c" or self._counts_rows():
            return True
        return self._says(_NUMBERING) and self._is_whole()

    def _counts_rows(self) -> bool:
        return bool(_COUNTING.fullmatch(self.spelling) and self._is_whole() and (np.diff(self.values) == 1).all())

    def _is_whole(self) -> bool:
        return bool((self.values == self.values.round()).all())


def _family(spelling: str) -> str | None:
    """What `tau_1` shares with `tau_2`, or `kx` with `ky`. None if the heading has no axis or number."""
    if spelling.startswith("unnamed_"):
        return None
    if component := _COMPONENT.fullmatch(spelling):
        return component[1]
    return _NUMBER.sub("#", spelling) if _NUMBER.search(spelling) else None


def _numbers(sheet: Sheet, column: Column, coded: bool) -> Array:
    """A column's numbers, also in cells such as `900 N` or, if it may be `coded`, `F600`. Empty for mostly text."""
    if column.place in sheet.plain:
        values = sheet.plain[column.place]
        return values[np.isfinite(values)]
    cells = sheet.texts(column.place)
    distinct = {text for text in set(cells) if text.lower() not in _NO_VALUE}
    numbers = {}
    for text in distinct:
        if match := _LEADING_NUMBER.match(plain_number(_CODE_LETTER.sub("", text) if coded else text)):
            is_list = text[0] in "[(" and re.search("[1-9]", text)  # [0, 0, 900] must not count as 0
            numbers[text] = 1.0 if is_list else float(match[1])
    if 2 * len(numbers) < len(distinct):
        return np.empty(0)
    values = np.array([numbers[text] for text in cells if text in numbers])
    return values[np.isfinite(values)]
