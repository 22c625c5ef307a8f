"""What the commands that take a plan share: opening it, and the settings in force for it."""

from pathlib import Path

from pliant.settings import Values
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.catalogue import TASKS, TaskLike, files_named
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.overrides import require_same_rate, require_same_task
from pliant.transfer.plan import Plan
from pliant.transfer.playback.plan_settings import is_playback_key
from pliant.workflows.options import Given, Options, is_common


def open_plan(source: str | Path | Plan) -> Plan:
    """The plan itself, or the one in a folder. No code is executed."""
    return source if isinstance(source, Plan) else Plan.load(source)


def plan_inputs(plan: Plan, task: TaskLike | None) -> list[object]:
    """The plan's folder and its task's files, which no output may replace."""
    return [plan.folder, *files_named(task), *files_named(plan.task_name)]


def options_of(plan: Plan, given: Values) -> Options:
    """`given` over the plan's own settings. Those of a user's task are left out, so that its file is not needed.

    Raises for a key that is not known, and for one that would make the plan's task another.
    """
    require_same_task(plan, given)
    if plan.task_name in TASKS:
        return Options(given, TASKS[plan.task_name].own_settings, plan.settings)
    of_users_task = [key for key in given if key in plan.settings and not is_common(key)]
    return Options(Given.of(given).without(of_users_task), None, plan.settings)


def playback_settings(plan: Plan, given: Values) -> Values:
    """Those of `given` that the playback library takes. The others must be valid settings of other commands."""
    options_of(plan, given)
    return {key: value for key, value in given.items() if is_playback_key(key) or not is_common(key)}


def task_options(plan: Plan, given: Values) -> tuple[Options, ContactTask | None]:
    """`given` over the plan's own settings, and its contact task under them, if it has one."""
    task = plan.contact_task()
    options = Options(given, task, plan.settings)
    require_same_rate(plan, options[ServoSettings])
    return options, task and options[ContactTask]
