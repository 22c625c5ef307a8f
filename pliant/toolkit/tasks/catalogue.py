"""Every task by its name. A new built-in task takes one line here."""

from pathlib import Path

from pliant.errors import unknown
from pliant.toolkit.tasks.contact.admittance_task import AdmittanceTask
from pliant.toolkit.tasks.contact.door import Door
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.toolkit.tasks.reaching.settings import KINDS
from pliant.toolkit.tasks.reaching.task import ReachingTask
from pliant.toolkit.tasks.task import Task
from pliant.toolkit.tasks.user.loading import TaskLike as TaskLike
from pliant.toolkit.tasks.user.loading import files_named as files_named
from pliant.toolkit.tasks.user.loading import is_file_name, load_definition, stored_name

TASKS: dict[str, Task] = {
    "wall": AdmittanceTask("wall", Wall()),
    "door": AdmittanceTask("door", Door()),
    **{name: ReachingTask(name) for name in KINDS},
}


def task_named(named: TaskLike) -> Task:
    """The task that the user has named: a built-in one, `FILE.py`, `FILE.py:Class`, or a class or an instance.

    This executes the file. The name in a run or a plan is not the user's word, and goes to `stored_copy` instead.
    """
    if isinstance(named, Task):
        return named
    if isinstance(named, str | Path):
        if str(named) in TASKS:
            return TASKS[str(named)]
        if not is_file_name(str(named)):
            raise unknown("task", str(named), [*TASKS, "FILE.py"])
    definition = load_definition(named)
    for task in TASKS.values():
        if type(task.own_settings) is type(definition):
            return task.configured({}, definition)
    return AdmittanceTask(stored_name(type(definition)), definition)
