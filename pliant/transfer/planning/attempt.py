"""One attempt at a plan: a curve is sampled in time, and the samples are judged.

The checker judges the joints. What only the path can show is added here: a pose that is missed or skipped, and a jump.
"""

from dataclasses import replace

import numpy as np

from pliant.models.world import World
from pliant.toolkit.collision.model import CollisionModel
from pliant.transfer.checks.checker import check, refusal
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.ik.curve import Curve
from pliant.transfer.planning.launch import from_rest_to_rest
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.sampling import CurveSamples, sample_curve
from pliant.transfer.planning.settings import PathSettings
from pliant.transfer.planning.slow_down import further_slow_down
from pliant.transfer.planning.solution import Request, Solution

_RUN_UP_STEP = 1.3
"""The factor by which a path is slowed if only its run-up or run-out goes too far."""


def attempt(
    world: World, collision_model: CollisionModel, curve: Curve, request: Request, slow_down: float
) -> Solution:
    """`curve` at the request's rate, stretched in time by `slow_down`, with its verdict.

    A timed path starts and ends at rest on its poses if that passes, and otherwise in the way that they imply.
    """
    world = world.placed(curve.base, curve.path.frame)
    if not curve.path.timed or curve.broken:
        return _judged(world, collision_model, curve, curve, request, slow_down)
    resting_curve = from_rest_to_rest(curve, slow_down, request.rate_hz)
    resting = _judged(world, collision_model, curve, resting_curve, request, slow_down)
    if not resting.verdict.violations or resting_curve is curve:
        return resting
    implied = _judged(world, collision_model, curve, curve, request, slow_down)
    if resting.too_fast_by and implied.verdict.violations:
        return resting
    return implied


def _judged(
    world: World, collision_model: CollisionModel, ik_curve: Curve, curve: Curve, request: Request, slow_down: float
) -> Solution:
    """The samples of `curve`, which is `ik_curve` with some way of starting and ending, and their verdict."""
    samples = sample_curve(world, collision_model, curve, request, slow_down)
    departure = _departure(curve, samples, searched=request.moves is not None)
    if departure is None:
        verdict, too_fast_by = _verdict(world, collision_model, curve.path, samples)
        verdict = verdict.assuming(_excursions(samples))
    else:
        verdict, too_fast_by = _verdict_up_to(*departure, world, collision_model, samples), None
    return Solution(
        world=world,
        ik_curve=ik_curve,
        curve=curve,
        trajectory=samples.trajectory,
        poses=samples.poses,
        u=samples.u[samples.on_path],
        lead=samples.on_path.start,
        verdict=verdict,
        slow_down=slow_down,
        error=float(samples.errors.max()),
        too_fast_by=too_fast_by,
    )


def _verdict(
    world: World, collision_model: CollisionModel, path: ToolPath, samples: CurveSamples
) -> tuple[Verdict, float | None]:
    """The verdict on samples that follow their path, and their `Solution.too_fast_by`."""
    trajectory, on_curve = samples.trajectory, samples.on_curve
    verdict = check(world, trajectory, collision_model)
    if path.timed and not verdict.violations:
        verdict = replace(verdict, violations=_skipped_poses(path, samples))
    if not verdict.violations:
        return verdict, None
    too_fast_by = further_slow_down(verdict.violations)
    has_run_up = on_curve.stop - on_curve.start < len(trajectory.t)
    if too_fast_by is not None or not has_run_up:
        return verdict, too_fast_by

    # A collision or a joint out of range may be the run-up's alone, and a slower path has a shorter one.
    without_run_up = check(world, trajectory.between(on_curve.start, on_curve.stop), collision_model, excerpt=True)
    if without_run_up.violations:
        return without_run_up, further_slow_down(without_run_up.violations)
    return verdict, _RUN_UP_STEP


def _excursions(samples: CurveSamples) -> list[str]:
    """A sentence for the run-up and for the run-out, if there is one, on how far it takes the tool from the path."""
    positions, on_curve = samples.poses[:, :3, 3], samples.on_curve
    excursions = [
        ("run-up", "first", positions[: on_curve.start] - positions[on_curve.start]),
        ("run-out", "last", positions[on_curve.stop :] - positions[on_curve.stop - 1]),
    ]
    sentences = []
    for name, pose, offsets in excursions:
        if len(offsets):
            distance_mm = 1000 * np.linalg.norm(offsets, axis=1).max()
            sentences.append(
                f"The path is moving at its {pose} pose, so a {name} takes the tool {distance_mm:.1f} mm beyond it. "
                "Slow the path down, or let it rest there, to do without."
            )
    return sentences


def _skipped_poses(path: ToolPath, samples: CurveSamples) -> list[Violation]:
    """The first pose, if any, that lies so far off between two samples that the plan would leave it out."""
    distance = path.skipped(samples.u[samples.on_curve])
    allowed = max(path.tolerance, PathSettings.tolerance)  # any motion bows a little between its samples
    skipped = np.flatnonzero(distance > allowed)
    if not len(skipped):
        return []
    time = float(np.interp(path.given[skipped[0]], samples.u, samples.trajectory.t))
    period = samples.trajectory.t[1]
    per_metre = 8 / period**2  # the least acceleration that bows out so far within a period
    remedy = "The poses swerve between two samples of the plan. Smooth them, or slow down."
    return [Violation("acceleration", None, time, per_metre * distance.max(), per_metre * allowed, "m/s²", remedy)]


def _departure(curve: Curve, samples: CurveSamples, searched: bool) -> tuple[int, Violation] | None:
    """The first sample at which the arm cannot follow the path at any speed, and why; None if there is none."""
    t, accuracy = samples.trajectory.t, curve.path.accuracy

    def sample_at(u: float) -> int:
        along_curve = int(np.searchsorted(samples.u[samples.on_curve], u))
        return min(samples.on_curve.start + along_curve, len(t) - 1)

    missed = np.flatnonzero(samples.errors > accuracy)
    if len(missed):
        sample = sample_at(float(samples.u[missed[0]]))
        if searched:
            remedy = "No placement reaches the whole path; this is the nearest. Split the path, or widen the region."
        else:
            remedy = "No joint angles give this pose from this base. Move the base or the path, or leave out --base."
        return sample, Violation("reach", None, float(t[sample]), float(samples.errors.max()), accuracy, "m", remedy)
    if curve.flip is not None:
        sample = sample_at(curve.flip)
        jump = float(np.abs(np.diff(curve.joints, axis=0)).max())
        remedy = "The joints would have to jump here, through a singularity. Move the base, or free the tool's spin."
        return sample, Violation("flip", None, float(t[sample]), jump, 0.0, "rad", remedy)
    return None


def _verdict_up_to(
    sample: int, departure: Violation, world: World, collision_model: CollisionModel, samples: CurveSamples
) -> Verdict:
    """The verdict on samples that leave their path at `sample`: that, after whatever no timing would mend before it."""
    trajectory, first = samples.trajectory, samples.on_curve.start
    earlier = []
    if sample > first:
        for violation in check(world, trajectory.between(first, sample), collision_model, excerpt=True).violations:
            at_any_speed = violation.kind in ("position", "collision") or violation.at_rest
            if at_any_speed and violation.time < trajectory.t[sample - 1]:
                earlier.append(violation)
    return refusal(world, trajectory, [*earlier, departure], collision_model)
