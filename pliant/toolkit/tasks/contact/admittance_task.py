"""A contact task as a `Task`. Its policy sets an admittance in the task frame, so it can move to another robot.

A `ContactTask` only defines a scene, a reference and a reward. It is what users subclass, and they may give it any
name of their own, so all that the commands need of it is here instead.
"""

from dataclasses import dataclass, replace

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.robot import load_robot
from pliant.models.tool import ROD
from pliant.models.world import World, assemble
from pliant.settings import Values
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.controller import Policy
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Stability
from pliant.toolkit.kinematics import POSITION
from pliant.toolkit.tasks.bounds import ScoreBound
from pliant.toolkit.tasks.contact.arm_control import fixed_coordinates, torque_gains
from pliant.toolkit.tasks.contact.episodes import ContactEpisodes, action_scale
from pliant.toolkit.tasks.contact.evaluation import score_scenes
from pliant.toolkit.tasks.contact.rigging import rig_up, stiffest
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation, SimulationSettings
from pliant.toolkit.tasks.contact.skill import Skill
from pliant.toolkit.tasks.contact.task import ContactTask, Trace, trace_columns
from pliant.toolkit.tasks.episodes import Episodes
from pliant.toolkit.tasks.motion import FeedbackModes, ToolMotion
from pliant.toolkit.tasks.task import (
    Assessment,
    Deployment,
    EvaluationRequest,
    PlacedRobot,
    Preview,
    RobotChoice,
    StartAndGoal,
    Task,
    TrainedPolicy,
    TrainingScores,
    require_no_goal,
)

_USAGE = """    action = policy{call}(state / STATE_SCALE)   # every PERIOD seconds

`state` is the position, velocity and force along the compliant axes as the task senses them, and a final 1. The sum of
the actions so far sets the admittance's K.
"""
"""Of an exported policy."""


@dataclass(frozen=True, eq=False)
class ContactAssessment(Assessment):
    baseline: dict[str, object]
    """The baseline's scores in the same scenes."""
    stability: Stability | None
    """None if the robot only follows a trajectory."""
    episode: Trace
    scene: ContactTask
    """The nominal scene, or the worst of those drawn, and its episode."""


@dataclass(frozen=True, eq=False)
class AdmittanceTask(Task):
    """`own_settings` is the `ContactTask`."""

    learners = ("enac", "ppo")
    changes_robots = True

    @property
    def definition(self) -> ContactTask:
        """The nominal scene under the settings in force."""
        assert isinstance(self.own_settings, ContactTask)
        return self.own_settings

    @property
    def title(self) -> str:
        return self.definition.section

    @property
    def action_scale(self) -> Array:
        return action_scale(self.definition)

    @property
    def baseline(self) -> Policy:
        """The untrained policy, which leaves K as it starts."""
        actions = len(self.definition.action_scale)
        return lambda states: np.zeros((len(states), actions))

    @property
    def learning(self) -> Values:
        return self.definition.learning

    @property
    def bounds(self) -> tuple[ScoreBound, ...]:
        return self.definition.acceptance_bounds()

    def own_robot(self, task_frame: poses.PoseLike | None = None) -> PlacedRobot:
        """The simple arm that is part of the task. It moves with the task frame."""
        definition = self.definition
        frame = np.eye(4) if task_frame is None else poses.parse(task_frame, "The task frame")
        world = assemble(load_robot(definition.robot), scene=definition.scene)
        if torque_gains(world) is None:
            raise InputError(f"A task's own robot is two-link or gantry. Train on {world.robot} with --robot instead.")
        return PlacedRobot(world.placed(frame @ definition.mount, frame), is_part_of_task=True)

    def world(self, choice: RobotChoice) -> World:
        """The chosen robot in the nominal scene, with a rod unless it has another tool. It is still to be placed."""
        return choice.build(None, ROD, self.definition.scene).configured(self.definition.configure)

    def rig(self, robot: PlacedRobot, randomize: bool = False) -> tuple[Rig, Stability]:
        """The robot with its controllers. Raises if it would bounce: in any scene of the range, if `randomize`."""
        admittance = self.section(AdmittanceSettings)
        simulation = self.section(SimulationSettings)
        servo = self.section(ServoSettings)
        return rig_up(self.definition, robot.world, admittance, simulation, servo, robot.posture, randomize)

    def skill(self, policy: TrainedPolicy) -> Skill:
        """The policy with its episode in the nominal scene, on the robot that it was trained on."""
        rig, _ = self.rig(policy.robot or self.own_robot())
        return Skill(policy.act, self._nominal_episode(rig, policy.act), rig.settings.action_period)

    def set_up(self, choice: RobotChoice, policy: TrainedPolicy | None) -> PlacedRobot:
        policy = policy or TrainedPolicy(self.baseline)
        own = self.definition.robot
        if str(choice.robot) == own or (choice.robot is None and policy.robot is None):
            choice.require_unused(f"the {own} arm is part of the task", "robot", "task_frame")
            return self.own_robot(choice.task_frame)
        if choice.robot is None and policy.robot is not None:
            choice.require_unused("without --robot, the robot stands as it was trained")
            return policy.robot
        return choice.placed_for(self._tool_motion(self.world(choice), self.skill(policy)))

    def episodes(self, robot: PlacedRobot, count: int, training: bool = False) -> Episodes:
        rig, _ = self.rig(robot, self.randomize)
        return ContactEpisodes(self.definition, rig, count, self.randomize, training)

    def training_scores(self, robot: PlacedRobot, policy: Policy, episodes: int, seed: int) -> TrainingScores:
        """Of one episode in the nominal scene, beside the baseline's."""
        rig, stability = self.rig(robot)
        summary: dict[str, object] = {"admittance": chosen_admittance(stability)}
        for stage, act in (("untrained", self.baseline), ("trained", policy)):
            scores = self.definition.scores(self._nominal_episode(rig, act))
            summary[stage] = {name: float(score) for name, score in scores.items()}
        return TrainingScores(summary, {})

    def evaluate(self, choice: RobotChoice, policy: TrainedPolicy, request: EvaluationRequest) -> ContactAssessment:
        """The robot is placed, and the schedule and the trajectory are recorded, in the scene that was trained for."""
        trained_admittance = request.as_trained.section(AdmittanceSettings).values()
        planned = self.configured({**self.values, **trained_admittance}, request.as_trained.own_settings)
        robot = planned.set_up(choice, policy)
        yields = request.mode != "trajectory"
        rig, stability = (self if yields else planned).rig(robot, randomize=request.scenes is not None)
        performer = policy.act if request.mode == "policy" else planned.skill(policy)
        found = score_scenes(self.definition, rig, performer, request.mode, request.scenes, request.seed)
        return ContactAssessment(
            robot.world,
            found.scores,
            trace_columns(found.worst_episode, self.definition),
            found.baseline,
            stability if yields else None,
            found.worst_episode,
            found.worst_scene,
        )

    def preview(self, choice: RobotChoice, policy: TrainedPolicy, request: EvaluationRequest) -> Preview:
        """The episode that `evaluate` scores."""
        found = self.evaluate(choice, policy, request)
        world = found.world.configured(found.scene.configure)
        return Preview(world, found.episode.trajectory(world))

    def prepare_motion(self, choice: RobotChoice, ends: StartAndGoal, seed: int) -> StartAndGoal:
        require_no_goal(ends)
        self.rig(PlacedRobot(self.world(choice)))  # refuses a bad model, and a set-up that would bounce
        return ends

    def nominal_episode(self, policy: TrainedPolicy) -> tuple[ContactTask, Trace]:
        return self.definition, self.skill(policy).episode

    def deployment(self, choice: RobotChoice, policy: TrainedPolicy) -> Deployment:
        constants: dict[str, object] = {
            "PERIOD": self.section(SimulationSettings).action_period,
            "STATE_SCALE": tuple(map(float, self.definition.state_scale)),
        }
        return Deployment(_USAGE, constants)

    def motion(self, choice: RobotChoice, policy: TrainedPolicy, ends: StartAndGoal) -> ToolMotion:
        require_no_goal(ends)
        world = self.world(choice)
        _, stability = self.rig(PlacedRobot(world))
        skill = self.skill(policy)
        return replace(self._tool_motion(world, skill), feedback=FeedbackModes(self.definition, skill, stability))

    def _tool_motion(self, world: World, skill: Skill) -> ToolMotion:
        return ToolMotion(
            world,
            skill.episode,
            tool_axis=poses.pointing(self.definition.tool_axis)[:3, 2],
            oriented=fixed_coordinates(world) != POSITION,
            surface_stiffness=None if world.latched else stiffest(world, [self.definition.configure]),
        )

    def _nominal_episode(self, rig: Rig, policy: Policy) -> Trace:
        simulation = Simulation(self.definition, rig, 1)
        simulation.reset([self.definition])
        return simulation.run(policy).episode(0)


def chosen_admittance(stability: Stability) -> dict[str, object]:
    """The M and B that a training used, as its summary states them."""
    return {"mass": stability.mass, "damping": stability.damping}
