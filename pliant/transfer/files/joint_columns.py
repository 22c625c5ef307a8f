"""Which columns of a joint file belong to which joint or finger."""

import re
from dataclasses import replace

from pliant.errors import InputError
from pliant.models.world import World
from pliant.transfer.files.sheets import Sheet
from pliant.transfer.files.spellings import CLOCKS, DERIVATIVES, FORCE, JointHeading, JointSpellings, key
from pliant.transfer.files.tables import Column, ambiguous, headings, how_to_ignore

_NAMES = re.compile(r"(?:.*_)?(?:field_|joint_?|states?_)names?(?:_(\d+))?|names?(?:_(\d+))?")
_ROS_ARRAY = re.compile(r"(?:.*_)?(?:positions?|velocity|velocities|accelerations?)_\d+")

Claims = dict[Column, JointHeading]
"""What each column's heading says of a joint."""


def joint_name(order: int, joint: int) -> str:
    """The table's name for a joint's position, velocity or acceleration."""
    return f"the {DERIVATIVES[order]} of joint {joint + 1}"


def finger_name(finger: str) -> str:
    return f"the position of {finger}"


def assign(
    sheet: Sheet, columns: list[Column], world: World, spellings: JointSpellings
) -> tuple[list[Column], list[Column]]:
    """`columns`, named by `joint_name` and `finger_name`; and apart from them, those whose cells name the joints."""
    claims = _claims(columns, spellings)
    listed, name_columns = _listed_joints(sheet, columns)
    changes = {column: replace(column, name=None) for column in claims}
    changes |= _follow_list(claims, listed, spellings)
    _tell_accelerations_from_axes(claims, world)

    arm: tuple[Claims, ...] = ({}, {}, {})
    for column, claim in claims.items():
        if claim.name not in world.fingers:
            arm[claim.order][column] = claim
        elif claim.order == 0:
            changes[column] = replace(column, name=finger_name(str(claim.name)))
    for order, claimed in enumerate(arm):
        if order > 0 and not claimed:
            break  # accelerations say nothing without velocities
        for joint, column in enumerate(_in_model_order(sheet, claimed, order, world)):
            changes[column] = replace(column, name=joint_name(order, joint))
    _require_one_order(sheet, arm, world)
    return [changes.get(column, column) for column in columns if column not in name_columns], name_columns


def _claims(columns: list[Column], spellings: JointSpellings) -> Claims:
    """The columns whose headings speak of a joint. `q1 [rad/s]` is a velocity by its unit."""
    claims: Claims = {}
    for column in columns:
        claim = None if column.name in (*CLOCKS, *FORCE) else spellings.read(column.stem.lower())
        if claim is None:
            continue
        if column.unit.endswith(("/s", "/s2")) and claim.order == 0:
            claims[column] = replace(claim, order=1 if column.unit.endswith("/s") else 2)
        elif column.name is not None:
            claims[column] = claim
    return claims


def _listed_joints(sheet: Sheet, columns: list[Column]) -> tuple[dict[int, str], list[Column]]:
    """The joints' names by their index in a ROS message, and the columns that hold them."""
    if not any(_ROS_ARRAY.fullmatch(key(column.stem)) for column in columns):
        return {}, []
    listed, name_columns = {}, []
    for column in columns:
        heading = _NAMES.fullmatch(key(column.stem))
        if heading is None:
            continue
        cells = sheet.texts(column.place)
        index = heading[1] or heading[2]
        names = re.findall(r"[^\s\[\](),;'\"]+", cells[0])
        if index is not None:
            listed[int(index)] = cells[0].strip("'")
        elif cells[0].startswith(("[", "(")) or ";" in cells[0] or "," in cells[0]:
            listed |= dict(enumerate(names))
        else:  # a name for the row
            continue
        name_columns.append(column)
        for row, cell in enumerate(cells):
            if cell != cells[0]:
                problem = f"{column.heading} changes from {cells[0]!r} to {cell!r}. Keep the rows of one publisher."
                raise sheet.error(row, problem)
    return listed, name_columns


def _follow_list(claims: Claims, listed: dict[int, str], spellings: JointSpellings) -> dict[Column, Column]:
    """Give `position3` to the joint that `name3` names. Returns those of unknown joints, with the name as the stem."""
    unknown = {}
    for column, claim in list(claims.items()):
        if listed and claim.number is not None and _ROS_ARRAY.fullmatch(key(column.stem)):
            joint = listed.get(claim.number, "")
            named = spellings.named(claim.order, joint)
            if named is None:
                del claims[column]
                stem = joint if claim.order == 0 else f"{joint} {column.stem}"
                unknown[column] = replace(column, name=None, stem=stem)
            else:
                claims[column] = named
    return unknown


def _tell_accelerations_from_axes(claims: Claims, world: World) -> None:
    """`A1` is KUKA's first axis, unless other columns give the positions."""
    positions = [column for column, claim in claims.items() if claim.order == 0 and claim.name not in world.fingers]
    lettered = [column for column in positions if re.fullmatch(r"a_\d+", key(column.stem))]
    if len(positions) - len(lettered) >= world.size:
        for column in lettered:
            claims[column] = JointHeading(2, None, claims[column].number)


def _in_model_order(sheet: Sheet, claims: Claims, order: int, world: World) -> list[Column]:
    """One column for each joint: all by the model's names, or all by numbers from 1 or from 0."""
    by_name = {claim.name: column for column, claim in claims.items()}
    by_number = {claim.number: column for column, claim in claims.items()}
    if len(claims) == world.size:
        if set(by_name) == set(world.joints) and len(by_name) == world.size:
            return [by_name[name] for name in world.joints]
        for start in (1, 0):
            numbers = range(start, start + world.size)
            if set(by_number) == set(numbers):
                return [by_number[number] for number in numbers]
    raise _mismatch(sheet, claims, order, world)


def _mismatch(sheet: Sheet, claims: Claims, order: int, world: World) -> InputError:
    seen: dict[int | str | None, Column] = {}
    for column, claim in claims.items():
        joint = claim.name if claim.number is None else claim.number
        if joint in seen:
            return ambiguous(sheet, f"the {DERIVATIVES[order]} of one joint", seen[joint], column)
        seen[joint] = column
    columns = list(claims)
    if order > 0:
        return sheet.refusal(
            f"{len(columns)} {DERIVATIVES[order]} columns ({headings(columns)}), but {world.robot} has {world.size} "
            f"joints. Give one for each joint, or {how_to_ignore(columns)}."
        )
    remedy = f"Name them q1 to q{world.size} or {', '.join(world.joints)}, or choose the robot with --robot."
    if world.fingers:
        remedy += f" A finger's column goes by its name: {', '.join(world.fingers)}."
    if len(columns) > world.size:
        remedy += " If some belong to a rail or another device, name those in columns.ignore."
    return sheet.refusal(
        f"{len(columns)} joint columns ({headings(columns)}), but {world.robot} has {world.size} joints. {remedy}"
    )


def _require_one_order(sheet: Sheet, arm: tuple[Claims, ...], world: World) -> None:
    """`v1` could belong to the first column or to the model's first joint, if those are not the same."""
    positions, velocities = arm[0].values(), arm[1].values()
    shuffled = any(claim.number is None for claim in positions) and [claim.name for claim in positions] != world.joints
    if shuffled and any(claim.name is None for claim in velocities):
        raise sheet.refusal(
            f"the joints go by name, in another order than the model's, but their velocities by number. "
            f"Name those like {world.joints[0]}_velocity, or {how_to_ignore(arm[1])}."
        )
