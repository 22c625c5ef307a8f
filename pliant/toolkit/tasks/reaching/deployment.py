"""A reaching policy with its controller, as an exported file holds them."""

from pliant.toolkit import kinematics
from pliant.toolkit.control import controller, speed_caps
from pliant.toolkit.control.controller import Policy
from pliant.toolkit.tasks.reaching import control_law, guard
from pliant.toolkit.tasks.reaching import controller as reaching_controller
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.task import Deployment

MODULES = (kinematics, controller, speed_caps, guard, control_law, reaching_controller)
"""Those that define a `ReachingController`, each after those that it imports."""
_USAGE = """    policy.reset(q)                # with the arm at rest
    target = policy(q, qd, goal)   # every PERIOD seconds

`goal` is {goal}. Move the joints' target in a straight line to each result,
over one period. Training drove the joints by KP x (target - q) - KD x qd, with gravity compensated. The policy knows
the arm, the floor and what the robot's own file holds, and no other obstacle.
`policy.actor(observation)` is the network alone.
"""


def deployment(arm: ReachingArm, policy: Policy, has_own_goal: bool) -> Deployment:
    kp, kd = arm.gains
    constants = {"PERIOD": arm.period, "KP": float(kp), "KD": float(kd), "JOINT_NAMES": arm.world.joints}
    if has_own_goal:
        constants["GOAL"] = arm.fixed_goal.tolist()
    goal = "a joint pose" if arm.fixed == control_law.JOINTS else "a 4 x 4 pose in the base's frame"
    reaching = reaching_controller.ReachingController(arm.law, policy)
    return Deployment(_USAGE.format(goal=goal), constants, reaching, MODULES)
