"""What the playback tests share: small plans, a playback on the simulated clock, and a judge of what was sent."""

import functools

import numpy as np

import pliant
from pliant.transfer.drivers.sunrise.driver import SunriseDriver
from pliant.transfer.drivers.sunrise.serving import SimulatedLink
from pliant.transfer.playback.gates import FailedCheckError
from pliant.workflows.emulating import emulator_for
from pliant.workflows.playback import EMULATOR, play_prepared, prepared_for, refused

RATE = 175
# The iiwa 14's limits, apart from the model.
RANGE = np.radians([170, 120, 170, 120, 170, 120, 175])
SPEED = np.radians([85, 85, 100, 75, 130, 135, 135])
ACCELERATION = np.array([8.57, 8.57, 8.74, 11.36, 12.23, 15.72, 15.72])
SHORT = {"probe.reach": 0.012}


@functools.cache
def swing():
    """Two quick seconds in free space, with the tool down."""
    t = np.linspace(0, 2, 101)
    s = pliant.minimum_jerk(t, 2)
    position = np.column_stack([0.55 + 0.08 * np.sin(2 * np.pi * s), 0.4 * s, 0.5 + 0 * s])
    return pliant.transfer(pliant.Waypoints(position, np.tile([0.0, 0, 1, 0], (101, 1)), t), base="0,0,0").plan


@functools.cache
def door():
    return pliant.transfer(pliant.train("door", episodes=160, settings={"randomize": False}, progress=False).run).plan


def play(plan, truth=None, settings=None, mode="trajectory", speed=1.0, air=False, log=None, link=SimulatedLink):
    """(result, emulator). `truth` is known to the emulator alone. Whatever happens, the targets must be sound."""
    settings = SHORT | (settings or {})
    emulator = emulator_for(plan, settings | (truth or {}), at_start=True)
    try:
        prepared = prepared_for(plan, settings, mode, speed, air)
    except FailedCheckError as error:
        return refused(error, EMULATOR), emulator
    result = play_prepared(prepared, lambda setup: SunriseDriver(link(emulator), setup), log, EMULATOR)
    require_sound_targets(emulator)
    return result, emulator


def require_sound_targets(emulator):
    """As the server got them: within the limits, from rest to rest, and never in a burst."""
    if not emulator.targets:
        return
    times, targets = (np.array(column) for column in zip(*emulator.targets, strict=True))
    cut_off = not emulator.ended and emulator.closed
    targets = np.concatenate([targets[:1], targets, targets[-1:]][: 2 if cut_off else 3])
    assert (np.abs(targets) <= RANGE).all()
    assert (np.abs(np.diff(targets, axis=0)) * RATE <= SPEED).all()
    assert (np.abs(np.diff(targets, 2, axis=0)) * RATE**2 <= ACCELERATION).all()
    assert np.diff(times).min(initial=1) > 0.45 / RATE


def when(plan, phase, share=0.5, **conditions):
    """The time, from the client's first line, at which an undisturbed playback is that far through a phase."""
    result, emulator = undisturbed(plan, **conditions)
    rows = np.flatnonzero(result.log.phase == phase)
    return emulator.targets[rows[int(share * (len(rows) - 1))]][0] - 1


@functools.cache
def undisturbed(plan, **conditions):
    return play(plan, **conditions)


def at(moment, action):
    """A link that calls `action(link)` once, at that time from the client's first line."""

    class Link(SimulatedLink):
        done = False

        def wait_until(self, until):
            super().wait_until(until)
            if not self.done and self.now() >= moment + 1:
                self.done = True
                action(self)

    return Link
