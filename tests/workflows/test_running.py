"""`pliant run` from end to end."""

import json
import re
from pathlib import Path

import pytest

import pliant
from pliant import poses
from pliant.toolkit.collision.model import CollisionModel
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
