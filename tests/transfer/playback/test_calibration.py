"""From a log back to the scene that the emulator was given; and exports."""

import sqlite3
import tomllib

import numpy as np
import pytest
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

import pliant
from pliant.errors import InputError, PliantError
from pliant.workflows.playing import hash_of
from tests.transfer.playback.bench import door, play, swing, when


def calibrated(plan, tmp_path, truth, **options):
    result = play(plan, truth, log=tmp_path / "log.csv", **options)[0]
    return result, pliant.calibrate(plan, tmp_path / "log.csv", tmp_path / "found.toml")


@pytest.mark.parametrize(("position", "time_constant"), [(0.592, 0.025), (0.608, 0.07)])
def test_a_wall_that_is_not_as_planned_is_found_and_then_played(wall_job, tmp_path, position, time_constant):
    old, config = wall_job.transfer.plan, tmp_path / "found.toml"
    truth = {"wall.position": position, "wall.stiffness": 2000, "emulator.time_constant": time_constant}
    refused, found = calibrated(old, tmp_path, truth)
    assert not refused.ok and found.settings["scene.measured"]
    assert found.settings["wall.position"] == pytest.approx(position, abs=1e-4)
    assert found.settings["wall.stiffness"] == pytest.approx(2000, rel=0.03)
    assert found.settings["lag.time_constant"] == pytest.approx(time_constant, rel=0.01)
    for key in ("wall.position", "wall.stiffness"):
        assert abs(found.estimates[key].value - truth[key]) < 3 * found.estimates[key].error + 1e-4

    plan = pliant.transfer(wall_job.training.run, config=config).plan
    assert np.allclose(plan.world.base, old.world.base) and np.allclose(plan.world.frame, old.world.frame)
    result = play(plan, truth)[0]
    planned = plan.trajectory.force[plan.task_span[0] + round(1.5 * 175) : plan.task_span[1] + 1, 0]
    assert result.scores["force_rms_n"] == pytest.approx(np.sqrt(np.mean((planned - 50) ** 2)), abs=1)
    assert result.scores["path_deviation_mm"] <= 1

    assert pliant.export(plan, tmp_path / "new.csv", format="csv").ok
    with pytest.raises(PliantError, match="Transfer again"):
        pliant.export(old, tmp_path / "old.csv", format="csv", config=config)


def test_a_doors_hinge_and_damping_are_found_from_a_playback_that_tripped(tmp_path):
    result, found = calibrated(door(), tmp_path, {"door.hinge": [0.806, 0.792], "door.damping": 14})
    assert "Unexpected contact" in result.stopped and "has backed out" in result.stopped
    assert np.linalg.norm(result.log.force[-1]) < 3
    assert found.settings["door.hinge"] == pytest.approx([0.806, 0.792], abs=5e-4)
    assert found.settings["door.damping"] == pytest.approx(14, rel=0.03)
    assert pliant.train("door", episodes=32, config=tmp_path / "found.toml", progress=False).ok


@pytest.mark.parametrize(
    ("fault", "sensor"),
    [("reversed-force", {"acts_on": "scene", "axes": "flange"}), ("base-force", {"acts_on": "robot", "axes": "base"})],
)
def test_a_reading_that_means_something_else_is_recognised(wall_job, tmp_path, fault, sensor):
    found = calibrated(wall_job.transfer.plan, tmp_path, {"emulator.fault": fault})[1]
    assert tomllib.loads(found.path.read_text())["sensor"] == sensor
    assert play(wall_job.transfer.plan, {"emulator.fault": fault}, found.settings)[0].ok


def test_what_a_log_does_not_show_is_not_written(wall_job, tmp_path):
    found = calibrated(wall_job.transfer.plan, tmp_path, {}, air=True)[1]
    assert not found.estimates["wall.position"].determined and "wall.position" not in found.settings
    assert not found.settings["scene.measured"] and "lag.time_constant" in found.settings


def test_a_servo_that_stopped_is_not_taken_for_a_slow_one(tmp_path):
    truth = {"emulator.fault": "servo-stop", "emulator.fault_time": when(swing(), "task", 0.7)}
    assert calibrated(swing(), tmp_path, truth)[1].settings == {"lag.time_constant": pytest.approx(0.04, rel=0.01)}


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    play(swing(), {"emulator.time_constant": 0.03}, log=path)
    return path.read_text()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text[:-200],
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
    ],
    ids=["cut off", "windows", "spreadsheet"],
)
def test_a_log_is_read_after_a_crash_or_a_spreadsheet(logged, tmp_path, change):
    (tmp_path / "log.csv").write_text(change(logged), "utf-8", newline="")
    assert pliant.calibrate(swing(), tmp_path / "log.csv").settings["lag.time_constant"] == pytest.approx(
        0.03, rel=0.01
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace(hash_of(swing()), "0" * 64), "another plan"),
        (lambda text: text.replace("trajectory,1,", "trajectory,2,"), "Upgrade"),
        (lambda text: text.replace("sent_q3", "other"), "lacks the column sent_q3"),
        (lambda text: text + text.partition("\n")[2], "time does not increase"),
        (lambda text: text.partition("\n")[0], "no rows"),
    ],
)
def test_a_wrong_log_is_refused(logged, tmp_path, change, cause):
    (tmp_path / "log.csv").write_text(change(logged))
    with pytest.raises(InputError, match=cause):
        pliant.calibrate(swing(), tmp_path / "log.csv", tmp_path / "found.toml")
    assert not (tmp_path / "found.toml").exists()


def test_the_commands_close_the_loop_and_overwrite_nothing(cli, wall_job, tmp_path):
    plan, log, out = wall_job.transfer.path, tmp_path / "<b>.csv", tmp_path / "found.toml"
    assert cli("rehearse", plan, "--via", "emulator", "--set", "probe.reach=0.01", "--log", log, "--json")[1]["ok"]
    status, found, _ = cli("calibrate", plan, log, "-o", out, "--json")
    assert status == 0 and found["estimates"]["wall.stiffness"]["value"] == pytest.approx(1000, rel=0.01)
    page = out.with_suffix(".html").read_text()
    assert "Planned against measured" in page and "<b>" not in page
    assert cli("calibrate", plan, log, "-o", out)[0] == cli("calibrate", plan, log, "-o", log, "--overwrite")[0] == 2
    assert cli("export", plan, "--format", "csv", "-o", tmp_path / "out.csv", "--config", out)[0] == 0
    assert pliant.calibrate(wall_job.transfer.plan, log).ok  # the plan in memory is the plan in the folder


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
