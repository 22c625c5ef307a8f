"""One rule for each kind of violation. A rule is a function from `Evidence` to `Findings`, with a line in `RULES`."""

from pliant.transfer.checks.rules import collision, position, rates, torque
from pliant.transfer.checks.rules.findings import Rule

RULES: dict[str, Rule] = {
    "position": position.judge,
    "velocity": rates.judge_velocity,
    "acceleration": rates.judge_acceleration,
    "jerk": rates.judge_jerk,
    "torque": torque.judge,
    "collision": collision.judge,
}
"""By the kind of their violations, which is also the name under which each is listed as unchecked, or waived."""
