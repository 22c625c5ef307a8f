"""PPO as a user meets it: train, kill and resume, evaluate, export, transfer, and train in two processes."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.policies.ppo.run_folder import curve_of

SMALL = {"ppo.hidden": [32, 32], "ppo.environments": 128, "ppo.minibatches": 4, "ppo.learning_rate": 0.004}
SMALL |= {"ppo.checkpoint_steps": 10_000, "ppo.goals": 2048, "ppo.test_episodes": 50}
GOAL = np.array([0.6, 0.5, -0.4, -1.0, 0.3, 0.9, -0.5])


def command(*arguments, settings=SMALL):
    options = [f"--set={key}={value}" for key, value in settings.items()]
    return [sys.executable, "-c", "from pliant.cli.main import console; console()", *map(str, arguments), *options]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A whole job: the iiwa learns `reach-joints`, and its move to GOAL becomes a plan."""
    out = tmp_path_factory.mktemp("reach") / "job"
    assert pliant.run("reach-joints", out, steps=120_000, goal=GOAL, settings=SMALL, progress=False).ok
    return out


def test_the_job_learns_and_its_plan_passes_the_check_and_ends_on_the_goal(folder):
    run, plan = pliant.Run.load(folder / "run"), pliant.Plan.load(folder / "plan")
    assert run.summary["trained"]["success"] > 0.8 and curve_of(run.record)["success"][0] == 0
    assert plan.check().ok and plan.rate_hz == 175
    np.testing.assert_allclose(plan.trajectory.joints[[0, -1]], [plan.world.home, GOAL], atol=np.radians(0.2))
    assert "Error over the workspace" in (folder / "report.html").read_text("utf-8")


def test_eval_prints_the_agreed_keys(folder, cli, tmp_path):
    status, scores, _ = cli("eval", folder / "run", "--scenes", 20, "--trace", tmp_path / "t.csv", "--json")
    assert status == 0 and scores["episodes"] == 20 and scores["success"] > 0.5 and scores["speed_share"] < 1
    assert list(scores["position_mm"]) == list(scores["angle_deg"]) == ["median", "p95", "max"]
    assert np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)["t"][-1] == pytest.approx(6)


def test_a_motion_through_the_cell_or_short_of_its_goal_gives_no_plan(folder, tmp_path):
    x, y, z = pliant.Plan.load(folder / "plan").poses[0, :3, 3]
    (tmp_path / "cell.xml").write_text(f'<mujoco><worldbody><geom size="0.05" pos="{x} {y} {z}"/></worldbody></mujoco>')
    hurried = {"reach.duration": 1.0, "limits.velocity": 0.3}
    moved = pliant.transfer(folder / "run", tmp_path / "plan", goal=GOAL, scene=tmp_path / "cell.xml", settings=hurried)
    assert {violation.kind for violation in moved.verdict.violations} == {"collision", "reach"} and not moved.ok
    assert not (tmp_path / "plan").exists()


@pytest.mark.parametrize("limit", [{"limits.velocity": 0.1}, {"limits.acceleration": 0.05}])
def test_a_motion_that_is_too_fast_is_refused_with_a_factor_that_passes(folder, limit):
    def moved(slow_down):
        return pliant.transfer(folder / "run", goal=GOAL, settings=limit, slow_down=slow_down)

    refused = moved(None)
    assert not refused.ok and f"--slow-down {refused.slow_down:g}" in str(refused)
    slowed = moved("auto")
    assert slowed.ok and slowed.slow_down == refused.slow_down > 1
    ((name, most),) = limit.items()
    order = 1 if name == "limits.velocity" else 2
    assert 0.8 * most < np.abs(np.diff(slowed.plan.trajectory.joints, order, axis=0)).max() * 175**order <= most
    if order == 1:
        np.testing.assert_array_equal(moved(refused.slow_down).plan.trajectory.joints, slowed.plan.trajectory.joints)


def test_the_export_drives_the_arm_to_its_goal_with_numpy_alone(folder, tmp_path):
    pliant.export(folder / "run", tmp_path / "policy.py", format="numpy")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["pliant", "jax", "mujoco", "scipy", "safetensors"]))
import numpy as np, policy
pilot, q, last = policy.load(), np.array([0, 0.35, 0, -1.22, 0, 1.57, 0]), None
pilot.reset(q)
for _ in range(96):
    q, last = pilot(q, 0 * q if last is None else (q - last) / policy.PERIOD, {GOAL.tolist()}), q
print([q.tolist(), pilot.actor(np.linspace(-1, 1, len(pilot.actor.mean))).tolist()])
"""
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True).stdout
    reached, action = json.loads(printed)
    np.testing.assert_allclose(reached, GOAL, atol=np.radians(0.5))
    features = len(pliant.Run.load(folder / "run").weights["mean"])
    np.testing.assert_array_equal(action, pliant.policy(folder / "run")(np.linspace(-1, 1, features)))
    with pytest.raises(InputError, match="--overwrite"):
        pliant.export(folder / "run", tmp_path / "policy.py", format="numpy")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("transfer RUN -o OUT", "Say where the policy is to take the arm"),
        ("transfer RUN -o OUT --goal 0,0,0", "must be 7 joint positions"),
        ("transfer RUN -o OUT --goal 0,45,0,0,0,0,0", "puts A2 at 45, outside"),
        ("transfer RUN -o OUT --goal 0,2,0,-1,0,0,0", "touches itself or the floor"),
        ("eval RUN --robot iiwa7", "only the arm and tool point that it was trained on"),
        ("eval RUN --mode schedule", "for contact skills"),
        ("train reach-joints -o RUN", "exists already"),
        ("train reach-joints -o RUN --resume --set ppo.epochs=3", "ppo.epochs = 2, which --resume cannot change"),
        ("train reach-point -o RUN --resume", "That is a run of reach-joints"),
        ("train reach-point -o OUT --algo enac", "Give --algo ppo"),
        ("train reach-point -o OUT --episodes 5", "Give --steps"),
        ("run wall -o OUT --goal 0,0,1", "for reaching tasks"),
    ],
)
def test_bad_input_names_its_cause(folder, tmp_path, cli, arguments, message):
    places = {"RUN": str(folder / "run"), "OUT": str(tmp_path / "out")}
    status, _, said = cli(*(places.get(word, word) for word in arguments.split()))
    assert status == 2 and message in said and not (tmp_path / "out").exists()


def test_after_a_kill_resuming_gives_the_weights_of_an_unbroken_run(folder, tmp_path):
    out = tmp_path / "run"
    training = subprocess.Popen(command("train", "reach-joints", "-o", out, "--robot", "iiwa14", "--steps", 120_000))
    try:
        while not ((out / "run.json").exists() and json.loads((out / "run.json").read_text())["summary"]["steps"]):
            assert training.poll() is None
            time.sleep(0.01)
    finally:
        training.kill()
        training.wait()
    assert 0 < pliant.Run.load(out).summary["steps"] < 100_000
    resumed = pliant.train("reach-joints", out, resume=True, progress=False).run
    np.testing.assert_equal(resumed.weights, pliant.Run.load(folder / "run").weights)
    metrics = np.genfromtxt(out / "metrics.csv", delimiter=",", names=True)
    assert metrics["steps"].tolist() == list(range(1024, 120_000, 1024))
    assert {path.name for path in out.glob("*.png")} == {"curves.png", "errors.png"}


def test_two_processes_learn_what_one_process_with_two_devices_does(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        cluster = {"cluster.coordinator": f"127.0.0.1:{probe.getsockname()[1]}", "cluster.processes": 2}
    script = """
import sys, jax, numpy as np
from pliant.policies.ppo import reach_course, training
from pliant.policies.ppo.cluster import join_cluster
from pliant.policies.ppo.settings import ClusterSettings, PpoSettings
from pliant.settings import parse_assignments
from pliant.toolkit.tasks.catalogue import task_named
from pliant.workflows.options import Target
from pliant.workflows.skills import ChosenRobot, configure
task, options = configure(task_named("reach-joints"), parse_assignments(sys.argv[2:]))
join_cluster(options[ClusterSettings], task.runs_on_jax)
settings, robot = options[PpoSettings], task.set_up(ChosenRobot(Target("two-link"), options), None)
record = training.train(reach_course.ReachCourse(task.jax_batch(robot), settings, 0), settings, 0)[1]
np.savez(sys.argv[1], devices=[jax.device_count(), jax.local_device_count()], **record)
"""

    def start(name, settings, devices):
        options = [f"{key}={value}" for key, value in (SMALL | {"ppo.steps": 4096} | settings).items()]
        environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
        return subprocess.Popen([sys.executable, "-c", script, tmp_path / name, *options], env=environment)

    processes = [start(str(n), cluster | {"cluster.process": n}, 1) for n in range(2)] + [start("alone", {}, 2)]
    try:
        assert [process.wait(300) for process in processes] == [0, 0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second, alone = (np.load(tmp_path / f"{name}.npz") for name in (0, 1, "alone"))
    assert first["devices"].tolist() == [2, 1] and alone["devices"].tolist() == [2, 2]
    assert len(np.unique(first["state.state.episode.q"], axis=0)) == 128
    for name in (name for name in first if name.startswith("learner.")):
        np.testing.assert_array_equal(first[name], second[name])
        np.testing.assert_allclose(first[name], alone[name], atol=1e-5)


def test_ppo_improves_the_wall_skill_and_the_run_works_like_any_other(tmp_path):
    settings = {"ppo.hidden": [32], "ppo.environments": 16, "ppo.learning_rate": 0.003}
    run = pliant.train("wall", tmp_path / "run", algo="ppo", steps=16_000, settings=settings, progress=False).run
    scores = pliant.evaluate(tmp_path / "run")
    assert scores.scores == pytest.approx(run.summary["trained"])
    assert scores.scores["force_rms_n"] < scores.untrained["force_rms_n"] / 2
    env, act = pliant.gym_env(run, settings={"randomize": False}), pliant.policy(run)
    observation, truncated = env.reset(seed=0)[0], False
    while not truncated:
        observation, _, _, truncated, info = env.step(act(observation))
    assert info == pytest.approx(scores.scores, rel=1e-4)
