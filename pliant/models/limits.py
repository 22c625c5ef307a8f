"""Joint limits: read from a compiled model, and completed by the settings."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.settings import Section, setting


@dataclass(frozen=True)
class LimitSettings(Section):
    """One value per joint, or one for all. What is set replaces the model's own."""

    section = "limits"
    lower: tuple[float, ...] | None = None
    upper: tuple[float, ...] | None = None
    velocity: tuple[float, ...] | None = setting(None, 1e-6, 1e3, "rad/s")
    acceleration: tuple[float, ...] | None = setting(None, 1e-6, 1e6, "rad/s²")
    torque: tuple[float, ...] | None = setting(None, 1e-6, 1e7, "N·m")


@dataclass(frozen=True, eq=False)
class Limits:
    """Each (joint,). NaN is a limit that is unknown; an infinite range is a joint that turns without end."""

    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    torque: Array

    @classmethod
    def of(cls, model: mujoco.MjModel, joints: list[int]) -> Self:
        endless = np.where(model.jnt_type[joints] == mujoco.mjtJoint.mjJNT_HINGE, np.inf, np.nan)
        lower, upper = np.where(model.jnt_limited[joints], model.jnt_range[joints].T, [-endless, endless])
        rates = []
        for name in ("velocity_limit", "acceleration_limit"):
            values = mjcf.numeric(model, name)
            rates.append(_per_joint([np.nan] if values is None else values, len(joints), f"The model's {name}"))
        stated = np.array([*rates, [_torque_limit(model, joint) for joint in joints]])
        return cls(lower, upper, *np.where(stated > 0, stated, np.nan))  # exporters write 0 for "not known"

    def changed(self, settings: LimitSettings) -> Self:
        given = {name: values for name, values in vars(settings).items() if values is not None}
        limits = dataclasses.replace(
            self, **{name: _per_joint(values, len(self.lower), settings.key(name)) for name, values in given.items()}
        )
        if (limits.lower >= limits.upper).any():
            raise InputError(f"limits.lower {limits.lower} must lie below limits.upper {limits.upper} in every joint.")
        return limits

    @property
    def unknown(self) -> list[str]:
        """The kinds of limit that some joint lacks."""
        kinds = {"position": [self.lower, self.upper], "velocity": self.velocity}
        kinds |= {"acceleration": self.acceleration, "torque": self.torque}
        return [kind for kind, values in kinds.items() if np.isnan(values).any()]

    @property
    def middle(self) -> Array:
        """The centre of each range, and 0 where there is none."""
        bounded = np.isfinite(self.half_range)
        return (np.where(bounded, self.lower, 0) + np.where(bounded, self.upper, 0)) / 2

    @property
    def half_range(self) -> Array:
        """Infinite where a joint has no range."""
        half = (self.upper - self.lower) / 2
        return np.where(np.isnan(half), np.inf, half)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...], share: float = 1.0) -> Array:
        """Joint vectors (*shape, joint), uniform over the middle `share` of each range, of one turn at most."""
        return self.middle + share * np.minimum(self.half_range, np.pi) * rng.uniform(-1, 1, (*shape, len(self.lower)))

    def to_json(self) -> dict[str, list[float | str]]:
        return {name: [x if np.isfinite(x) else str(x) for x in values.tolist()] for name, values in vars(self).items()}

    @classmethod
    def from_json(cls, stored: dict[str, list[float | str]]) -> Self:
        return cls(**{name: np.array(values, float) for name, values in stored.items()})


def _per_joint(values: tuple[float, ...] | list[float] | Array, count: int, what: str) -> Array:
    if len(values) not in (1, count):
        raise InputError(f"{what} has {len(values)} values and the arm has {count} joints. Give one for each joint.")
    return np.full(count, values, float)


def _torque_limit(model: mujoco.MjModel, joint: int) -> float:
    """The tighter of the joint's own `actuatorfrcrange` and what its actuators can give together."""
    drives = []
    for index in range(model.nactuator):
        drive = model.actuator(index)
        if drive.trntype == mujoco.mjtTrn.mjTRN_JOINT and drive.trnid[0] == joint:
            motor = drive.biastype == mujoco.mjtBias.mjBIAS_NONE and drive.dyntype == mujoco.mjtDyn.mjDYN_NONE
            by_force = np.abs(drive.forcerange).min() if drive.forcelimited else np.inf
            by_control = np.abs(drive.ctrlrange * drive.gainprm[0]).min() if motor and drive.ctrllimited else np.inf
            drives.append(abs(drive.gear[0]) * min(by_force, by_control))
    own = np.abs(model.jnt_actfrcrange[joint]).min() if model.jnt_actfrclimited[joint] else np.inf
    limit = min(own, sum(drives) if drives else np.inf)
    return limit if np.isfinite(limit) else np.nan
