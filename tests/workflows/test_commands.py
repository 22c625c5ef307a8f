"""The commands from end to end: their files, their JSON and their failures."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant import poses
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.tasks.user.loading import load_definition
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check
from tests.inputs import ARMS

WIPE = Path("examples/wipe.py")


def test_run_writes_a_run_a_plan_and_a_report(wall_job):
    out = wall_job.report.parent
    assert sorted(path.name for path in out.iterdir()) == ["plan", "report.html", "run"]
    assert wall_job.ok and json.dumps(wall_job.to_json(), allow_nan=False)
    assert json.loads((out / "run/run.json").read_text())["settings"]["randomize"] is False
    described = json.loads((out / "plan/plan.json").read_text())
    assert (described["format"], described["tool"], described["rate_hz"]) == (2, [0, 0, 0.15], 175)
    assert (out / "plan/poses.csv").read_text().startswith("t,x,y,z,qw,qx,qy,qz,fx,fy,fz\n")
    page = wall_job.report.read_text()
    assert "Verdict: passed" in page and page.count("<img") >= 5 and not re.search(r'(src|href)="(?!data:)', page)
    assert wall_job.study.recommended == "policy"
    assert wall_job.study.errors["trajectory"]["shifted +5 mm"] == pytest.approx(5, abs=0.5), "1000 N/m times 5 mm"


def test_the_plan_starts_and_ends_at_rest_and_clear_and_presses_square(wall_job):
    plan = pliant.Plan.load(wall_job.transfer.path)
    joints, (first, last) = plan.trajectory.joints, plan.task_span
    np.testing.assert_array_equal(joints, wall_job.transfer.plan.trajectory.joints)
    assert np.abs(np.diff(joints, axis=0)[[0, -1]]).max() * 175 < 1e-3
    assert plan.poses[[0, -1], 0, 3].max() < 0.56 and last - first == 700
    np.testing.assert_allclose(plan.poses[:, :3, 2], np.tile([1, 0, 0], (len(joints), 1)), atol=1e-8)
    assert plan.trajectory.force[last, 0] == pytest.approx(50, abs=0.5) and not plan.trajectory.force[-1].any()
    halfway = Trajectory(plan.trajectory.t[:last], joints[:last])
    assert check(plan.world, halfway, CollisionModel(plan.world, 0.005)).violations[0].shapes == (
        "tool/rod",
        "scene/wall",
    )


def test_rehearsal_meets_its_targets_and_feels_a_moved_wall(cli, wall_job):
    status, result, _ = cli("rehearse", wall_job.transfer.path, "--json")
    assert status == 0 and result["path_deviation_mm"] <= 0.5 and result["force_rms_n"] <= 1.5
    moved = cli("rehearse", wall_job.transfer.path, "--set", "wall.position=0.59", "--json")[1]
    assert moved["force_rms_n"] == pytest.approx(10, abs=0.6)


def test_an_edited_plan_fails_and_is_not_rehearsed(cli, wall_job, tmp_path):
    plan = shutil.copytree(wall_job.transfer.path, tmp_path / "plan")
    lines = (plan / "joints.csv").read_text().splitlines()
    (plan / "joints.csv").write_bytes("\r\n".join([*lines, ""]).encode())
    assert cli("check", plan)[0] == 0, "line ends are no edit"
    lines[300] = lines[300].rpartition(",")[0] + ",0.5"
    (plan / "joints.csv").write_text("\n".join(lines))
    status, result, _ = cli("rehearse", plan, "--json")
    assert status == 1 and {"velocity", "edited"} <= {violation["kind"] for violation in result["violations"]}
    assert "force_rms_n" not in result
    (plan / "plan.json").write_text("{")
    assert cli("check", plan)[0] == 2


def test_eval_writes_a_trace_and_takes_a_task_frame(cli, wall_job, tmp_path):
    run, frame = wall_job.training.path, "0.2,0,0.9,0.924,0,0.383,0"
    result = cli("eval", run, "--trace", tmp_path / "trace.csv", "--json")[1]
    trace = np.genfromtxt(tmp_path / "trace.csv", delimiter=",", names=True)
    assert trace.dtype.names == ("t", "x", "y", "z", "force", "stiffness")
    assert np.sqrt(np.mean((trace["force"][trace["t"] >= 1.5] - 50) ** 2)) == pytest.approx(
        result["force_rms_n"], rel=0.01
    )
    assert cli("eval", run, "--task-frame", frame, "--json")[1]["force_rms_n"] == pytest.approx(
        result["force_rms_n"], abs=1e-4
    )


def test_a_skill_is_placed_for_a_robot_that_is_bolted_down(wall_job):
    result = pliant.transfer(wall_job.training.run, base="1,-2,0", robot="iiwa7")
    assert result.ok and result.base[:2, 3].tolist() == [1, -2]
    assert pliant.rehearse(result.plan).scores["force_rms_n"] <= 1.5


def test_training_goes_on_on_the_new_robot(wall_job, tmp_path):
    more = pliant.train(
        "wall", tmp_path / "more", robot="iiwa14", start_from=wall_job.training.path, episodes=4, progress=False
    )
    assert more.run.robot == "iiwa14" and more.run.summary["episodes_before"] == 60
    assert not np.array_equal(more.run.weights["weights"], wall_job.training.run.weights["weights"])
    assert pliant.evaluate(tmp_path / "more").scores["force_rms_n"] < 1
    with pytest.raises(pliant.InputError, match="a run of wall"):
        pliant.train("door", start_from=more.run)


def test_the_door_end_to_end_with_its_swinging_panel(tmp_path):
    job = pliant.run("door", tmp_path / "out", episodes=100, settings={"randomize": False}, progress=False)
    assert job.ok and job.training.run.summary["trained"]["radial_peak_n"] <= 4
    assert job.rehearsal.scores["radial_peak_n"] <= 6 and job.rehearsal.scores["opening_deg"] >= 80
    assert sum(job.training.run.weights[name].size for name in ("weights", "spread")) == 24
    assert "Path and stiffness" in job.report.read_text() and job.stability.damping[0] > 100
    plan = pliant.Plan.load(job.transfer.path)
    in_the_swing = plan.world.placed(poses.pose([0.5, 0.75, 0]))  # clear of the closed door
    upright = Trajectory(plan.trajectory.t, 0 * plan.trajectory.joints, None, plan.trajectory.scene)
    (hit, *_) = check(in_the_swing, upright, CollisionModel(plan.world, 0.005)).violations
    assert hit.shapes[1] == "scene/panel" and hit.time > plan.trajectory.t[plan.task_span[0]] + 1


def test_a_job_without_a_plan_keeps_its_run_and_says_why(cli, tmp_path):
    out = tmp_path / "out"
    status, result, _ = cli(
        "run", "wall", "-o", out, "--episodes", 0, "--base", "-0.5,0,0", "--task-frame", "0,0,0", "--json"
    )
    assert status == 1 and result["transfer"]["violations"][0]["kind"] in ("reach", "position")
    assert sorted(path.name for path in out.iterdir()) == ["report.html", "run"]
    assert "Verdict: failed" in (out / "report.html").read_text()


def test_a_users_task_on_a_users_arm(cli, tmp_path):
    assert len(WIPE.read_text().splitlines()) <= 55
    task = tmp_path / "own.py"
    task.write_text(WIPE.read_text().replace('"wipe"', '"<b>$wipe$"'))
    status, result, _ = cli(
        "run", task, "-o", tmp_path / "out", "--robot", ARMS / "offset-wrist.xml", "--episodes", 512, "--json"
    )
    assert status == 0 and result["rehearse"]["force_rms_n"] < 0.6 * result["train"]["untrained"]["force_rms_n"]
    assert "<b>" not in (tmp_path / "out/report.html").read_text()
    assert pliant.check(tmp_path / "out/plan").ok


def test_a_reward_that_is_not_finite_stops_training_and_writes_nothing(tmp_path):
    class Broken(type(load_definition(WIPE))):
        def reward(self, trace):
            return np.where(trace.t > 2, np.nan, trace.force[..., 0])

    with pytest.raises(pliant.PliantError, match="reward is not finite"):
        pliant.train(Broken, tmp_path / "run", episodes=2, progress=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train wal -o OUT", 2, "Did you mean wall"),
        ("train wall -o OUT --set wall.stifness=5", 2, "wall.stiffness"),
        ("train wall -o OUT --set wall.stiffness=-5", 2, "outside 10 to"),
        ("train wall -o OUT --set wall.position=nan", 2, "finite number"),
        ("train wall -o OUT --set randomize=maybe", 2, "true or false"),
        ("train wall -o OUT --episodes -3", 2, "outside 0 to"),
        ("train wall -o OUT --config absent.toml", 2, "absent.toml"),
        ("train wall", 2, "required"),
        ("eval OUT", 2, "is not a run"),
        ("check absent.csv", 2, "Cannot read absent.csv"),
        ("run wall -o OUT --base -1,2", 2, "X,Y,Z"),
        ("run door -o OUT --set admittance.damping=100", 1, "bounce"),
        ("stability 20000", 1, ""),
    ],
)
def test_failures_have_a_status_and_a_cause_and_leave_nothing(cli, tmp_path, arguments, status, message):
    found, _, err = cli(*arguments.replace("OUT", str(tmp_path / "out")).split())
    assert found == status and message in err and not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked_and_other_peoples_files_never(cli, tmp_path):
    train = ("train", "wall", "--episodes", 0, "-o")
    assert [cli(*train, tmp_path / "run", *more)[0] for more in ([], [], ["--overwrite"])] == [0, 2, 0]
    assert cli(*train, tmp_path, "--overwrite")[0] == 2 and (tmp_path / "run/run.json").exists()


def test_an_interrupt_while_writing_keeps_the_old_folder(wall_job, tmp_path, monkeypatch):
    old = shutil.copytree(wall_job.transfer.path, tmp_path / "plan")
    monkeypatch.setattr("pliant.storage.write_manifest", lambda *arguments: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        pliant.train("wall", old, episodes=0, overwrite=True, progress=False)
    assert list(tmp_path.iterdir()) == [old] and pliant.check(old).ok


def test_ctrl_c_during_training_leaves_nothing_and_no_traceback(tmp_path):
    command = [sys.executable, "-m", "pliant", "train", "wall", "-o", "out", "--episodes", "100000"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, env={"FORCE_COLOR": "1"}) as process:
        process.stderr.read(1)  # the progress bar has appeared
        process.send_signal(signal.SIGINT)
        err = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and b"Traceback" not in err and not list(tmp_path.iterdir())
