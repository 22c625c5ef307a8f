"""`pliant rehearse`."""

import shutil

import pytest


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
