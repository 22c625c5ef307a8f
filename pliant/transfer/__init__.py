"""From a tool path to a checked joint trajectory: placement, IK, timing, checks and rehearsal."""
