"""From whichever motion a task hands over to a checked plan."""

from pliant.settings import Values
from pliant.toolkit.tasks.motion import JointMotion, TaskMotion
from pliant.transfer.from_joint_motion import plan_joint_motion
from pliant.transfer.from_tool_path import Searched, plan_tool_motion
from pliant.transfer.outcome import SlowDown, TransferOutcome


def plan_motion(
    motion: TaskMotion, searched: Searched, slow_down: SlowDown, values: Values, unattended: bool = False
) -> TransferOutcome:
    """The motion's plan under the settings `values`, or why there is none. Only a tool's path is `searched` a place.

    If nobody is there to try again, which `unattended` says, a joint motion is slowed as needed by default. Its pace
    is the policy's whim, whereas a tool's path has the pace at which its forces were learned.
    """
    if isinstance(motion, JointMotion):
        if unattended and slow_down is None:
            slow_down = "auto"
        return plan_joint_motion(motion, slow_down, values)
    return plan_tool_motion(motion, searched, slow_down, values)
