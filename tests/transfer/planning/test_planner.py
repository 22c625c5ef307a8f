"""From a file of poses to a plan: paths, timing and refusals."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import pliant
from pliant.transfer.planning import planner
from pliant.transfer.playback.rehearsal import hausdorff
from tests.inputs import JACO, SCARA, needs_jaco
from tests.transfer.planning.plans import ORIGIN, PILLAR, assert_playable, tool_path

SQUARE = np.array([[0.45, -0.1, 0.3], [0.65, -0.1, 0.3], [0.65, 0.1, 0.3], [0.45, 0.1, 0.3], [0.45, -0.1, 0.3]])
DOWN = np.tile([0.0, 0, 1, 0], (5, 1))


def test_a_timed_path_keeps_its_timing_between_the_poses_too(circle):
    result = pliant.transfer(circle(count=60), base=ORIGIN)
    assert_playable(result)
    angle = 2 * np.pi * pliant.minimum_jerk(np.arange(701) / 175, 4)
    exact = np.column_stack([0.55 + 0.08 * np.cos(angle), 0.08 * np.sin(angle), 0.4 + 0 * angle])
    np.testing.assert_allclose(
        tool_path(result.plan)[result.plan.task_span[0] : result.plan.task_span[1] + 1], exact, atol=1e-5
    )


def test_a_path_that_starts_at_speed_gets_a_run_up(circle):
    result = pliant.transfer(circle(x=0.55, y=lambda c: 0.1 * c["t"] - 0.2), base=ORIGIN)
    assert_playable(result)
    first, last = result.plan.task_span
    assert first > 0 and last - first == 700 and last < len(result.plan.trajectory.t) - 1


def test_too_fast_is_refused_with_a_slow_down_that_passes(cli, circle, tmp_path):
    command = ("transfer", circle(seconds=0.7), "-o", tmp_path / "plan", "--base", ORIGIN, "--json")
    status, refusal, _ = cli(*command)
    factor = refusal["slow_down"]
    assert status == 1 and f"--slow-down {factor:g}" in refusal["violations"][0]["remedy"]
    assert not (tmp_path / "plan").exists()
    assert cli(*command, "--slow-down", factor / 1.1)[0] == 1
    assert cli(*command, "--slow-down", factor)[0] == 0
    assert cli(*command, "--overwrite", "--slow-down")[1]["slow_down"] == factor
    assert np.ptp(json.loads((tmp_path / "plan/plan.json").read_text())["phases"]["task"]) == pytest.approx(
        0.7 * factor, abs=0.01
    )


def test_a_run_out_that_would_hit_the_floor_asks_for_a_slow_down(circle):
    descent = circle(seconds=0.5, x=0.55, y=0, z=lambda c: 0.3 - 0.58 * c["t"])  # ends 10 mm up, at full speed
    refusal = pliant.transfer(descent, base=ORIGIN)
    assert refusal.plan is None and refusal.slow_down > 1
    assert_playable(pliant.transfer(descent, base=ORIGIN, slow_down=refusal.slow_down))


@pytest.mark.parametrize("t", [None, np.arange(5) * 1.5])
def test_corners_are_met_along_straight_lines(t):
    result = pliant.transfer(pliant.Waypoints(SQUARE, DOWN, t), base=ORIGIN)
    assert_playable(result)
    assert hausdorff(tool_path(result.plan), SQUARE) < 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_an_untimed_path_stays_within_tolerance_and_uses_the_limits(seed):
    rng = np.random.default_rng(seed)
    heading = np.cumsum(rng.normal(0, 0.4, 25))
    points = [0.5, 0, 0.5] + np.cumsum(
        rng.uniform(0.002, 0.03, (25, 1)) * np.column_stack([np.cos(heading), np.sin(heading), 0 * heading]), 0
    ) * [0.5, 1, 1]
    result = pliant.transfer(pliant.Waypoints(points), base=ORIGIN)
    assert_playable(result)
    assert hausdorff(tool_path(result.plan), points) <= 0.0005
    assert min(map(result.verdict.worst_margin, ("velocity", "acceleration"))) < 0.7, "it does not dawdle"


def test_q_and_minus_q_agree_and_a_repeated_pose_is_harmless():
    plain = pliant.transfer(pliant.Waypoints(SQUARE, DOWN), base=ORIGIN)
    rows = [0, 0, 1, 2, 2, 2, 3, 4]
    odd = pliant.transfer(pliant.Waypoints(SQUARE[rows], DOWN[rows] * (-1) ** np.arange(8)[:, None]), base=ORIGIN)
    np.testing.assert_allclose(odd.plan.trajectory.joints, plain.plan.trajectory.joints, atol=1e-9)
    assert_playable(pliant.transfer(pliant.Waypoints(SQUARE[:1], DOWN[:1])))


@pytest.mark.parametrize("timed", [True, False])
def test_coarse_rounding_is_not_followed_as_a_tremor(circle, timed):
    rounded = {name: lambda c, name=name: c[name].round(4) for name in "xy"}
    result = pliant.transfer(circle(count=701, **rounded, **({} if timed else {"t": None})), base=ORIGIN)
    assert_playable(result)
    assert np.abs(np.linalg.norm(tool_path(result.plan)[:, :2] - [0.55, 0], axis=1) - 0.08).max() < 2e-4
    assert result.plan.trajectory.t[-1] < 6


def test_an_unreachable_path_gives_the_first_time_that_fails(cli, circle, tmp_path):
    file = circle(x=lambda c: 0.5 + 0.1 * c["t"], y=0, z=0.36 - 0.126)  # the wrist leaves 0.82 m at 3.2 s
    status, result, _ = cli("transfer", file, "-o", tmp_path / "plan", "--base", ORIGIN, "--json")
    (found,) = result["violations"]
    assert (status, found["kind"]) == (1, "reach") and found["time"] == pytest.approx(3.2, abs=0.01)
    status, text, _ = cli("transfer", circle(x=lambda c: c["t"]), "-o", tmp_path / "plan")
    assert status == 1 and "FAILED" in text and not (tmp_path / "plan").exists()


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        ("torque", {"settings": {"tool.mass": 80}}),
        ("collision", {"scene": PILLAR.format(0.02, 0.02, 0.47, 0)}),
        ("velocity", {"settings": {"limits.velocity": 0.05}}),
    ],
)
def test_a_hopeless_path_is_refused_early_and_for_its_one_reason(circle, monkeypatch, tmp_path, kind, given):
    tried, attempt = set(), planner.attempt

    def counted(world, collision_model, curve, request, slow_down):
        tried.add(curve)
        return attempt(world, collision_model, curve, request, slow_down)

    monkeypatch.setattr(planner, "attempt", counted)
    if "scene" in given:
        (tmp_path / "cell.xml").write_text(given["scene"])
        given = {"scene": tmp_path / "cell.xml"}
    refusal = pliant.transfer(circle(), base=ORIGIN, **given)
    assert {violation.kind for violation in refusal.verdict.violations} == {kind} and 0 < len(tried) <= 14


def test_the_elbow_goes_around_an_obstacle(circle):
    free = pliant.transfer(circle(), base=ORIGIN)
    elbow = free.plan.world.posed(free.plan.trajectory.joints[350]).body("robot/link4").xpos
    cell = '<mujoco><worldbody><geom size="0.05" pos="{} {} {}"/></worldbody></mujoco>'.format(*elbow)
    assert_playable(pliant.transfer(circle(), base=ORIGIN, scene=cell))


@pytest.mark.parametrize("robot", [SCARA, pytest.param(JACO, marks=needs_jaco)])
def test_a_plan_for_another_arm_needs_none_of_its_files(cli, circle, tmp_path, robot):
    shutil.copytree(robot.parent, tmp_path / "model")
    file = circle(**dict.fromkeys(["qw", "qx", "qy", "qz"])) if robot == SCARA else circle()
    command = ("transfer", file, "-o", tmp_path / "plan", "--robot", tmp_path / "model" / robot.name, "--json")
    status, result, _ = cli(*command)
    assert status == 1 and "acceleration" in result["unchecked"]
    (tmp_path / "limits.toml").write_text("[limits]\nvelocity = 0.8\nacceleration = 6\ntorque = 40\n")
    assert cli(*command, "--overwrite", "--config", tmp_path / "limits.toml")[0] == 0
    shutil.rmtree(tmp_path / "model")
    assert cli("check", tmp_path / "plan")[0] == 0
    assert cli("rehearse", tmp_path / "plan", "--json")[1]["path_deviation_mm"] < 0.5
    assert ElementTree.parse(tmp_path / "plan/floor_map.svg").getroot().tag.endswith("svg")


def test_hausdorff_is_two_way_and_between_points():
    line = np.array([[0.0, 0, 0], [1, 0, 0]])
    assert hausdorff(line, np.array([[0, 0, 0], [0.5, 0.01, 0], [1, 0, 0]])) == pytest.approx(0.01)
    assert hausdorff(line, line / 2) == hausdorff(line / 2, line) == pytest.approx(0.5)
