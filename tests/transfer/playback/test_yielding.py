"""The feedback modes: the controller of the simulation, and its dry run on the surface that the probe measured."""

from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant.toolkit.control.admittance_controller import ScheduledStiffness
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.tasks.contact.simulation import Simulation
from pliant.toolkit.tasks.task import PlacedRobot
from pliant.transfer.drivers.settings import LagSettings
from pliant.transfer.drivers.sunrise.servo import LimitedServo
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.segments import SegmentPlanner
from pliant.transfer.playback.spring import Spring
from pliant.transfer.playback.yielding import Feedback, Yielding
from tests.rigs import configured
from tests.transfer.playback.bench import RATE, play

STORED = Path(__file__).parents[2] / "data/format2/run"
"""A run that wipes across a drum of 2000 N/m with 20 N."""


@pytest.fixture(scope="module")
def drum():
    run = pliant.Run.load(STORED, task=STORED / "task/wipe.py")
    return pliant.transfer(run, settings={"servo.rate_hz": RATE}).plan


@pytest.fixture(scope="module")
def simulation(drum):
    """Of the plan's robot, where the plan has it."""
    task = configured(type(drum.contact_task()))
    first, last = drum.task_span
    rig, _ = task.rig(PlacedRobot(drum.world, drum.trajectory.joints[first : last + 1]))
    return Simulation(task.definition, rig, 1)


def yielding(plan, simulation, policy=None):
    """The controller of a playback of `plan`, and the row of its segment at which the task begins."""
    planner = SegmentPlanner(plan.world, plan.clearance, LimitedServo(LagSettings(), ServoSettings()))
    segment = planner.segment(plan.trajectory.joints, "task", sample=np.arange(len(plan.poses)))
    feedback = Feedback(simulation.task, simulation.rig.admittance, simulation.rig.settings.action_period, policy)
    return Yielding(feedback, plan, planner, segment, 0.05, 1.0), int(np.argmax(segment.sample == plan.task_span[0]))


class Recording:
    def __init__(self, controller):
        self.controller = controller
        self.steps = []

    def step(self, state):
        command = self.controller.step(state)
        self.steps.append((state, command))
        return command


def feedback_policy(observations):
    """It uses the position, the velocity and the force."""
    return observations @ np.array([[0.01], [0.002], [-0.002], [0.0]])


@pytest.mark.parametrize("policy", [None, feedback_policy], ids=["schedule", "policy"])
def test_the_same_readings_give_the_same_commands_in_simulation_and_in_playback(drum, simulation, policy):
    simulation.reset([simulation.task.replace(top=0.354, stiffness=2500)])
    if policy:
        simulated = Recording(simulation.policy_controller(policy))
    else:
        simulated = Recording(simulation.admittance_controller(ScheduledStiffness(drum.skill.schedule)))
    simulation.perform(simulated)

    controller, first = yielding(drum, simulation, policy)
    played = []
    for row, (state, _) in enumerate(simulated.steps, first):
        one_robot = {name: value[0] for name, value in state._asdict().items() if isinstance(value, np.ndarray)}
        played.append(controller.step(state._replace(time=row / RATE, **one_robot)))

    axis = drum.world.frame[:3, :3] @ simulation.task.axes[0]
    wanted = np.array([command.tool_point[0] for _, command in simulated.steps]) @ axis
    np.testing.assert_allclose([command.tool_point @ axis for command in played], wanted, rtol=0, atol=1e-12)
    reached = Chain.of(drum.world).on(drum.world.base).forward(np.array([command.joints for command in played]))
    np.testing.assert_allclose(reached[:, :3, 3] @ axis, wanted, rtol=0, atol=1e-5)
    planned = drum.poses[drum.task_span[0] : drum.task_span[1], :3, 3] @ axis
    assert np.abs(wanted - planned).max() > 0.002, "the tool has yielded"


@pytest.mark.parametrize(("stiffness", "raised"), [(2000, 0.0), (3000, 0.005), (1200, -0.004)])
def test_the_dry_run_finds_the_peak_force_of_a_curved_surface_within_a_tenth(drum, simulation, stiffness, raised):
    simulation.reset([simulation.task.replace(stiffness=stiffness, top=0.35 + raised)])
    trace = simulation.perform(simulation.admittance_controller(ScheduledStiffness(drum.skill.schedule)))
    peak = yielding(drum, simulation)[0].peak_on(Contact.of(drum), Spring(stiffness, -raised, 0, 0, 1))
    assert peak == pytest.approx(np.linalg.norm(trace.force, axis=-1).max(), rel=0.1)


@pytest.mark.parametrize("mode", ["schedule", "policy"])
def test_a_feedback_mode_plays_on_a_drum_that_is_as_planned(drum, mode):
    """The plane that touches the drum where the tool first does ends 33 mm from it, outside this envelope."""
    result = play(drum, settings={"guard.envelope": 0.015}, mode=mode)[0]
    assert result.stopped is None and "retreat" in result.log.phase
