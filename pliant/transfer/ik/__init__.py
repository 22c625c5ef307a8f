"""Inverse kinematics: of single poses, and of whole paths."""
