"""What defines a contact task. Subclass `ContactTask` to add one; docs/custom.md has an example."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.models import mjcf
from pliant.models.cell import load_scene
from pliant.models.scene import Scene
from pliant.models.world import World
from pliant.settings import Section
from pliant.toolkit.tasks.bounds import ScoreBound
from pliant.toolkit.tasks.estimates import Estimate, SceneMeasurement
from pliant.toolkit.trajectory import Trajectory

_TOLERANCE_N = 2.5
"""5% of the 50 N that the paper holds on its wall."""
_TOLERANCE_SHARE = 0.2
"""Of a target force so small that 2.5 N would let almost anything pass."""
_OVERSHOOT_N = 20.0
"""By which the force may exceed its target: what the force guard lets a robot exceed its plan by."""
_CENTRE_POINTS = 3001
"""At so many times the reference is averaged. Stored policies depend on the result."""
_SAME_TIME = 1e-9
"""Seconds by which a sample's time may be rounded."""


@dataclass(frozen=True, eq=False)
class Trace:
    """What happened, in the task frame. `t` is (time,); the others are (time, ...) or (episode, time, ...)."""

    t: Array
    position: Array
    """Of the tool point."""
    force: Array
    """(..., 3) that the tool applies to the scene: the true force, without the sensor's noise and delay."""
    stiffness: Array
    """K (..., axis, axis) along the compliant axes; zero where the robot only follows a trajectory."""
    joints: Array
    scene: dict[str, Array]
    """The position of each of the scene's joints, by name."""

    def _map(self, t: Array, function: Callable[[Array], Array]) -> Self:
        scene = {name: function(values) for name, values in self.scene.items()}
        position, force, stiffness, joints = map(function, (self.position, self.force, self.stiffness, self.joints))
        return type(self)(t, position, force, stiffness, joints, scene)

    def episode(self, index: int) -> Self:
        """One episode of a batch."""
        return self._map(self.t, lambda values: values[index])

    def between(self, first: int, last: int) -> Self:
        """Samples `first` to `last` of a single episode, with time counted from the first."""
        return self._map(self.t[first : last + 1] - self.t[first], lambda values: values[first : last + 1])

    def trajectory(self, world: World) -> Trajectory:
        """A single episode as a motion in `world`, with its force in the world's axes."""
        scene = np.array([self.scene[name] for name in world.scene_joints]).reshape(-1, len(self.t)).T
        force = self.force @ world.frame[:3, :3].T
        return Trajectory(self.t, self.joints, force, scene)


@dataclass(frozen=True)
class ContactTask(Section):
    """One scene of a task. Fields are its settings, `section.field`; a subclass is a frozen dataclass too.

    Everything is in the task frame. A subclass gives `section`, `scene`, `duration`, `axes`, `tool_axis`,
    `reference` and `target_force`, and overrides what else it needs.
    """

    scene: ClassVar[str | Path]
    """An MJCF file or text. `<numeric name="contact/GEOM" data="N/m N·s/m"/>` marks a geom that the tool presses."""
    duration: ClassVar[float]
    axes: ClassVar[tuple[tuple[float, float, float], ...]]
    """The one or two orthonormal directions in which the tool yields. With one, it points into the surface."""
    tool_axis: ClassVar[tuple[float, float, float]]
    """Where the tool's z points. The tool comes in and leaves along it."""
    target_force: ClassVar[float] = 0.0
    """To hold along the first axis."""
    start_stiffness: ClassVar[float] = 500.0
    settling: ClassVar[float] = 1.5
    """The force error is scored from this time on."""
    robot: ClassVar[str] = "gantry"
    mount: ClassVar[Array] = np.eye(4)
    """The pose of `robot`'s base."""
    error: ClassVar[str] = "force_rms_n"
    """The score that says, in newtons, how well the skill works."""
    state_scale: ClassVar[tuple[float, ...]] = (0.3, 0.04, 1.5, 14.0)
    """What divides each entry of the policy's state."""
    action_scale: ClassVar[tuple[float, ...]] = (0.06,)
    """ξ1 of Eq. 15, for each action."""
    learning: ClassVar[dict[str, object]] = {}
    """Settings of the learner that suit this task better than the general defaults."""
    has_uniform_surface: ClassVar[bool] = False
    """Whether the surface is flat and equally stiff all over. Calibration then uses the whole playback."""

    @property
    def tolerance_n(self) -> float:
        """The largest `error` of a skill that works. A subclass may state a number in its place."""
        if not self.target_force:
            return _TOLERANCE_N
        return min(_TOLERANCE_N, _TOLERANCE_SHARE * abs(self.target_force))

    @property
    def peak_n(self) -> float:
        """The largest `force_peak_n` of a skill that works. A subclass may state a number in its place."""
        if not self.target_force:
            return np.inf
        return abs(self.target_force) + max(_OVERSHOOT_N, _TOLERANCE_SHARE * abs(self.target_force))

    def reference(self, t: Array) -> Array:
        """The tool point (time, 3) that the admittance yields from. It starts and ends at rest."""
        raise NotImplementedError

    def configure(self, scene: Scene) -> None:
        """Write this task's settings into its scene."""

    def scene_digest(self) -> str:
        """A hash of the scene under these settings. It changes with whatever `configure` reads."""
        spec = mujoco.MjSpec()
        mjcf.attach(spec, load_scene(self.scene), "scene/", frame=spec.worldbody.add_body(name="task").add_frame())
        scene = Scene(spec)
        self.configure(scene)
        return scene.digest()

    def randomized(self, rng: np.random.Generator) -> Self:
        """A scene drawn from the range that the skill must cope with."""
        return self

    def signals(self, trace: Trace) -> dict[str, Array]:
        """The columns (..., time) of a trace file. The first is the force that the report draws."""
        return {"force": trace.force @ np.array(self.axes[0]), "stiffness": trace.stiffness[..., 0, 0]}

    def reward(self, trace: Trace) -> Array:
        """The reward (..., time) for holding the target force."""
        return force_reward(trace.force @ np.array(self.axes[0]) - self.target_force)

    def scores(self, trace: Trace) -> dict[str, Array]:
        """Each (...). A score whose name ends in `_n` is better when small; any other, when large."""
        force = trace.force @ np.array(self.axes[0])
        error = force[..., trace.t >= self.settling - _SAME_TIME] - self.target_force
        return {"force_rms_n": np.sqrt((error**2).mean(-1)), "force_peak_n": force.max(-1)}

    def acceptance_bounds(self) -> tuple[ScoreBound, ...]:
        """What the scores of a skill that works keep to."""
        return (
            ScoreBound(self.error, self.tolerance_n, "N", f"{self.error} is beyond the task's tolerance."),
            ScoreBound("force_peak_n", self.peak_n, "N", "The force overshoots its target.", if_scored=True),
        )

    def calibration_estimates(self, measured: SceneMeasurement) -> dict[str, Estimate]:
        """What a playback's log says of this scene, by the key of the setting that each estimate is for."""
        return measured.contact_estimates()

    @cached_property
    def centre(self) -> Array:
        """From where the policy measures position. It is that of the default settings, so it gives none away."""
        return type(self)().reference(np.linspace(0, self.duration, _CENTRE_POINTS)).mean(axis=0)

    def sensed(self, position: Array, velocity: Array, force: Array) -> Array:
        """The policy's state (..., 3 axis) before scaling and its final 1, from three (..., axis)."""
        motion = np.stack([position, velocity], -1).reshape(*position.shape[:-1], -1)
        return np.concatenate([motion, force - self.target_force * np.eye(len(self.axes))[0]], -1)

    def replace(self, **changes: object) -> Self:
        """The task with these settings changed."""
        return dataclasses.replace(self, **changes)


def force_reward(error: Array) -> Array:
    """Eq. 18, for a force error in newtons: 10 if there is none, and half of that at 10 N."""
    return 1000 / (100 + error**2)


def trace_columns(episode: Trace, task: ContactTask | None) -> dict[str, Array]:
    """The columns (time,) of a trace file: the time, the tool point, and the task's signals if there is a task."""
    x, y, z = episode.position.T
    signals = {} if task is None else task.signals(episode)
    return {"t": episode.t, "x": x, "y": y, "z": z, **signals}
