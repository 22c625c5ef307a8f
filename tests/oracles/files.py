"""A case as the files and arguments that a user would give to the check."""

from copy import deepcopy

import numpy as np

from . import mjcf, urdf
from .description import DEFAULT_CLEARANCE, rotation_of
from .draws import chance, pick


def write(case, folder):
    """Write the case into an empty folder. Return the joint file's path and the check's other arguments."""
    rng = np.random.default_rng([case.seed, 1])
    stated, settings = _share_limits(rng, case.arm)
    package = folder / "arm_description"
    package.mkdir(parents=True)
    write_arm = urdf.write_arm if case.arm.format == "urdf" else mjcf.write_arm
    arguments = {"robot": str(write_arm(rng, case.arm, stated, package)), "settings": settings}

    tool = case.tool
    if tool.kind == "file":
        arguments["tool"] = str(mjcf.write_tool(rng, tool, folder))
    if tool.kind == "pose":
        arguments["tool"] = _pose(tool.tip)
        if tool.body.inertial:
            settings["tool.mass"] = tool.body.inertial.mass
            settings["tool.com"] = tool.body.inertial.pose[:3, 3].tolist()
    if case.base is not None:
        arguments["base"] = _pose(case.base)
    if case.cell:
        arguments["scene"] = str(mjcf.write_cell(rng, case.cell, folder))
    if case.clearance != DEFAULT_CLEARANCE:
        settings["check.clearance"] = case.clearance
    return _write_motion(rng, case, folder / "joints.csv"), arguments


def _share_limits(rng, arm):
    """Return the limits that the robot's file states, and the settings that narrow them or fill them in."""
    stated = deepcopy(arm.limits)
    settings = {}
    for kind in ("velocity", "acceleration", "torque"):
        limit = getattr(arm.limits, kind)
        has_no_place = arm.format == "urdf" and kind == "acceleration"
        if has_no_place or chance(rng, 0.25):
            settings[f"limits.{kind}"] = limit.tolist()
            setattr(stated, kind, limit * pick(rng, [0, 1.5]))
    if np.isfinite(stated.lower).all() and chance(rng, 0.2):
        settings["limits.lower"] = arm.limits.lower.tolist()
        settings["limits.upper"] = arm.limits.upper.tolist()
        stated.lower -= 0.02
        stated.upper += 0.02
    return stated, settings


def _pose(pose):
    """Return x, y, z, followed by a quaternion if the pose is turned."""
    position = pose[:3, 3].tolist()
    if np.array_equal(pose[:3, :3], np.eye(3)):
        return position
    return position + rotation_of(pose).as_quat(scalar_first=True).tolist()


def _write_motion(rng, case, path):
    motion = case.motion
    numbers = range(1, len(case.arm.joints) + 1)
    names = [f"q{number}" for number in numbers]
    if motion.v is None and chance(rng, 0.3):
        names = [joint.name for joint in case.arm.joints]
    columns = {"t": motion.t} | dict(zip(names, motion.q.T, strict=True))
    for prefix, values in (("v", motion.v), ("a", motion.a)):
        if values is not None:
            columns |= {f"{prefix}{number}": values[:, number - 1] for number in numbers}
    if motion.load is not None:
        columns |= dict(zip(["fx", "fy", "fz"], motion.load.T, strict=True))
    rows = np.column_stack(list(columns.values())).tolist()
    lines = [",".join(columns)] + [",".join(map(repr, row)) for row in rows]
    path.write_text("\n".join(lines) + "\n")
    return path
