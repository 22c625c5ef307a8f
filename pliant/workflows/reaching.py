"""What `eval` and `transfer` do with a run of a reaching task."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pliant import poses, storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.limits import LimitSettings
from pliant.models.robot import BUILT_IN
from pliant.models.world import World
from pliant.policies.ppo.network import Actor
from pliant.policies.run import Run
from pliant.toolkit.collision.own_pairs import solid_geoms
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.kinematics import POSITION, Chain
from pliant.toolkit.tasks.reaching.arm import Goals, ReachingArm
from pliant.toolkit.tasks.reaching.controller import JOINTS
from pliant.toolkit.tasks.reaching.settings import KINDS, OWN_ROBOT, ReachSettings, is_reaching
from pliant.toolkit.tasks.reaching.shapes import Collisions
from pliant.toolkit.trajectory import Trajectory, around_task
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.checks.verdict import Violation
from pliant.transfer.plan import Plan
from pliant.transfer.planning.slowing import Controls
from pliant.transfer.playback.settings import LagSettings
from pliant.workflows.options import General, Options, Target
from pliant.workflows.results import ReachEvaluation, Transfer

EPISODES = 1000
"""In an evaluation, unless another number is asked for."""
Errand = poses.PoseLike | None
"""A start or a goal as the user gives it: a pose, or joint positions, as text or as numbers."""


def _world(name: str, options: Options, target: Target, run: Run | None) -> World:
    """The arm that `run` was trained on, unless the options describe one. That must then have the same geometry."""
    remade = any(key.startswith(("tool.", "robot.")) for key in options.given)
    if run and run.world and not remade and replace(target, base=None) == Target():
        limits = run.world.limits.changed(options[LimitSettings])
        return replace(run.world, limits=limits, waived=options[CheckSettings].waive)
    robot = target.robot or (run.robot if run else OWN_ROBOT)
    if target.robot is None and robot not in BUILT_IN:
        raise InputError(f"These options build the arm anew. Give the file of {robot} again, with --robot.")
    world = replace(target, robot=robot, base=None).world(options, scene=KINDS[name].path)
    if run and run.world:
        links, trained = Chain.of(world).links, Chain.of(run.world).links
        bared = solid_geoms(run.world.model)["tool"] and target.tool is None
        if bared or links.shape != trained.shape or not np.allclose(links, trained, atol=1e-4):
            raise InputError(
                f"A reaching policy drives only the arm and tool point that it was trained on: {run.robot}. Give the "
                f"--robot and --tool of that training, or train {name} again with these."
            )
    return world


def arm_for(name: str, options: Options, target: Target, run: Run | None = None) -> ReachingArm:
    target.require_unused("a reaching arm stands at the origin, alone on the floor", "robot", "site", "tool")
    return ReachingArm(name, _world(name, options, target, run), options[ReachSettings])


def evaluate_reach(
    run: Run, target: Target, given: dict[str, Any], episodes: int | None, seed: int, trace: str | Path | None
) -> ReachEvaluation:
    from pliant.policies.reach_evaluation import Runner  # loads JAX

    options = Options(given, None, run.settings)
    arm = arm_for(run.task, options, target, run)
    runner = Runner(arm, Actor.of(run.weights), options[General].randomize)
    scores = runner.evaluate(episodes or EPISODES, seed)
    if trace is not None:
        tool = arm.controller.chain.forward(scores.worst)[:, :3, 3]
        with storage.new_file(trace) as file:
            storage.write_csv(
                file, {"t": runner.timestep * np.arange(len(tool)), **dict(zip("xyz", tool.T, strict=True))}
            )
    return ReachEvaluation(run.robot, scores.summary(), scores)


def tour(run: Run, target: Target, given: dict[str, Any], seed: int) -> tuple[World, Trajectory, Array]:
    """The policy on its way to three drawn goals in turn, and the goal (time, 4, 4) at each sample."""
    from pliant.policies.reach_evaluation import Runner  # loads JAX

    arm, rng = arm_for(run.task, Options(given, None, run.settings), target, run), np.random.default_rng([seed, 3])
    runner, paths, frames = Runner(arm, Actor.of(run.weights), randomize=False), [], []
    for _ in range(3):
        start = paths[-1][-1:] if paths and run.task != "reach-fixed" else arm.collisions.draw(rng, 1)
        goals = arm.draw_goals(rng, 1)
        paths.append(runner.paths(start, goals, 0)[0])
        frames.append(arm.pose_of(goals.goal).repeat(len(paths[-1]), axis=0))
    joints = np.concatenate(paths)
    return arm.world, Trajectory(runner.timestep * np.arange(len(joints)), joints), np.concatenate(frames)


def _joints(value: Any, arm: ReachingArm, what: str) -> Array:
    """A user's joint pose, which must be within range and free of collisions."""
    world = arm.world
    try:
        joints = np.array(value.split(",") if isinstance(value, str) else value, float)
    except (TypeError, ValueError):
        joints = np.zeros(0)
    if joints.shape != (world.size,) or not np.isfinite(joints).all():
        raise InputError(f"{what} must be {world.size} joint positions in radians, as in 0,0.3,..., not {value!r}.")
    for name, q, low, high in zip(world.joints, joints, world.limits.lower, world.limits.upper, strict=True):
        if q < low or q > high:
            raise InputError(f"{what} puts {name} at {q:g}, outside {low:.4g} to {high:.4g}. Give it in radians.")
    if not arm.collisions.free(joints):
        raise InputError(f"At {what} the arm touches itself or the floor. Choose another pose.")
    return joints


def _errand(arm: ReachingArm, start: Errand, goal: Errand, base: Array) -> tuple[Array, Goals]:
    """The user's start (1, joint), and goal as the policy sees it: in the base's frame."""
    first = arm.fixed_goal if start is None else _joints(start, arm, "--start")
    if arm.name == "reach-fixed":
        if goal is not None or start is None:
            raise InputError("reach-fixed has one goal of its own. Give --start, and leave out --goal.")
        wanted = arm.fixed_goal
    elif goal is None:
        form = "Q1,Q2,..." if arm.fixed == JOINTS else "X,Y,Z[,QW,QX,QY,QZ]"
        raise InputError(f"Say where the policy is to take the arm: --goal {form}.")
    elif arm.fixed == JOINTS:
        wanted = _joints(goal, arm, "--goal")
    else:
        wanted = poses.inverse(base) @ poses.parse(goal, "--goal")
        wanted = poses.pose(wanted[:3, 3]) if arm.name == "reach-point" else wanted
    return first[None], Goals(wanted[None], first[None, None])


def _placed_arm(name: str, options: Options, target: Target, run: Run | None) -> tuple[ReachingArm, World]:
    """The arm as the policy knows it; and in its cell, at its base, as the check sees it."""
    arm = arm_for(name, options, replace(target, base=None, scene=None), run)
    world = _world(name, options, target, run) if target.scene else arm.world
    return arm, world.placed(np.eye(4) if target.base is None else poses.parse(target.base, "The base"))


def require_no_errand(task: object, start: Errand, goal: Errand) -> None:
    if not is_reaching(task) and (start is not None or goal is not None):
        raise InputError("--start and --goal are for reaching tasks. Leave them out.")


def complete_errand(
    name: str, target: Target, given: dict[str, Any], start: Errand, goal: Errand, seed: int
) -> tuple[Errand, Errand]:
    """A start and a goal that have been checked. What the task cannot do without is drawn, well clear of collisions."""
    arm, world = _placed_arm(name, Options(given), target, None)
    drawn = Collisions(arm.world, arm.pairs, 0.02).draw(np.random.default_rng([seed, 2]), 1)
    if name == "reach-fixed":
        start = drawn[0] if start is None else start
    elif goal is None:
        goal = drawn[0] if arm.fixed == JOINTS else world.base @ arm.goal_at(drawn)[0]
    _errand(arm, start, goal, world.base)
    return start, goal


def transfer_reach(
    run: Run, target: Target, given: dict[str, Any], start: Errand, goal: Errand, slow_down: float, as_needed: bool
) -> Transfer:
    """The policy's motion from `start` to `goal` on the nominal arm, as a checked plan.

    It is slowed by the factor `slow_down` and then, if `as_needed`, as far as the check and `play` need.
    """
    options = Options(given, None, run.settings)
    arm, world = _placed_arm(run.task, options, target, run)
    first, goals = _errand(arm, start, goal, world.base)
    world = world.placed(frame=world.base @ arm.pose_of(goals.goal)[0])
    joints = _way_to_goal(run, arm, first, goals)
    errors = arm.errors(joints[-1:], goals.goal)[0]
    servo, clearance = options[ServoSettings], options[CheckSettings].clearance
    controls = Controls(world, joints, arm.period, servo, options[LagSettings], clearance)
    timed = controls.timed(slow_down)
    misses = _misses(arm, errors, float(timed.trajectory.t[-1]))
    slower = controls.slowed(timed) if (as_needed or timed.verdict.violations) and not misses else None
    if slower and as_needed:
        timed = slower
    violations = timed.verdict.violations
    if slower:
        remedy = f"The motion is too fast. It passes with --slow-down {slower.slow_down:g}."
        violations = [replace(violation, remedy=remedy) for violation in violations]
    verdict = replace(timed.verdict, violations=violations + misses)
    plan = margin = None
    factor = slower and slower.slow_down
    if not verdict.violations:
        motion, factor = timed.trajectory, timed.slow_down
        tool = Chain.of(world).on(world.base).forward(motion.joints)
        plan = Plan(
            world,
            replace(motion, phases=around_task(0, len(tool) - 1, len(tool))),
            tool,
            servo.rate_hz,
            clearance,
            options.values(),
            factor,
            weights=run.weights,
            goal_room=_room(arm, errors),
            findings={"check": verdict.to_json()},
        )
        margin = min(map(verdict.worst_margin, ("position", "velocity", "torque")))
    return Transfer(
        verdict, plan, None, world.robot, world.base, world.frame, margin, 1000 * errors[0], factor, None, None
    )


def _way_to_goal(run: Run, arm: ReachingArm, first: Array, goals: Goals) -> Array:
    """The joints (time, joint) at each of the policy's actions.

    Under limits that are narrower than those of its training, a policy may run out of time. It then moves as it was
    trained to, and the check says by how much that must be slowed.
    """
    from pliant.policies.reach_evaluation import Runner  # loads JAX

    def way(arm: ReachingArm) -> tuple[Array, bool]:
        runner = Runner(arm, Actor.of(run.weights), randomize=False)
        joints = runner.paths(first, goals, 0)[0, :: runner.task.substeps]
        return joints, bool((arm.errors(joints[-1:], goals.goal)[0] <= arm.tolerance).all())

    joints, arrives = way(arm)
    if arrives or run.world is None:
        return joints
    limits = arm.world.limits
    trained = replace(run.world.limits, lower=limits.lower, upper=limits.upper)
    if trained.to_json() == limits.to_json():
        return joints
    faster, arrives = way(ReachingArm(arm.name, replace(arm.world, limits=trained), arm.settings))
    return faster if arrives else joints


def _misses(arm: ReachingArm, errors: Array, time: float) -> list[Violation]:
    remedy = "The policy does not get to this goal from here. Check that it is in reach, or try another --start."
    return [
        Violation("reach", None, time, error, tolerance, unit, remedy)
        for error, tolerance, unit in zip(errors.tolist(), arm.tolerance.tolist(), ("m", "rad"), strict=True)
        if error > tolerance
    ]


def _room(arm: ReachingArm, errors: Array) -> dict[str, float]:
    """How much of each of the goal's tolerances the plan leaves for the arm that plays it."""
    distance, angle = (arm.tolerance - errors).tolist()
    if arm.fixed == JOINTS:
        return {"joints": angle}
    if arm.fixed == POSITION:
        return {"position": distance}
    return {"position": distance, "orientation": angle}
