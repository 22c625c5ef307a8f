"""The reaching tasks against MuJoCo's own kinematics, distances and dynamics."""

import dataclasses
import functools
import json
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import pliant
from pliant.errors import InputError
from pliant.models.limits import STAND_IN_ACCELERATION, STAND_IN_SPEED
from pliant.policies.ppo.run_folder import as_stored
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.collision.pairs import with_reference_shapes
from pliant.toolkit.control.controller import RobotState
from pliant.toolkit.kinematics import AXIS, POSE, Chain
from pliant.toolkit.resampling import through_controls
from pliant.toolkit.tasks.reaching import assumptions
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.reaching.batch import GoalPool, ReachBatch
from pliant.toolkit.tasks.reaching.control_law import Setpoint
from pliant.toolkit.tasks.reaching.controller import ReachingController
from pliant.toolkit.tasks.reaching.demonstrations import solve_pool
from pliant.toolkit.tasks.reaching.evaluation import ReachEvaluator
from pliant.toolkit.tasks.reaching.servo import ArmVariation, BatchServo, new_servo
from pliant.toolkit.tasks.reaching.settings import KINDS, ReachSettings
from pliant.workflows.options import Options, Target
from tests.inputs import JACO, needs_jaco
from tests.toolkit.tasks.reaching_arms import arm_for

DATA = Path(__file__).parents[2] / "data"
BOXES = """<robot name="boxes"><link name="base"/>{}</robot>""".format(
    "".join(
        f"""<link name="l{n}"><collision><origin xyz="0 0 0.15"/><geometry><box size="0.04 0.05 0.2"/></geometry>
        </collision><inertial><origin xyz="0 0 0.15"/><mass value="1"/>
        <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
        <joint name="j{n}" type="revolute"><parent link="{f"l{n - 1}" if n else "base"}"/><child link="l{n}"/>
        <origin xyz="0 0 0.3"/><axis xyz="{axis}"/><limit lower="-2.8" upper="2.8" effort="80" velocity="2.5"/>
        </joint>"""
        for n, axis in enumerate(["0 0 1", "0 1 0", "0 1 0", "1 0 0"])
    )
)


@functools.cache
def arm_of(task, robot="humanoid-arm"):
    return arm_for(task, Options({}), Target(robot))


@pytest.fixture(scope="module", params=["humanoid-arm", "iiwa14", "boxes"])
def arm(request, tmp_path_factory):
    urdf = tmp_path_factory.mktemp("arm") / "boxes.urdf"
    urdf.write_text(BOXES)
    return arm_of("reach-point", urdf if request.param == "boxes" else request.param)


def distances(arm, joints):
    model = with_reference_shapes(arm.world).compile()
    data, pairs = mujoco.MjData(model), [[model.geom(name).id for name in pair] for pair in arm.pairs]
    rows = []
    for data.qpos in joints:
        mujoco.mj_kinematics(model, data)
        rows.append([mujoco.mj_geomDistance(model, data, a, b, 2, None) for a, b in pairs])
    return np.array(rows)


def gaps(arm, joints):
    chain, guard = arm.chain, arm.law.guard
    gap, gradient = guard.gaps(np.stack(chain.frames(joints), 1), chain.slides)
    return gap + guard.margin, gradient


def test_the_humanoids_kinematics_follow_its_table():
    offsets = np.zeros((9, 3))
    offsets[[0, 2, 5, 6]] = [0, 0, 0.192], [0, -0.24, 0.33], [0.004, 0, -0.305], [-0.004, 0, -0.239]
    world = arm_of("reach-pose").world
    for q in world.limits.draw(np.random.default_rng(0), (5,)):
        position, turn = np.array([0, 0, 0.85]), Rotation.identity()
        for offset, axis, angle in zip(offsets, "zyyxzyzxz", q, strict=True):
            position, turn = position + turn.apply(offset), turn * Rotation.from_euler(axis, angle)
        tool = Chain.of(world).forward(q)
        np.testing.assert_allclose(tool[:3, 3], position + turn.apply([0, 0, -0.127]), atol=1e-12)
        np.testing.assert_allclose(tool[:3, 0], turn.apply([0, 0, -1]), atol=1e-12)
    assert world.model.body("robot/waist").subtreemass == pytest.approx(18)
    assert world.limits.torque.tolist() == [100, 150, 100, 100, 50, 50, 30, 30, 30]


def test_drawn_poses_are_free_and_cover_the_middle_of_every_range(arm):
    joints, limits = arm.collisions.draw(np.random.default_rng(0), 400), arm.world.limits
    share = (joints - limits.middle) / limits.half_range
    assert distances(arm, joints).min() >= 0
    assert np.abs(share).max() <= 0.9 and share.max(0).min() > 0.7 and share.min(0).max() < -0.7


def test_the_guard_overrates_no_distance_by_a_millimetre_and_is_exact_for_capsules(arm):
    joints = arm.collisions.draw(np.random.default_rng(1), 200)
    gap, true = gaps(arm, joints)[0], distances(arm, joints)
    assert (gap <= true + 1e-3).all()
    if arm.world.robot == "humanoid-arm":
        np.testing.assert_allclose(gap, true, atol=1e-4)


def test_the_guards_gradient_equals_finite_differences():
    arm = arm_of("reach-point")
    joints = arm.collisions.draw(np.random.default_rng(2), 20)
    steps = [distances(arm, joints + step) - distances(arm, joints - step) for step in 1e-5 * np.eye(9)]
    np.testing.assert_allclose(gaps(arm, joints)[1], np.stack(steps, -1) / 2e-5, atol=2e-3)


def test_wild_actions_never_take_the_targets_past_a_limit_and_at_most_3_in_100_into_a_collision(arm):
    rng, law, limits = np.random.default_rng(3), arm.law, arm.world.limits
    q, goals = GoalPool.draw(arm, rng, 100)
    clear = distances(arm, q).min(-1) > 0.01
    command, path = Setpoint(q, 0 * q), [q, q]
    for action in 3 * rng.normal(size=(3, *q.shape)).repeat(20, 0):
        percept = law.sense(command.target, command.velocity, goals.goal, command)
        command = law.act(percept, command, action)
        path.append(command.target)
    path = np.array(path)
    assert (np.abs(path - limits.middle) <= limits.half_range).all()
    assert (np.abs(np.diff(path, axis=0)) / arm.period <= limits.velocity).all()
    assert not (np.abs(np.diff(path, 2, axis=0)) / arm.period**2 > limits.acceleration).any()
    assert (np.abs(path - limits.middle) > 0.98 * limits.half_range).any(), "the limits were never tried"
    assert arm.collisions.free(path)[:, clear].all(0).mean() >= 0.97
    assert arm.collisions.free(q + (path[20] - q) * 2).mean() < 0.9, "the guard was never tried"


@pytest.mark.parametrize("task", KINDS)
def test_each_goal_is_met_by_its_joints_and_missed_by_others(task):
    arm = arm_of(task)
    starts, goals = GoalPool.draw(arm, np.random.default_rng(4), 30)
    assert (arm.errors(goals.joints[:, 0], goals.goal) < 1e-6).all()
    assert (arm.errors(starts, goals.goal) > arm.tolerance).any(-1).all()
    assert (len(np.unique(goals.goal, axis=0)) == 1) == (task == "reach-fixed")
    assert (arm.world.spec.body("scene/object") is not None) == (task in ("reach-object", "reach-align"))


@pytest.mark.parametrize(
    ("task", "size", "digest"),
    [
        ("reach-joints", 79, -2.842328),
        ("reach-point", 131, -8.477156),
        ("reach-pose", 138, -7.66685),
        ("reach-align", 136, -1.363267),
    ],
)
def test_the_observation_stays_as_stored_policies_know_it(task, size, digest):
    arm, q = arm_of(task, "iiwa14"), np.linspace(-1, 1.5, 7)[None]
    (observation,) = arm.law.sense(q, 0.1 * q, arm.goal_at(0.9 * q), Setpoint(q, 0.2 * q)).observation
    assert observation @ np.cos(np.arange(size)) == pytest.approx(digest, abs=1e-5)


def test_alignment_is_the_angle_from_the_hands_x_to_the_objects_z():
    arm = arm_of("reach-align")
    starts, goals = GoalPool.draw(arm, np.random.default_rng(5), 10)
    for q, goal, errors in zip(starts, goals.goal, arm.errors(starts, goals.goal), strict=True):
        hand = arm.world.posed(q).site("tool/tip")
        expected = np.linalg.norm(hand.xpos - goal[:3, 3]), np.arccos(hand.xmat[::3] @ goal[:3, 2])
        np.testing.assert_allclose(errors, expected, atol=1e-9)


def test_the_servo_equals_a_plain_loop_on_a_model_compiled_with_those_masses_and_gains():
    arm, rng = arm_of("reach-point"), np.random.default_rng(6)
    model = arm.model(16)
    variation = ArmVariation(rng.uniform(0.7, 1.3, (1, model.nbody)), np.array([[1.2, 0.8]]))
    q = arm.world.home[None]
    targets = q + 0.002 * np.arange(40)[:, None] * rng.normal(size=9)
    motion = jax.jit(BatchServo(model))(variation, q, 0 * q, targets[None])

    heavy, nominal = mujoco.MjData(model), mujoco.MjData(arm.world.model)
    model = arm.model(16)
    model.body_mass *= variation.mass[0]
    model.body_inertia *= variation.mass[0][:, None]
    model.body_gravcomp = 0
    model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 1] = 1.2 * arm.gains[0], -1.2 * arm.gains[0]
    model.actuator_biasprm[:, 2] = -0.8 * arm.gains[1]
    mujoco.mj_setConst(model, heavy)
    heavy.qpos = q[0]
    for heavy.ctrl in targets:
        nominal.qpos = heavy.qpos
        mujoco.mj_forward(arm.world.model, nominal)
        heavy.qfrc_applied = nominal.qfrc_bias
        mujoco.mj_step(model, heavy)
    np.testing.assert_allclose(motion.path[0, -1], heavy.qpos, atol=1e-6)


def test_a_simulation_that_diverges_comes_back_as_nan_and_alone():
    model = arm_of("reach-point").model(4)
    q, variation = (
        np.tile(arm_of("reach-point").world.home, (3, 1)),
        ArmVariation(np.ones((3, model.nbody)), np.ones((3, 2))),
    )
    log = mujoco.MjLogConfig.get()
    log.logto_file = False
    log.set()
    motion = jax.jit(BatchServo(model))(variation, q, 0 * q + [[0], [1e30], [0]], np.stack([q, q], 1))
    assert np.isnan(motion.path).any((1, 2)).tolist() == [False, True, False]


def test_mjx_agrees_with_batch():
    """In a process of its own, since MJX can hang on a CPU."""
    assert isinstance(new_servo(arm_of("reach-point").model(4), "auto"), BatchServo) == (jax.default_backend() == "cpu")
    subprocess.run([sys.executable, "-m", __name__], check=True, timeout=300)


def compare_back_ends():
    arm, rng = arm_of("reach-point", "two-link"), np.random.default_rng(7)
    model = arm.model(4)
    q = np.array([[1.0, -0.5], [0.5, 1.0], [1.0, -2.7]])  # the last is about to meet the floor
    targets = q[:, None] + 0.02 * np.arange(24)[:, None] * np.array([[1, 1], [1, -1], [-1, 0]])[:, None]
    given = ArmVariation(rng.uniform(0.8, 1.2, (3, model.nbody)), rng.uniform(0.8, 1.2, (3, 2))), q, 0 * q, targets
    batch, mjx = (jax.jit(new_servo(model, backend))(*given) for backend in ("batch", "mjx"))
    assert not arm.collisions.free(targets[2, -1]) and np.abs(batch.path[2, -1] - targets[2, -1]).max() > 0.1
    np.testing.assert_allclose(mjx.path, batch.path, atol=1e-4)
    np.testing.assert_allclose(mjx.torque, batch.torque, rtol=0.01, atol=0.05)


@needs_jaco
def test_an_arm_of_meshes_compiles_once_it_is_stored_and_its_guard_encloses_them():
    world = Target(JACO, "wristsite").world(Options({}))
    arm = ReachingArm("reach-joints", as_stored(world), ReachSettings())
    assert arm.model(4).nmesh == world.model.nmesh > 0
    joints = arm.collisions.draw(np.random.default_rng(0), 30)
    assert (gaps(arm, joints)[0] <= distances(arm, joints) + 1e-3).all()


def test_resets_draw_anew_and_the_reward_is_progress_less_energy():
    settings = {"reach.energy_penalty": 1.0, "limits.velocity": 2, "limits.acceleration": 30}
    arm = arm_for("reach-joints", Options(settings), Target("two-link"))
    task, key = ReachBatch(arm), jax.random.key(0)
    pool = GoalPool.draw(arm, np.random.default_rng(8), 4096)
    state = jax.jit(task.reset, static_argnums=2)(key, pool, 8)
    action, resets = np.ones((8, 2)), np.arange(8) < 4
    new, reward = jax.jit(task.step_or_reset)(jax.random.key(1), state, action, pool, resets)
    before, after = state.episode, new.episode
    for old, now in zip(
        (before.goals.goal, before.delay, *before.variation),
        (after.goals.goal, after.delay, *after.variation),
        strict=True,
    ):
        assert (old != now).reshape(8, -1).all(-1).tolist() == resets.tolist()
    assert after.age.tolist() == [0] * 4 + [1] * 4 and not reward[:4].any()
    _, motion = task._move(state, action)
    way = np.linalg.norm([state.way, new.way], axis=-1)
    progress = -np.diff(np.log(0.15 * way + 0.002) + way, axis=0)[0]
    energy = np.abs(motion.torque * motion.velocity).sum(-1) / 16
    np.testing.assert_allclose(reward[4:], (progress - energy)[4:], atol=1e-3)
    assert energy.min() > 0.01


def test_training_knows_true_solutions_and_the_actor_sees_none():
    arm, rng = arm_of("reach-pose", "iiwa14"), np.random.default_rng(9)
    pool = GoalPool.draw(arm, rng, 64)
    goals = solve_pool(arm, pool, rng, 3).pool.goals
    assert all((arm.errors(q, goals.goal) < arm.tolerance).all() for q in goals.joints.swapaxes(0, 1))
    assert arm.collisions.free(goals.joints).all() and (np.ptp(goals.joints, axis=1).max(-1) > 1).mean() > 0.7
    begin = jax.jit(ReachBatch(arm).begin)
    told, misled = (
        begin(jax.random.key(0), pool.starts, goals._replace(joints=sign * goals.joints)) for sign in (1, -1)
    )
    assert np.array_equal(told.percept.observation, misled.percept.observation) and (told.way != misled.way).any()


def test_success_must_hold_throughout_the_last_half_second():
    arm = arm_of("reach-joints")
    evaluator, goals = ReachEvaluator(arm, None, False), arm.draw_goals(np.random.default_rng(10), 3)
    paths = np.repeat(goals.joints, 1025, 1)  # 4 s at 256 Hz
    paths[[0, 1, 2], [-130, -129, -1], 4] += np.radians([5, 1.01, 0.99])
    assert evaluator.score(paths, goals).succeeded.tolist() == [True, False, True]


@pytest.mark.parametrize("seed", range(3))
def test_resampling_keeps_the_limits_of_its_controls_and_ends_at_rest(seed):
    controls = np.random.default_rng(seed).normal(size=(20, 3)).cumsum(0)
    samples, padded = through_controls(controls, 0.0625, 175), np.pad(controls, ((1, 1), (0, 0)), mode="edge")
    for order in range(3):
        bound = np.abs(np.diff(padded, order, axis=0)).max(0) / 0.0625**order
        assert (np.abs(np.diff(samples, order, axis=0)).max(0) * 175**order <= bound + 1e-6).all()
    np.testing.assert_allclose(samples[[0, 1, -2, -1]], controls[[0, 0, -1, -1]], atol=1e-3)


@pytest.mark.parametrize(
    ("settings", "target", "message"),
    [
        ({"reach.delay": 0.1}, Target(), "exceeds an action period"),
        ({"reach.hold": 5}, Target(), "fills the episode"),
        ({}, Target(base="0,0,1"), "--base does not apply"),
    ],
)
def test_bad_input_names_its_cause(settings, target, message):
    with pytest.raises(InputError, match=message):
        arm_for("reach-point", Options(settings), target)


@pytest.mark.parametrize("task", ["reach-joints", "reach-pose"])
def test_an_arm_within_tolerance_is_parked_until_it_is_pushed_or_its_goal_changes(task):
    arm = arm_of(task)
    controller, q = ReachingController(arm.law, lambda observation: np.ones((1, arm.world.size))), arm.world.home

    def strides(q, goal, periods):
        targets = [controller(q, 0 * q, arm.goal_at(goal[None])[0]) for _ in range(periods)]
        return np.abs(np.diff(targets, axis=0)).max(axis=1)

    controller.reset(q)
    moved = strides(q, q + 0.001, 5 * 16)
    assert moved[: round(3.6 * 16)].min() > 1e-5 and moved[4 * 16 :].max() < 1e-5 and moved[-1] < 1e-8
    assert strides(q - 0.05, q + 0.001, 3)[-1] > 1e-3
    assert strides(q, q + 0.0011, 20)[-1] > 1e-5


@pytest.mark.parametrize("fixed", [AXIS, POSE])
def test_a_pose_that_is_met_exactly_has_no_error_in_float32(iiwa, fixed):
    chain, q = Chain.of(iiwa), jnp.zeros((1, 7))
    np.testing.assert_allclose(chain.residual(q, chain.forward(q), fixed)[0], 0, atol=1e-6, equal_nan=False)


def reading(q, qd, status="ok"):
    return RobotState(0.0, q, qd, np.zeros(6), np.zeros(3), np.zeros(3), status)


def straight_to_joints(observation):
    """A policy for `reach-joints` on seven joints, in NumPy alone: the observation holds the direction to the goal."""
    return np.array(observation)[:, 14:21]


def test_the_controller_commands_what_its_batched_form_does_from_the_same_readings():
    """The episodes are long enough to arrive and to park."""
    arm = arm_for("reach-joints", Options({"reach.park": 4.0}), Target("iiwa14"))
    starts, goals = GoalPool.draw(arm, np.random.default_rng(11), 3)
    batch, key = ReachBatch(arm, randomize=False), jax.random.key(0)
    controllers = [ReachingController(arm.law, straight_to_joints) for _ in starts]
    for controller, start, goal in zip(controllers, starts, goals.goal, strict=True):
        controller.reset(start)
        controller.aim(goal)
    state, step = jax.jit(batch.begin)(key, starts, goals), jax.jit(batch.step)
    for _ in range(arm.periods):
        readings = map(reading, state.episode.q, state.episode.qd)
        commands = [controller.step(each).joints for controller, each in zip(controllers, readings, strict=True)]
        state, _, _ = step(key, state, straight_to_joints(state.percept.observation))
        np.testing.assert_allclose(commands, state.episode.command.target, atol=1e-4)
    assert (state.percept.scale < 1e-8).any()


def test_the_controller_stops_on_stale_readings_and_refuses_what_is_not_finite():
    arm = arm_of("reach-joints", "iiwa14")
    controller, q = ReachingController(arm.law, straight_to_joints), arm.world.home
    controller.reset(q)
    with pytest.raises(ValueError, match="aim"):
        controller.step(reading(q, 0 * q))
    controller.aim(q + 0.5)
    targets = [controller.step(reading(q, 0 * q, status)).joints for status in ["ok"] * 3 + ["stale"] * 12]
    steps = np.abs(np.diff(targets, axis=0)).max(-1)
    assert steps[1] > 0.03 and steps[-1] < 1e-6
    controller.actor = lambda observation: np.full((1, 7), np.nan)
    with pytest.raises(ValueError, match="action must be finite"):
        controller.step(reading(q, 0 * q))


def test_a_plain_numpy_function_is_evaluated_and_one_of_the_wrong_shape_refused():
    arm = arm_of("reach-joints", "iiwa14")
    assert ReachEvaluator(arm, straight_to_joints, randomize=False).evaluate(10, seed=0).succeeded.mean() > 0.6
    with pytest.raises(InputError, match=r"shape \(2, 6\)"):
        ReachEvaluator(arm, lambda seen: seen[:, :6], randomize=False).evaluate(2, seed=0)


def fingerprint(arm):
    """The pairs, the bounds, and a weighted sum of each of some observations."""
    q = arm.world.limits.draw(np.random.default_rng(0), (4,), 0.9)
    observation = arm.law.sense(q, 0.1 * q, arm.goal_at(q[::-1]), Setpoint(q + 0.01, 0.2 * q)).observation
    numbers = [arm.law.speed, arm.law.acceleration, arm.law.guard.margin, [arm.periods, arm.law.park_after]]
    numbers.append(observation @ np.cos(np.arange(observation.shape[1])))
    return [list(pair) for pair in arm.pairs], np.concatenate(numbers)


STORED_ARMS = json.loads((DATA / "reaching_arms.json").read_text("utf-8"))
"""The fingerprints of arms, as the runs of formats 1 and 2 that hold no assumptions were trained on them."""


@pytest.mark.parametrize("case", STORED_ARMS)
def test_an_earlier_run_keeps_its_pairs_bounds_and_observation(case):
    task, *target = case.split()
    robot, tool = [*target, None][:2]
    world = arm_for(task, Options({}), Target(robot, tool=tool)).world
    worlds = [assumptions.migrated(world)]
    if tool is None and robot != "two-link":
        worlds.append(world)  # a new run has the same, since the model states its limits
    for each in worlds:
        pairs, numbers = fingerprint(ReachingArm(task, each, ReachSettings()))
        assert pairs == STORED_ARMS[case]["pairs"]
        np.testing.assert_allclose(numbers, STORED_ARMS[case]["numbers"], rtol=1e-9, atol=1e-9)


def test_a_run_keeps_the_assumptions_that_it_was_trained_with(tmp_path):
    earlier = pliant.Run.load(DATA / "format1/reach")
    new = dataclasses.replace(earlier, world=arm_of("reach-pose", "iiwa14").world)
    for name, run, speed in (("earlier", earlier, 2.0), ("new", new, STAND_IN_SPEED)):
        (tmp_path / name).mkdir()
        run.write(tmp_path / name)
        stored = pliant.Run.load(tmp_path / name).world
        built_anew = assumptions.as_trained(arm_of("reach-pose", "two-link").world, stored)
        assert ReachingArm("reach-pose", built_anew, ReachSettings()).law.speed == pytest.approx(0.92 * speed)
        assert built_anew.limits.unknown == ["velocity", "acceleration", "torque"]


def test_an_unknown_acceleration_is_bounded_by_the_motor_or_else_by_the_stand_in_and_stays_unknown():
    bare = arm_of("reach-joints", "two-link")
    assert bare.law.acceleration == pytest.approx(0.8 * STAND_IN_ACCELERATION)
    weak, strong = (
        arm_for("reach-joints", Options({"limits.torque": torque}), Target("two-link")) for torque in (40, 80)
    )
    assert strong.law.acceleration == pytest.approx(2 * weak.law.acceleration)
    assert all("acceleration" in arm.world.limits.unknown for arm in (bare, strong, arm_of("reach-point")))


def test_the_pairs_are_the_checkers_with_the_line_of_a_tool_and_the_obstacles_in_the_robots_file():
    walled = DATA / "cases/robots/wall_in_robot_file.xml"
    for target, shape in ((Target("iiwa14", tool="0,0,0.3"), "tool/line"), (Target(walled), "cell/robot/")):
        arm = arm_for("reach-point", Options({}), target)
        checked = CollisionModel(arm.world, 0.0, "none")
        assert [pair for pair in checked.names if pair in arm.pairs] == arm.pairs
        assert any(name.startswith(shape) for pair in arm.pairs for name in pair)
        joints = arm.world.limits.draw(np.random.default_rng(12), (300,), 0.9)
        clear = (checked.measure(joints, np.eye(4), np.eye(4)).room >= 0).all(-1)
        assert arm.collisions.free(joints).tolist() == clear.tolist() and not clear.all()
        assert (gaps(arm, joints[clear])[0] <= distances(arm, joints[clear]) + 1e-3).all()


if __name__ == "__main__":
    compare_back_ends()
