"""Pose files and joint files: which columns they have, in which units, and what makes a row wrong."""

from pliant.transfer.files.joints import read_joints
from pliant.transfer.files.poses import Waypoints, read_poses

__all__ = ["Waypoints", "read_joints", "read_poses"]
