"""The settings in force for a plan on its way to a robot: those given, over the plan's own, over the defaults."""

from dataclasses import dataclass
from typing import Self

from pliant.models.limits import LimitSettings
from pliant.models.robot import RobotSettings
from pliant.models.tool import ToolSettings
from pliant.settings import S, Section, Sections, Values, unknown_key
from pliant.toolkit.control.admittance import AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.tasks.contact.simulation import SimulationSettings
from pliant.toolkit.tasks.contact.task import ContactTask
from pliant.transfer.checks.settings import CheckSettings
from pliant.transfer.overrides import require_same_rate
from pliant.transfer.plan import Plan
from pliant.transfer.playback.settings import HARDWARE_SECTIONS

_SECTIONS: list[type[Section]] = [
    RobotSettings,
    ToolSettings,
    LimitSettings,
    CheckSettings,
    ServoSettings,
    AdmittanceSettings,
    SimulationSettings,
    *HARDWARE_SECTIONS,
]


def is_playback_key(key: str) -> bool:
    """Whether playback, an emulator or an export takes this setting. They also take those of the plan's task."""
    return any(kind().takes(key) for kind in _SECTIONS)


@dataclass(frozen=True, eq=False)
class PlanSettings:
    """`settings[Kind]` is one section."""

    sections: Sections
    task: ContactTask | None
    """The plan's contact task under these settings, if it has one."""

    @classmethod
    def of(cls, plan: Plan, given: Values) -> Self:
        """Raises for a key that nothing takes, for an edited plan, and for a task that may not be executed."""
        task = plan.contact_task()
        defaults = [kind() for kind in _SECTIONS]
        if task is not None:
            defaults.append(task)
        for key in given:
            if not any(section.takes(key) for section in defaults):
                raise unknown_key(key, defaults, defaults)

        values = {**plan.settings, **given}
        sections = Sections(defaults, values)
        require_same_rate(plan, sections[ServoSettings])
        return cls(sections, None if task is None else task.changed(values))

    def __getitem__(self, kind: type[S]) -> S:
        return self.sections[kind]
