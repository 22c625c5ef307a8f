"""The Gymnasium and dm_control faces, under each library's own checks."""

import functools
import unittest

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import pliant
from pliant.errors import InputError

TASKS = ["wall", "door", "reach-fixed", "reach-joints", "reach-point", "reach-pose", "reach-object", "reach-align"]


@functools.cache
def made(task):
    """Compiling is the cost, so each task's faces share one simulation, and the small arm does for the reaching."""
    pliant.register_gym_envs()
    return gymnasium.make(f"pliant/{task}-v0", robot="two-link").unwrapped


@pytest.mark.parametrize("task", TASKS)
def test_gymnasiums_checker_passes(task):
    check_env(made(task), skip_render_check=True, skip_close_check=True)


@pytest.mark.parametrize("task", TASKS)
def test_dm_envs_own_tests_pass(task):
    test_utils = pytest.importorskip("dm_env.test_utils")
    from pliant.toolkit.envs.dm_control_face import environment

    class Case(test_utils.EnvironmentTestMixin, unittest.TestCase):
        def make_object_under_test(self):
            return environment(made(task).episodes, seed=0)

    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(Case).run(result)
    assert result.testsRun >= 4 and not result.errors + result.failures


@pytest.mark.parametrize("task", ["door", "reach-object"])
def test_the_viewers_runtime_plays_an_episode_whose_physics_shows_the_task(task):
    runtime = pytest.importorskip("dm_control.viewer.runtime")
    from dm_control.rl import control

    from pliant.toolkit.envs.dm_control_face import environment

    episodes = made(task).episodes
    env = environment(episodes, seed=0)
    player, steps = runtime.Runtime(env, lambda time_step: np.full(episodes.actions, 0.1)), 1
    assert isinstance(env, control.Environment) and player._start()
    while not player._step():
        steps += 1
    assert steps == episodes.steps and player.get_time() == pytest.approx(3 if task == "door" else 8)
    named, scores = env.physics.named.data, episodes.scores()
    if task == "door":
        assert np.degrees(named.qpos["scene/hinge"]) == pytest.approx(scores["opening_deg"])
    else:
        apart = np.linalg.norm(named.geom_xpos["scene/bottle"] - named.site_xpos["tool/tip"])
        assert 1000 * apart == pytest.approx(scores["position_mm"][0], rel=1e-4)


@pytest.mark.parametrize("task", ["wall", "reach-joints"])
def test_the_vector_environment_times_out_and_then_resets(task):
    pliant.register_gym_envs()
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(f"pliant/{task}-v0", 3))
    first, action = envs.reset(seed=1)[0], np.zeros(envs.action_space.shape, np.float32)
    steps = [envs.step(action) for _ in range(envs.unwrapped.episodes.steps + 1)]
    observations, rewards, terminated, truncated, infos = zip(*steps, strict=True)
    assert all(seen in envs.observation_space for seen in observations) and not np.any(terminated)
    assert np.flatnonzero(np.all(truncated, 1)).tolist() == [len(steps) - 2] and not rewards[-1].any()
    np.testing.assert_allclose(infos[-2]["episode"]["r"], np.sum(rewards, 0))
    assert len(np.unique(first, axis=0)) == 3 and not np.array_equal(observations[-1], first)
    np.testing.assert_array_equal(envs.reset(seed=1)[0], first)


@pytest.mark.parametrize("task", ["wall", "reach-point"])
def test_stable_baselines_trains_on_them_unchanged(task):
    baselines = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common import env_checker

    env_checker.check_env(made(task))
    model = baselines.PPO("MlpPolicy", made(task), n_steps=128, n_epochs=1, seed=0, device="cpu")
    before = model.policy.parameters_to_vector()
    after = model.learn(128).policy.parameters_to_vector()
    assert len(model.ep_info_buffer) >= 1 and np.isfinite(after).all() and (after != before).any()


def test_bad_input_names_its_cause():
    env = made("wall")
    env.reset(seed=0)
    for action in ([np.nan], [0.0, 0.0]):
        with pytest.raises(InputError, match=r"shape \(1,\), of finite numbers"):
            env.step(action)
    with pytest.raises(gymnasium.error.ResetNeeded):
        pliant.gym_env("wall").step([0.0])
    with pytest.raises(InputError, match="Choose from 1 to 65,536"):
        pliant.gym_vector_env("wall", 10**6)
