"""Contact physics, admittance and stability, against closed forms and plain MuJoCo."""

import numpy as np
import pytest
from scipy.linalg import expm

import pliant
from benchmarks import simulation as plain
from benchmarks import stability as bouncing
from pliant import poses
from pliant.errors import DivergenceError, InputError, UnstableError
from pliant.toolkit.control.admittance import Admittance, advance
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop
from pliant.toolkit.tasks.contact.plant import Plant
from pliant.toolkit.tasks.contact.simulation import Simulation
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.workflows.options import Target
from pliant.workflows.training import untrained

WIPE = "examples/wipe.py"


def episode(task, settings, robot=None, **target):
    setup = untrained(task, settings)[0]
    simulation = Simulation(setup.task, setup.rig(*setup.staged(Target(robot, **target)))[0], 1)
    simulation.reset([setup.task])
    return setup.task, simulation.run().episode(0)


@pytest.mark.parametrize("robot", ["two-link", "iiwa14"])
@pytest.mark.parametrize(("K", "force"), [(500, 33.333), (1000, 50), (2000, 66.667)])
def test_fixed_stiffness_settles_on_the_series_spring(robot, K, force):
    trace = episode("wall", {"admittance.stiffness": K}, robot)[1]
    assert trace.force[-1, 0] == pytest.approx(force, rel=0.005)
    assert np.abs(trace.force[:, 1:]).max() < 1e-6, "the wall has no friction"
    assert trace.force[:, 0].min() > -1e-6, "the wall only pushes"
    assert trace.position[-1, 2] == pytest.approx(0.6, abs=1e-3)


@pytest.mark.parametrize(("radius", "radial", "opening"), [(0.45, 20, 95), (0.35, 25, 80)])
def test_untrained_door(radius, radial, opening):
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
        setup = untrained("door", settings)[0]
        simulation = Simulation(setup.task, setup.rig(*setup.home())[0], 1)
        simulation.reset([setup.task])
        states.append(simulation.state())
    np.testing.assert_allclose(*states, atol=1e-9)


def test_batch_equals_a_plain_mj_step_loop():
    ours, given = plain.episodes()
    np.testing.assert_allclose(ours, plain.specialised(*given), atol=0.01)
    np.testing.assert_allclose(ours, plain.same_controller(*given), atol=1e-6)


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


def test_admittance_follows_the_continuous_equation():
    admittance = Admittance(np.array([1.0, 2.0]), np.array([60.0, 100.0]), 400, (20, 5000))
    K, force, state = admittance.stiffness(np.array([0.3, 0.8, 0.6])), np.array([10.0, -5.0]), np.zeros(4)
    transition = admittance.transition(K, 1e-5)
    for _ in range(5000):
        state = advance(transition, state, force)
    A = np.zeros((5, 5))
    A[:2, 2:4], A[2:4] = (
        np.eye(2),
        np.column_stack([-K, -np.diag(admittance.damping), force]) / admittance.mass[:, None],
    )
    np.testing.assert_allclose(state, expm(0.05 * A)[:4, 4], rtol=2e-3)


def test_stiffness_is_a_bounded_ellipse():
    admittance = Admittance(np.ones(2), np.ones(2), 400, (20, 5000))
    totals = np.random.default_rng(0).normal(size=(200, 3)) * np.geomspace(0.01, 1e3, 200)[:, None]
    K, along = admittance.stiffness(totals), np.column_stack([np.cos(totals[:, 2]), np.sin(totals[:, 2])])
    assert np.linalg.eigvalsh(K).min() > 20 - 1e-9 and np.linalg.eigvalsh(K).max() < 5000 + 1e-9
    pushed = np.einsum("nij,nj->ni", K, along)
    np.testing.assert_allclose(pushed[:, 0] * along[:, 1], pushed[:, 1] * along[:, 0], atol=1e-9)
    np.testing.assert_allclose(admittance.stiffness(np.zeros(3)), 400 * np.eye(2))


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


@pytest.mark.parametrize(("damping", "delay"), [(30, 1), (300, 3), (10_000, 1)])
def test_predicted_stability_is_safe_and_within_a_quarter(damping, delay):
    factor = bouncing.onset(*bouncing.placed_iiwa(), 1.0, damping, 500, ServoSettings(delay=delay))[1]
    assert 1 < factor <= 1.25


def test_damping_needed_inverts_the_prediction():
    loop = Loop.of_servo(ServoSettings())
    for contact in (1e3, 3e4, 1e6):
        assert loop.stiffest(1, loop.damping_for(contact, 1, (20, 5000)), (20, 5000)) == pytest.approx(
            contact, rel=0.02
        )
    assert not pliant.stability(10_000).ok and pliant.stability(10_000, settings={"admittance.damping": 250}).ok


def test_a_forced_unstable_set_up_is_refused_and_a_free_one_is_tuned():
    with pytest.raises(UnstableError, match=r"admittance\.damping"):
        episode("door", {"admittance.damping": 100}, "iiwa14")
    task, trace = episode("door", {}, "iiwa14")
    assert task.scores(trace)["radial_peak_n"] < 25


def test_divergence_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setup = untrained("wall", {})[0]
    simulation = Simulation(setup.task, setup.rig(*setup.home())[0], 2)
    simulation.reset([setup.task] * 2)
    with pytest.raises(DivergenceError, match="Simulation 1 diverged"):
        simulation.run(lambda state: np.array([[0], [np.nan]]))


def test_a_reference_out_of_reach_only_stretches_the_arm():
    class Far(Wall):
        def reference(self, t):
            return np.column_stack([0.5 + 0 * t, 0 * t, 0.2 + 0.75 * pliant.minimum_jerk(t, 2)])

    assert np.linalg.norm(episode(Far, {})[1].position[-1]) == pytest.approx(1, abs=1e-3)


def test_periods_must_divide():
    with pytest.raises(InputError, match="whole number"):
        episode("wall", {"simulation.timestep": 0.003})
