"""Touching the scene gently before a contact plan is played, to learn where it is and how stiff."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pliant.arrays import Array, norm
from pliant.transfer.drivers.sunrise.client import Stop
from pliant.transfer.plan import Plan
from pliant.transfer.playback.contact import Contact, Spring, delayed, fit_spring
from pliant.transfer.playback.loop import Reading, Stream
from pliant.transfer.playback.segments import Mover, Segment
from pliant.transfer.playback.settings import ProbeSettings

NEAR_SPEED = 0.05
"""m/s of the tool on its way to the probe and back, and when it backs out."""
_LOADING = 15.0
"""N/s at most, on a scene that is as stiff as planned."""
_TUG = 0.004
"""Metres by which a latch is pulled at most, unless its spring is too soft to be felt so."""
_REMEDY = "Lower probe.reach, or place the robot elsewhere."


@dataclass(frozen=True, eq=False)
class Probe:
    contact: Contact
    settings: ProbeSettings
    search: Segment
    """In, as far as the scene could be; or up to the latch."""
    tugs: tuple[Segment, ...]
    """From a latch, along its spring and against it."""

    @classmethod
    def of(cls, plan: Plan, contact: Contact, mover: Mover, settings: ProbeSettings) -> Self:
        """With every motion checked."""
        joints = plan.trajectory.joints[contact.sample]
        surface = float((contact.point - plan.poses[contact.sample, :3, 3]) @ contact.entry)
        speed = max(min(settings.speed, _LOADING / contact.stiffness), 0.1 * settings.speed)

        def line(direction: Array, span: tuple[float, float], speed: float, sample: float = -1.0) -> Segment:
            path = mover.line(joints, direction, span, speed, "The probe")
            mover.require("The probe", _REMEDY, path, mover.touching)
            return mover.segment(path, "probe", sample=sample)

        if not contact.latched:
            span = (surface - settings.reach, surface + settings.reach)
            return cls(contact, settings, line(contact.entry, span, max(speed, settings.speed / 2)), ())
        length = min(max(_TUG, 2 * settings.force / contact.stiffness), settings.reach)
        tugs = tuple(line(contact.push, (0, way * length), speed, contact.sample) for way in (1, -1))
        return cls(contact, settings, line(contact.entry, (-settings.reach, 0), settings.speed), tugs)

    def touch(self, stream: Stream, mover: Mover, settle: Callable[[], None]) -> Spring:
        """From the start of the search and back to it. Raises, once back there, if the readings are not a scene's."""
        contact, blocked = self.contact, False
        if contact.latched:
            stream.play(self.search, until=(limit := _Limit(self.settings.force)))
            readings, blocked = [], limit.reached
            if not blocked:
                settle()
                readings = self._press(stream, mover, self.tugs[int(stream.reading.force @ contact.push > 0)], True)
        else:
            readings = self._press(stream, mover, self.search, False)
        here = stream.wanted[-1]
        way = self.search.joints[: 1 + int(norm(self.search.joints - here).argmin())]
        stream.play(mover.segment(mover.withdrawal(here, way, NEAR_SPEED), "return", self.settings.force))

        points, forces = (
            np.array([getattr(each, name) for each in readings]).reshape(-1, 3) for name in ("point", "force")
        )
        spring = fit_spring(contact, delayed(points, mover.servo.delay), forces)
        if blocked:
            raise Stop("The probe met something on its way to the latch. Check where the scene stands.")
        if spring is None:
            raise Stop(
                f"The probe found no {'latch that holds' if contact.latched else 'surface to measure'} within "
                f"{1000 * self.settings.reach:g} mm of the planned place. Check where the robot and the scene stand."
            )
        if not spring.aligned:
            raise Stop(
                f"The force comes from the wrong direction, {np.degrees(np.arccos(spring.alignment)):.0f}° from the "
                "probe's. The reading's sign or axes are not as assumed: calibrate from this log to find sensor.*."
            )
        return spring

    def _press(self, stream: Stream, mover: Mover, segment: Segment, wholly_back: bool) -> list[Reading]:
        """Go on until the force is about to reach the limit, and then back until it has gone."""
        readings = stream.play(segment, until=_Limit(self.settings.force))
        peak = max(float(norm(reading.force)) for reading in readings)
        went = np.array(stream.wanted)
        back = mover.segment(mover.retraced(went, self.settings.speed), "probe", peak, segment.sample[0])
        return readings + stream.play(
            back, until=None if wholly_back else lambda reading: bool(norm(reading.force) < 0.5)
        )


class _Limit:
    """Whether a growing force will reach `force` by the time that the arm has stopped."""

    def __init__(self, force: float) -> None:
        self._force, self._recent, self.reached = force, deque[float](maxlen=5), False

    def __call__(self, reading: Reading) -> bool:
        self._recent.append(size := float(norm(reading.force)))
        growth = size - self._recent[0]
        self.reached = growth > 0 and size + 1.5 * growth >= self._force
        return self.reached
