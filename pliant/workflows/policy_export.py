"""A run's policy as a Python file that needs NumPy alone."""

from pliant.policies.enac.neuron import Neuron
from pliant.policies.export import POLICY_RUNTIME, REACHING_RUNTIME, module_text
from pliant.policies.policy import policy_of
from pliant.policies.reuse import trained_policy
from pliant.policies.run import Run
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.reaching.control_law import JOINTS
from pliant.toolkit.tasks.reaching.controller import ReachingController
from pliant.toolkit.tasks.reaching.settings import KINDS
from pliant.toolkit.tasks.reaching.task import ReachingTask
from pliant.toolkit.tasks.task import Task
from pliant.workflows.options import Options, Target
from pliant.workflows.skills import ChosenRobot, configure_run

_REACHING = """{run.task} on {run.robot}, trained by pliant. It has run in simulation only.

    policy = load()
    policy.reset(q)                # with the arm at rest
    target = policy(q, qd, goal)   # every PERIOD seconds

`goal` is {goal}. Move the joints' target in a straight line to each result,
over one period. Training drove the joints by KP x (target - q) - KD x qd, with gravity compensated. The policy knows
the arm, the floor and what the robot's own file holds, and no other obstacle.
`policy.actor(observation)` is the network alone.
"""
_CONTACT = """{run.task} on {run.robot}, trained by pliant. It has run in simulation only.

    policy = load()
    action = policy{call}(state / STATE_SCALE)   # every PERIOD seconds

`state` is the position, velocity and force along the compliant axes as the task senses them, and a final 1. The sum of
the actions so far sets the admittance's K.
"""


def policy_source(run: Run) -> str:
    """The text of a module with the policy, its observation scaling, and for a reaching task its controller."""
    task, options = configure_run(run, {})
    if isinstance(task, ReachingTask):
        return _reaching_source(run, task, options)
    return _contact_source(run, task)


def _reaching_source(run: Run, task: ReachingTask, options: Options) -> str:
    policy = trained_policy(run)
    arm = task.arm(task.set_up(ChosenRobot(Target(), options), policy))
    kp, kd = arm.gains
    constants = {"PERIOD": arm.period, "KP": float(kp), "KD": float(kd), "JOINT_NAMES": arm.world.joints}
    if KINDS[task.name].has_own_goal:
        constants["GOAL"] = arm.fixed_goal.tolist()
    goal = "a joint pose" if arm.fixed == JOINTS else "a 4 x 4 pose in the base's frame"
    usage = _REACHING.format(run=run, goal=goal)
    return module_text(ReachingController(arm.law, policy.act), REACHING_RUNTIME, usage, constants)


def _contact_source(run: Run, task: Task) -> str:
    constants = {
        "PERIOD": task.section(SimulationSettings).action_period,
        "STATE_SCALE": tuple(map(float, run.contact_task().state_scale)),
    }
    policy, call = policy_of(run.algo, run.weights), ""
    if run.algo == "enac":  # its policy is a method, so the export holds the whole neuron
        policy, call = Neuron(**run.weights), ".mean"
    return module_text(policy, POLICY_RUNTIME, _CONTACT.format(run=run, call=call), constants)
