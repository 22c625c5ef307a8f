"""The admittance with which `play` runs a skill in its feedback modes."""

from dataclasses import replace

from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.stability import Loop, Stability, tuned
from pliant.toolkit.tasks.contact.task import ContactTask


def admittance_for_play(task: ContactTask, simulated: Stability, forced: AdmittanceSettings, loop: Loop) -> Admittance:
    """The M and B of the simulated servo, with B raised as far as the robot's `loop` needs, unless the user set it."""
    mass = forced.mass or tuple(simulated.mass)
    damping = forced.damping or tuple(simulated.damping)
    admittance = Admittance.of(replace(forced, mass=mass, damping=damping), len(task.axes), task.start_stiffness)
    return tuned(loop, admittance, replace(forced, mass=mass), simulated.contact_n_per_m)
