"""Calibration from the logs of emulated playbacks, whose true scenes are known."""

import tomllib

import numpy as np
import pytest

import pliant
from pliant.errors import InputError, PliantError
from pliant.transfer.playback.log import hash_of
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


def test_a_calibration_vouches_only_for_the_scene_that_it_measured(wall_job, tmp_path):
    run, config = wall_job.training.run, tmp_path / "found.toml"
    calibrated(wall_job.transfer.plan, tmp_path, {})

    def export(plan, **options):
        return pliant.export(plan, tmp_path / "out.csv", format="csv", overwrite=True, **options)

    assert export(wall_job.transfer.plan, config=config).ok
    assert export(pliant.transfer(run, config=config).plan).ok
    another_wall = pliant.transfer(run, config=config, settings={"wall.position": 0.61}).plan
    with pytest.raises(PliantError, match="of another scene"):
        export(another_wall)
    assert export(another_wall, settings={"scene.measured": True}).ok

    without_digest = tomllib.loads(config.read_text())
    del without_digest["scene"]["digest"]
    with pytest.raises(PliantError, match="Calibrate again"):
        export(wall_job.transfer.plan, settings=without_digest)

    world = wall_job.transfer.plan.world
    moved = world.base.copy()
    moved[1, 3] += 0.01
    elsewhere = pliant.transfer(run, base=moved, task_frame=world.frame).plan
    with pytest.raises(PliantError, match="the base in another place"):
        export(elsewhere, config=config)
