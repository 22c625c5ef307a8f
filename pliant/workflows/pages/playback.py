"""The pages and figures of a plan that was played: on the simulated servo, on the emulator or on a robot."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from pliant.arrays import norm
from pliant.report import figures, playback_figures
from pliant.report.page import Animation, Figure, Page
from pliant.report.playback_figures import Series
from pliant.report.player import player
from pliant.transfer.checks.verdict import Verdict, Violation
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import planned_force
from pliant.transfer.playback.rehearsal import Playback
from pliant.transfer.playback.spring import Spring
from pliant.workflows.clips import clip_of
from pliant.workflows.pages.checks import banner, check_facts
from pliant.workflows.pages.learning import ContactEpisode


class PlayedPlan(Protocol):
    """What a rehearsal and a playback have in common."""

    @property
    def plan(self) -> Plan: ...
    @property
    def verdict(self) -> Verdict: ...
    @property
    def scores(self) -> Mapping[str, float]: ...
    @property
    def playback(self) -> Playback | None: ...
    @property
    def violations(self) -> Sequence[Violation]: ...


@runtime_checkable
class DrivenPlan(PlayedPlan, Protocol):
    """A plan that was played through a driver, with its probe and its guards."""

    @property
    def where(self) -> str: ...
    @property
    def probe(self) -> Spring | None: ...
    @property
    def stopped(self) -> str | None: ...


def playback_page(played: PlayedPlan, where: str) -> Page:
    """The scores, and planned against measured. The check has a banner only if it failed."""
    plan, verdict = played.plan, played.verdict
    return Page(
        f"Played on {where}" if played.playback else f"Not played to its end on {where}",
        None if verdict.ok else banner(verdict),
        scores={f"{plan.world.robot}, on {where}": dict(played.scores)} if played.scores else {},
        facts=check_facts(verdict),
        figures=[against_plan(plan, played.playback, where)] if played.playback else [],
        warnings=[f"Failed: {violation}" for violation in played.violations],
    )


def driven_page(played: DrivenPlan) -> Page:
    """As `playback_page`, with what the probe found and why the arm was stopped."""
    page = playback_page(played, played.where)
    if probe := played.probe:
        probed = f"{probe.stiffness:,.0f} N/m, {1000 * probe.offset:+.1f} mm from the plan"
        page = replace(page, facts={**page.facts, "Probed": probed})
    if played.stopped:
        page.warnings.append(played.stopped)
    return page


def against_plan(plan: Plan, playback: Playback, where: str) -> Figure:
    """The tool's path, force and error, beside the plan's."""
    trace = playback.trace
    planned = Series(plan.trajectory.t, planned_force(plan))
    measured = Series(trace.t, trace.force)
    return playback_figures.against_plan(playback.planned, trace.position, planned, measured, where)


def against_training(trained_on: str, learned: ContactEpisode, plan: Plan, playback: Playback) -> Figure:
    """The learned motion on the robot `trained_on`, beside its rehearsal on the plan's robot."""
    robot = plan.world.robot
    first, last = plan.task_span
    rehearsed = ContactEpisode(learned.task, playback.trace.between(first, last))
    episodes = {trained_on: learned, robot: rehearsed}
    paths = {name: episode.trace.position for name, episode in episodes.items()}
    loads = {name: (episode.trace.t, episode.force()[1]) for name, episode in episodes.items()}
    lag_mm = 1000 * norm(playback.planned - playback.trace.position)[first : last + 1]
    label, _ = learned.force()
    drawing = figures.comparison(paths, loads, (rehearsed.trace.t, lag_mm), label)
    note = "The learned motion, and its rehearsal on the simulated joint servo. The servo lags along the path."
    return Figure(f"{trained_on} against {robot}", note, drawing, wide=True)


def animation(title: str, playback: Playback) -> Animation:
    """A player of what the arm did."""
    world = playback.world
    clip = clip_of(f"The plan as played on {world.robot}", world, playback.trace.trajectory(world))
    return Animation(title, player(clip))
