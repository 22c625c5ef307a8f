"""Reaching arms for tests and benchmarks, set up as the commands set them up."""

from pliant.policies.reuse import trained_policy
from pliant.toolkit.tasks.reaching.task import ReachingTask
from pliant.workflows.skills import ChosenRobot


def arm_for(name, options, target, run=None):
    task = ReachingTask(name, None, options.values())
    return task.arm(task.set_up(ChosenRobot(target, options), run and trained_policy(run)))
