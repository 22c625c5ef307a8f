"""A run's policy as a Python file that needs NumPy alone."""

from pliant.policies.enac.neuron import Neuron
from pliant.policies.ppo.network import Actor
from pliant.policies.run import Run
from pliant.policies.standalone import standalone
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.reaching.pilot import Pilot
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
    """The policy with its observation scaling, and for a reaching task its controller."""
    if is_reaching(run.task):
        arm = arm_for(run.task, Options({}, None, run.settings), Target(), run)
        goal = "a 4 x 4 pose in the base's frame" if arm.fixed else "a joint pose"
        constants = {
            "PERIOD": arm.period,
            "KP": float(arm.gains[0]),
            "KD": float(arm.gains[1]),
            "JOINT_NAMES": arm.world.joints,
        }
        constants |= {"GOAL": arm.fixed_goal.tolist()} if run.task == "reach-fixed" else {}
        return standalone(
            Pilot(arm.controller, Actor.of(run.weights)), _REACHING.format(run=run, goal=goal), **constants
        )
    setup, by_ppo = Setup.of(run, {}), run.algo == "ppo"
    return standalone(
        Actor.of(run.weights) if by_ppo else Neuron(**run.weights),
        _CONTACT.format(run=run, call="" if by_ppo else ".mean"),
        PERIOD=setup.options[SimulationSettings].action_period,
        STATE_SCALE=tuple(map(float, setup.task.state_scale)),
    )
