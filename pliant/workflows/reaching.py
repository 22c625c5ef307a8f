"""MOVED to toolkit/tasks/reaching/task.py: `task.arm(task.set_up(ChosenRobot(target, options), policy))`."""

from pliant.policies.reuse import trained_policy
from pliant.policies.run import Run
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.reaching.task import ReachingTask
from pliant.workflows.options import Options, Target
from pliant.workflows.skills import ChosenRobot


def arm_for(name: str, options: Options, target: Target, run: Run | None = None) -> ReachingArm:  # MOVED
    task = ReachingTask(name, None, options.values())
    return task.arm(task.set_up(ChosenRobot(target, options), run and trained_policy(run)))
