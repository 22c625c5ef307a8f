"""What the contact workflows share: a run's policy and task, and robots set up to perform it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError, PliantError
from pliant.models.robot import load_robot
from pliant.models.tool import ROD
from pliant.models.world import World, assemble
from pliant.policies.enac.neuron import Neuron
from pliant.policies.ppo.network import Actor
from pliant.policies.run import Run
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.kinematics import POSITION
from pliant.toolkit.tasks.catalogue import TaskLike, file_named
from pliant.toolkit.tasks.contact.rigging import rig_up, stiffest
from pliant.toolkit.tasks.contact.simulation import (
    Policy,
    Rig,
    Simulation,
    SimulationSettings,
    fixed_coordinates,
    torque_gains,
)
from pliant.toolkit.tasks.contact.task import ContactTask, Trace
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.planning import planner
from pliant.transfer.planning.settings import PathSettings, PlacementSettings, TimingSettings
from pliant.transfer.planning.skill_path import contact_waypoints
from pliant.transfer.planning.solution import Request, Solution
from pliant.transfer.playback.robustness import Skill
from pliant.workflows.options import Options, Target

RunLike = str | Path | Run


def open_run(source: RunLike) -> Run:
    """No code is executed. `Run.with_task` does that."""
    return source if isinstance(source, Run) else Run.load(source)


def run_inputs(run: Run, task: TaskLike | None) -> list[object]:
    """The run's folder and its task's files, which no output may replace."""
    return [run.folder, file_named(task), file_named(run.task)]


def policy_of(algo: str, weights: dict[str, Array]) -> Policy:
    """A stored policy without its exploration. It runs on NumPy."""
    if algo == "ppo":
        return Actor.of(weights)
    if algo != "enac" or set(weights) != set(Neuron._fields):
        raise InputError(f"This pliant cannot run the weights of a {algo!r} policy. Upgrade pliant, or train again.")
    return Neuron(**weights).mean


def request(options: Options, moves: Literal["base", "task"] | None, slow_down: float = 1.0) -> Request:
    sections = (options[PathSettings], options[PlacementSettings], options[TimingSettings], options[CheckSettings])
    return Request(moves, slow_down, options[ServoSettings].rate_hz, *sections)


@dataclass(frozen=True, eq=False)
class Setup:
    """A contact task under some settings, with a policy for it and the robot that the policy was trained on."""

    options: Options
    policy: Policy
    trained_on: tuple[World, Array] | None = None
    """The placed world and its posture, unless that is the task's own robot."""

    @classmethod
    def of(cls, run: Run, given: dict[str, Any]) -> Self:
        trained_on = run.world and (run.world, run.record["posture"])
        return cls(Options(given, run.contact_task(), run.settings), policy_of(run.algo, run.weights), trained_on)

    @property
    def task(self) -> ContactTask:
        return self.options[ContactTask]

    def rig(self, world: World, posture: Array | None = None, randomize: bool = False) -> tuple[Rig, Stability]:
        sections = (self.options[AdmittanceSettings], self.options[SimulationSettings], self.options[ServoSettings])
        return rig_up(self.task, world, *sections, posture, randomize)

    def home(self, task_frame: poses.PoseLike | None = None) -> tuple[World, Array | None]:
        """The robot that was trained on, and its posture. The task's own robot moves with the task frame."""
        if self.trained_on:
            return self.trained_on
        frame = np.eye(4) if task_frame is None else poses.parse(task_frame, "The task frame")
        world = assemble(load_robot(self.task.robot), scene=self.task.scene)
        if torque_gains(world) is None:
            raise InputError(f"A task's own robot is two-link or gantry. Train on {world.robot} with --robot instead.")
        return world.placed(frame @ self.task.mount, frame), None

    def episode(self, policy: Policy) -> Trace:
        """Of `policy` on the robot that was trained on, in the nominal scene."""
        simulation = Simulation(self.task, self.rig(*self.home())[0], 1)
        simulation.reset([self.task])
        return simulation.run(policy).episode(0)

    @cached_property
    def skill(self) -> Skill:
        return Skill(self.policy, self.episode(self.policy), self.options[SimulationSettings].action_period)

    def world(self, target: Target) -> World:
        return target.world(self.options, ROD, self.task.scene).configured(self.task.configure)

    def solve(self, target: Target, slow_down: float = 1.0) -> tuple[Solution, tuple[int, int]]:
        """The skill's trajectory on `target`, and the samples at which the task begins and ends."""
        world, axis = self.world(target), poses.pointing(self.task.tool_axis)[:3, 2]
        stiffness = None if world.latched else stiffest(world, [self.task.configure])
        asked = request(
            self.options, "base" if target.base is None else "task" if target.task_frame is None else None, slow_down
        )
        oriented = fixed_coordinates(world) != POSITION
        waypoints, times = contact_waypoints(self.skill.episode, axis, stiffness, asked.rate_hz, oriented)
        solution = planner.solve(world, waypoints, replace(asked, path=replace(asked.path, free_spin=True)))
        first, last = (solution.lead + round(time * solution.slow_down * asked.rate_hz) for time in times)
        return solution, (first, last)

    def staged(self, target: Target) -> tuple[World, Array | None]:
        """The world and posture in which to simulate `target`: the robot that was trained on, or one placed anew."""
        if str(target.robot) == self.task.robot or (target.robot is None and not self.trained_on):
            target.require_unused(f"the {self.task.robot} arm is part of the task", "robot", "task_frame")
            return replace(self, trained_on=None).home(target.task_frame)
        if target.robot is None:
            target.require_unused("without --robot, the robot stands as it was trained")
            return self.home()
        solution, (first, last) = self.solve(target)
        if solution.verdict.violations:
            raise PliantError(f"{solution.world.robot} cannot follow this skill: {solution.verdict.violations[0]}")
        return solution.world, solution.trajectory.joints[first : last + 1]
