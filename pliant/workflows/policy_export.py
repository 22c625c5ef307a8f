"""A run's policy as a Python file that needs NumPy alone."""

import inspect
import sys

from pliant.policies.export import BASE_RUNTIME, module_text
from pliant.policies.reuse import trained_policy
from pliant.policies.run import Run
from pliant.workflows.options import Target
from pliant.workflows.skills import ChosenRobot, configure_run

_HEADING = """{run.task} on {run.robot}, trained by pliant. It has run in simulation only.

    policy = load()
"""


def policy_source(run: Run) -> str:
    """The text of a module with the policy, and with whatever its task puts around it."""
    task, options = configure_run(run, {})
    policy = trained_policy(run)
    deployment = task.deployment(ChosenRobot(Target(), options), policy)
    actor, call = policy.act, ""
    if inspect.ismethod(actor):  # the file then holds the whole object
        actor, call = actor.__self__, f".{actor.__name__}"
    runtime = (*BASE_RUNTIME, sys.modules[type(actor).__module__], *deployment.modules)
    usage = _HEADING.format(run=run) + deployment.usage.format(call=call)
    return module_text(deployment.controller or actor, runtime, usage, deployment.constants)
