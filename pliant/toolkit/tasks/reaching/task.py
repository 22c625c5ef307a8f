"""A reaching task as a `Task`. Its policy gives joint speeds, so it drives only the arm that it was trained on."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.robot import BUILT_IN
from pliant.models.world import World
from pliant.toolkit.collision.own_pairs import solid_geoms
from pliant.toolkit.control.controller import Policy
from pliant.toolkit.kinematics import POSITION, Chain
from pliant.toolkit.tasks.episodes import Episodes
from pliant.toolkit.tasks.motion import GoalError, JointMotion
from pliant.toolkit.tasks.reaching import assumptions, user_goals
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.control_law import JOINTS
from pliant.toolkit.tasks.reaching.settings import KINDS, OWN_ROBOT, ReachSettings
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
)
from pliant.toolkit.trajectory import Trajectory

if TYPE_CHECKING:
    from pliant.toolkit.tasks.reaching.batch import ReachBatch
    from pliant.toolkit.tasks.reaching.evaluation import ReachEvaluator, ReachScores

_EVALUATION_EPISODES = 1000
"""Unless another number is asked for. It shows a failure rate of a few in a thousand."""
_PREVIEW_GOALS = 3
_GOAL_STREAM, _PREVIEW_STREAM = 2, 3
"""The streams of a seed's random numbers. Training takes 0, and evaluation 1."""
_SAME_LINK = 1e-4
"""Metres and radians by which the links of one arm may differ, since a stored model is rounded."""


@dataclass(frozen=True, eq=False)
class ReachAssessment(Assessment):
    episodes: "ReachScores"
    """Each one's goal and errors."""


@dataclass(frozen=True, eq=False)
class ReachingTask(Task):
    """`name` is one of `settings.KINDS`. What runs episodes is imported late, since it loads JAX."""

    learners = ("ppo",)
    runs_on_jax = True

    def arm(self, robot: PlacedRobot) -> ReachingArm:
        """The robot with its controller, its motors and its goals."""
        return ReachingArm(self.name, robot.world, self.section(ReachSettings))

    def set_up(self, choice: RobotChoice, policy: TrainedPolicy | None) -> PlacedRobot:
        choice.require_unused("a reaching arm stands at the origin, alone on the floor", "robot", "site", "tool")
        return PlacedRobot(self._world(choice, policy))

    def episodes(self, robot: PlacedRobot, count: int, training: bool = False) -> Episodes:
        from pliant.toolkit.tasks.reaching.episodes import ReachEpisodes

        return ReachEpisodes(self.arm(robot), count, self.randomize)

    def jax_batch(self, robot: PlacedRobot) -> "ReachBatch":
        from pliant.toolkit.tasks.reaching.batch import ReachBatch

        return ReachBatch(self.arm(robot), self.randomize)

    def training_scores(self, robot: PlacedRobot, policy: Policy, episodes: int, seed: int) -> TrainingScores:
        scores = _evaluator(self.arm(robot), policy, self.randomize).evaluate(episodes, seed)
        trained = {
            "success": float(scores.succeeded.mean()),
            "position_mm": float(np.median(1000 * scores.position)),
            "angle_deg": float(np.median(np.degrees(scores.angle))),
        }
        error_map = {"map.goals": scores.goals, "map.error": scores.position, "map.met": scores.succeeded}
        return TrainingScores({"trained": trained}, error_map)

    def evaluate(self, choice: RobotChoice, policy: TrainedPolicy, request: EvaluationRequest) -> ReachAssessment:
        if request.mode != "policy":
            raise InputError(f"--mode {request.mode} is for contact skills. Leave it out for {self.name}.")
        arm = self.arm(self.set_up(choice, policy))
        evaluator = _evaluator(arm, policy.act, self.randomize)
        scores = evaluator.evaluate(request.scenes or _EVALUATION_EPISODES, request.seed)
        x, y, z = arm.chain.forward(scores.worst)[:, :3, 3].T
        trace = {"t": evaluator.timestep * np.arange(len(x)), "x": x, "y": y, "z": z}
        return ReachAssessment(arm.world, dict(scores.summary()), trace, scores)

    def preview(self, choice: RobotChoice, policy: TrainedPolicy, request: EvaluationRequest) -> Preview:
        """The arm goes to some drawn goals in turn."""
        arm = self.arm(self.set_up(choice, policy))
        evaluator = _evaluator(arm, policy.act, randomize=False)
        rng = np.random.default_rng([request.seed, _PREVIEW_STREAM])
        paths, frames = [], []
        for _ in range(_PREVIEW_GOALS):
            goes_on = paths and not KINDS[self.name].has_own_goal
            start = paths[-1][-1:] if goes_on else arm.collisions.draw(rng, 1)
            goals = arm.draw_goals(rng, 1)
            path = evaluator.paths(start, goals, 0)[0]
            paths.append(path)
            frames.append(arm.pose_of(goals.goal).repeat(len(path), axis=0))
        joints = np.concatenate(paths)
        t = evaluator.timestep * np.arange(len(joints))
        return Preview(arm.world, Trajectory(t, joints), np.concatenate(frames))

    def prepare_motion(self, choice: RobotChoice, ends: StartAndGoal, seed: int) -> StartAndGoal:
        arm, world = self._arm_in_cell(choice, None)
        ends = user_goals.completed(arm, ends, world.base, np.random.default_rng([seed, _GOAL_STREAM]))
        user_goals.parse(arm, ends, world.base)
        return ends

    def deployment(self, choice: RobotChoice, policy: TrainedPolicy) -> Deployment:
        from pliant.toolkit.tasks.reaching.deployment import deployment

        return deployment(self.arm(self.set_up(choice, policy)), policy.act, KINDS[self.name].has_own_goal)

    def motion(self, choice: RobotChoice, policy: TrainedPolicy, ends: StartAndGoal) -> JointMotion:
        """From the start to the goal, on the nominal arm."""
        arm, world = self._arm_in_cell(choice, policy)
        start, goals = user_goals.parse(arm, ends, world.base)
        joints = _path_to_goal(arm, policy, start, goals)
        errors = arm.errors(joints[-1:], goals.goal)[0]
        at_goal = world.placed(frame=world.base @ arm.pose_of(goals.goal)[0])
        return JointMotion(at_goal, joints, arm.period, float(errors[0]), _goal_errors(arm, errors))

    def _arm_in_cell(self, choice: RobotChoice, policy: TrainedPolicy | None) -> tuple[ReachingArm, World]:
        """The arm as the policy knows it; and in its cell, at its base, as the check sees it."""
        arm = self.arm(self.set_up(choice.without("base", "scene"), policy))
        world = self._world(choice.without("base"), policy) if "scene" in choice.given else arm.world
        base = np.eye(4) if choice.base is None else poses.parse(choice.base, "The base")
        return arm, world.placed(base)

    def _world(self, choice: RobotChoice, policy: TrainedPolicy | None) -> World:
        """The arm that `policy` was trained on, unless the options describe one. That must have the same geometry."""
        scene = KINDS[self.name].path
        if policy is None or policy.robot is None:
            return choice.build(OWN_ROBOT, None, scene)
        trained = policy.robot.world
        if not choice.given and not choice.alters_model:
            return choice.narrowed(trained)
        if choice.robot is None and trained.robot not in BUILT_IN:
            raise InputError(f"These options build the arm anew. Give the file of {trained.robot} again, with --robot.")
        world = choice.build(trained.robot, None, scene)
        tool_is_left_out = solid_geoms(trained.model)["tool"] and "tool" not in choice.given
        if tool_is_left_out or not _same_links(world, trained):
            raise InputError(
                f"A reaching policy drives only the arm and tool point that it was trained on: {trained.robot}. Give "
                f"the --robot and --tool of that training, or train {self.name} again with these."
            )
        return assumptions.as_trained(world, trained)


def _evaluator(arm: ReachingArm, policy: Policy, randomize: bool) -> "ReachEvaluator":
    from pliant.toolkit.tasks.reaching.evaluation import ReachEvaluator

    return ReachEvaluator(arm, policy, randomize)


def _same_links(world: World, other: World) -> bool:
    links, others = Chain.of(world).links, Chain.of(other).links
    return links.shape == others.shape and np.allclose(links, others, atol=_SAME_LINK)


def _path_to_goal(arm: ReachingArm, policy: TrainedPolicy, start: Array, goals: Goals) -> Array:
    """The joints (time, joint) at each of the policy's actions.

    Under limits that are narrower than those of its training, a policy may run out of time. It then moves as it was
    trained to, and the check says by how much that must be slowed.
    """

    def attempt(arm: ReachingArm) -> tuple[Array, bool]:
        evaluator = _evaluator(arm, policy.act, randomize=False)
        steps_per_action = round(arm.period / evaluator.timestep)
        joints = evaluator.paths(start, goals, 0)[0, ::steps_per_action]
        errors = arm.errors(joints[-1:], goals.goal)[0]
        return joints, bool((errors <= arm.tolerance).all())

    joints, arrives = attempt(arm)
    if arrives or policy.robot is None:
        return joints
    limits = arm.world.limits
    trained_limits = replace(policy.robot.world.limits, lower=limits.lower, upper=limits.upper)
    if trained_limits.to_json() == limits.to_json():
        return joints
    faster, arrives = attempt(ReachingArm(arm.name, replace(arm.world, limits=trained_limits), arm.settings))
    return faster if arrives else joints


def _goal_errors(arm: ReachingArm, errors: Array) -> tuple[GoalError, ...]:
    """Those of the arm's two `errors`, a distance and an angle, that its kind of goal fixes."""
    distance, angle = errors.tolist()
    distance_tolerance, angle_tolerance = arm.tolerance.tolist()
    if arm.fixed == JOINTS:
        return (GoalError("joints", angle, angle_tolerance, "rad"),)
    position = GoalError("position", distance, distance_tolerance, "m")
    if arm.fixed == POSITION:
        return (position,)
    return position, GoalError("orientation", angle, angle_tolerance, "rad")
