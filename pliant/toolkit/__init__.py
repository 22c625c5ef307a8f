"""Kinematics, controllers, batched physics and the tasks."""
