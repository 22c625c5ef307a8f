"""The checker, on faults planted with independent oracles."""

import subprocess
import sys

import numpy as np
import pytest

import pliant
from pliant import storage
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.trajectory import Trajectory
from tests.inputs import JACO, SCARA, from_rest_to_rest, needs_jaco, smooth_joints
from tests.oracles.planted_faults import KINDS, caught_and_passed, distance, inverse_dynamics, judge, world_with

T = np.arange(350) / 175
HOME = np.array([0, 0.35, 0, -1.22, 0, 1.57, 0])
EASED = T[-1] * pliant.minimum_jerk(T, T[-1])
"""A clock that starts and ends at rest."""
SWAY = HOME + 0.3 * np.sin(EASED[:, None] + np.arange(7))


def write(path, joints, t=T):
    storage.write_csv(path, {"t": t, **{f"q{n}": column for n, column in enumerate(joints.T, 1)}})
    return path


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_planted_fault_is_caught_and_its_twin_passes(kind, seed):
    assert caught_and_passed(kind, seed) == (True, True)


def test_torque_margins_equal_mujocos_inverse_dynamics():
    world, rng = world_with(), np.random.default_rng(0)
    t, joints = smooth_joints(world.limits, rng, 300, 0.5)
    joints = from_rest_to_rest(t, joints, 0.8)
    force = np.tile(rng.normal(size=3) * 40, (300, 1))
    expected = 1 - np.abs(inverse_dynamics(world, joints, force)).max(axis=0) / world.limits.torque
    np.testing.assert_allclose(
        list(judge(world, Trajectory(t, joints, force)).margins["torque"].values()), expected, atol=2e-3
    )


def test_no_distance_changes_faster_than_its_bound():
    world, rng = world_with(), np.random.default_rng(1)
    collision_model, start = CollisionModel(world, 0.005), world.limits.draw(rng, (3000,))
    step = 0.05 * rng.normal(size=start.shape) * (rng.random(start.shape) < 0.3)
    before, after = (collision_model.measure(joints, world.base, world.frame).room for joints in (start, start + step))
    apart = (before > 0) & (after > 0)
    assert (np.abs(after - before) <= np.abs(step) @ collision_model.sweep[:, :7].T + 1e-5)[apart].all()
    assert np.abs(after - before)[apart].max() > 0.02


def test_a_violation_gives_joint_time_value_limit_and_remedy(cli, tmp_path):
    joints = SWAY.copy()
    joints[:, 2] = 3.0 * np.sin(0.5 * EASED + 0.9)
    status, result, _ = cli("check", write(tmp_path / "j.csv", joints), "--json")
    (found,) = result["violations"]
    assert (status, result["ok"], found["kind"], found["joint"]) == (1, False, "position", "A3")
    assert found["time"] == T[np.argmax(joints[:, 2] > np.radians(170))] and "further in" in found["remedy"]
    assert (found["value"], found["limit"]) == pytest.approx((3.0, np.radians(170)), abs=1e-4)


def test_jerk_and_singularity_are_reported(tmp_path):
    joints = np.tile(HOME, (len(T), 1))
    joints[:, 3] = 0.2 * pliant.minimum_jerk(T, T[-1]) - 0.1
    verdict = pliant.check(write(tmp_path / "j.csv", joints))
    assert verdict.ok and verdict.jerk["A4"] == pytest.approx(60 * 0.2 / T[-1] ** 3, rel=0.04)
    assert verdict.singularity < 1e-3 and verdict.singularity_time == pytest.approx(1, abs=0.05)


def test_a_payload_overloads_the_wrist(cli, tmp_path):
    file = write(tmp_path / "j.csv", np.tile([0, 0.35, 0, -1.22, 0, 0, 0], (len(T), 1)))
    assert cli("check", file, "--tool", "0,0,0.3", "--set", "tool.mass=8")[0] == 0
    found = cli("check", file, "--tool", "0,0,0.3", "--set", "tool.mass=11", "--json")[1]["violations"]
    assert [(v["kind"], v["joint"], v["at_rest"]) for v in found] == [("torque", "A6", True)]
    assert found[0]["value"] == pytest.approx(11 * 9.81 * 0.426, rel=0.02)


def test_rounding_is_named_where_it_explains_the_excess(tmp_path):
    joints = HOME + 0.3 * np.sin(2 * EASED[:, None] + np.arange(7))
    assert pliant.check(write(tmp_path / "j.csv", joints, T.round(4))).ok, "rounded times are taken as the even rate"
    violations = pliant.check(write(tmp_path / "j.csv", joints.round(4))).violations
    assert violations and all("rounding" in violation.remedy for violation in violations)


def test_the_floor_the_base_and_a_pedestal(tmp_path):
    file = write(tmp_path / "j.csv", SWAY)
    table = '<mujoco><worldbody><geom type="box" size=".3 .3 .4" pos="0 0 .4"/></worldbody></mujoco>'
    assert pliant.check(file, base="0,0,0.8", scene=table).ok
    assert pliant.check(file, base="0,0,0.7", scene=table).violations[0].shapes[0] == "robot/base"
    assert pliant.check(file, base="0,0,-0.05").violations[0].shapes == ("robot/base", "cell/floor")
    pit = '<mujoco><worldbody><geom type="plane" size="1 1 1" pos="0 0 -1"/></worldbody></mujoco>'
    assert pliant.check(file, base="0,0,-1", scene=pit).ok


def test_clearance_is_reported_as_mujoco_measures_it():
    world = world_with('<mujoco><worldbody><geom name="post" size=".05" pos=".12 .13 .36"/></worldbody></mujoco>')
    expected = distance(world, SWAY, "robot/", "cell/post")
    assert judge(world, Trajectory(T, SWAY)).clearance_mm == pytest.approx(1000 * expected, abs=0.01)


def test_an_unknown_limit_never_passes(cli, tmp_path):
    file = write(tmp_path / "j.csv", SWAY[:, :3] * [1, 1, 0.1] + [0, 0, 0.1])
    status, result, _ = cli("check", file, "--robot", SCARA, "--json")
    assert (status, result["ok"], result["unchecked"], result["violations"]) == (1, False, ["acceleration"], [])
    assert cli("check", file, "--robot", SCARA, "--set", "limits.acceleration=[5, 5, 2]")[0] == 0
    assert cli("check", file, "--robot", SCARA, "--set", "limits.acceleration=[5, 5]")[0] == 2


@needs_jaco
def test_an_arm_with_meshes_and_endless_joints(tmp_path):
    settings = {"limits.velocity": 1, "limits.acceleration": 5, "limits.torque": 30}
    upright = np.array([7, np.pi, np.pi, 0, 0, 0]) + 0.2 * np.sin(EASED)[:, None]
    assert pliant.check(write(tmp_path / "j.csv", upright), robot=JACO, settings=settings).ok
    bowed = upright + np.array([0, 2.0, 0, 0, 0, 0])
    assert (
        pliant.check(write(tmp_path / "j.csv", bowed), robot=JACO, settings=settings).violations[0].kind == "collision"
    )


def test_check_loads_neither_jax_nor_scipy_and_help_not_even_numpy(tmp_path):
    for arguments, banned in ((["check", str(write(tmp_path / "j.csv", SWAY))], "jax scipy"), (["--help"], "numpy")):
        ran = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "pliant", *arguments], capture_output=True, text=True
        )
        loaded = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
        assert ran.returncode == 0 and "pliant.cli.main" in loaded and not loaded & set(banned.split())


def test_the_example_gates_a_folder(tmp_path):
    write(tmp_path / "good.csv", SWAY)
    gate = [sys.executable, "examples/gate.py", tmp_path]
    assert subprocess.run(gate, capture_output=True).returncode == 0
    write(tmp_path / "fast.csv", SWAY, T / 4)
    ran = subprocess.run(gate, capture_output=True, text=True)
    assert ran.returncode == 1 and "fast.csv" in ran.stdout and "velocity" in ran.stdout
