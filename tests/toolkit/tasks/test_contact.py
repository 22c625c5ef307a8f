"""The simulation of contact tasks, against closed forms and plain MuJoCo."""

import numpy as np
import pytest

import pliant
from pliant import poses
from pliant.errors import DivergenceError, InputError, UnstableError
from pliant.policies.enac.algorithm import untrained_neuron
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.episodes import UnscaledContactEpisodes
from pliant.toolkit.tasks.contact.plant import Plant
from pliant.toolkit.tasks.contact.simulated_robot import ForceSensor
from pliant.toolkit.tasks.contact.simulation import Simulation
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.toolkit.tasks.episodes import collect
from tests.oracles import plain_loop
from tests.rigs import configured, rigged

WIPE = "examples/wipe.py"


def episode(named, settings, robot=None, **target):
    task, rig = rigged(named, settings, robot, **target)
    simulation = Simulation(task, rig, 1)
    simulation.reset([task])
    return task, simulation.run().episode(0)


@pytest.mark.parametrize("robot", ["two-link", "iiwa14"])
@pytest.mark.parametrize(("K", "force"), [(500, 33.333), (1000, 50), (2000, 66.667)])
def test_fixed_stiffness_settles_on_the_series_spring(robot, K, force):
    trace = episode("wall", {"admittance.stiffness": K}, robot)[1]
    assert trace.force[-1, 0] == pytest.approx(force, rel=0.005)
    assert np.abs(trace.force[:, 1:]).max() < 1e-6, "the wall has no friction"
    assert trace.force[:, 0].min() > -1e-6, "the wall only pushes"
    assert trace.position[-1, 2] == pytest.approx(0.6, abs=1e-3)


@pytest.mark.parametrize(("radius", "radial", "opening"), [(0.45, 20, 95), (0.35, 25, 80)])
def test_an_untrained_door_strains_and_opens_by_the_known_amounts(radius, radial, opening):
    task, trace = episode("door", {"door.reference_radius": radius})
    assert task.scores(trace) == {
        "radial_peak_n": pytest.approx(radial, abs=0.5),
        "opening_deg": pytest.approx(opening, abs=0.6),
    }
    stretch = np.linalg.norm(trace.position[-1, :2] - 0.8) - 0.4
    assert task.signals(trace)["radial_force"][-1] == pytest.approx(1e4 * stretch, rel=0.01)


def test_the_policys_state_gives_no_setting_away():
    states = []
    for settings in ({}, {"door.reference_radius": 0.35, "door.damping": 5}):
        task, rig = rigged("door", settings)
        simulation = Simulation(task, rig, 1)
        simulation.reset([task])
        states.append(simulation.state())
    np.testing.assert_allclose(*states, atol=1e-9)


def test_batch_equals_a_plain_mj_step_loop():
    ours, given = plain_loop.pliants_episode()
    np.testing.assert_allclose(ours, plain_loop.specialised(*given), atol=0.01)
    np.testing.assert_allclose(ours, plain_loop.same_controller(*given), atol=1e-6)


def test_sliding_friction_is_coulomb():
    trace = episode(WIPE, {"wipe.friction": 0.4})[1]
    on_top = np.abs(trace.position[:, 0]).argmin()
    assert trace.force[on_top, 0] / -trace.force[on_top, 2] == pytest.approx(0.4, rel=0.02)
    assert -trace.force[on_top, 2] == pytest.approx(2000 * (0.35 - trace.position[on_top, 2]), rel=0.01)


def test_turning_the_task_frame_turns_m_b_and_k_together():
    settings = {"admittance.mass": [1, 2], "admittance.damping": [100, 220]}
    level = episode("door", settings)[1]
    turned = episode("door", settings, task_frame=poses.turn([0, 0, 1], 2.0, [1, -2, 0]))[1]
    np.testing.assert_allclose(turned.force, level.force, atol=1e-3)
    assert np.abs(episode("door", {})[1].force - level.force).max() > 1


def test_servo_is_critically_damped_at_10_hz_and_saturates(iiwa):
    servo = ServoSettings()
    plant = Plant(iiwa, 2, 1 / 175 / servo.substeps)
    plant.reset([lambda scene: None] * 2, iiwa.home)
    for sample in range(1, 20):
        plant.hold(iiwa.home + np.array([[1e-3], [1.0]]), servo)
        x = 2 * np.pi * 10 * sample / 175
        np.testing.assert_allclose(
            plant.dynamics().position[0] - iiwa.home, 1e-3 * (1 - (1 + x) * np.exp(-x)), atol=2e-5
        )
        assert (np.abs(plant.batch.qfrc_applied[1]) <= iiwa.limits.torque).all()
    assert (np.abs(plant.batch.qfrc_applied[1]) == iiwa.limits.torque).any()


def test_a_forced_unstable_set_up_is_refused_and_a_free_one_is_tuned():
    with pytest.raises(UnstableError, match=r"admittance\.damping"):
        episode("door", {"admittance.damping": 100}, "iiwa14")
    task, trace = episode("door", {}, "iiwa14")
    assert task.scores(trace)["radial_peak_n"] < 25


def test_divergence_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task, rig = rigged("wall")
    simulation = Simulation(task, rig, 2)
    simulation.reset([task] * 2)
    with pytest.raises(DivergenceError, match="Simulation 1 diverged"):
        simulation.run(lambda state: np.array([[0], [np.nan]]))


def test_a_reference_out_of_reach_only_stretches_the_arm():
    class Far(Wall):
        def reference(self, t):
            return np.column_stack([0.5 + 0 * t, 0 * t, 0.2 + 0.75 * pliant.minimum_jerk(t, 2)])

    assert np.linalg.norm(episode(Far, {})[1].position[-1]) == pytest.approx(1, abs=1e-3)


def test_an_action_period_that_is_no_whole_number_of_steps_is_refused():
    with pytest.raises(InputError, match="whole number"):
        episode("wall", {"simulation.timestep": 0.003})


def test_the_force_sensor_reports_each_episodes_older_force_with_its_noise_along_the_axes():
    forces = np.arange(30.0).reshape(2, 5, 3)
    noise = np.arange(10.0).reshape(2, 5, 1) / 100
    sensor = ForceSensor(np.array([0, 3]), noise, axes=np.array([[0, 0, -1.0]]))
    np.testing.assert_allclose(sensor.read(forces, 4), [[12, 13, 13.96, 0, 0, 0], [18, 19, 19.91, 0, 0, 0]])
    np.testing.assert_allclose(sensor.read(forces, 1)[1, :3], [15, 16, 16.94])


def test_a_learners_episodes_are_those_of_the_same_policy_as_a_controller():
    task, rig = rigged("door")
    neuron = untrained_neuron(configured("door"))
    policy = neuron._replace(weights=np.random.default_rng(0).normal(size=(3, 7)) / 10).mean
    episodes = UnscaledContactEpisodes(task, rig, 2, randomize=True, training=True)
    experience = collect(episodes, policy, np.random.default_rng(1))
    assert experience.observations.shape == (76, 2, 7) and experience.rewards.shape == (75, 2)
    learned_from = episodes.simulation.trace()

    episodes.reset(np.random.default_rng(1))
    controlled = episodes.simulation.run(policy)
    np.testing.assert_array_equal(controlled.force, learned_from.force)
    np.testing.assert_array_equal(controlled.stiffness, learned_from.stiffness)
    assert np.ptp(controlled.stiffness[..., 0, 0]) > 10
