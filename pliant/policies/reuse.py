"""What a stored run gives to later commands: its task and its policy, and what a resumed training must keep."""

from pathlib import Path

from pliant.errors import InputError
from pliant.policies.policy import policy_of
from pliant.policies.run import Run
from pliant.settings import Values
from pliant.toolkit.tasks.task import PlacedRobot, Task, TrainedPolicy
from pliant.toolkit.tasks.user.stored_copy import task_of


def task_of_run(run: Run) -> Task:
    """The run's task at its default settings. Raises if it is a user's that may not be executed."""
    return task_of(run.task, run.task_copy, run.folder)


def trained_policy(run: Run) -> TrainedPolicy:
    """The run's policy, with the robot that it was trained on."""
    robot = None if run.world is None else PlacedRobot(run.world, run.record.get("posture"))
    return TrainedPolicy(policy_of(run.algo, run.weights), robot)


def require_resumable(
    run: Run, stored: Values, wanted: Values, free: tuple[str, ...], robot: str | Path | None, seed: int
) -> None:
    """What is given again to a resumed run must be as it was, except for the keys that begin with one of `free`.

    `stored` are the run's own settings, and `wanted` the same with what the user has given now.
    """
    for key, value in wanted.items():
        if value != stored.get(key) and not key.startswith(free):
            raise _cannot_change(f"{key} = {stored.get(key)}")
    if seed not in (0, run.seed):  # 0 is also what a seed is when it is left out
        raise _cannot_change(f"seed {run.seed}")
    if robot is not None and Path(robot).stem != run.robot:
        raise _cannot_change(f"robot {run.robot}")


def _cannot_change(what: str) -> InputError:
    return InputError(f"The run has {what}, which --resume cannot change. Leave it out, or use --from.")
