"""Models and kinematics, against published values, closed forms and MuJoCo."""

import mujoco
import numpy as np
import pytest

from pliant import poses
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.robot import RobotSettings, load_robot
from pliant.models.stored_world import load_world, save_world
from pliant.models.tool import ROD, ToolSettings, load_tool
from pliant.models.world import TIP, assemble
from pliant.toolkit.kinematics import AXIS, POSE, POSITION, Chain, smallest_singular_value
from pliant.toolkit.tasks.contact.plant import Plant
from tests.inputs import JACO, SCARA, needs_jaco

ARMS = ["two-link", "gantry", "iiwa14", "iiwa7", SCARA, pytest.param(JACO, marks=needs_jaco)]
DOWN = [[-1, 0, 0], [0, 1, 0], [0, 0, -1]]
# Joints in degrees, and the flange of the iiwa 14 and the iiwa 7, from the joint origins of lbr_fri_ros2_stack.
REFERENCE = [
    ([0] * 7, [0, 0, 1.306], [0, 0, 1.266], np.eye(3)),
    ([0, 90, 0, 0, 0, 0, 0], [0.946, 0, 0.36], [0.926, 0, 0.34], [[0, 0, 1], [0, 1, 0], [-1, 0, 0]]),
    ([0, 0, 0, -90, 0, 90, 0], [0.4, 0, 0.654], [0.4, 0, 0.614], DOWN),
    ([0, 20, 0, -70, 0, 90, 0], [0.543648, 0, 0.628671], [0.536808, 0, 0.589877], DOWN),
    (
        [0, 45, 0, -90, 0, 0, 0],
        [0.668923, 0, 0.285047],
        [0.654781, 0, 0.250905],
        [[-0.707107, 0, 0.707107], [0, 1, 0], [-0.707107, 0, -0.707107]],
    ),
    (
        [10, 20, 30, -40, 50, 60, 70],
        [0.445568, 0.330454, 0.955821],
        [0.438832, 0.329267, 0.917028],
        [[-0.864953, 0.483028, 0.136160], [0.159972, 0.008211, 0.987087], [0.475673, 0.875566, -0.084373]],
    ),
    (
        [-100, 65, -45, 80, 120, -35, -150],
        [0.240329, -0.374598, 0.943145],
        [0.243477, -0.356747, 0.914693],
        [[-0.811720, 0.555812, 0.179396], [-0.570787, -0.820021, -0.042045], [0.123740, -0.136526, 0.982878]],
    ),
]


@pytest.mark.parametrize(("degrees", "iiwa14", "iiwa7", "rotation"), REFERENCE)
def test_iiwa_kinematics_equal_the_reference_table(degrees, iiwa14, iiwa7, rotation):
    for name, position in (("iiwa14", iiwa14), ("iiwa7", iiwa7)):
        T = Chain.of(assemble(load_robot(name))).forward(np.radians(degrees))
        np.testing.assert_allclose(T[:3], np.column_stack([rotation, position]), atol=1e-6)


def test_iiwa_limits_mass_and_singular_value(iiwa):
    np.testing.assert_allclose(np.degrees(iiwa.limits.upper), [170, 120, 170, 120, 170, 120, 175], rtol=1e-14)
    np.testing.assert_allclose(np.degrees(iiwa.limits.velocity), [85, 85, 100, 75, 130, 135, 135], rtol=1e-14)
    assert iiwa.limits.torque.tolist() == [320, 320, 176, 176, 110, 40, 40]
    assert iiwa.model.body_mass.sum() == pytest.approx(29.9, abs=1e-3)
    J = Chain.of(iiwa).linearise(np.radians([10, 20, 30, -40, 50, 60, 70]))[1]
    assert smallest_singular_value(J) == pytest.approx(0.0946, abs=1e-4)


@pytest.mark.parametrize("length", [152, 0.152])
def test_touch_flange_is_26_mm_longer(length):
    robot = load_robot("iiwa14", settings=RobotSettings(length))
    assert Chain.of(assemble(robot)).forward(np.zeros(7))[2, 3] == pytest.approx(1.332)


@pytest.mark.parametrize("seed", range(5))
def test_two_link_dynamics_equal_eq_17(seed):
    (q1, q2), (v1, v2) = np.random.default_rng(seed).uniform(-3, 3, (2, 2))
    plant = Plant(assemble(load_robot("two-link")), 1, 0.001)
    plant.reset([lambda scene: None], np.array([q1, q2]))
    gravity = plant.dynamics().bias[0]
    plant.batch.qvel[:] = v1, v2
    plant.batch.forward()
    arm, c, s = plant.dynamics(), 0.25 * np.cos(q2), 0.25 * np.sin(q2)
    np.testing.assert_allclose(arm.inertia[0], [[0.75 + 2 * c, 0.25 + c], [0.25 + c, 0.25]], atol=1e-9)
    np.testing.assert_allclose(arm.bias[0] - gravity, [-s * v2**2 - 2 * s * v1 * v2, s * v1**2], atol=1e-9)
    outer = 0.5 * 9.81 * np.cos(q1 + q2)
    np.testing.assert_allclose(gravity, [9.81 * np.cos(q1) + outer, outer], atol=1e-9)


@pytest.mark.parametrize("robot", ARMS)
@pytest.mark.parametrize("scene", ["wall.xml", "door.xml"])
def test_any_robot_attaches_to_any_scene_and_its_chain_equals_mujoco(robot, scene, tmp_path):
    world = assemble(load_robot(robot), load_tool("0.01,0.02,0.1,0.9,0.1,0.3,0.2"), scene=mjcf.ASSETS / scene)
    world = world.placed(poses.pose([0.3, -1, 0.2], [0.8, 0.1, -0.2, 0.5]))
    stored = load_world(tmp_path / "model.mjz", save_world(world, tmp_path / "model.mjz"))
    for joints in world.limits.draw(np.random.default_rng(0), (5,)):
        (T, J), data, expected = (
            Chain.of(world).on(world.base).linearise(joints),
            world.posed(joints),
            np.zeros((6, world.model.nv)),
        )
        mujoco.mj_jacSite(world.model, data, expected[:3], expected[3:], data.site(TIP).id)
        np.testing.assert_allclose(
            T[:3], np.column_stack([data.site(TIP).xmat.reshape(3, 3), data.site(TIP).xpos]), atol=1e-12
        )
        np.testing.assert_allclose(J, expected[:, : world.size], atol=1e-12)
        np.testing.assert_allclose(stored.posed(joints).site(TIP).xpos, T[:3, 3], atol=1e-5)


@pytest.mark.parametrize("fixed", [POSITION, AXIS, POSE])
def test_residual_jacobian_equals_finite_differences(iiwa, fixed):
    chain, joints = Chain.of(iiwa), iiwa.limits.draw(np.random.default_rng(1), ())
    target = chain.forward(joints)
    nudged = chain.residual(joints - 1e-7 * np.eye(7), target, fixed)[0]
    np.testing.assert_allclose(nudged.T / 1e-7, chain.residual(joints, target, fixed)[1], atol=1e-6)


def test_kinematics_run_in_jax_and_importing_pliant_sets_nothing(iiwa):
    import jax

    assert not jax.config.jax_enable_x64
    chain = Chain.of(iiwa)
    np.testing.assert_allclose(jax.jit(chain.linearise)(iiwa.home)[1], chain.linearise(iiwa.home)[1], atol=1e-5)


def test_quaternions_round_trip_and_equal_mujoco():
    rng = np.random.default_rng(2)
    quaternions = np.vstack([rng.normal(size=(50, 4)), np.eye(4), np.eye(4) + 1e-9 * rng.normal(size=(4, 4))])
    for quaternion in quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True):
        T, R = poses.pose([1, 2, 3], quaternion), np.empty(9)
        mujoco.mju_quat2Mat(R, quaternion)
        np.testing.assert_allclose(T[:3, :3].ravel(), R, atol=1e-14)
        np.testing.assert_allclose(abs(poses.quaternion(T) @ quaternion), 1, atol=1e-14)
        np.testing.assert_allclose(poses.inverse(T) @ T, np.eye(4), atol=1e-14)


def test_urdf_keeps_speed_limits_and_fixed_links():
    robot = load_robot(SCARA)
    assert (robot.limits.velocity.tolist(), robot.limits.torque.tolist()) == ([2.5, 3, 0.8], [60, 40, 150])
    assert robot.limits.unknown == ["acceleration"]
    np.testing.assert_allclose(Chain.of(assemble(robot)).forward(np.array([0, 0, 0.1]))[:3, 3], [0.7, 0, 0.41])


def test_urdf_meshes_are_found_in_their_package(tmp_path):
    (tmp_path / "urdf").mkdir()
    (tmp_path / "meshes").mkdir()
    text = SCARA.read_text().replace('<box size="0.3 0.06 0.05"/>', '<mesh filename="package://scara/meshes/a.obj"/>')
    (tmp_path / "urdf/arm.urdf").write_text(text)
    with pytest.raises(InputError, match="obj, which was not found"):
        load_robot(tmp_path / "urdf/arm.urdf")
    (tmp_path / "meshes/a.obj").write_text(
        "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    world = assemble(load_robot(tmp_path / "urdf/arm.urdf"))
    manifest = save_world(world, tmp_path / "model.mjz")
    (tmp_path / "meshes/a.obj").unlink()
    assert load_world(tmp_path / "model.mjz", manifest).model.nmesh == 1


def test_torque_limits_come_from_actuators_and_fingers_are_welded(tmp_path):
    (tmp_path / "arm.xml").write_text("""
    <mujoco><option timestep="0.01"/><worldbody><body><joint name="a"/><geom size=".1"/>
      <body pos="0 0 .3"><joint name="b" axis="0 1 0" range="-90 90"/><geom size=".1"/><site name="flange"/>
        <body pos="0 0 .2"><joint name="finger" type="slide"/><geom size=".02"/></body></body></body></worldbody>
      <actuator><motor joint="a" gear="20" ctrlrange="-2 2"/><position joint="b" forcerange="-7 7" ctrlrange="-1 1"/>
        <position joint="finger"/></actuator></mujoco>""")
    world = assemble(load_robot(tmp_path / "arm.xml"))
    assert (world.joints, world.limits.torque.tolist(), world.model.nq) == (["a", "b"], [40, 7], 2)
    np.testing.assert_allclose(world.limits.upper, [np.inf, 1])  # the servo cannot be asked for more


@pytest.mark.parametrize("tool", [ROD, "0,0,0.15"])
def test_tool_mass_and_centre_are_as_set(tool, tmp_path):
    world = assemble(load_robot("iiwa7"), load_tool(tool, ToolSettings(2.5, (0.01, 0.02, 0.1))))
    described = save_world(world, tmp_path / "model.mjz")
    assert described["tool_mass"] == pytest.approx(2.5)
    np.testing.assert_allclose([described["tool"], described["tool_com"]], [[0, 0, 0.15], [0.01, 0.02, 0.1]], atol=1e-9)


@pytest.mark.parametrize(
    ("load", "message"),
    [
        (lambda: load_robot("iiwa15"), "Did you mean iiwa14"),
        (lambda: load_robot("absent.urdf"), "does not exist"),
        (lambda: load_robot(SCARA, site="wrist"), "tool0"),
        (lambda: load_robot("iiwa7", settings=RobotSettings(140)), "126, 152"),
        (lambda: load_tool("0,0,150"), "millimetres"),
        (lambda: load_tool("0,0,0.1,0,0,0,0"), "zero quaternion"),
        (lambda: assemble(load_robot("iiwa7"), cell="<mujoco><wall/></mujoco>"), "cannot read the cell"),
    ],
)
def test_bad_models_name_the_cause(load, message):
    with pytest.raises(InputError, match=message):
        load()
