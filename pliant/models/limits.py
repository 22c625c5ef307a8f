"""Joint limits: how a model states them, and how the settings complete or narrow them.

A model states a range and a torque limit on the joint itself. Speed and acceleration limits are `<numeric>` elements:
`velocity_limit` for the whole arm, or `velocity_limit/JOINT` for one joint, and likewise `acceleration_limit`.
"""

import dataclasses
from dataclasses import dataclass
from typing import Literal, Self

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.settings import Section, setting

Rate = Literal["velocity", "acceleration"]
STAND_IN_SPEED, STAND_IN_ACCELERATION = 1.0, 2.0
"""In rad/s and rad/s²: what planning assumes of an unknown limit. They are gentle, and never make a check pass."""
_NO_RANGE = "range_unknown"
_ROUNDING = 2e-3
"""A setting that passes the model's limit by less than this share is that limit, written with fewer digits."""
_OUTWARDS = {"lower": -1, "upper": 1, "velocity": 1, "torque": 1}
"""The limits that a setting cannot widen, and the direction in which each is wider.

Acceleration is not among them: makers publish none, so a model's figure is an estimate.
"""


@dataclass(frozen=True)
class LimitSettings(Section):
    """One value per joint, or one for all. A value narrows the model's limit, or fills in one that it lacks."""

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
    def of(cls, model: mujoco.MjModel, joints: list[int], prefix: str = "") -> Self:
        """What the model states for an arm's joints. `prefix` begins the arm's names in the model."""
        each = [joint_limits(model, joint, prefix) for joint in joints]
        lower, upper, velocity, acceleration, torque = np.array(each).T
        velocity = np.fmin(velocity, _for_whole_arm(model, prefix, "velocity", len(joints)))
        acceleration = np.fmin(acceleration, _for_whole_arm(model, prefix, "acceleration", len(joints)))
        return cls(lower, upper, velocity, acceleration, torque)

    def changed(self, settings: LimitSettings) -> Self:
        """With the settings. Raises if one would widen a range, a speed or a torque."""
        given = {}
        for name, values in vars(settings).items():
            if values is not None:
                given[name] = _per_joint(values, len(self.lower), settings.key(name))
        for name, outwards in _OUTWARDS.items():
            if name in given:
                own = getattr(self, name)
                _require_no_wider(settings.key(name), given[name], own, outwards)
                given[name] = outwards * np.fmin(outwards * given[name], outwards * own)
        limits = dataclasses.replace(self, **given)
        if (limits.lower >= limits.upper).any():
            raise InputError(f"limits.lower {limits.lower} must lie below limits.upper {limits.upper} in every joint.")
        return limits

    def within(self, stated: "Limits") -> Self:
        """These limits, cut back wherever they are wider than a model's `stated` ones by more than rounding."""
        cut = {}
        for name, outwards in _OUTWARDS.items():
            own, theirs = getattr(self, name), getattr(stated, name)
            cut[name] = np.where(_wider(own, theirs, outwards), theirs, own)
        return dataclasses.replace(self, **cut)

    @property
    def unknown(self) -> list[str]:
        """The kinds of limit that some joint lacks."""
        by_kind = {
            "position": [self.lower, self.upper],
            "velocity": self.velocity,
            "acceleration": self.acceleration,
            "torque": self.torque,
        }
        return [kind for kind, values in by_kind.items() if np.isnan(values).any()]

    @property
    def planning_velocity(self) -> Array:
        """The speed limits, with the stand-in for each that is unknown."""
        return np.nan_to_num(self.velocity, nan=STAND_IN_SPEED)

    @property
    def planning_acceleration(self) -> Array:
        """The acceleration limits, with the stand-in for each that is unknown."""
        return np.nan_to_num(self.acceleration, nan=STAND_IN_ACCELERATION)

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


def joint_limits(model: mujoco.MjModel, joint: int, prefix: str = "") -> tuple[float, float, float, float, float]:
    """The lower, upper, velocity, acceleration and torque limit that a model states for one joint alone."""
    name = model.joint(joint).name.removeprefix(prefix)
    turns = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE
    if model.jnt_limited[joint]:
        lower, upper = model.jnt_range[joint]
    elif turns and mjcf.numeric(model, f"{prefix}{_NO_RANGE}/{name}") is None:
        lower, upper = -np.inf, np.inf
    else:
        lower, upper = np.nan, np.nan

    rates = []
    for rate in ("velocity", "acceleration"):
        stated = mjcf.numeric(model, f"{prefix}{rate}_limit/{name}")
        rates.append(np.nan if stated is None else stated[0])

    torque = np.nan
    if model.jnt_actfrclimited[joint]:
        torque = either_way(model.jnt_actfrcrange[joint])
    return lower, upper, rates[0], rates[1], torque if torque > 0 else np.nan


def either_way(bounds: Array) -> float:
    """The largest size that a value may have in both directions, within [low, high]."""
    return float(min(-bounds[0], bounds[1]))


def narrow_range(joint: mujoco.MjsJoint, lower: float, upper: float) -> None:
    """Keep a joint of a spec within these bounds too, in radians or metres."""
    in_degrees = joint.compiler.degree and joint.type == mujoco.mjtJoint.mjJNT_HINGE
    bounds = np.degrees([lower, upper]) if in_degrees else np.array([lower, upper])
    if _is_limited(joint.limited, joint.range):
        bounds = np.array([max(bounds[0], joint.range[0]), min(bounds[1], joint.range[1])])
    if not bounds[0] < bounds[1]:
        raise InputError(f"The model's limits leave the joint {joint.name} no room to move. Correct its range.")
    if np.isfinite(bounds).any():
        joint.limited = mujoco.mjtLimited.mjLIMITED_TRUE
        joint.range = np.clip(bounds, -mujoco.mjMAXVAL, mujoco.mjMAXVAL)


def forget_range(spec: mujoco.MjSpec, joint: mujoco.MjsJoint) -> None:
    """Mark a joint as one that has a range, which the model does not give."""
    spec.add_numeric(name=f"{_NO_RANGE}/{joint.name}", data=[1], size=1)


def narrow_torque(joint: mujoco.MjsJoint, torque: float) -> None:
    """Keep a joint of a spec within this torque too. Zero and infinity state nothing."""
    if not 0 < torque < np.inf:
        return
    if _is_limited(joint.actfrclimited, joint.actfrcrange):
        torque = min(torque, either_way(joint.actfrcrange))
    if torque > 0:
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_TRUE
        joint.actfrcrange = [-torque, torque]


def narrow_rate(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, rate: Rate, limit: float) -> None:
    """Keep a joint of a spec within this speed or acceleration too. Zero and infinity state nothing."""
    if not 0 < limit < np.inf:
        return
    name = f"{rate}_limit/{joint.name}"
    stated = spec.numeric(name)
    if stated is None:
        spec.add_numeric(name=name, data=[limit], size=1)
    else:
        stated.data = [min(limit, stated.data[0])]


def _is_limited(flag: int, bounds: Array) -> bool:
    """MuJoCo's rule: left to `auto`, whatever has a range is limited."""
    if flag == mujoco.mjtLimited.mjLIMITED_AUTO:
        return bool(bounds[0] < bounds[1])
    return flag == mujoco.mjtLimited.mjLIMITED_TRUE


def _for_whole_arm(model: mujoco.MjModel, prefix: str, rate: Rate, count: int) -> Array:
    stated = mjcf.numeric(model, f"{prefix}{rate}_limit")
    if stated is None:
        return np.full(count, np.nan)
    values = _per_joint(stated, count, f"The model's {rate}_limit")
    return np.where(values > 0, values, np.nan)  # exporters write 0 for "not known"


def _per_joint(values: tuple[float, ...] | Array, count: int, what: str) -> Array:
    if len(values) not in (1, count):
        raise InputError(f"{what} has {len(values)} values and the arm has {count} joints. Give one for each joint.")
    return np.full(count, values, float)


def _wider(values: Array, stated: Array, outwards: int) -> Array:
    """(joint,): whether a value passes a finite stated limit by more than rounding."""
    finite = np.where(np.isfinite(stated), stated, np.nan)
    return outwards * (values - finite) > _ROUNDING * np.abs(finite)


def _require_no_wider(key: str, values: Array, stated: Array, outwards: int) -> None:
    wider = np.flatnonzero(_wider(values, stated, outwards))
    if not len(wider):
        return
    joint = wider[0]
    shown = ", ".join(f"{value:.5g}" for value in stated)
    raise InputError(
        f"{key} is {values[joint]:g} for joint {joint + 1}, which is wider than the {stated[joint]:.5g} that is "
        f"stated. A setting may narrow a limit, and never widen it. Give values within [{shown}]: angles are in "
        "radians, not degrees."
    )
