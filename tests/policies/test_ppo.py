"""PPO's estimators against plain loops and closed forms, and its training loop on a problem with a known answer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from pliant.errors import DivergenceError, InputError
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo import training as ppo_training
from pliant.policies.ppo.network import Actor
from pliant.policies.ppo.run_folder import curve_of
from pliant.policies.ppo.settings import ClusterSettings, PpoSettings


def rollout_of(reward, resets, terminal):
    return ppo.Rollout(None, None, None, reward, resets, terminal)


@pytest.mark.parametrize("seed", range(5))
def test_advantages_equal_the_sum_that_defines_them(seed):
    rng, (discount, trace) = np.random.default_rng(seed), (0.9, 0.7)
    reward, values, resets = rng.normal(size=(12, 3)), rng.normal(size=(13, 3)), rng.random((12, 3)) < 0.25
    terminal = np.roll(resets, -1, 0) & (rng.random((12, 3)) < 0.5)
    expected = np.zeros((12, 3))
    for t, n in np.ndindex(12, 3):
        for k in range(t, 12):
            if resets[k, n]:
                break
            delta = reward[k, n] + discount * values[k + 1, n] * (not terminal[k, n]) - values[k, n]
            expected[t, n] += (discount * trace) ** (k - t) * delta
    found = ppo.advantages(rollout_of(reward, resets, terminal), values, discount, trace)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("ended", "expected"), [(False, 1 + 0.5 * 10), (True, 1)])
def test_a_time_out_bootstraps_from_the_observation_before_the_reset(ended, expected):
    values = np.array([[0.0], [10.0], [-999.0]])  # the last observation of the episode, then the next one's first
    rollout = rollout_of(np.array([[1.0], [0.0]]), np.array([[False], [True]]), np.array([[ended], [False]]))
    np.testing.assert_allclose(ppo.advantages(rollout, values, 0.5, 1.0)[:, 0], [expected, 0])


def test_the_clipped_objective_stops_rewarding_large_steps_only():
    ratio, advantage = np.array([0.5, 1.1, 1.5] * 2), np.repeat([2.0, -2.0], 3)
    np.testing.assert_allclose(ppo.clipped_objective(ratio, advantage, 0.2), [1, 2.2, 2.4, -1.6, -2.2, -3], rtol=1e-6)


def test_log_density_is_the_gaussians():
    action, mean, log_std = np.random.default_rng(0).normal(size=(3, 4))
    expected = stats.norm.logpdf(action, mean, np.exp(log_std)).sum() + 2 * np.log(2 * np.pi)
    assert ppo.log_density(action, mean, log_std) == pytest.approx(expected, rel=1e-5)


SETTINGS = PpoSettings(60 * 256, hidden=(16,), minibatches=4, learning_rate=0.01, discount=0, checkpoint_steps=5120)


def on_one_device(function):
    return ppo_training.sharded(ppo_training.one_device(), function)


@on_one_device
def play(key, learner, poison):
    observation = 100 + 20 * jax.random.uniform(key, (5, 64, 1), minval=-1)
    action, density = ppo.explore(jax.random.fold_in(key, 1), learner, observation[:-1])
    reward = -((action - (observation[:-1] - 100) / 40) ** 2).sum(-1) + poison
    never = jnp.zeros((4, 64), bool)
    return ppo_training.prepare_rollout(
        key, learner, ppo.Rollout(observation, action, density, reward, never, never), SETTINGS
    )


class Bandit:
    """The best action is (observation - 100) / 40, which takes the observation's scaling to learn."""

    steps, mesh = 256, ppo_training.one_device()

    def __init__(self, poisoned_from=99):
        self.poisoned_from = poisoned_from

    def start(self, key):
        return on_one_device(lambda: ppo.init(key, SETTINGS, jnp.linspace(80, 120, 9)[:, None], 1, 1))(), ()

    def place(self, learner, state):
        return learner, state

    def iterate(self, key, learner, state):
        poison = np.zeros((4, 64))
        poison[2, 41] = np.nan if learner.updates >= self.poisoned_from else 0
        return play(key, learner, poison)


def test_ppo_finds_the_best_policy_of_a_bandit():
    actor, record = ppo_training.train(Bandit(), SETTINGS, seed=0)
    observation = np.linspace(82, 118, 7)[:, None]
    np.testing.assert_allclose(Actor.of(actor.arrays())(observation), (observation - 100) / 40, atol=0.05)
    assert actor.variance == pytest.approx(40**2 / 12, rel=0.05)
    assert curve_of(record)["steps"].tolist() == list(range(256, 60 * 256 + 1, 256))


def test_a_number_that_is_not_finite_is_named_and_the_last_good_checkpoint_kept():
    kept = []
    with pytest.raises(DivergenceError, match=r"after 7680 steps. The reward of environment 41 was not finite"):
        ppo_training.train(Bandit(poisoned_from=30), SETTINGS, 0, keep=lambda actor, record: kept.append(record))
    assert [len(record["curve.steps"]) for record in kept] == [0, 20, 30]
    resumed, unbroken = (ppo_training.train(Bandit(), SETTINGS, 0, earlier)[0] for earlier in (kept[-1], None))
    np.testing.assert_equal(resumed.arrays(), unbroken.arrays())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ppo_training.train(Bandit(), PpoSettings(steps=100), 0), "One update takes 256 steps"),
        (lambda: ppo_training.train(Bandit(), SETTINGS, 0, {"learner.mean": np.zeros(5)}), "another arm or network"),
        (lambda: PpoSettings(environments=65536, horizon=4096), "at most"),
        (lambda: PpoSettings(environments=10).require_split(4, 8), "multiple of the 4 devices"),
        (lambda: ClusterSettings(processes=2), "cluster.coordinator"),
        (lambda: Actor.of({"mean": np.zeros(1)}), "lack 'weight0'"),
    ],
)
def test_bad_input_names_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()
