"""Contact tasks and their rigs, as the commands set them up."""

from pliant.toolkit.tasks.catalogue import task_named
from pliant.workflows.options import Target
from pliant.workflows.skills import ChosenRobot, configure


def configured(named, settings=None):
    """The `AdmittanceTask` of a name, file or class."""
    return configure(task_named(named), settings or {})[0]


def rigged(named, settings=None, robot=None, **target):
    """The task's nominal scene, and the rig of its own arm or of `robot`."""
    task, options = configure(task_named(named), settings or {})
    placed = task.set_up(ChosenRobot(Target(robot, **target), options), None)
    return task.definition, task.rig(placed)[0]
