"""A plan's samples for other controllers: as CSV, and as a ROS 2 bag. `export_plan` applies every gate itself."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pliant import storage
from pliant.errors import InputError, unknown
from pliant.outputs import require_new_bag, require_new_file
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike
from pliant.toolkit.trajectory import derivatives
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.plan import Plan
from pliant.transfer.playback import gates
from pliant.transfer.playback.measured_scene import require_measured
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.transfer.playback.settings import ExportSettings

PLAN_FORMATS = ("csv", "ros2")
_MESSAGE_TYPE = "trajectory_msgs/msg/JointTrajectory"
_BAG_VERSION = 8
"""ROS 2 Humble cannot read the metadata of version 9."""
_SECOND = 10**9
"""In nanoseconds."""
_TOPIC = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")
_JOINT_NAME = re.compile(r"\w[\w./-]*")
_IIWA_JOINT = re.compile(r"A[1-7]")


def export_plan(
    plan: Plan,
    out: Path,
    format: str,
    settings: Values | None = None,
    *,
    task: TaskLike | None = None,
    overwrite: bool = False,
    inputs: Iterable[object] = (),
) -> Verdict:
    """Write the plan to `out`, if it passes its whole check under `settings`. Returns the verdict, pass or not.

    Raises for limits that are looser than the plan's own, and for a scene that has not been measured. `task` names the
    plan's task file, if this user did not train it. Neither the plan's folder nor any of `inputs` is overwritten.
    """
    if format not in PLAN_FORMATS:
        raise unknown("format", format, PLAN_FORMATS)
    require_new = require_new_bag if format == "ros2" else require_new_file
    require_new(out, overwrite, [plan.folder, *inputs])
    plan = gates.tightened(plan, settings or {})
    verdict = plan.check()
    if not verdict.ok:
        return verdict
    plan = plan.with_task(task)
    require_measured(plan, settings or {})
    export = PlanSettings.of(plan, settings or {})[ExportSettings]

    write = _write_bag if format == "ros2" else _write_csv
    with storage.new_file(out) as file:
        write(plan, export, file)
        if out.is_dir():  # the old bag goes into the scratch folder, and vanishes with it
            out.resolve().rename(file.with_name(f"{file.name}.old"))
    return verdict


def _joint_names(plan: Plan, settings: ExportSettings, default: list[str]) -> list[str]:
    if settings.joint_names is None:
        return default
    names = [str(name).strip() for name in settings.joint_names]
    distinct = len({*names}) == len(names) and "t" not in names
    if not (distinct and len(names) == plan.world.size and all(map(_JOINT_NAME.fullmatch, names))):
        raise InputError(
            f"export.joint_names is {names}. Give {plan.world.size} different names of letters, digits and _ . / -, "
            "from the base outwards."
        )
    return names


def _write_csv(plan: Plan, settings: ExportSettings, path: Path) -> None:
    names = _joint_names(plan, settings, [f"q{joint + 1}" for joint in range(plan.world.size)])
    columns = dict(zip(names, plan.trajectory.joints.T, strict=True))
    storage.write_csv(path, {"t": plan.trajectory.t, **columns})


def _ros_name(robot: str, joint: str) -> str:
    """The joint's name in the robot's usual ROS packages."""
    if robot.startswith("iiwa") and _IIWA_JOINT.fullmatch(joint):
        return f"lbr_{joint}"
    return joint


def _write_bag(plan: Plan, settings: ExportSettings, path: Path) -> None:
    """One JointTrajectory with a zero stamp, which a joint_trajectory_controller starts on receipt."""
    try:
        from rosbags.rosbag2 import Writer
        from rosbags.typesys import Stores, get_typestore
        from rosbags.typesys.stores import ros2_humble as ros
    except ModuleNotFoundError:
        raise InputError("A ROS 2 bag needs rosbags, which is in pliant's `ros` extra: pip install rosbags.") from None

    world, motion = plan.world, plan.trajectory
    names = _joint_names(plan, settings, [_ros_name(world.robot, joint) for joint in world.joints])
    if not _TOPIC.fullmatch(str(settings.topic)):
        raise InputError(f"export.topic is {settings.topic!r}. Give a full ROS name, as in {ExportSettings.topic}.")

    velocities = derivatives(motion.t, motion.joints)[1]
    velocities[[0, -1]] = 0  # the controller refuses a last speed that is not exactly zero
    nanoseconds = np.rint(_SECOND * (settings.delay + motion.t - motion.t[0])).astype(np.int64).tolist()
    points = [
        ros.trajectory_msgs__msg__JointTrajectoryPoint(
            positions=np.array(joints),
            velocities=np.array(velocity),
            accelerations=np.empty(0),
            effort=np.empty(0),
            time_from_start=ros.builtin_interfaces__msg__Duration(*divmod(time, _SECOND)),
        )
        for joints, velocity, time in zip(motion.joints, velocities, nanoseconds, strict=True)
    ]
    header = ros.std_msgs__msg__Header(ros.builtin_interfaces__msg__Time(0, 0), "")
    message = ros.trajectory_msgs__msg__JointTrajectory(header, names, points)

    store = get_typestore(Stores.ROS2_HUMBLE)
    with Writer(path, version=_BAG_VERSION) as bag:
        connection = bag.add_connection(settings.topic, _MESSAGE_TYPE, typestore=store)
        bag.write(connection, _SECOND, store.serialize_cdr(message, _MESSAGE_TYPE))
