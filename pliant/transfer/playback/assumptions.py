"""What a playback assumes, for the operator to hold against the cell."""

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.playback.first_move import in_degrees
from pliant.transfer.playback.prepared import PreparedPlayback, Probing


def assumptions(prepared: PreparedPlayback) -> dict[str, str]:
    """Each in words, by its subject."""
    world, guard = prepared.plan.world, prepared.guard
    flange = Flange.of(world)
    flange_at_zero = poses.apply(poses.inverse(world.base), flange.chain.forward(np.zeros(world.size))[:3, 3])
    mass = world.model.body("tool/body").subtreemass[0]
    facts = {
        "robot": f"{world.robot}, with its flange at {_in_millimetres(flange_at_zero)} when every joint is at zero",
        "tool": f"tip at {_in_millimetres(flange.tip)}; {mass:.3g} kg at {_in_millimetres(flange.com)} from the flange",
        "base": poses.to_text(world.base),
        "task frame": poses.to_text(world.frame),
        "first move": f"from where it stands to {in_degrees(prepared.start)}",
        "motion": _motion(prepared),
        "loads": f"up to {prepared.main.load.max():.1f} N planned; stops at {guard.force:g} N more",
        "following": f"stops at {guard.following:g} rad from the plan",
        "probe": _probe(prepared.probing),
        "lag": prepared.planner.servo_model.describe(),
    }
    if prepared.feedback:
        admittance = prepared.feedback.admittance
        facts["yields"] = (
            f"up to {1000 * guard.envelope:g} mm, with M = {admittance.mass.max():g} kg and "
            f"B = {admittance.damping.max():g} N·s/m"
        )
    return facts


def _motion(prepared: PreparedPlayback) -> str:
    planner, joints = prepared.planner, prepared.main.joints
    tool_speed = norm(np.diff(planner.points(joints), axis=0)).max() / planner.period
    text = (
        f"{prepared.mode}, {len(joints) * planner.period:.1f} s at {prepared.speed:.0%} speed, "
        f"the tool at up to {tool_speed:.2f} m/s"
    )
    if prepared.lift:
        text += f", {1000 * prepared.lift:.0f} mm back in the air"
    return text


def _probe(probing: Probing | None) -> str:
    if probing is None:
        return "none, since the plan touches nothing"
    contact, settings = probing.contact, probing.probe.settings
    return (
        f"expects {contact.stiffness:,.0f} N/m at {_in_millimetres(contact.point)}; searches from "
        f"{1000 * settings.reach:g} mm before it, up to {settings.force:g} N"
    )


def _in_millimetres(point: Array) -> str:
    rounded = (1000 * point).round(1) + 0.0  # adding zero turns -0.0 into 0.0
    return f"({', '.join(f'{value:g}' for value in rounded)}) mm"
