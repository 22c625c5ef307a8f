"""Learn arm skills in MuJoCo and carry them to a real robot. Each name below is imported when it is first used."""

import importlib
import sys
import types
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pliant.errors import InputError as InputError
    from pliant.errors import PliantError as PliantError
    from pliant.policies.run import Run as Run
    from pliant.toolkit.profiles import cruise as cruise
    from pliant.toolkit.profiles import minimum_jerk as minimum_jerk
    from pliant.toolkit.tasks.contact.task import ContactTask as ContactTask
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
    "ContactTask": "toolkit.tasks.contact.task",
    "minimum_jerk": "toolkit.profiles",
    "cruise": "toolkit.profiles",
    "PliantError": "errors",
    "InputError": "errors",
}
__all__ = list(_HOMES)  # pyright: ignore[reportUnsupportedDunderAll]


def _load(name: str) -> Callable[..., object]:
    """The public function or class of this name."""
    return getattr(importlib.import_module(f"pliant.{_HOMES[name]}"), name)


class _TransferPackage(types.ModuleType):
    """`pliant.transfer` names both a subpackage and a function, so calling the subpackage calls the function."""

    def __call__(self, *arguments: object, **options: object) -> object:
        return _load("transfer")(*arguments, **options)

    @property
    def __wrapped__(self) -> Callable[..., object]:
        """Where `inspect.signature`, and so Jupyter's help, finds the parameters."""
        return _load("transfer")

    def __reduce__(self) -> tuple[Callable[[str], object], tuple[str]]:
        """So that it can be sent to another process, as a function can."""
        return _load, ("transfer",)


class _Package(types.ModuleType):
    def __getattr__(self, name: str) -> object:
        if name == "transfer":
            return importlib.import_module("pliant.transfer")
        if name not in _HOMES:
            raise AttributeError(f"module 'pliant' has no attribute {name!r}")
        return _load(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "transfer" and isinstance(value, types.ModuleType):
            value.__class__ = _TransferPackage
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted(_HOMES)


sys.modules[__name__].__class__ = _Package
