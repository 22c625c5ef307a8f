"""`pliant export` of a plan."""

import sqlite3

import numpy as np
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

import pliant
from tests.transfer.playback.bench import swing


def test_the_bag_meets_the_trajectory_controllers_rules(tmp_path):
    plan, store, names = swing(), get_typestore(Stores.ROS2_HUMBLE), [f"A{n}" for n in range(1, 8)]
    for settings, expected in (({}, [f"lbr_{name}" for name in names]), ({"export.joint_names": names}, names)):
        pliant.export(plan, tmp_path / "bag", format="ros2", settings=settings, overwrite=True)
        with Reader(tmp_path / "bag") as bag:
            ((connection, _, data),) = bag.messages()
        message = store.deserialize_cdr(data, "trajectory_msgs/msg/JointTrajectory")
        assert message.joint_names == expected and (message.header.stamp.sec, message.header.stamp.nanosec) == (0, 0)
    assert connection.topic == "/lbr/joint_trajectory_controller/joint_trajectory"
    times = np.array([point.time_from_start.sec + 1e-9 * point.time_from_start.nanosec for point in message.points])
    velocities = np.array([point.velocities for point in message.points])
    assert times[0] > 0 and np.allclose(np.diff(times), 1 / 175) and not any(len(p.effort) for p in message.points)
    assert np.array_equal([point.positions for point in message.points], plan.trajectory.joints)
    assert not velocities[-1].any() and np.allclose(
        velocities, np.gradient(plan.trajectory.joints, times, axis=0), atol=0.01
    )
    assert "version: 8" in (tmp_path / "bag" / "metadata.yaml").read_text()
    assert sqlite3.connect(tmp_path / "bag" / "bag.db3").execute("select count(*) from messages").fetchone() == (1,)


def test_what_is_exported_and_what_is_not(cli, wall_job, tmp_path):
    plan, out = wall_job.transfer.path, tmp_path / "out.csv"
    command, stated = ["export", plan, "--format", "csv", "-o", out], ["--set", "scene.measured=true"]
    status, _, err = cli(*command)
    assert status == 1 and "has not been measured" in err
    assert cli(*command, *stated, "--set", "limits.velocity=0.01")[0] == 1
    assert cli(*command, *stated, "--set", "export.joint_names=a,b")[0] == 2 and not out.exists()
    assert cli(*command, *stated)[0] == 0 and cli(*command, *stated)[0] == 2
    assert np.array_equal(np.loadtxt(out, delimiter=",", skiprows=1)[:, 1:], wall_job.transfer.plan.trajectory.joints)
    assert cli("export", plan, "--format", "csv", "-o", plan / "poses.csv", "--overwrite", *stated)[0] == 2
    assert cli("export", wall_job.training.path, "--format", "numpy", "-o", tmp_path / "policy.py")[0] == 0
    assert cli("export", wall_job.training.path, "--format", "ros2", "-o", tmp_path / "bag")[0] == 2
