"""Learn arm skills in MuJoCo and carry them to a real robot. Each name below is imported when it is first used."""

import importlib
import sys
import types
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pliant.errors import InputError as InputError
    from pliant.errors import PliantError as PliantError
    from pliant.policies.run import Run as Run
    from pliant.toolkit.profiles import cruise as cruise
    from pliant.toolkit.profiles import minimum_jerk as minimum_jerk
    from pliant.toolkit.task import ContactTask as ContactTask
    from pliant.transfer.files import Waypoints as Waypoints
    from pliant.transfer.plan import Plan as Plan
    from pliant.workflows.calibrating import calibrate as calibrate
    from pliant.workflows.checking import check as check
    from pliant.workflows.emulating import emulate as emulate
    from pliant.workflows.environments import dm_control_env as dm_control_env
    from pliant.workflows.environments import gym_env as gym_env
    from pliant.workflows.environments import gym_vector_env as gym_vector_env
    from pliant.workflows.environments import policy as policy
    from pliant.workflows.environments import register_gym_envs as register_gym_envs
    from pliant.workflows.evaluating import evaluate as evaluate
    from pliant.workflows.exporting import export as export
    from pliant.workflows.playing import play as play
    from pliant.workflows.rehearsing import rehearse as rehearse
    from pliant.workflows.running import run as run
    from pliant.workflows.solving import solve_ik as solve_ik
    from pliant.workflows.stabilising import stability as stability
    from pliant.workflows.training import train as train
    from pliant.workflows.transferring import transfer as transfer
    from pliant.workflows.viewing import view as view

_HOMES = {
    "run": "workflows.running",
    "train": "workflows.training",
    "evaluate": "workflows.evaluating",
    "transfer": "workflows.transferring",
    "check": "workflows.checking",
    "rehearse": "workflows.rehearsing",
    "emulate": "workflows.emulating",
    "play": "workflows.playing",
    "calibrate": "workflows.calibrating",
    "export": "workflows.exporting",
    "view": "workflows.viewing",
    "stability": "workflows.stabilising",
    "solve_ik": "workflows.solving",
    "dm_control_env": "workflows.environments",
    "gym_env": "workflows.environments",
    "gym_vector_env": "workflows.environments",
    "policy": "workflows.environments",
    "register_gym_envs": "workflows.environments",
    "Run": "policies.run",
    "Plan": "transfer.plan",
    "Waypoints": "transfer.files",
    "ContactTask": "toolkit.task",
    "minimum_jerk": "toolkit.profiles",
    "cruise": "toolkit.profiles",
    "PliantError": "errors",
    "InputError": "errors",
}
__all__ = list(_HOMES)  # pyright: ignore[reportUnsupportedDunderAll]


class _Package(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'pliant' has no attribute {name!r}")
        return getattr(importlib.import_module(f"pliant.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing the subpackage `pliant.transfer` must not hide the function of that name."""
        if not (name in _HOMES and isinstance(value, types.ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted(_HOMES)


sys.modules[__name__].__class__ = _Package
