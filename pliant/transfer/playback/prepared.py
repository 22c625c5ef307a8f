"""The one way from a plan to a robot: `prepare` applies every gate, and makes and checks what will be streamed.

It needs no connection. `session.play` takes its result.
"""

from dataclasses import dataclass, replace

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, unknown
from pliant.settings import Values
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.controller import Policy
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.toolkit.trajectory import TASK
from pliant.transfer.checks.verdict import Verdict
from pliant.transfer.drivers.driver import Driver, DriverSetup
from pliant.transfer.drivers.registry import driver_for
from pliant.transfer.drivers.settings import LagSettings, SensorSettings
from pliant.transfer.plan import Plan
from pliant.transfer.playback import gates
from pliant.transfer.playback.contact import Contact
from pliant.transfer.playback.envelope import checked_envelope
from pliant.transfer.playback.log import RETURN
from pliant.transfer.playback.plan_segment import in_the_air, plan_segment
from pliant.transfer.playback.plan_settings import PlanSettings
from pliant.transfer.playback.probe import Probe
from pliant.transfer.playback.robustness import MODES
from pliant.transfer.playback.segments import NEAR_SPEED, Segment, SegmentPlanner
from pliant.transfer.playback.settings import GuardSettings, ProbeSettings
from pliant.transfer.playback.tuning import admittance_for_play
from pliant.transfer.playback.yielding import Feedback

_SLOWEST = 0.02
"""The least share of a plan's speed at which it is played."""


@dataclass(frozen=True, eq=False)
class Probing:
    """What comes before a plan that touches its scene."""

    contact: Contact
    probe: Probe
    to_plan: Segment
    """From the start of the probe's search to the plan's first sample."""


@dataclass(frozen=True, eq=False)
class PreparedPlayback:
    """A plan that has passed every gate, with all that can be planned before the robot has been seen."""

    plan: Plan
    """With the limits in force."""
    verdict: Verdict
    task: ContactTask | None
    driver: type[Driver]
    planner: SegmentPlanner
    guard: GuardSettings
    sensor: SensorSettings
    mode: str
    speed: float
    air: bool
    lift: float
    """Metres by which the path is drawn back in the air."""
    main: Segment
    """The plan itself."""
    scene: Array | None
    """The scene's own joints at each of the plan's samples, if they move."""
    probing: Probing | None
    feedback: Feedback | None

    @property
    def setup(self) -> DriverSetup:
        return DriverSetup(self.plan.world, self.planner.period, self.guard.timeout, self.sensor)

    @property
    def pace(self) -> float:
        """The task's seconds that pass in a real one."""
        return self.speed / (self.plan.slow_down or 1)

    @property
    def start(self) -> Array:
        """The joints to which the arm goes first."""
        first = self.probing.probe.search if self.probing else self.main
        return first.joints[0]

    @property
    def force_limit(self) -> float:
        """The most newtons that the force guard allows at any time."""
        return float(self.main.load.max() + self.guard.force)


def prepare(
    plan: Plan,
    settings: Values | None = None,
    *,
    mode: str = "trajectory",
    speed: float = 1.0,
    air: bool = False,
    policy: Policy | None = None,
) -> PreparedPlayback:
    """The plan, ready to play under `settings`, which go by dotted key. Mode `policy` needs the plan's `policy`.

    Raises `gates.FailedCheckError` if the plan was edited or fails its check, `InputError` for options or settings
    that it cannot be played with, and `Stop` if a motion that is made from it fails.
    """
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    if not _SLOWEST <= speed <= 1:
        raise InputError(f"--speed is {speed}. Give a share of the plan's own speed, from {_SLOWEST} to 1.")
    plan = gates.tightened(plan, settings or {})
    driver = driver_for(plan.world)
    verdict = gates.passed_check(plan)
    if obstacle := gates.why_not_streamed(plan, verdict):
        raise InputError(obstacle)

    in_force = PlanSettings.of(plan, settings or {})
    planner = planner_for(plan, in_force)
    contact = Contact.of(plan)
    feedback = None
    if mode != "trajectory":
        _require_feedback_possible(plan, contact, mode, air, policy)
        feedback = _feedback(plan, in_force, planner, policy if mode == "policy" else None)

    motion, lift = plan.trajectory, 0.0
    if contact and air:
        motion, lift = in_the_air(plan, contact, planner)
    main = plan_segment(motion, planner, speed)
    planner.require_followable(main, motion.scene, in_force[GuardSettings].following)
    probing = None
    if contact and not air:
        probing = _probing(plan, contact, planner, in_force[ProbeSettings], main)

    prepared = PreparedPlayback(
        plan=plan,
        verdict=verdict,
        task=in_force.task,
        driver=driver,
        planner=planner,
        guard=in_force[GuardSettings],
        sensor=in_force[SensorSettings],
        mode=mode,
        speed=speed,
        air=air,
        lift=lift,
        main=main,
        scene=motion.scene,
        probing=probing,
        feedback=None,
    )
    if feedback and contact:
        return _with_feedback(prepared, feedback, contact)
    return prepared


def planner_for(plan: Plan, settings: PlanSettings) -> SegmentPlanner:
    """The planner for the plan's robot, with the servo model of that robot's driver."""
    servo_model = driver_for(plan.world).servo_model(settings[LagSettings], settings[ServoSettings])
    return SegmentPlanner(plan.world, plan.clearance, servo_model)


def _probing(plan: Plan, contact: Contact, planner: SegmentPlanner, settings: ProbeSettings, main: Segment) -> Probing:
    probe = contact.plan_probe(plan, planner, settings)
    # A plan that starts on the scene is entered about as slowly as that was probed.
    speed = NEAR_SPEED if contact.sample > 0 else 2 * settings.speed
    path = planner.between(probe.search.joints[0], main.joints[0], speed)
    planner.require("The move from the probe to the plan", "Lower probe.reach.", path, planner.touching)
    return Probing(contact, probe, planner.segment(path, RETURN, main.load[0]))


def _require_feedback_possible(
    plan: Plan, contact: Contact | None, mode: str, air: bool, policy: Policy | None
) -> None:
    if plan.skill is None:
        raise InputError(f"--mode {mode} needs the plan of a contact skill. Play it with --mode trajectory.")
    if air:
        raise InputError(f"--mode {mode} needs something to press on, and --air has nothing. Leave one of them out.")
    if contact is None:
        raise InputError("This plan touches nothing, so there is no force to yield to. Play --mode trajectory.")
    if mode == "policy" and policy is None:
        raise InputError("Mode policy needs the plan's policy. Pass it as `policy`, or play mode schedule.")


def _feedback(plan: Plan, settings: PlanSettings, planner: SegmentPlanner, policy: Policy | None) -> Feedback:
    assert plan.skill is not None and settings.task is not None
    loop = planner.servo_model.loop()
    admittance = admittance_for_play(settings.task, plan.skill.stability, settings[AdmittanceSettings], loop)
    return Feedback(settings.task, admittance, settings[SimulationSettings].action_period, policy)


def _with_feedback(prepared: PreparedPlayback, feedback: Feedback, contact: Contact) -> PreparedPlayback:
    """The playback in a feedback mode, which must be stable, and has an envelope that passes the check."""
    planner, main = prepared.planner, prepared.main
    feedback.stability(planner, contact.stiffness, prepared.pace).require()
    envelope = checked_envelope(prepared.plan, planner, feedback.task, prepared.guard.envelope)

    # From the start of the task the skill sets the timing, so the largest load may come at any moment.
    task_has_begun = np.logical_or.accumulate(main.phase == TASK)
    load = np.where(task_has_begun, main.load.max(), main.load)
    guard = replace(prepared.guard, envelope=envelope)
    return replace(prepared, feedback=feedback, guard=guard, main=replace(main, load=load))
