"""A run's policy as a Python file that needs NumPy alone."""

from pliant.policies.enac.neuron import Neuron
from pliant.policies.export import POLICY_RUNTIME, REACHING_RUNTIME, module_text
from pliant.policies.ppo.network import Actor
from pliant.policies.run import Run
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.reaching.control_law import JOINTS
from pliant.toolkit.tasks.reaching.controller import ReachingController
from pliant.toolkit.tasks.reaching.settings import is_reaching
from pliant.workflows.options import Options, Target
from pliant.workflows.reaching import arm_for
from pliant.workflows.skills import Setup

_REACHING = """{run.task} on {run.robot}, trained by pliant. It has run in simulation only.

    policy = load()
    policy.reset(q)                # with the arm at rest
    target = policy(q, qd, goal)   # every PERIOD seconds

`goal` is {goal}. Move the joints' target in a straight line to each result,
over one period. Training drove the joints by KP x (target - q) - KD x qd, with gravity compensated. The policy knows
the arm and the floor, and no other obstacle. `policy.actor(observation)` is the network alone.
"""
_CONTACT = """{run.task} on {run.robot}, trained by pliant. It has run in simulation only.

    policy = load()
    action = policy{call}(state / STATE_SCALE)   # every PERIOD seconds

`state` is the position, velocity and force along the compliant axes as the task senses them, and a final 1. The sum of
the actions so far sets the admittance's K.
"""


def policy_source(run: Run) -> str:
    """The text of a module with the policy, its observation scaling, and for a reaching task its controller."""
    return _reaching_source(run) if is_reaching(run.task) else _contact_source(run)


def _reaching_source(run: Run) -> str:
    arm = arm_for(run.task, Options({}, None, run.settings), Target(), run)
    kp, kd = arm.gains
    constants = {"PERIOD": arm.period, "KP": float(kp), "KD": float(kd), "JOINT_NAMES": arm.world.joints}
    if run.task == "reach-fixed":
        constants["GOAL"] = arm.fixed_goal.tolist()
    goal = "a joint pose" if arm.fixed == JOINTS else "a 4 x 4 pose in the base's frame"
    controller = ReachingController(arm.law, Actor.of(run.weights))
    return module_text(controller, REACHING_RUNTIME, _REACHING.format(run=run, goal=goal), constants)


def _contact_source(run: Run) -> str:
    setup = Setup.of(run, {})
    constants = {
        "PERIOD": setup.options[SimulationSettings].action_period,
        "STATE_SCALE": tuple(map(float, setup.task.state_scale)),
    }
    if run.algo == "ppo":
        return module_text(Actor.of(run.weights), POLICY_RUNTIME, _CONTACT.format(run=run, call=""), constants)
    return module_text(Neuron(**run.weights), POLICY_RUNTIME, _CONTACT.format(run=run, call=".mean"), constants)
