"""A plan's samples for other controllers: as CSV, and as a ROS 2 bag."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from pliant import storage
from pliant.errors import InputError
from pliant.toolkit.trajectory import derivatives
from pliant.transfer.plan import Plan
from pliant.transfer.playback.settings import ExportSettings

_TYPE = "trajectory_msgs/msg/JointTrajectory"
_TOPIC = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")
_NAME = re.compile(r"\w[\w./-]*")


def _names(plan: Plan, settings: ExportSettings, default: list[str]) -> list[str]:
    if settings.joint_names is None:
        return default
    names = [str(name).strip() for name in settings.joint_names]
    if len({*names} - {"t"}) != len(names) or len(names) != plan.world.size or not all(map(_NAME.fullmatch, names)):
        raise InputError(
            f"export.joint_names is {names}. Give {plan.world.size} different names of letters, digits and _ . / -, "
            "from the base outwards."
        )
    return names


def write_csv(plan: Plan, settings: ExportSettings, path: Path) -> None:
    names = _names(plan, settings, [f"q{joint + 1}" for joint in range(plan.world.size)])
    storage.write_csv(path, {"t": plan.trajectory.t, **dict(zip(names, plan.trajectory.joints.T, strict=True))})


def write_bag(plan: Plan, settings: ExportSettings, path: Path) -> None:
    """One JointTrajectory with a zero stamp, which a joint_trajectory_controller starts on receipt."""
    try:
        from rosbags.rosbag2 import Writer
        from rosbags.typesys import Stores, get_typestore
    except ModuleNotFoundError:
        raise InputError("A ROS 2 bag needs rosbags, which is in pliant's `ros` extra: pip install rosbags.") from None

    world, motion, store = plan.world, plan.trajectory, get_typestore(Stores.ROS2_HUMBLE)
    names = _names(
        plan,
        settings,
        [f"lbr_{name}" if world.robot.startswith("iiwa") and len(name) == 2 else name for name in world.joints],
    )
    if not _TOPIC.fullmatch(str(settings.topic)):
        raise InputError(f"export.topic is {settings.topic!r}. Give a full ROS name, as in {ExportSettings.topic}.")
    types: dict[str, Any] = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    velocity, unused = derivatives(motion.t, motion.joints)[1], np.empty(0)
    velocity[[0, -1]] = 0  # the controller refuses a last speed that is not exactly zero
    times = np.rint(1e9 * (settings.delay + motion.t - motion.t[0])).astype(np.int64).tolist()
    points = [
        types["JointTrajectoryPoint"](np.array(q), np.array(v), unused, unused, types["Duration"](*divmod(time, 10**9)))
        for q, v, time in zip(motion.joints, velocity, times, strict=True)
    ]
    message = store.types[_TYPE](types["Header"](types["Time"](0, 0), ""), names, points)  # pyright: ignore
    with Writer(path, version=8) as bag:  # Humble cannot read the metadata of version 9
        bag.write(
            bag.add_connection(settings.topic, _TYPE, typestore=store), 10**9, store.serialize_cdr(message, _TYPE)
        )
