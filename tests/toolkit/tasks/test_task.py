"""The Task type: a new kind of task works in the public functions, and a user's task keeps its own names."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import pliant
from pliant.settings import Section, setting
from pliant.toolkit.tasks.catalogue import TASKS, task_named
from pliant.toolkit.tasks.motion import GoalError, JointMotion
from pliant.toolkit.tasks.reaching.assumptions import assumptions_of, migrated
from pliant.toolkit.tasks.task import Assessment, PlacedRobot, Preview, Task, TrainedPolicy, TrainingScores
from pliant.toolkit.tasks.user.loading import load_definition
from pliant.toolkit.trajectory import Trajectory
from pliant.workflows.options import Target
from pliant.workflows.skills import ChosenRobot, configure

STEPS, PERIOD, TOP_SPEED, TOLERANCE = 20, 0.25, 0.3, 0.05


@dataclass(frozen=True)
class TurnSettings(Section):
    section = "turn"
    angle: float = setting(0.5, -1, 1, "rad")


class TurnEpisodes:
    """The first joint takes an action as its speed, and is to turn by `angle`. No physics is needed."""

    steps, period, actions = STEPS, PERIOD, 1

    def __init__(self, world, angle, count):
        self.model, self.angle, self.count = world.model, angle, count

    def reset(self, rng):
        self.left = np.full((self.count, 1), self.angle)
        return 4 * self.left

    def step(self, action):
        self.left = self.left - TOP_SPEED * PERIOD * np.clip(action, -1, 1)
        return 4 * self.left, -20 * np.abs(self.left[:, 0])

    def scores(self):
        return {"miss_rad": np.abs(self.left[:, 0])}


@dataclass(frozen=True, eq=False)
class Turn(Task):
    """Neither a contact task nor a reaching one."""

    learners = ("ppo",)

    def set_up(self, choice, policy):
        return policy.robot if policy else PlacedRobot(choice.build("iiwa14", None, None))

    def episodes(self, robot, count, training=False):
        return TurnEpisodes(robot.world, self.own_settings.angle, count)

    def path(self, robot, act):
        """The joints (time, joint) of one episode, and by how much they miss."""
        episodes, joints = self.episodes(robot, 1), np.tile(robot.world.home, (STEPS + 1, 1))
        seen = episodes.reset(None)
        for step in range(STEPS):
            seen, _ = episodes.step(act(seen))
            joints[step + 1, 0] += episodes.angle - episodes.left[0, 0]
        return joints, float(episodes.scores()["miss_rad"][0])

    def training_scores(self, robot, policy, episodes, seed):
        return TrainingScores({"trained": {"miss_rad": self.path(robot, policy)[1]}}, {})

    def evaluate(self, choice, policy, request):
        joints, miss = self.path(policy.robot, policy.act)
        return Assessment(policy.robot.world, {"miss_rad": miss}, {"q1": joints[:, 0]})

    def preview(self, choice, policy, request):
        joints, _ = self.path(policy.robot, policy.act)
        return Preview(policy.robot.world, Trajectory(PERIOD * np.arange(len(joints)), joints))

    def motion(self, choice, policy, ends):
        joints, miss = self.path(policy.robot, policy.act)
        return JointMotion(policy.robot.world, joints, PERIOD, 0.0, (GoalError("joints", miss, TOLERANCE, "rad"),))


def test_a_new_kind_of_task_takes_one_line_of_the_catalogue(tmp_path, monkeypatch, cli):
    monkeypatch.setitem(TASKS, "turn", Turn("turn", TurnSettings()))

    small = {"turn.angle": 0.6, "ppo.hidden": [16], "ppo.environments": 32, "ppo.learning_rate": 0.003}
    small |= {"ppo.exploration": 0.4, "ppo.discount": 0.5}
    job = pliant.run("turn", tmp_path / "job", steps=20_000, settings=small, progress=False)
    assert job.ok and job.training.run.summary["trained"]["miss_rad"] < TOLERANCE
    joints = pliant.Plan.load(tmp_path / "job/plan").trajectory.joints
    assert joints[-1, 0] - joints[0, 0] == pytest.approx(0.6, abs=TOLERANCE)

    run = tmp_path / "job/run"
    status, scores, _ = cli("eval", run, "--set", "turn.angle=0.3", "--trace", tmp_path / "trace.csv", "--json")
    assert status == 0 and scores["miss_rad"] < TOLERANCE
    assert np.loadtxt(tmp_path / "trace.csv", skiprows=1)[-1] == pytest.approx(0.3, abs=TOLERANCE)
    assert "miss_rad" in pliant.evaluate(run)._repr_html_()
    assert pliant.view(run, tmp_path / "turn.html").clip.seconds == STEPS * PERIOD
    assert pliant.policy(run)(pliant.gym_env(run).reset(seed=0)[0]) > 0.5, "it sets off towards the angle"
    with pytest.raises(pliant.InputError, match=r"eNAC cannot learn turn\. Give --algo ppo"):
        pliant.train("turn", algo="enac")


def test_a_users_task_may_use_the_names_that_a_task_has():
    wipe = type(load_definition("examples/wipe.py"))
    taken = [name for name in [*dir(Task), "name", "learners"] if not name.startswith("_") and not hasattr(wipe, name)]
    assert {"name", "baseline", "episodes", "motion", "bounds", "title"} <= set(taken)
    crowded = type("Crowded", (wipe,), dict.fromkeys(taken, "the user's own"))
    plain, own = (pliant.train(task, episodes=0, progress=False).run for task in (wipe, crowded))
    assert own.summary == plain.summary
    assert pliant.evaluate(own).scores == pytest.approx(plain.summary["trained"])


def test_an_arm_that_is_built_anew_keeps_what_its_policy_was_trained_with():
    task, options = configure(task_named("reach-point"), {})
    choice = ChosenRobot(Target("two-link"), options)
    fresh = task.set_up(choice, None).world
    of_an_old_run = PlacedRobot(migrated(fresh))
    rebuilt = task.set_up(choice, TrainedPolicy(np.zeros_like, of_an_old_run)).world
    assert assumptions_of(rebuilt) == assumptions_of(of_an_old_run.world) != assumptions_of(fresh)


@pytest.mark.parametrize("name", TASKS)
def test_a_built_in_task_is_found_by_the_name_that_its_runs_store(name):
    assert task_named(name).name == name


def test_the_catalogue_loads_neither_jax_nor_scipy():
    code = "import sys, pliant.toolkit.tasks.catalogue; assert not {'jax', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
