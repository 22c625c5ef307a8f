"""eNAC against the paper's equations and a problem with a known answer; and what it learns."""

import jax
import numpy as np
import pytest
from scipy.stats import norm

import pliant
from pliant.errors import InputError
from pliant.policies.enac import learner as enac
from pliant.policies.enac.algorithm import untrained_neuron
from pliant.policies.enac.neuron import Neuron
from pliant.policies.enac.settings import EnacSettings
from pliant.policies.enac.training import safest
from pliant.toolkit.tasks.contact.simulation import Simulation
from tests.rigs import configured, rigged

SINGLE = {"settings": {"randomize": False}, "progress": False}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def random_policy(rng, actions, states):
    return Neuron(rng.normal(size=(actions, states)), rng.normal(size=actions), *rng.uniform(0.5, 2, (2, actions)))


@pytest.mark.parametrize("seed", range(3))
def test_score_equals_eq_16(seed):
    rng = np.random.default_rng(seed)
    policy, state, action = random_policy(rng, 3, 7), rng.normal(size=7), rng.normal(size=3)
    psi, eta, xi1, xi2 = policy
    p, h = sigmoid(psi @ state), sigmoid(eta)
    mu, sigma = xi1 * (p - 0.5), xi2 * (h + 0.001)
    by_mean = np.outer(xi1 * (action - mu) / sigma**2 * p * (1 - p), state)
    by_spread = xi2 * ((action - mu) ** 2 / sigma**3 - 1 / sigma) * h * (1 - h)
    with jax.enable_x64(True):
        np.testing.assert_allclose(enac.score(policy, state, action), [*by_mean.ravel(), *by_spread], rtol=1e-10)


@pytest.mark.parametrize("form", [{"plain": True}, {"mirrored": False}, {"trace": 0.0}, {"trace": 1.0}])
def test_natural_gradient_is_right_where_it_is_known(form):
    """With states that actions do not affect and the reward r = c a, it is c σ² E[∇μ ∇μᵀ]⁻¹ E[∇μ], and 0 for η."""
    rng, c = np.random.default_rng(0), 3.0
    policy, states = random_policy(rng, 1, 3), rng.normal(size=(5, 3)) * [1, 0.3, 2] / 3
    noise = rng.normal(size=(40_000, 5, 1))
    if form.get("mirrored", not form.get("plain")):
        noise[1::2] = -noise[::2]
    actions, settings = policy.mean(states) + policy.deviation() * noise, EnacSettings(discount=1.0, **form)
    with jax.enable_x64(True):
        scores = jax.vmap(lambda a: jax.vmap(lambda s, a: enac.score(policy, s, a))(states, a))(actions)
        found = np.array(enac.natural_gradient(*enac.normal_equations(scores, c * actions[..., 0], settings), 0))
    p = sigmoid(states @ policy.weights[0])
    slope = (policy.mean_scale * p * (1 - p))[:, None] * states
    # Rows from every start count a late step once for each start before it, if the trace carries it back.
    weight = np.arange(1, 6) if form.get("trace", 0.7) == 1 else np.cumsum(settings.trace ** np.arange(5) ** 1.0)
    spread = np.cumsum(settings.trace ** (2.0 * np.arange(5)))
    weight, spread = (np.ones(5),) * 2 if settings.plain else (weight, spread)
    known = c * policy.deviation() ** 2 * np.linalg.solve(slope.T * spread @ slope, weight @ slope)
    np.testing.assert_allclose(found, [*known, 0], atol=0.05 * np.abs(known).max())


def test_a_step_has_the_kl_divergence_asked_for():
    rng = np.random.default_rng(1)
    policy, states = Neuron.untrained(4, (0.1,), 0.1), rng.normal(size=(8, 20, 4))
    actions = policy.deviation() * rng.normal(size=(8, 20, 1))
    with jax.enable_x64(True):
        new = enac.update(enac.init(policy), states, actions, actions[..., 0], 0.0, EnacSettings(kl=0.002)).policy
    new = jax.device_get(new)
    sample = policy.deviation() * norm.ppf(np.linspace(0, 1, 4001)[1::2]).reshape(-1, 1, 1, 1)
    log_ratio = norm.logpdf(sample, 0, policy.deviation()) - norm.logpdf(sample, new.mean(states), new.deviation())
    assert log_ratio.mean() == pytest.approx(0.002, rel=0.1)


def test_sixty_episodes_learn_the_papers_wall(wall_job):
    summary = wall_job.training.run.summary
    assert summary["episodes"] == 60 and summary["untrained"]["force_rms_n"] > 16
    assert summary["trained"]["force_rms_n"] <= 0.5 and summary["trained"]["force_peak_n"] <= 55
    assert wall_job.training.run.weights["weights"].size + wall_job.training.run.weights["spread"].size == 5


def test_default_training_learns_feedback():
    run = pliant.train("wall", seed=11, progress=False).run
    unseen = pliant.evaluate(run, scenes=30, seed=5).scores["force_rms_n"]
    assert unseen["median"] <= 1 and unseen["worst"] <= 2.5
    settings = {"wall.position": 0.59, "wall.stiffness": 2000}
    modes = ("policy", "schedule", "trajectory")
    errors = [
        pliant.evaluate(run, robot="iiwa14", mode=mode, settings=settings).scores["force_rms_n"] for mode in modes
    ]
    assert errors[0] <= 2.5 < errors[1] < errors[2]
    assert errors[2] == pytest.approx(2000 * 0.06 - 50, abs=1), "a replayed path presses 60 mm into 2000 N/m"


def test_the_finalist_with_the_worst_error_is_not_chosen():
    quiet = untrained_neuron(configured("wall"))
    steady, runaway = (quiet._replace(weights=np.array([[0, 0, gain, 0]])) for gain in (-0.5, 0.5))
    simulation = Simulation(*rigged("wall"), 2, training=True)
    assert safest(simulation, [runaway, steady, quiet], np.random.default_rng(0))[0] == 1


def test_a_seed_repeats_and_the_budget_is_rounded_down_to_whole_batches(monkeypatch):
    counted, reset = [], Simulation.reset
    monkeypatch.setattr(
        Simulation, "reset", lambda s, scenes, *a, **k: [counted.append(len(scenes)), reset(s, scenes, *a, **k)]
    )
    first, again, other = (pliant.train("wall", seed=seed, episodes=5, **SINGLE).run for seed in (1, 1, 2))
    assert counted[:2] == [2, 2] and first.summary["episodes"] == 4
    np.testing.assert_array_equal(first.weights["weights"], again.weights["weights"])
    assert not np.allclose(first.weights["weights"], other.weights["weights"])


def test_the_papers_plain_form_learns_and_needs_more_episodes_than_parameters():
    settings = {"randomize": False, "enac.plain": True, "enac.batch": 24}
    summary = pliant.train("wall", episodes=72, settings=settings, progress=False).run.summary
    assert summary["trained"]["force_rms_n"] < 0.9 * summary["untrained"]["force_rms_n"]
    with pytest.raises(InputError, match="above the 5 parameters"):
        pliant.train("wall", settings=settings | {"enac.batch": 4}, progress=False)
